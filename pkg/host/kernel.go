package host

import (
	"os"
	"slices"
	"strings"
)

// BootID is another in each boot.
func (h *Host) BootID() string { return h.Text("/proc/sys/kernel/random/boot_id") }

// SetKernelValue gives a file under /proc/sys or /sys a value, written as the kernel shows it, until the next boot.
// Undo puts back the value that this owner first found.
func (h *Host) SetKernelValue(path, value string) error {
	have := h.Text(path)
	if err := h.track(entry{Path: path, Kind: kindKernel, Value: have}, nil); err != nil || have == value {
		return err
	}
	return h.EditKernelValue(path, value)
}

// RestoreKernelValuesBut takes back what this owner has set with SetKernelValue, except at the kept paths.
func (h *Host) RestoreKernelValuesBut(kept []string) error {
	_, err := h.undo(func(e entry) bool { return e.Kind == kindKernel && !slices.Contains(kept, e.Path) })
	return err
}

// EditKernelValue is SetKernelValue for a value that the caller takes back itself. A file tree that lacks the file has no
// kernel to set it in.
func (h *Host) EditKernelValue(path, value string) error {
	if !h.Live() && !h.Exists(path) {
		return nil
	}
	name := path
	if sysctl, ok := strings.CutPrefix(path, "/proc/sys/"); ok {
		name = strings.ReplaceAll(sysctl, "/", ".")
	}
	if h.Log.Check {
		h.shared.planned.Store(path, []byte(value))
	}
	return h.Log.Do("set "+name+" to "+value, func() error { return os.WriteFile(h.Path(path), []byte(value+"\n"), 0o644) })
}
