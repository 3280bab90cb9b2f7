package parts

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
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
	// Tree is a directory that the archive holds under its own name.
	Tree    *source `json:",omitempty"`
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
		if own := cmp.Or(f.Program, f.Tree); own != nil {
			sources = append(sources, *own)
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
	return bundleStep(name, spec, stepsOf(spec.sources()), func(w *bundle.Writer) error {
		for _, f := range spec.Files {
			if err := w.AddFile(f.Path, func(out io.Writer) error { return c.writeFile(out, f) }); err != nil {
				return err
			}
		}
		for _, image := range spec.Images {
			if err := c.addImage(w, image); err != nil {
				return fmt.Errorf("assemble %s: %w", image.Name, err)
			}
		}
		return nil
	})
}

// bundleStep makes a bundle of what fill adds.
func bundleStep(name string, recipe any, needs []*step, fill func(*bundle.Writer) error) *step {
	return &step{name: name, recipe: recipe, needs: needs, make: func(_ context.Context, dir string) error {
		w, err := bundle.NewWriter(dir)
		if err != nil {
			return err
		}
		if err := fill(w); err != nil {
			return err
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
	entries := c.entries(f.Members)
	if f.Tree != nil {
		root := c.path(f.Tree.step)
		err := fs.WalkDir(os.DirFS(root), f.Tree.Path, func(name string, found fs.DirEntry, err error) error {
			if err == nil && !found.IsDir() {
				entries = append(entries, entry{Name: name, From: filepath.Join(root, name)})
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return gzipped(w, func(w io.Writer) error { return writeTar(w, entries) })
}

// addImage leaves the layers uncompressed, which saves every node the work of inflating them.
func (c *cache) addImage(w *bundle.Writer, spec imageSpec) error {
	var layers []v1.Layer
	for _, layer := range spec.Layers {
		data, err := os.ReadFile(c.path(layer.step, layer.Path))
		if err != nil {
			return err
		}
		layers = append(layers, static.NewLayer(data, types.OCIUncompressedLayer))
	}
	if len(spec.Members) > 0 {
		var own bytes.Buffer
		if err := writeTar(&own, c.entries(spec.Members)); err != nil {
			return err
		}
		layers = append(layers, static.NewLayer(own.Bytes(), types.OCIUncompressedLayer))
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
	if image, err = mutate.AppendLayers(image, layers...); err != nil {
		return err
	}
	return w.AddImage(spec.Name, image)
}
