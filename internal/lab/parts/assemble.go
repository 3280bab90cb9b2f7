package parts

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"pinion/pkg/cli/bundle"
)

// source is a file that a step makes.
type source struct {
	step *step
	Path string
}

func stepsOf(sources []source) []*step {
	var steps []*step
	for _, s := range sources {
		if !slices.Contains(steps, s.step) {
			steps = append(steps, s.step)
		}
	}
	return steps
}

// member places a source in an archive or an image.
type member struct {
	Name string
	From source
}

// fileSpec is one release file: a bare program, or else a gzipped tar archive.
type fileSpec struct {
	Path    string
	Program *source
	Members []member
}

// imageSpec is one image: ready-made layers, then a layer of its own.
type imageSpec struct {
	Name       string
	Layers     []source
	Members    []member
	Entrypoint []string
	Cmd        []string
	User       string
}

// bundleSpec is a bundle made of other steps' files.
type bundleSpec struct {
	Files  []fileSpec
	Images []imageSpec
}

func (spec bundleSpec) sources() []source {
	var sources []source
	var members []member
	for _, f := range spec.Files {
		if f.Program != nil {
			sources = append(sources, *f.Program)
		}
		members = append(members, f.Members...)
	}
	for _, image := range spec.Images {
		sources = append(sources, image.Layers...)
		members = append(members, image.Members...)
	}
	for _, m := range members {
		sources = append(sources, m.From)
	}
	return sources
}

func (c *cache) bundle(name string, spec bundleSpec) *step {
	return &step{name: name, recipe: spec, needs: stepsOf(spec.sources()), make: func(_ context.Context, dir string) error {
		w, err := bundle.NewWriter(dir)
		if err != nil {
			return err
		}
		for _, f := range spec.Files {
			if err := w.AddFile(f.Path, func(out io.Writer) error { return c.writeFile(out, f) }); err != nil {
				return err
			}
		}
		for _, image := range spec.Images {
			if err := c.addImage(w, image, filepath.Join(dir, "layer.tar")); err != nil {
				return fmt.Errorf("assemble %s: %w", image.Name, err)
			}
		}
		_, err = w.Commit()
		return err
	}}
}

func (c *cache) entries(members []member) []entry {
	entries := make([]entry, len(members))
	for i, m := range members {
		entries[i] = entry{Name: m.Name, From: c.path(m.From.step, m.From.Path)}
	}
	return entries
}

func (c *cache) writeFile(w io.Writer, f fileSpec) error {
	if f.Program != nil {
		return copyFrom(w, c.path(f.Program.step, f.Program.Path))
	}
	return gzipped(w, func(w io.Writer) error { return writeTar(w, c.entries(f.Members)) })
}

func (c *cache) addImage(w *bundle.Writer, spec imageSpec, scratch string) error {
	var tars []string
	for _, layer := range spec.Layers {
		tars = append(tars, c.path(layer.step, layer.Path))
	}
	if len(spec.Members) > 0 {
		if err := createFile(scratch, 0o644, func(w io.Writer) error { return writeTar(w, c.entries(spec.Members)) }); err != nil {
			return err
		}
		defer func() { _ = os.Remove(scratch) }()
		tars = append(tars, scratch)
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(image, &v1.ConfigFile{
		OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: spec.Entrypoint, Cmd: spec.Cmd, User: spec.User, WorkingDir: "/",
			Env: []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
		},
	})
	if err != nil {
		return err
	}
	for _, path := range tars {
		sum, size, err := bundle.SumFile(path)
		if err != nil {
			return err
		}
		if image, err = mutate.AppendLayers(image, plainLayer{path, v1.Hash{Algorithm: "sha256", Hex: sum}, size}); err != nil {
			return err
		}
	}
	return w.AddImage(spec.Name, image)
}

// plainLayer is a tar file served uncompressed, which saves every node the work of inflating it.
type plainLayer struct {
	path   string
	digest v1.Hash
	size   int64
}

func (l plainLayer) Digest() (v1.Hash, error)             { return l.digest, nil }
func (l plainLayer) DiffID() (v1.Hash, error)             { return l.digest, nil }
func (l plainLayer) Size() (int64, error)                 { return l.size, nil }
func (l plainLayer) MediaType() (types.MediaType, error)  { return types.OCIUncompressedLayer, nil }
func (l plainLayer) Compressed() (io.ReadCloser, error)   { return os.Open(l.path) }
func (l plainLayer) Uncompressed() (io.ReadCloser, error) { return os.Open(l.path) }
