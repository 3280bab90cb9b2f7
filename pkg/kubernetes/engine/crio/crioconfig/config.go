package crio

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/base/webcall"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/driver"
)

const dropIn = driver.DropIn + ".conf"

// configFiles lists them in the order in which CRI-O reads them.
func configFiles(h *host.Host, e driver.Location) []string {
	return append([]string{e.Config}, walk(h, e.ConfigDir)...)
}

func (Driver) Handlers(h *host.Host, e driver.Location) ([]driver.Handler, error) {
	return handlersWithout(h, e, "")
}

// handlersWithout returns the handlers that CRI-O's files define when the one at skip is left out.
func handlersWithout(h *host.Host, e driver.Location, skip string) ([]driver.Handler, error) {
	found := map[string]driver.Handler{}
	// CRI-O starts with a crun handler, and drops it where there is no crun.
	if h.Which("crun") != "" {
		found["crun"] = driver.Handler{Name: "crun", Runtime: "crun"}
	}
	for _, path := range configFiles(h, e) {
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
	return driver.Sorted(found), nil
}

// walk lists every file below dir, whatever its name, as CRI-O reads them.
func walk(h *host.Host, dir string) []string {
	var files []string
	for _, path := range driver.List(h, dir, "*", dropIn) {
		if info, err := os.Stat(h.Path(path)); err == nil && info.IsDir() {
			files = append(files, walk(h, path)...)
		} else {
			files = append(files, path)
		}
	}
	return files
}

// addHandlers applies one file. A handler's table replaces any earlier one whole.
func addHandlers(found map[string]driver.Handler, config map[string]any, file string) {
	runtimes := driver.Table(config, "crio", "runtime", "runtimes")
	for name := range runtimes {
		settings := driver.Table(runtimes, name)
		if driver.Text(settings, "runtime_type") == "vm" || settings["inherit_default_runtime"] == true {
			delete(found, name)
			continue
		}
		found[name] = driver.Handler{Name: name, Runtime: cmp.Or(driver.Text(settings, "runtime_path"), name), File: file, Table: settings}
	}
}

func (Driver) LiveHandlers(ctx context.Context, e driver.Location) ([]driver.Handler, error) {
	var config map[string]any
	if err := webcall.Decode(ctx, driver.HTTP(e.Endpoint), http.MethodGet, "http://localhost/config", nil, toml.Unmarshal, &config); err != nil {
		return nil, fmt.Errorf("ask CRI-O for its config: %w", err)
	}
	found := map[string]driver.Handler{}
	addHandlers(found, config, "")
	return driver.Sorted(found), nil
}
