package bundle

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"pinion/pkg/addon"
	"pinion/pkg/addon/helm"
	"pinion/pkg/addon/source"
	"pinion/pkg/base/ordered"
	"pinion/pkg/config/catalog"
)

// AddAddons adds the charts and manifests of add-ons, and the images of their pods. With no fetcher it downloads nothing,
// and so lacks the images that only a download would show.
func (n *Needs) AddAddons(ctx context.Context, all []addon.Addon, kubeVersion string, from *source.Fetcher) (err error) {
	for _, a := range all {
		p, path := helm.Package{Addon: a.Upstream()}, source.Path(a.Source)
		for _, image := range a.Images {
			if image.Tag != "" {
				n.Images = append(n.Images, image.Upstream+":"+image.Tag)
			}
		}
		if path != "" && from == nil {
			n.Files[path] = ""
			continue
		}
		if path != "" {
			if p.File, err = from.Fetch(ctx, a.Source); err != nil {
				return fmt.Errorf("the add-on %s: %w", a.Name, err)
			}
			sum := fmt.Sprintf("%x", sha256.Sum256(p.File))
			pinned := catalog.File{Component: a.Source.Component, Version: a.Source.Version, Arch: catalog.NoArch}.Pinned()
			n.Files[path] = sum
			n.Fetched = append(n.Fetched, Fetched{Path: path, Content: p.File, Unpinned: sum != pinned,
				Private: a.Source.Username != "" || strings.Contains(a.Source.Address+a.Source.Repository, "@")})
		}
		images, err := p.Images(ctx, kubeVersion)
		if err != nil {
			return fmt.Errorf("the add-on %s: %w", a.Name, err)
		}
		n.Images = append(n.Images, images...)
	}
	n.Images = ordered.Unique(n.Images)
	return nil
}

// Fetched is a file that had to be read to know what else is needed.
type Fetched struct {
	Path              string
	Content           []byte
	Unpinned, Private bool
}
