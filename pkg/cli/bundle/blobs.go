package bundle

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func isManifest(d v1.Descriptor) bool {
	return d.MediaType.IsIndex() || d.MediaType.IsImage()
}

func (b *Bundle) readBlob(digest v1.Hash, into any) error {
	data, err := os.ReadFile(b.blobPath(digest))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// children returns what an index or an image manifest refers to.
func (b *Bundle) children(manifest v1.Hash) ([]v1.Descriptor, error) {
	var refs struct {
		Manifests []v1.Descriptor `json:"manifests"`
		Config    *v1.Descriptor  `json:"config"`
		Layers    []v1.Descriptor `json:"layers"`
	}
	if err := b.readBlob(manifest, &refs); err != nil {
		return nil, err
	}
	all := refs.Manifests
	if refs.Config != nil {
		all = append(all, *refs.Config)
	}
	for _, layer := range refs.Layers {
		// Registries do not hold the base layers of Windows images either.
		if layer.MediaType.IsDistributable() {
			all = append(all, layer)
		}
	}
	return all, nil
}

// walk visits root and every blob below it. It reads a manifest only after its visit, which may
// therefore fetch or check it.
func (b *Bundle) walk(root v1.Descriptor, visit func(v1.Descriptor) error) error {
	if err := visit(root); err != nil {
		return err
	}
	if !isManifest(root) {
		return nil
	}
	below, err := b.children(root.Digest)
	if err != nil {
		return fmt.Errorf("read manifest %s: %w", root.Digest, err)
	}
	for _, child := range below {
		if err := b.walk(child, visit); err != nil {
			return err
		}
	}
	return nil
}

// address is where a mirror registry offers an image: upstream's path without the host.
type address struct {
	repository string
	// tag is empty for an image that is named by its digest alone.
	tag string
}

func addressOf(image string) (address, error) {
	ref, err := parseReference(image)
	if err != nil {
		return address{}, err
	}
	at := address{repository: ref.Context().RepositoryStr()}
	base, _, pinned := strings.Cut(image, "@")
	if !pinned {
		at.tag = ref.Identifier()
	} else if tag, err := name.NewTag(base, name.WithDefaultTag("")); err == nil {
		at.tag = tag.TagStr()
	}
	return at, nil
}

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
