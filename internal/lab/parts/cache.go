package parts

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"pinion/internal/lab/store"
)

// revision is part of every cache key. Raise it when a change to this package alters what a step
// makes without altering its recipe.
const revision = 1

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

func openCache(root string, progress io.Writer) *cache {
	return &cache{dir: filepath.Join(root, "parts"), progress: cmp.Or(progress, io.Discard), results: map[string]func() error{}}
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
	return store.Key(s.name, inputs...)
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
				if store.Has(c.path(s)) {
					return nil
				}
				c.ensureAll(ctx, fail, s.needs)
				return store.Fill(ctx, c.path(s), "parts: "+s.name, s.resumes, c, s.make)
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
