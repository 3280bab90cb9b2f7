package host

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestACommandThatOutlivesItsModuleKeepsTheLock(t *testing.T) {
	dir := t.TempDir()
	path, alive := filepath.Join(dir, "lock"), filepath.Join(dir, "alive")
	if err := lock(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	if _, err := execute(t.Context(), Command{Argv: []string{"sh", "-c", `touch "$0"; while test -e "$0"; do sleep 0.05; done >/dev/null 2>&1 &`, alive}}); err != nil {
		t.Fatal(err)
	}
	_ = heldLock.Swap(nil).Close() // This is all that the module's death does to the lock.

	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if lock(brief, path) == nil {
		t.Error("the next module got the lock while the command still ran")
	}
	if err := os.Remove(alive); err != nil {
		t.Fatal(err)
	}
	if err := lock(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	_ = heldLock.Swap(nil).Close()
}
