package parts

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"pinion/internal/lab/command"
	"pinion/internal/lab/store"
)

// conda installs conda-forge packages; args are package specs and micromamba's options.
func (c *cache) conda(name string, args ...string) *step {
	return &step{name: name, recipe: args, make: func(ctx context.Context, dir string) error {
		// Two micromambas that fill one package cache at once trip over each other.
		return store.Locked(ctx, flock.New(filepath.Join(c.dir, "micromamba.lock")), c, func() error {
			create := []string{"create", "--yes", "--quiet", "--prefix", filepath.Join(dir, "env"), "--override-channels", "--channel", "conda-forge"}
			_, err := command.In(ctx, dir, nil, "micromamba", append(create, args...)...)
			return err
		})
	}}
}

// venv installs one Python package with pip. It leaves its commands where conda does, in env/bin.
func venv(name, requirement string) *step {
	return &step{name: name, recipe: []string{"pip", requirement}, make: func(ctx context.Context, dir string) error {
		if _, err := command.In(ctx, dir, nil, "python3", "-m", "venv", "env"); err != nil {
			return err
		}
		_, err := command.In(ctx, dir, nil, filepath.Join(dir, "env", "bin", "pip"), "install", "--quiet", requirement)
		return err
	}}
}

// debian unpacks Debian packages and their dependencies into root/, and runs none of their scripts.
func debian(name string, packages ...string) *step {
	args := []string{"--variant=extract", "--architectures=amd64", "--include=" + strings.Join(packages, ","), "trixie", "root"}
	return &step{name: name, recipe: args, make: func(ctx context.Context, dir string) error {
		_, err := command.In(ctx, dir, nil, "mmdebstrap", args...)
		return err
	}}
}

// binDir links the ansible commands of an environment, and further programs, into one directory.
// The environment's own bin directory would also put its Python and OpenSSL on the user's PATH.
func (c *cache) binDir(name string, ansible *step, programs ...source) *step {
	s := &step{name: name, recipe: programs, needs: append(stepsOf(programs), ansible)}
	s.make = func(_ context.Context, dir string) error {
		targets, err := filepath.Glob(c.path(ansible, "env", "bin", "ansible*"))
		if err != nil {
			return err
		}
		for _, program := range programs {
			targets = append(targets, c.path(program.step, program.Path))
		}
		for _, target := range targets {
			if err := os.Symlink(target, filepath.Join(dir, filepath.Base(target))); err != nil {
				return err
			}
		}
		return nil
	}
	return s
}
