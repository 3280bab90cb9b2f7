package bootloader

import (
	"fmt"
	"slices"

	"pinion/pkg/cmdline"
	"pinion/pkg/host"
)

// publish generates the boot entries if they are behind the files, and fails unless they then carry the wish.
func publish(h *host.Host, l loader, rec *record) error {
	command := l.generate()
	if command != nil && h.Exec == nil {
		if rec.Stale {
			h.Log.Warn("nothing is run under another root: run %s there to put the kernel arguments into effect", cmdline.Line(command))
		}
		rec.Stale = false
		return nil
	}
	if command != nil && (rec.Stale || readBack(h, l, rec.wish()) != nil) {
		if err := h.Run(command...); err != nil {
			return err
		}
	}
	rec.Stale = false
	if h.Log.Check {
		return nil
	}
	if err := readBack(h, l, rec.wish()); err != nil {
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
		warnOfOrder(h, e, w)
	}
	return nil
}

// warnOfOrder names the arguments that a boot entry has, but that the kernel would ignore where they stand.
func warnOfOrder(h *host.Host, e entry, w wish) {
	for _, arg := range w.args {
		same := e.args.WithKeys(cmdline.Key(arg))
		if last := same[len(same)-1]; !w.args.Has(last) && !slices.Contains(repeatable, cmdline.Key(arg)) {
			h.Log.Warn("%s has %s after %s, and the kernel takes the last", e.where, last, arg)
		}
	}
	pages := e.args.WithKeys("default_hugepagesz", "hugepagesz", "hugepages")
	for i := 1; i < len(pages); i++ {
		if cmdline.Key(pages[i-1]) == "hugepages" && cmdline.Key(pages[i]) == "hugepages" {
			h.Log.Warn("%s has %s after another count, so the kernel ignores it: put hugepagesz= before it", e.where, pages[i])
		}
	}
}

// repeatable are common arguments of which a later one adds to an earlier one.
var repeatable = []string{"console", "hugepagesz", "hugepages", "memmap", "modprobe.blacklist", "pci"}
