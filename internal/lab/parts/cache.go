package parts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"pinion/internal/lab/command"
	"pinion/internal/lab/image"
)

// revision is part of every cache key. Raise it when a change to this package alters what a step
// makes without altering its recipe.
const revision = 1

const (
	doneMarker = ".done"
	// stepDeadline is far beyond the longest build on a slow machine.
	stepDeadline = time.Hour
)

// step makes one directory of the cache.
type step struct {
	name string
	// recipe is everything that the result depends on, as data that JSON can encode.
	recipe any
	// needs are made first, side by side.
	needs []*step
	// resumes is set where make can finish what an interrupted call left.
	resumes bool
	make    func(ctx context.Context, dir string) error
}

// cache keeps the result of each step in a directory named for the step's recipe.
type cache struct {
	dir string

	mu       sync.Mutex
	progress io.Writer
	results  map[string]func() error
}

func openCache(root string, progress io.Writer) (*cache, error) {
	var err error
	if root == "" {
		if root, err = DefaultCacheDir(); err != nil {
			return nil, err
		}
	}
	dir, err := filepath.Abs(filepath.Join(root, "parts"))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("create the lab's cache (PINION_LAB_CACHE moves it): %w", err)
	}
	return &cache{dir: dir, progress: cmp.Or(progress, io.Discard), results: map[string]func() error{}}, nil
}

// Write lets steps that run side by side share the progress writer.
func (c *cache) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.progress.Write(p)
}

// path is where the step's result, or a file in it, is or will be.
func (c *cache) path(s *step, file ...string) string {
	return filepath.Join(append([]string{c.dir, s.key()}, file...)...)
}

func (s *step) key() string {
	inputs := []any{revision, s.recipe}
	for _, need := range s.needs {
		inputs = append(inputs, need.key())
	}
	data, err := json.Marshal(inputs)
	if err != nil {
		panic(fmt.Sprintf("the recipe of %s is not plain data: %v", s.name, err))
	}
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%s-%x", s.name, sum[:5])
}

// ensure makes the steps that are not yet done, side by side and each at most once.
func (c *cache) ensure(ctx context.Context, steps ...*step) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c.ensureAll(ctx, cancel, steps)
	return context.Cause(ctx)
}

// ensureAll reports through fail, so that the first failure is the one that the user sees and not
// the cancellations that follow from it.
func (c *cache) ensureAll(ctx context.Context, fail context.CancelCauseFunc, steps []*step) {
	var group sync.WaitGroup
	for _, s := range steps {
		c.mu.Lock()
		result, started := c.results[s.key()]
		if !started {
			result = sync.OnceValue(func() error {
				if isDone(c.path(s)) {
					return nil
				}
				c.ensureAll(ctx, fail, s.needs)
				return c.run(ctx, s)
			})
			c.results[s.key()] = result
		}
		c.mu.Unlock()
		group.Go(func() {
			if err := result(); err != nil {
				fail(fmt.Errorf("prepare %s for the lab: %w", s.name, err))
			}
		})
	}
	group.Wait()
}

func isDone(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, doneMarker))
	return err == nil
}

// run makes the step in its final place, because conda and Python environments cannot be moved.
// The marker, written last, is what makes the result visible.
func (c *cache) run(ctx context.Context, s *step) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, stepDeadline, fmt.Errorf("not finished after %s", stepDeadline))
	defer cancel()
	dir := c.path(s)
	unlock, err := c.lock(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if isDone(dir) {
		return nil
	}
	if !s.resumes {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := command.Step(c, "parts: "+s.name, func() error { return s.make(ctx, dir) }); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, doneMarker), nil, 0o644)
}

func (c *cache) lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		return nil, err
	}
	return image.Lock(ctx, path, c)
}
