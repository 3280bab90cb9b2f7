package parts

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"pinion/pkg/base/atomicfile"
	"pinion/pkg/cli/bundle"
)

// program makes an executable copy, under name, of a file in a bundle.
func (c *cache) program(name string, from source) *step {
	return &step{name: name, recipe: from, needs: []*step{from.step}, make: func(_ context.Context, dir string) error {
		return atomicfile.Stream(filepath.Join(dir, name), 0o755, func(w io.Writer) error { return copyFrom(w, c.path(from.step, from.Path)) })
	}}
}

// programInImage takes one file, under its base name, out of an image in a bundle.
func (c *cache) programInImage(file string, from *step, name string) *step {
	return &step{name: path.Base(file), recipe: []string{file, name}, needs: []*step{from}, make: func(_ context.Context, dir string) error {
		b, err := bundle.Open(c.path(from))
		if err != nil {
			return err
		}
		image, err := b.Image(name, "amd64")
		if err != nil {
			return err
		}
		files := mutate.Extract(image)
		defer func() { _ = files.Close() }()
		return extractProgram(files, file, dir)
	}}
}

func extractProgram(archive io.Reader, member, dir string) error {
	for in := tar.NewReader(archive); ; {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("found no regular file %s", member)
		}
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg && path.Join("/", header.Name) == "/"+member {
			return atomicfile.Stream(filepath.Join(dir, path.Base(member)), 0o755, func(w io.Writer) error {
				_, err := io.Copy(w, in)
				return err
			})
		}
	}
}
