// Package hook puts the shim between an engine and each of its runc-like runtimes, and takes it out again.
package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/cpu/pinning/handlers"
	"pinion/pkg/cpu/shim"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/kubelet"
)

const askTimeout = 10 * time.Second

func unit(e handlers.Engine) string { return e.Name + ".service" }

// dropIns is the owner of an engine's drop-in.
func dropIns(h *host.Host, e handlers.Engine) *host.Host { return h.As("pinning-" + e.Name) }

// Locate finds an engine's config files, from its command line where it runs.
func Locate(h *host.Host, info engine.Info) handlers.Engine {
	e := handlers.Engine{Name: info.Name, Endpoint: info.Endpoint}
	flags := map[string]string{}
	if pid := h.Unit(unit(e)).MainPID; pid != "" && pid != "0" {
		flags = kubelet.ParseFlags(strings.Split(h.Text("/proc/"+pid+"/cmdline"), "\x00"))
	}
	switch e.Name {
	case names.Containerd:
		e.Config = cmp.Or(flags["config"], flags["c"], "/etc/containerd/config.toml")
		e.ReplacesSections = strings.HasPrefix(info.Version, "1.")
	case names.CRIO:
		e.Config = cmp.Or(flags["config"], flags["c"], "/etc/crio/crio.conf")
		e.ConfigDir = cmp.Or(flags["config-dir"], flags["d"], "/etc/crio/crio.conf.d")
	case names.Docker:
		e.Config = cmp.Or(flags["config-file"], "/etc/docker/daemon.json")
	}
	return e
}

// Bypass returns why the engine starts containers without the shim, now or after its next restart, or "".
func Bypass(h *host.Host, e handlers.Engine) (string, error) {
	found, err := handlers.Configured(h, e)
	if err != nil {
		return "", err
	}
	bypass := handlers.Bypass(found)
	if bypass == nil {
		bypass = handlers.Bypass(live(h, e))
	}
	if bypass == nil {
		return "", nil
	}
	return e.Name + "'s " + bypass.Error(), nil
}

// live gives no handlers for an engine that does not answer: it will read its files when it starts.
func live(h *host.Host, e handlers.Engine) []handlers.Handler {
	if !h.Live() || !h.Unit(unit(e)).Active {
		return nil
	}
	ctx, cancel := context.WithTimeout(h.Ctx, askTimeout)
	defer cancel()
	found, _ := handlers.Live(ctx, e)
	return found
}

// Install routes every handler through the shim, and has the running engine take that up. The links are recorded
// under h's owner. It reports whether the engine's files changed, and puts them back if it does not return.
func Install(h *host.Host, e handlers.Engine) (changed bool, err error) {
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
	if changed, err = h.Try(e.Name, func(h *host.Host) (bool, error) { return edit(h, e) }); err != nil {
		return changed, err
	}
	return changed, h.Prove(e.Name, func(h *host.Host) error {
		if !changed && handlers.Bypass(live(h, e)) == nil {
			return nil
		}
		return reload(h, e, "start containers through pinion-runtime", handlers.Bypass)
	}, func(h *host.Host) error {
		return h.WithJournal(h.Run("systemctl", reloadVerb(e), unit(e)), unit(e))
	})
}

// Planned returns the handlers as Install would leave them, or why it cannot wrap them all. It changes nothing.
func Planned(h *host.Host, e handlers.Engine) ([]handlers.Handler, error) {
	dry := h.DryRun()
	if _, err := edit(dry, e); err != nil {
		return nil, err
	}
	found, err := handlers.Configured(dry, e)
	if err != nil {
		return nil, err
	}
	if err := handlers.Bypass(found); err != nil {
		return nil, fmt.Errorf("a file that %s reads after Pinion's overrides it: %w", e.Name, err)
	}
	return found, nil
}

func edit(h *host.Host, e handlers.Engine) (bool, error) {
	switch e.Name {
	case names.Containerd:
		return hookContainerd(h, e)
	case names.CRIO:
		return hookCRIO(h, e)
	}
	return hookDocker(h, e)
}

// Remove gives the engine its own runtimes back. Running containers carry on.
func Remove(h *host.Host, e handlers.Engine) error {
	if e.Name == names.Docker {
		return unhookDocker(h, e)
	}
	changed, err := dropIns(h, e).Undo()
	if err == nil && e.Name == names.Containerd {
		var edited bool
		edited, err = unhookContainerd(h, e)
		changed = changed || edited
	}
	if err != nil || !changed && noneWrapped(live(h, e)) == nil {
		return err
	}
	return reload(h, e, "drop pinion-runtime", noneWrapped)
}

func noneWrapped(found []handlers.Handler) error {
	if i := slices.IndexFunc(found, handlers.Handler.Wrapped); i >= 0 {
		return fmt.Errorf("handler %s runs %s", found[i].Name, found[i].Runtime)
	}
	return nil
}

func reloadVerb(e handlers.Engine) string {
	if e.Name == names.Docker {
		return "reload"
	}
	return "restart"
}

// reload has a running engine read its files again, and waits until its handlers pass. No container stops.
func reload(h *host.Host, e handlers.Engine, goal string, passes func([]handlers.Handler) error) error {
	if !h.Unit(unit(e)).Active {
		return nil
	}
	if err := h.Run("systemctl", reloadVerb(e), unit(e)); err != nil || h.Log.Check || !h.Live() {
		return h.WithJournal(err, unit(e))
	}
	return h.WithJournal(wait.For(h.Ctx, e.Name+" to "+goal, time.Minute, func(ctx context.Context) error {
		found, err := handlers.Live(ctx, e)
		if err != nil {
			return err
		}
		return passes(found)
	}), unit(e))
}

// writeDropIn writes a TOML document, or removes the file when there is nothing to say.
func writeDropIn(h *host.Host, e handlers.Engine, path string, document map[string]any) (bool, error) {
	if document == nil {
		return dropIns(h, e).Undo()
	}
	text, err := toml.Marshal(document)
	if err != nil {
		return false, err
	}
	return dropIns(h, e).WriteFile(path, append([]byte("# Written by Pinion: containers start through pinion-runtime.\n"), text...), 0o644)
}

// put sets the value at key, and creates the tables on the way.
func put(document map[string]any, key []string, value any) {
	for _, name := range key[:len(key)-1] {
		inner, ok := document[name].(map[string]any)
		if !ok {
			inner = map[string]any{}
			document[name] = inner
		}
		document = inner
	}
	document[key[len(key)-1]] = value
}
