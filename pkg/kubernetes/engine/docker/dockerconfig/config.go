// Package dockerconfig reads Docker's configuration, from its files and from the running engine.
package dockerconfig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"pinion/pkg/base/tree"
	"pinion/pkg/base/webcall"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/containerd/containerdconfig"
	"pinion/pkg/kubernetes/engine/inspect"
)

// Reader is an inspect.Reader.
type Reader struct{}

func (Reader) ScopePrefix() string { return "docker-" }

func (Reader) IsDefault(handler string) bool { return handler == "" || handler == "docker" }

const (
	// Socket serves Docker's own API.
	Socket = "/run/docker.sock"
	// StockRuntime names the runtime that Docker lets no config change. It is a handler only while it is the default.
	StockRuntime = "runc"
)

func (Reader) Handlers(h *host.Host, e inspect.Location) ([]inspect.Handler, error) {
	var config map[string]any
	data, err := h.ReadOptional(e.Config)
	if err == nil && len(bytes.TrimSpace(data)) > 0 {
		err = json.Unmarshal(data, &config)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Config, err)
	}
	return handlersOf(tree.Text(config, "default-runtime"), tree.Table(config, "runtimes"), e.Config), nil
}

func (Reader) LiveHandlers(ctx context.Context, _ inspect.Location) ([]inspect.Handler, error) {
	var info map[string]any
	if err := Ask(ctx, http.MethodGet, "/info", nil, &info); err != nil {
		return nil, fmt.Errorf("ask Docker for its runtimes: %w", err)
	}
	return handlersOf(tree.Text(info, "DefaultRuntime"), tree.Table(info, "Runtimes"), ""), nil
}

func handlersOf(standard string, runtimes map[string]any, file string) []inspect.Handler {
	found := map[string]inspect.Handler{}
	if standard == "" || standard == StockRuntime || standard == containerdconfig.RuncShim {
		found[StockRuntime] = inspect.Handler{Name: StockRuntime, Runtime: "runc", Default: true, File: file}
	}
	for name := range runtimes {
		settings := tree.Table(runtimes, name)
		handler := inspect.Handler{Name: name, Default: name == standard, Runtime: tree.Text(settings, "path"), File: file, Key: []string{"runtimes", name, "path"}, Table: settings}
		if containerdconfig.RuncLike(tree.Text(settings, "runtimeType")) {
			key, runtime := containerdconfig.BinaryName(tree.Table(settings, "options"))
			handler.Runtime, handler.Key = cmp.Or(runtime, "runc"), []string{"runtimes", name, "options", cmp.Or(key, "BinaryName")}
		}
		if name != StockRuntime && name != containerdconfig.RuncShim && handler.Runtime != "" {
			found[name] = handler
		}
	}
	return inspect.Sorted(found)
}

// Ask calls Docker's own API.
func Ask(ctx context.Context, method, path string, body, into any) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return webcall.Decode(ctx, inspect.HTTP(Socket), method, "http://localhost"+path, body, json.Unmarshal, into)
}
