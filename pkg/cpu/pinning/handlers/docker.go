package handlers

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"pinion/pkg/host"
)

const (
	// DockerSocket serves Docker's own API.
	DockerSocket = "/run/docker.sock"
	// DockerStock names the runtime that Docker lets no config change. It is a handler only while it is the default.
	DockerStock = "runc"
)

func dockerConfigured(h *host.Host, e Engine) ([]Handler, error) {
	var config map[string]any
	data, err := h.ReadOptional(e.Config)
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(data, &config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Config, err)
	}
	return dockerHandlers(text(config, "default-runtime"), table(config, "runtimes"), e.Config), nil
}

func dockerLive(ctx context.Context) ([]Handler, error) {
	var info map[string]any
	data, err := Request(ctx, DockerSocket, http.MethodGet, "/info", nil)
	if err == nil {
		err = json.Unmarshal(data, &info)
	}
	if err != nil {
		return nil, fmt.Errorf("ask Docker for its runtimes: %w", err)
	}
	return dockerHandlers(text(info, "DefaultRuntime"), table(info, "Runtimes"), ""), nil
}

func dockerHandlers(standard string, runtimes map[string]any, file string) []Handler {
	found := map[string]Handler{}
	if standard == "" || standard == DockerStock || standard == RuncShim {
		found[DockerStock] = Handler{Name: DockerStock, Runtime: "runc", Default: true, File: file}
	}
	for name := range runtimes {
		settings := table(runtimes, name)
		handler := Handler{Name: name, Default: name == standard, Runtime: text(settings, "path"), File: file, Key: []string{"runtimes", name, "path"}, Table: settings}
		if runcLike(text(settings, "runtimeType")) {
			key, runtime := binaryName(table(settings, "options"))
			handler.Runtime, handler.Key = cmp.Or(runtime, "runc"), []string{"runtimes", name, "options", cmp.Or(key, "BinaryName")}
		}
		if name != DockerStock && name != RuncShim && handler.Runtime != "" {
			found[name] = handler
		}
	}
	return sorted(found)
}
