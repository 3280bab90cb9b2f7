// Package hook puts the shim between an engine and each of its runc-like runtimes.
package hook

import (
	"fmt"

	"pinion/pkg/cpu/shim"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/kubernetes/engine/inspect"
)

// Locate finds an engine's config files, from its command line where it runs.
func Locate(h *host.Host, info engine.Info) inspect.Location {
	d := engine.Named(info.Name)
	e := d.Locate(driver.Flags(h, d.Traits().Daemon), info.Version)
	e.Name, e.Endpoint = info.Name, info.Endpoint
	return e
}

// WithNeighbours returns kubelet's engine, and any that runs beside it for other users: its containers could take the same cores.
func WithNeighbours(h *host.Host, kubelets inspect.Location) []inspect.Location {
	engines := []inspect.Location{kubelets}
	for _, d := range engine.All {
		if t := d.Traits(); t.Name != kubelets.Name && t.HasAdapter() && h.Unit(t.Daemon).Active {
			engines = append(engines, Locate(h, engine.Info{Name: t.Name}))
		}
	}
	return engines
}

// Bypass returns why the engine starts containers without the shim, now or after its next restart, or "".
func Bypass(h *host.Host, e inspect.Location) (string, error) {
	d := engine.Named(e.Name)
	found, err := d.Handlers(h, e)
	if err != nil {
		return "", err
	}
	bypass := inspect.Bypass(found)
	if bypass == nil {
		bypass = inspect.Bypass(driver.Running(h, d, e))
	}
	if bypass == nil {
		return "", nil
	}
	return e.Name + "'s " + bypass.Error(), nil
}

// Route sends every handler through the shim from the engine's next start. The links are recorded under h's owner.
// It reports whether the engine's files changed.
func Route(h *host.Host, e inspect.Location) (bool, error) {
	// The links come first: an engine that restarts in between must find what its config names.
	planned, err := Planned(h, e)
	if err != nil {
		return false, err
	}
	for _, handler := range planned {
		if _, err := h.Symlink(handler.Runtime, shim.Binary); err != nil {
			return false, err
		}
	}
	return h.Try(e.Name, func(h *host.Host) (bool, error) { return engine.Named(e.Name).AddShim(h, e) })
}

// Install is Route, and has the running engine take that up. It puts the files back if the engine does not return.
func Install(h *host.Host, e inspect.Location) (changed bool, err error) {
	d := engine.Named(e.Name)
	if changed, err = Route(h, e); err != nil {
		return changed, err
	}
	return changed, h.Prove(e.Name, func(h *host.Host) error {
		if !changed && inspect.Bypass(driver.Running(h, d, e)) == nil {
			return nil
		}
		return driver.Reload(h, d, e, "start containers through pinion-runtime", inspect.Bypass)
	}, func(h *host.Host) error {
		return driver.Restart(h, d, d.Traits().ReloadVerb)
	})
}

// Planned returns the handlers as Install would leave them, or why it cannot wrap them all. It changes nothing.
func Planned(h *host.Host, e inspect.Location) ([]inspect.Handler, error) {
	d, dry := engine.Named(e.Name), h.DryRun()
	if _, err := d.AddShim(dry, e); err != nil {
		return nil, err
	}
	found, err := d.Handlers(dry, e)
	if err != nil {
		return nil, err
	}
	if err := inspect.Bypass(found); err != nil {
		return nil, fmt.Errorf("a file that %s reads after Pinion's overrides it: %w", e.Name, err)
	}
	return found, nil
}
