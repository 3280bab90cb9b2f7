// Package crioconfig reads CRI-O's configuration, from its files and from the running engine.
package crioconfig

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/base/tree"
	"pinion/pkg/base/webcall"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/inspect"
)

// Reader is an inspect.Reader.
type Reader struct{}

func (Reader) ScopePrefix() string { return "crio-" }

func (Reader) IsDefault(handler string) bool { return handler == "" }

const DropIn = inspect.DropIn + ".conf"

// Files lists them in the order in which CRI-O reads them.
func Files(h *host.Host, e inspect.Location) []string {
	return append([]string{e.Config}, walk(h, e.ConfigDir)...)
}

func (Reader) Handlers(h *host.Host, e inspect.Location) ([]inspect.Handler, error) {
	return HandlersWithout(h, e, "")
}

// HandlersWithout returns the handlers that CRI-O's files define when the one at skip is left out.
func HandlersWithout(h *host.Host, e inspect.Location, skip string) ([]inspect.Handler, error) {
	found := map[string]inspect.Handler{}
	// CRI-O starts with a crun handler, and drops it where there is no crun.
	if h.Which("crun") != "" {
		found["crun"] = inspect.Handler{Name: "crun", Runtime: "crun"}
	}
	for _, path := range Files(h, e) {
		if path == skip {
			continue
		}
		var config map[string]any
		data, err := h.ReadOptional(path)
		if err := cmp.Or(err, toml.Unmarshal(data, &config)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		addHandlers(found, config, path)
	}
	return inspect.Sorted(found), nil
}

// walk lists every file below dir, whatever its name, as CRI-O reads them.
func walk(h *host.Host, dir string) []string {
	var files []string
	for _, path := range inspect.List(h, dir, "*", DropIn) {
		if info, err := os.Stat(h.Path(path)); err == nil && info.IsDir() {
			files = append(files, walk(h, path)...)
		} else {
			files = append(files, path)
		}
	}
	return files
}

// addHandlers applies one file. A handler's table replaces any earlier one whole.
func addHandlers(found map[string]inspect.Handler, config map[string]any, file string) {
	runtimes := tree.Table(config, "crio", "runtime", "runtimes")
	for name := range runtimes {
		settings := tree.Table(runtimes, name)
		if tree.Text(settings, "runtime_type") == "vm" || settings["inherit_default_runtime"] == true {
			delete(found, name)
			continue
		}
		found[name] = inspect.Handler{Name: name, Runtime: cmp.Or(tree.Text(settings, "runtime_path"), name), File: file, Table: settings}
	}
}

func (Reader) LiveHandlers(ctx context.Context, e inspect.Location) ([]inspect.Handler, error) {
	var config map[string]any
	if err := webcall.Decode(ctx, inspect.HTTP(e.Endpoint), http.MethodGet, "http://localhost/config", nil, toml.Unmarshal, &config); err != nil {
		return nil, fmt.Errorf("ask CRI-O for its config: %w", err)
	}
	found := map[string]inspect.Handler{}
	addHandlers(found, config, "")
	return inspect.Sorted(found), nil
}
