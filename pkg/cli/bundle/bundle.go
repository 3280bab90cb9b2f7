// Package bundle keeps the files and images of an installation in one directory and offers
// them as a file mirror and an image registry, for sites with no internet and for the lab.
//
// A bundle holds:
//
//	bundle.json                       the Manifest
//	files/ORIGINAL-HOST/ORIGINAL-PATH release files
//	images/                           an OCI image layout
package bundle

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// FormatVersion is the bundle format that this build reads and writes.
const FormatVersion = 1

const (
	manifestName = "bundle.json"
	filesDir     = "files"
	imagesDir    = "images"
)

// Manifest lists what a bundle holds. It is written last, so a directory that has one is complete.
type Manifest struct {
	FormatVersion int     `json:"format_version"`
	Files         []File  `json:"files"`
	Images        []Image `json:"images"`
	// OSPackages names, by OS family, the packages that hosts need and the bundle does not hold.
	OSPackages map[string][]string `json:"os_packages,omitempty"`
}

// File is one release file.
type File struct {
	// Path is ORIGINAL-HOST/ORIGINAL-PATH.
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	// Unpinned is true where the inventory must give the sum, and Private where the file needed a login.
	Unpinned bool `json:"unpinned,omitempty"`
	Private  bool `json:"private,omitempty"`
}

// Image is one image, or one index of images for several architectures.
type Image struct {
	// Name is the upstream reference, such as registry.k8s.io/pause:3.10.
	Name      string          `json:"name"`
	Digest    v1.Hash         `json:"digest"`
	MediaType types.MediaType `json:"media_type"`
	Size      int64           `json:"size"`
	// Private says whether its registry asked for a login. The first release's bundles do not say.
	Private *bool `json:"private,omitempty"`
}

func (i Image) descriptor() v1.Descriptor {
	return v1.Descriptor{Digest: i.Digest, MediaType: i.MediaType, Size: i.Size}
}

// Bundle is a complete bundle on disk.
type Bundle struct {
	Dir string
	Manifest
}

// Open reads the manifest of the bundle in dir. It reads no content: see Verify.
func Open(dir string) (*Bundle, error) {
	path := filepath.Join(dir, manifestName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a complete bundle: it has no %s; run \"pinion bundle create\" to make or finish it", dir, manifestName)
	}
	if err != nil {
		return nil, err
	}
	b := &Bundle{Dir: dir}
	// A later format may change any other field, so the version is judged before a decoding error.
	err = json.Unmarshal(data, &b.Manifest)
	if b.FormatVersion > FormatVersion {
		return nil, fmt.Errorf("%s has format version %d and this pinion reads %d; use the pinion that made the bundle", path, b.FormatVersion, FormatVersion)
	}
	if err == nil {
		err = b.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return b, nil
}

func (m Manifest) validate() error {
	if m.FormatVersion < 1 {
		return errors.New("format_version is missing")
	}
	for _, f := range m.Files {
		if err := checkFilePath(f.Path); err != nil {
			return err
		}
	}
	for _, image := range m.Images {
		if _, err := parseReference(image.Name); err != nil {
			return err
		}
		if image.Digest.Hex == "" {
			return fmt.Errorf("image %s has no digest", image.Name)
		}
	}
	return nil
}

func checkFilePath(path string) error {
	if !fs.ValidPath(path) || path == "." {
		return fmt.Errorf("file path %q is not of the form ORIGINAL-HOST/ORIGINAL-PATH", path)
	}
	return nil
}

// FilePath returns where the bundle keeps the file ORIGINAL-HOST/ORIGINAL-PATH.
func (b *Bundle) FilePath(path string) string {
	return filepath.Join(b.Dir, filesDir, filepath.FromSlash(path))
}

func (b *Bundle) blobPath(digest v1.Hash) string {
	return filepath.Join(b.Dir, imagesDir, "blobs", digest.Algorithm, digest.Hex)
}

func parseReference(image string, opts ...name.Option) (name.Reference, error) {
	ref, err := name.ParseReference(image, opts...)
	if err != nil {
		return nil, fmt.Errorf("image %q is not of the form [HOST/]PATH[:TAG][@DIGEST]", image)
	}
	return ref, nil
}

// PrivateImages names the images and charts that could only be pulled with a login. known is false where the bundle does not say.
func (m Manifest) PrivateImages() (images []string, known bool) {
	for _, image := range m.Images {
		if image.Private == nil {
			return nil, false
		} else if *image.Private {
			images = append(images, image.Name)
		}
	}
	for _, file := range m.Files {
		if file.Private {
			images = append(images, file.Path)
		}
	}
	return images, true
}
