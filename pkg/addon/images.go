package addon

import (
	"slices"
	"strings"

	"github.com/distribution/reference"

	"pinion/pkg/base/tree"
	"pinion/pkg/config/catalog"
)

// Image is one of the catalogue's. With no Tag, it keeps the one that upstream gives it.
type Image struct{ Upstream, Site, Tag string }

// Upstream returns the add-on with every image under upstream's name.
func (a Addon) Upstream() Addon {
	a.Mirror, a.Images = catalog.Images{}, slices.Clone(a.Images)
	for i := range a.Images {
		a.Images[i].Site = a.Images[i].Upstream
	}
	return a
}

// Locate returns the image that pods are to run in place of one that the chart or the manifests name.
func (a Addon) Locate(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return image // kubelet says what is wrong with it.
	}
	version := strings.TrimPrefix(named.String(), named.Name())
	for _, own := range a.Images {
		if _, path, _ := strings.Cut(own.Upstream, "/"); path == reference.Path(named) && own.Tag != "" {
			return own.Site + ":" + own.Tag
		} else if path == reference.Path(named) {
			return own.Site + version
		}
	}
	if mirrored := a.Mirror.Mirror(named.Name()); !a.Mirror.Holds(named.Name()) && mirrored != named.Name() {
		return mirrored + version
	}
	return image
}

// EachContainer visits every container in a document. It looks at any depth, so it finds the pods inside custom resources.
func EachContainer(document any, visit func(container Map, image string)) {
	switch document := document.(type) {
	case []any:
		for _, item := range document {
			EachContainer(item, visit)
		}
	case Map:
		for key, value := range document {
			containers, _ := value.([]any)
			for _, item := range containers {
				if container, _ := item.(Map); (key == "containers" || key == "initContainers") && tree.Text(container, "image") != "" {
					visit(container, tree.Text(container, "image"))
				}
			}
			EachContainer(value, visit)
		}
	}
}
