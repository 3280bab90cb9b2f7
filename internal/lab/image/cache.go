// Package image builds what lab nodes boot from: a bare Debian root file
// system, its apt repository, the guest's disk and the runc wrapper.
package image

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"pinion/internal/lab/command"
)

// Cache is a directory of finished builds, each named for its recipe.
type Cache struct {
	Dir      string
	Progress io.Writer
}

func (c Cache) path(name string, recipe []string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", recipe))
	return filepath.Join(c.Dir, fmt.Sprintf("%s-%x", name, sum[:6]))
}

// entry returns the directory that build filled for this recipe. A build is
// renamed into place, so an interrupted one is never taken for a finished one.
func (c Cache) entry(ctx context.Context, name, what string, recipe []string, build func(dir string) error) (string, error) {
	dir := c.path(name, recipe)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	lock := filepath.Join(c.Dir, "locks", name)
	if err := os.MkdirAll(lock, 0o755); err != nil {
		return "", err
	}
	unlock, err := Lock(ctx, lock, c.Progress)
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	partial := filepath.Join(c.Dir, name+".partial")
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := os.Mkdir(partial, 0o755); err != nil {
		return "", err
	}
	if err := command.Step(c.Progress, what, func() error { return build(partial) }); err != nil {
		return "", errors.Join(err, os.RemoveAll(partial))
	}
	return dir, os.Rename(partial, dir)
}

// Lock takes an exclusive lock on a directory, waiting for its holder until ctx ends.
func Lock(ctx context.Context, path string, progress io.Writer) (unlock func(), err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = file.Close() }
	for first := true; ; first = false {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return unlock, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) {
			unlock()
			return nil, fmt.Errorf("lock %s: %w", path, err)
		}
		if first {
			_, _ = fmt.Fprintf(progress, "waiting for another pinion-lab, which holds %s\n", path)
		}
		select {
		case <-ctx.Done():
			unlock()
			return nil, fmt.Errorf("lock %s: %w", path, ctx.Err())
		case <-time.After(200 * time.Millisecond):
		}
	}
}
