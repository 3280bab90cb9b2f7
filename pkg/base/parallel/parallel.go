// Package parallel does one piece of work on many items side by side.
package parallel

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// All is the limit that starts every item at once.
const All = -1

// Each calls do for every item, at most limit at a time, and returns the first error. That ends the context which do is given.
func Each[T any](ctx context.Context, limit int, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}
