package driver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pinion/pkg/base/shimlink"
	"pinion/pkg/host"
)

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

// Running gives no handlers for an engine that does not answer: it will read its files when it starts.
func Running(h *host.Host, d Driver, e Location) []Handler {
	if !h.Live() || !h.Unit(d.Traits().Daemon).Active {
		return nil
	}
	ctx, cancel := context.WithTimeout(h.Ctx, 10*time.Second)
	defer cancel()
	found, _ := d.LiveHandlers(ctx, e)
	return found
}

// Reload has a running engine read its files again, and waits until its handlers pass. No container stops.
func Reload(h *host.Host, d Driver, e Location, goal string, passes func([]Handler) error) error {
	t := d.Traits()
	if !h.Unit(t.Daemon).Active {
		return nil
	}
	if err := h.Run("systemctl", t.ReloadVerb, t.Daemon); err != nil {
		return h.WithJournal(err, t.Daemon)
	}
	return h.WithJournal(h.Await(e.Name+" to "+goal, time.Minute, func(ctx context.Context) error {
		found, err := d.LiveHandlers(ctx, e)
		if err != nil {
			return err
		}
		return passes(found)
	}), t.Daemon)
}

// ReloadWithoutShim is Reload after the shim has left the files, unless the running engine is as they are.
func ReloadWithoutShim(h *host.Host, d Driver, e Location, changed bool) error {
	if !changed && NoneWrapped(Running(h, d, e)) == nil {
		return nil
	}
	return Reload(h, d, e, "drop pinion-runtime", NoneWrapped)
}
