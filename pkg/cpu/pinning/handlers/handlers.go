// Package handlers finds out which program an engine starts containers with: from its files, and from the running
// engine. It changes nothing, so the agent can share it with the playbooks.
package handlers

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/cpu/shim"
	"pinion/pkg/host"
)

// Pinion's drop-ins sort after the names that other tools use, so that they wrap those tools' runtimes too.
const (
	ContainerdDropIn = "zz-pinion-runtime.toml"
	CRIODropIn       = "zz-pinion-runtime.conf"
)

// Engine says where to find a node's engine.
type Engine struct {
	Name string `json:"name"`
	// Endpoint is the CRI endpoint, as unix://PATH.
	Endpoint string `json:"endpoint"`
	// Config is the main config file, and ConfigDir is CRI-O's drop-in directory.
	Config    string `json:"config"`
	ConfigDir string `json:"configDir,omitempty"`
	// ReplacesSections is true for containerd 1.x, where an import replaces the whole CRI section.
	ReplacesSections bool `json:"replacesSections,omitempty"`
}

// Handler is a runc-like runtime that an engine offers. Virtual machine runtimes such as Kata are not listed.
type Handler struct {
	Name string
	// Runtime is the program as configured: a path, or a name to find on PATH.
	Runtime string
	// Default marks Docker's default runtime.
	Default bool
	// File and Key say where Runtime is set, or would be.
	File string
	Key  []string
	// Table holds the handler's settings from the files. It is nil for a handler that is built in.
	Table map[string]any
}

// Wrapped reports whether the handler goes through the shim.
func (h Handler) Wrapped() bool {
	_, wrapped := shim.Unwrap(h.Runtime)
	return wrapped
}

// Configured returns the handlers that the engine would have if it started now, sorted by name.
func Configured(h *host.Host, e Engine) ([]Handler, error) {
	switch e.Name {
	case names.Containerd:
		return containerdConfigured(h, e)
	case names.CRIO:
		return CRIOWithout(h, e, "")
	case names.Docker:
		return dockerConfigured(h, e)
	}
	return nil, fmt.Errorf("the engine %q is unknown", e.Name)
}

// Live asks the running engine for its handlers. They name no File.
func Live(ctx context.Context, e Engine) ([]Handler, error) {
	switch e.Name {
	case names.Containerd:
		return containerdLive(ctx, e)
	case names.CRIO:
		return crioLive(ctx, e)
	case names.Docker:
		return dockerLive(ctx)
	}
	return nil, fmt.Errorf("the engine %q is unknown", e.Name)
}

// Bypass names the handlers that do not go through the shim, or is nil.
func Bypass(handlers []Handler) error {
	var found []string
	for _, handler := range handlers {
		if handler.Wrapped() {
			continue
		}
		text := fmt.Sprintf("handler %s runs %s", handler.Name, handler.Runtime)
		if handler.File != "" {
			text += " (" + handler.File + ")"
		}
		found = append(found, text)
	}
	if found == nil {
		return nil
	}
	return fmt.Errorf("%s without pinion-runtime", strings.Join(found, " and "))
}

// list is h.List that also sees a drop-in which check mode has only planned.
func list(h *host.Host, dir, pattern, dropIn string) []string {
	paths := h.List(dir, pattern)
	if matches, _ := filepath.Match(pattern, dropIn); matches && h.Exists(filepath.Join(dir, dropIn)) {
		paths = append(paths, filepath.Join(dir, dropIn))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func sorted(byName map[string]Handler) []Handler {
	return slices.SortedFunc(maps.Values(byName), func(a, b Handler) int { return strings.Compare(a.Name, b.Name) })
}

// table follows keys down a decoded document. It is nil where there is no such table.
func table(document map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		document, _ = document[key].(map[string]any)
	}
	return document
}

func text(document map[string]any, key string) string {
	value, _ := document[key].(string)
	return value
}
