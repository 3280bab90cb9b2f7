package bundle

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"gopkg.in/yaml.v3"
)

// ManifestImages returns the images of all containers in Kubernetes manifests, sorted. It looks for
// container lists at any depth, so it also finds the pod templates inside custom resources.
func ManifestImages(text []byte) ([]string, error) {
	var images []string
	var visit func(value any, inContainers bool)
	visit = func(value any, inContainers bool) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(item, inContainers)
			}
		case map[string]any:
			if image, ok := value["image"].(string); ok && inContainers && image != "" {
				images = append(images, image)
			}
			for key, item := range value {
				visit(item, key == "containers" || key == "initContainers")
			}
		}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			slices.Sort(images)
			return slices.Compact(images), nil
		}
		if err != nil {
			return nil, err
		}
		visit(document, false)
	}
}
