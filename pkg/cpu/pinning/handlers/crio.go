package handlers

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/host"
)

// CRIOWithout returns the handlers that CRI-O's files define when the one at skip is left out.
func CRIOWithout(h *host.Host, e Engine, skip string) ([]Handler, error) {
	found := map[string]Handler{}
	// CRI-O starts with a crun handler, and drops it where there is no crun.
	if h.Which("crun") != "" {
		found["crun"] = Handler{Name: "crun", Runtime: "crun"}
	}
	for _, path := range append([]string{e.Config}, walk(h, e.ConfigDir)...) {
		if path == skip {
			continue
		}
		data, err := h.ReadOptional(path)
		if err == nil {
			err = addCRIO(found, data, path)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return sorted(found), nil
}

// walk lists every file below dir, whatever its name, as CRI-O reads them.
func walk(h *host.Host, dir string) []string {
	var files []string
	for _, path := range list(h, dir, "*", CRIODropIn) {
		if info, err := os.Stat(h.Path(path)); err == nil && info.IsDir() {
			files = append(files, walk(h, path)...)
		} else {
			files = append(files, path)
		}
	}
	return files
}

// addCRIO applies one file. A handler's table replaces any earlier one whole.
func addCRIO(found map[string]Handler, data []byte, file string) error {
	var config map[string]any
	if err := toml.Unmarshal(data, &config); err != nil {
		return err
	}
	runtimes := table(config, "crio", "runtime", "runtimes")
	for name := range runtimes {
		settings := table(runtimes, name)
		if text(settings, "runtime_type") == "vm" || settings["inherit_default_runtime"] == true {
			delete(found, name)
			continue
		}
		found[name] = Handler{Name: name, Runtime: cmp.Or(text(settings, "runtime_path"), name), File: file, Table: settings}
	}
	return nil
}

func crioLive(ctx context.Context, e Engine) ([]Handler, error) {
	data, err := Request(ctx, strings.TrimPrefix(e.Endpoint, "unix://"), http.MethodGet, "/config", nil)
	found := map[string]Handler{}
	if err == nil {
		err = addCRIO(found, data, "")
	}
	if err != nil {
		return nil, fmt.Errorf("ask CRI-O for its config: %w", err)
	}
	return sorted(found), nil
}
