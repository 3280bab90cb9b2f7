package bundle

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"pinion/pkg/base/atomicfile"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/parallel"
	"pinion/pkg/host/download"
)

// atOnce is how many files or images are fetched at once.
const atOnce = 4

// Needs is what a bundle is to hold.
type Needs struct {
	// Files maps ORIGINAL-HOST/ORIGINAL-PATH to the SHA-256 sum that the file must have.
	Files map[string]string
	// SumURLs say where upstream publishes the sums that Files lacks.
	SumURLs map[string]string `json:",omitempty"`
	// Fetched has those of them that need no further download.
	Fetched []Fetched
	// Images are upstream references.
	Images []string
	// Architectures are those to keep of each image, by Go's names.
	Architectures []string
	OSPackages    map[string][]string
}

// Source says where a bundle's content comes from. The zero value is upstream.
type Source struct {
	// FilesRepo is the URL of a mirror that takes upstream's place for files.
	FilesRepo string
	// Registry takes upstream's place for images, if its Host is set.
	Registry Registry
	// Download holds the proxies and the private CA, for files and images alike.
	Download download.Options
	// Progress may be nil.
	Progress io.Writer
}

// creation is one run of Create.
type creation struct {
	Source
	*Writer
	progress      progress
	architectures []string

	mu sync.Mutex
	// blobs lets images that share a layer share its download.
	blobs map[string]func() error
}

// Create downloads what is needed into a bundle in dir. It keeps what dir already has with the right
// sum, and resumes partial downloads, so running it again finishes or repairs a bundle.
func Create(ctx context.Context, dir string, needs Needs, from Source) (*Bundle, error) {
	if err := needs.validate(); err != nil {
		return nil, err
	}
	w, err := NewWriter(dir)
	if err != nil {
		return nil, err
	}
	w.bundle.OSPackages = needs.OSPackages
	c := &creation{Source: from, Writer: w, progress: newProgress(from.Progress), architectures: needs.Architectures, blobs: map[string]func() error{}}

	for _, f := range needs.Fetched {
		if err := atomicfile.Write(w.bundle.FilePath(f.Path), f.Content, 0o644); err != nil {
			return nil, err
		}
	}
	err = parallel.Each(ctx, atOnce, slices.Sorted(maps.Keys(needs.Files)), func(ctx context.Context, path string) error {
		sum := needs.Files[path]
		if sum == "" {
			var err error
			if sum, err = download.Sum(ctx, needs.SumURLs[path], c.Download); err != nil {
				return fmt.Errorf("%w\nWith no way to upstream, give the file's SHA-256 sum in file_checksums under %s", err, path)
			}
		}
		return c.addFile(ctx, path, sum)
	})
	if err != nil {
		return nil, err
	}
	for i, f := range w.bundle.Files {
		w.bundle.Files[i].Unpinned = needs.SumURLs[f.Path] != ""
	}
	for _, f := range needs.Fetched {
		listed := &w.bundle.Files[slices.IndexFunc(w.bundle.Files, func(have File) bool { return have.Path == f.Path })]
		listed.Unpinned, listed.Private = f.Unpinned, f.Private
	}
	if err := parallel.Each(ctx, atOnce, ordered.Unique(needs.Images), c.addImage); err != nil {
		return nil, err
	}
	if err := checkAddresses(w.bundle.Images); err != nil {
		return nil, err
	}
	return w.Commit()
}

func (n Needs) validate() error {
	for path := range n.Files {
		if err := checkFilePath(path); err != nil {
			return err
		}
	}
	for _, image := range n.Images {
		if _, err := parseReference(image); err != nil {
			return err
		}
	}
	return nil
}

// checkAddresses refuses different images that a registry would offer under one name.
func checkAddresses(images []Image) error {
	taken := map[address]Image{}
	for _, image := range images {
		at, err := addressOf(image.Name)
		if err != nil {
			return err
		}
		if other, ok := taken[at]; ok && at.tag != "" && other.Digest != image.Digest {
			return fmt.Errorf("images %s and %s differ, and one registry would offer both as %s:%s; keep one of them", other.Name, image.Name, at.repository, at.tag)
		}
		taken[at] = image
	}
	return nil
}

func (c *creation) addFile(ctx context.Context, path, sum string) error {
	address := "https://" + path
	if c.FilesRepo != "" {
		address = strings.TrimRight(c.FilesRepo, "/") + "/" + path
	}
	opts := c.Download
	opts.Progress = c.progress.transfer(path)
	if err := download.Fetch(ctx, address, sum, c.bundle.FilePath(path), opts); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	size, err := c.listFile(path, sum)
	if err == nil {
		c.progress.done(path, size)
	}
	return err
}
