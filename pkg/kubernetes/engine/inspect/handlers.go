// Package inspect reads which runtimes an engine offers. It is all that the agent needs of a driver, and stands apart
// so that the agent links nothing that installs an engine.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/shimlink"
	"pinion/pkg/host"
)

// Reader is that part of one engine's driver.
type Reader interface {
	// ScopePrefix stands before the id in the name of a container's cgroup.
	ScopePrefix() string
	// IsDefault reports whether a pod that names this handler gets the default runtime.
	IsDefault(handler string) bool
	// Handlers returns those that it would have if it started now, and LiveHandlers those that it has. Both are sorted.
	Handlers(h *host.Host, e Location) ([]Handler, error)
	LiveHandlers(ctx context.Context, e Location) ([]Handler, error)
}

// ErrUnknown is the failure of all work on an engine that has no driver.
var ErrUnknown = errors.New("the node has no working engine that Pinion supports")

// Unknown is the Reader of such an engine.
type Unknown struct{}

func (Unknown) ScopePrefix() string                                       { return "" }
func (Unknown) IsDefault(handler string) bool                             { return handler == "" }
func (Unknown) Handlers(*host.Host, Location) ([]Handler, error)          { return nil, ErrUnknown }
func (Unknown) LiveHandlers(context.Context, Location) ([]Handler, error) { return nil, ErrUnknown }

// Location says where to find a node's engine. The agent's config stores it.
type Location struct {
	Name string `json:"name"`
	// Endpoint is the CRI endpoint, as unix://PATH.
	Endpoint string `json:"endpoint"`
	// Config is the main config file, and ConfigDir a directory of drop-ins that it does not name.
	Config    string `json:"config"`
	ConfigDir string `json:"configDir,omitempty"`
	// ReplacesSections is true where an imported file replaces the whole CRI section.
	ReplacesSections bool `json:"replacesSections,omitempty"`
}

// Handler is a runc-like runtime that an engine offers. Virtual machine runtimes such as Kata are not listed.
type Handler struct {
	Name string
	// Runtime is the program as configured: a path, or a name to find on PATH.
	Runtime string
	// Default marks the default, on an engine that offers Kubernetes no other.
	Default bool
	// File and Key say where Runtime is set, or would be.
	File string
	Key  []string
	// Table holds the handler's settings from the files. It is nil for a handler that is built in.
	Table map[string]any
}

// Wrapped reports whether the handler goes through the shim.
func (h Handler) Wrapped() bool {
	_, wrapped := shimlink.Unwrap(h.Runtime)
	return wrapped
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

// NoneWrapped names a handler that goes through the shim, or is nil.
func NoneWrapped(found []Handler) error {
	if i := slices.IndexFunc(found, Handler.Wrapped); i >= 0 {
		return fmt.Errorf("handler %s runs %s", found[i].Name, found[i].Runtime)
	}
	return nil
}

// Sorted returns handlers in the order of their names.
func Sorted(byName map[string]Handler) []Handler {
	return slices.SortedFunc(maps.Values(byName), func(a, b Handler) int { return strings.Compare(a.Name, b.Name) })
}

// DropIn is the name of the shim's drop-in, less its extension. It sorts after the names that other tools use, so that it
// wraps those tools' runtimes too.
const DropIn = "zz-pinion-runtime"

// List is h.List that also sees a drop-in which check mode has only planned.
func List(h *host.Host, dir, pattern, dropIn string) []string {
	paths := h.List(dir, pattern)
	if matches, _ := filepath.Match(pattern, dropIn); matches && h.Exists(filepath.Join(dir, dropIn)) {
		paths = append(paths, filepath.Join(dir, dropIn))
	}
	return ordered.Unique(paths)
}
