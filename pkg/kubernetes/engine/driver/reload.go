package driver

import (
	"context"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/inspect"
)

// Running gives no handlers for an engine that does not answer: it will read its files when it starts.
func Running(h *host.Host, d Driver, e inspect.Location) []inspect.Handler {
	if !h.Live() || !h.Unit(d.Traits().Daemon).Active {
		return nil
	}
	ctx, cancel := context.WithTimeout(h.Ctx, 10*time.Second)
	defer cancel()
	found, _ := d.LiveHandlers(ctx, e)
	return found
}

// Restart gives systemctl a verb that restarts or reloads the engine's daemon.
func Restart(h *host.Host, d Driver, verb string) error {
	if err := d.BeforeRestart(h); err != nil {
		return err
	}
	daemon := d.Traits().Daemon
	return h.WithJournal(h.Run("systemctl", verb, daemon), daemon)
}

// Reload has a running engine read its files again, and waits until its handlers pass. No container stops.
func Reload(h *host.Host, d Driver, e inspect.Location, goal string, passes func([]inspect.Handler) error) error {
	t := d.Traits()
	if !h.Unit(t.Daemon).Active {
		return nil
	}
	if err := Restart(h, d, t.ReloadVerb); err != nil {
		return err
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
func ReloadWithoutShim(h *host.Host, d Driver, e inspect.Location, changed bool) error {
	if !changed && inspect.NoneWrapped(Running(h, d, e)) == nil {
		return nil
	}
	return Reload(h, d, e, "drop pinion-runtime", inspect.NoneWrapped)
}
