// Package image builds what lab nodes boot from: a bare Debian root file
// system, its apt repository, the guest's disk and the runc wrapper.
package image

import (
	"context"
	"io"
	"path/filepath"

	"pinion/internal/lab/store"
)

// Cache is the directory of the finished builds.
type Cache struct {
	Dir      string
	Progress io.Writer
}

func (c Cache) path(name string, recipe []string) string {
	return filepath.Join(c.Dir, store.Key(name, recipe))
}

// entry returns the directory that build filled for this recipe.
func (c Cache) entry(ctx context.Context, name, what string, recipe []string, build func(context.Context, string) error) (string, error) {
	return c.path(name, recipe), store.Fill(ctx, c.path(name, recipe), what, false, c.Progress, build)
}
