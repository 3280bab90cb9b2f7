package bundle

import (
	"fmt"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// load returns a v1.ImageIndex or a v1.Image.
func (b *Bundle) load(image Image) (remote.Taggable, error) {
	index, err := layout.ImageIndexFromPath(filepath.Join(b.Dir, imagesDir))
	if err != nil {
		return nil, err
	}
	if image.MediaType.IsIndex() {
		return index.ImageIndex(image.Digest)
	}
	return index.Image(image.Digest)
}

// Image returns the named image of the bundle, for one architecture.
func (b *Bundle) Image(name, architecture string) (v1.Image, error) {
	i := slices.IndexFunc(b.Images, func(image Image) bool { return image.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("bundle %s holds no image %s", b.Dir, name)
	}
	content, err := b.load(b.Images[i])
	if err != nil {
		return nil, err
	}
	index, ok := content.(v1.ImageIndex)
	if !ok {
		return content.(v1.Image), nil
	}
	found, err := partial.FindImages(index, func(d v1.Descriptor) bool { return linuxArchitecture(d.Platform) == architecture })
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("image %s is not in the bundle for linux/%s", name, architecture)
	}
	return found[0], nil
}
