// Package rendered writes templates to a host. It stands apart, so that the agent links no template engine.
package rendered

import (
	"io/fs"
	"maps"
	"slices"

	"pinion/pkg/base/render"
	"pinion/pkg/host"
)

// Write renders to each path in files the template that it names.
func Write(h *host.Host, templates fs.FS, files map[string]string, data any) error {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		text, err := render.Template(templates, files[path], data)
		if err != nil {
			return err
		}
		if _, err := h.WriteFile(path, text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
