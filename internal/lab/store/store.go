// Package store keeps what is slow to make in directories that are named for their recipes, and that several processes may share.
package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"pinion/internal/lab/command"
)

const (
	doneMarker = ".done"
	// deadline is far beyond the longest build on a slow machine.
	deadline = time.Hour
)

// Key names a directory. The recipe is all that its content depends on, as data that JSON can encode.
func Key(name string, recipe ...any) string {
	data, err := json.Marshal(recipe)
	if err != nil {
		panic(fmt.Sprintf("the recipe of %s is not plain data: %v", name, err))
	}
	return fmt.Sprintf("%s-%.5x", name, sha256.Sum256(data))
}

// Has reports whether Fill has finished a directory.
func Has(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, doneMarker))
	return err == nil
}

// Fill has build fill dir, unless that is done. Only with resumes does build find what an interrupted call left.
// It works in the final place, because conda and Python environments cannot be moved. The marker comes last.
func Fill(ctx context.Context, dir, what string, resumes bool, progress io.Writer, build func(context.Context, string) error) error {
	if err := ctx.Err(); err != nil || Has(dir) {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, fmt.Errorf("not finished after %s", deadline))
	defer cancel()
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return fmt.Errorf("create the lab's cache (PINION_LAB_CACHE moves it): %w", err)
	}
	return Locked(ctx, flock.New(dir+".lock"), progress, func() error {
		if Has(dir) {
			return nil
		}
		if !resumes {
			if err := os.RemoveAll(dir); err != nil {
				return err
			}
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := command.Step(progress, what, func() error { return build(ctx, dir) }); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, doneMarker), nil, 0o644)
	})
}

// Locked does work under a lock, and waits for its holder until ctx ends.
func Locked(ctx context.Context, lock *flock.Flock, progress io.Writer, work func() error) error {
	if free, _ := lock.TryLock(); !free { // The second try reports an error.
		_, _ = fmt.Fprintf(progress, "waiting for another pinion-lab, which holds %s\n", lock)
		if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
			return fmt.Errorf("lock %s: %w", lock, err)
		}
	}
	defer func() { _ = lock.Close() }()
	return work()
}
