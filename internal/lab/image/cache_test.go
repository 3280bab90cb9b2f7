package image

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestEntryIsBuiltOnceAndOnlyWhole(t *testing.T) {
	cache := Cache{Dir: t.TempDir(), Progress: io.Discard}
	builds, broken := 0, errors.New("broken")
	entry := func(recipe, file string, result error) (string, error) {
		return cache.entry(context.Background(), "thing", "building", []string{recipe}, func(dir string) error {
			builds++
			return errors.Join(os.WriteFile(filepath.Join(dir, file), nil, 0o644), result)
		})
	}
	if _, err := entry("a", "half", broken); !errors.Is(err, broken) {
		t.Fatalf("got %v, want the build's error", err)
	}
	dir, err := entry("a", "whole", nil)
	if files, _ := os.ReadDir(dir); err != nil || len(files) != 1 || files[0].Name() != "whole" {
		t.Fatalf("after a failed build: got %v, %v", files, err)
	}
	if again, err := entry("a", "whole", nil); err != nil || again != dir || builds != 2 {
		t.Errorf("the same recipe: got %s, %v after %d builds", again, err, builds)
	}
	if other, err := entry("b", "whole", nil); err != nil || other == dir {
		t.Errorf("another recipe: got %s, %v", other, err)
	}
}

func TestLockExcludesUntilReleased(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Lock(context.Background(), dir, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := Lock(ended, dir, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("while held: got %v", err)
	}
	unlock()
	if unlock, err = Lock(ended, dir, io.Discard); err != nil {
		t.Fatalf("after release: %v", err)
	}
	unlock()
}
