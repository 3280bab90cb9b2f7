package store

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

func TestADirectoryIsFilledOnceAndOnlyWhole(t *testing.T) {
	root, builds, broken := t.TempDir(), 0, errors.New("broken")
	fill := func(recipe, file string, result error) (string, error) {
		dir := filepath.Join(root, "new", Key("thing", recipe))
		return dir, Fill(t.Context(), dir, "building", false, io.Discard, func(_ context.Context, dir string) error {
			builds++
			return errors.Join(os.WriteFile(filepath.Join(dir, file), nil, 0o644), result)
		})
	}
	if dir, err := fill("a", "half", broken); !errors.Is(err, broken) || Has(dir) {
		t.Fatalf("got %v, want the build's error and no result", err)
	}
	dir, err := fill("a", "whole", nil)
	if files, _ := filepath.Glob(dir + "/[a-z]*"); err != nil || len(files) != 1 || filepath.Base(files[0]) != "whole" {
		t.Fatalf("after a failed build: got %v, %v", files, err)
	}
	if again, err := fill("a", "whole", nil); err != nil || again != dir || builds != 2 {
		t.Errorf("the same recipe: got %s, %v after %d builds", again, err, builds)
	}
	if other, err := fill("b", "whole", nil); err != nil || other == dir {
		t.Errorf("another recipe: got %s, %v", other, err)
	}
}

func TestALockExcludesUntilItsWorkEnds(t *testing.T) {
	dir := t.TempDir()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	locked := func(work func() error) error {
		return Locked(ended, flock.New(dir, flock.SetFlag(os.O_RDONLY)), io.Discard, work)
	}
	nothing := func() error { return nil }
	if err := locked(func() error { return locked(nothing) }); !errors.Is(err, context.Canceled) {
		t.Errorf("while held: got %v", err)
	}
	if err := locked(nothing); err != nil {
		t.Errorf("after release: %v", err)
	}
}
