package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/containerd"
	"pinion/pkg/kubernetes/engine/driver"
)

const (
	// socket serves Docker's own API.
	socket = "/run/docker.sock"
	// stockRuntime names the runtime that Docker lets no config change. It is a handler only while it is the default.
	stockRuntime = "runc"
)

func (Driver) Handlers(h *host.Host, e driver.Location) ([]driver.Handler, error) {
	var config map[string]any
	data, err := h.ReadOptional(e.Config)
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(data, &config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Config, err)
	}
	return handlersOf(driver.Text(config, "default-runtime"), driver.Table(config, "runtimes"), e.Config), nil
}

func (Driver) LiveHandlers(ctx context.Context, _ driver.Location) ([]driver.Handler, error) {
	var info map[string]any
	if err := ask(ctx, http.MethodGet, "/info", nil, &info); err != nil {
		return nil, fmt.Errorf("ask Docker for its runtimes: %w", err)
	}
	return handlersOf(driver.Text(info, "DefaultRuntime"), driver.Table(info, "Runtimes"), ""), nil
}

func handlersOf(standard string, runtimes map[string]any, file string) []driver.Handler {
	found := map[string]driver.Handler{}
	if standard == "" || standard == stockRuntime || standard == containerd.RuncShim {
		found[stockRuntime] = driver.Handler{Name: stockRuntime, Runtime: "runc", Default: true, File: file}
	}
	for name := range runtimes {
		settings := driver.Table(runtimes, name)
		handler := driver.Handler{Name: name, Default: name == standard, Runtime: driver.Text(settings, "path"), File: file, Key: []string{"runtimes", name, "path"}, Table: settings}
		if containerd.RuncLike(driver.Text(settings, "runtimeType")) {
			key, runtime := containerd.BinaryName(driver.Table(settings, "options"))
			handler.Runtime, handler.Key = cmp.Or(runtime, "runc"), []string{"runtimes", name, "options", cmp.Or(key, "BinaryName")}
		}
		if name != stockRuntime && name != containerd.RuncShim && handler.Runtime != "" {
			found[name] = handler
		}
	}
	return driver.Sorted(found)
}
