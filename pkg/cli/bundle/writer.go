package bundle

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"pinion/pkg/base/atomicfile"
	"pinion/pkg/host"
)

// Writer fills a directory with a bundle. It is not safe for concurrent use.
type Writer struct {
	bundle Bundle
}

// NewWriter starts a bundle in dir. Only what is added from now on is listed by Commit.
func NewWriter(dir string) (*Writer, error) {
	for _, sub := range []string{filesDir, filepath.Join(imagesDir, "blobs", "sha256")} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o755); err != nil {
			return nil, err
		}
	}
	return &Writer{bundle: Bundle{Dir: dir, Manifest: Manifest{FormatVersion: FormatVersion, Files: []File{}, Images: []Image{}}}}, nil
}

// AddFile adds the file ORIGINAL-HOST/ORIGINAL-PATH, with the content that write produces.
func (w *Writer) AddFile(path string, write func(io.Writer) error) error {
	if err := checkFilePath(path); err != nil {
		return err
	}
	dest := w.bundle.FilePath(path)
	if err := atomicfile.Stream(dest, 0o644, write); err != nil {
		return fmt.Errorf("add file %s: %w", path, err)
	}
	sum, err := host.Checksum(dest)
	if err != nil {
		return err
	}
	_, err = w.listFile(path, sum)
	return err
}

func (w *Writer) listFile(path, sum string) (size int64, err error) {
	info, err := os.Stat(w.bundle.FilePath(path))
	if err != nil {
		return 0, err
	}
	w.bundle.Files = append(w.bundle.Files, File{Path: path, SHA256: sum, Size: info.Size()})
	return info.Size(), nil
}

// AddImage adds an image under its upstream name.
func (w *Writer) AddImage(name string, image v1.Image) error {
	if _, err := parseReference(name); err != nil {
		return err
	}
	if err := layout.Path(filepath.Join(w.bundle.Dir, imagesDir)).WriteImage(image); err != nil {
		return fmt.Errorf("add image %s: %w", name, err)
	}
	d, err := partial.Descriptor(image)
	if err != nil {
		return fmt.Errorf("add image %s: %w", name, err)
	}
	w.listImage(name, *d, false)
	return nil
}

func (w *Writer) listImage(name string, d v1.Descriptor, private bool) {
	w.bundle.Images = append(w.bundle.Images, Image{Name: name, Digest: d.Digest, MediaType: d.MediaType, Size: d.Size, Private: &private})
}

// Commit writes the index of the image layout and then the manifest, which completes the bundle.
func (w *Writer) Commit() (*Bundle, error) {
	b := &w.bundle
	slices.SortFunc(b.Files, func(x, y File) int { return cmp.Compare(x.Path, y.Path) })
	slices.SortFunc(b.Images, func(x, y Image) int { return cmp.Compare(x.Name, y.Name) })

	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{}}
	for _, image := range b.Images {
		d := image.descriptor()
		d.Annotations = map[string]string{"org.opencontainers.image.ref.name": image.Name}
		index.Manifests = append(index.Manifests, d)
	}
	if err := atomicfile.JSON(filepath.Join(b.Dir, imagesDir, "oci-layout"), map[string]string{"imageLayoutVersion": "1.0.0"}); err != nil {
		return nil, err
	}
	if err := atomicfile.JSON(filepath.Join(b.Dir, imagesDir, "index.json"), index); err != nil {
		return nil, err
	}
	if err := atomicfile.JSON(filepath.Join(b.Dir, manifestName), b.Manifest); err != nil {
		return nil, err
	}
	return b, nil
}
