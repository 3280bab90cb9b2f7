package bootloader

import (
	"fmt"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/host"
)

// publish generates the boot entries if they are behind the files, and fails unless they then carry the wish.
func publish(h *host.Host, l loader, rec *record) error {
	command := l.generate()
	if command != nil && h.Exec == nil {
		if rec.Stale {
			h.Log.Warn("nothing is run under another root: run %s there to put the kernel arguments into effect", kernelargs.Line(command))
		}
		rec.Stale = false
		return nil
	}
	if command != nil && (rec.Stale || readBack(h, l, rec.wish()) != nil) {
		rec.Stale = true
		if err := h.Run(command...); err != nil {
			return err
		}
	}
	// The generators leave their output in memory, where a power cut would lose it.
	if rec.Stale && h.Live() && !h.Log.Check {
		if _, err := h.Query("sync", "--file-system", "/boot"); err != nil {
			return err
		}
	}
	rec.Stale = false
	if err := h.Quietly(func() error { return readBack(h, l, rec.wish()) }); err != nil {
		return fmt.Errorf("the kernel arguments did not reach the boot entry, so a reboot would not help: %w", err)
	}
	return nil
}

func readBack(h *host.Host, l loader, w wish) error {
	if len(w.args) == 0 {
		return nil
	}
	entries, err := l.entries()
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := w.check(e); err != nil {
			return err
		}
	}
	return nil
}
