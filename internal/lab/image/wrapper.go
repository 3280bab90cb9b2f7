package image

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"

	"pinion/internal/lab/command"
)

//go:embed runcwrap/main.go
var wrapperSource string

// RuncWrapper returns the program that the mirror serves as runc. It is built
// from embedded source, so the lab does not depend on where the checkout is.
func (c Cache) RuncWrapper(ctx context.Context) (string, error) {
	dir, err := c.entry(ctx, "runc", "building the runc wrapper", []string{wrapperSource}, func(ctx context.Context, dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(wrapperSource), 0o644); err != nil {
			return err
		}
		_, err := command.In(ctx, dir, []string{"CGO_ENABLED=0", "GOWORK=off"}, "go", "build", "-trimpath", "-ldflags=-s -w -buildid=", "-o", "runc", "main.go")
		return err
	})
	return filepath.Join(dir, "runc"), err
}
