package host

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/renameio/v2"
)

func TestAWriteRemovesWhatAKilledOneLeft(t *testing.T) {
	dir := t.TempDir()
	target, users := filepath.Join(dir, "kubelet"), filepath.Join(dir, ".kubelet20260101")
	killed, err := renameio.NewPendingFile(target, renameio.WithTempDir(dir))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = killed.Close() }()
	if err := os.WriteFile(users, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := replace(target, strings.NewReader("whole"), 0o755); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(dir + "/*"); strings.Join(left, " ") != users+" "+target {
		t.Errorf("the directory holds %q", left)
	}
}
