package driver

import (
	"cmp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/inspect"
	"pinion/pkg/kubernetes/kubelet"
)

// Flags returns those that a unit's main process runs with.
func Flags(h *host.Host, unit string) map[string]string {
	return kubelet.ParseFlags(strings.Split(h.Text("/proc/"+cmp.Or(h.Unit(unit).MainPID, "0")+"/cmdline"), "\x00"))
}

// DropIns is the owner of that file.
func DropIns(h *host.Host, e inspect.Location) *host.Host { return h.As("pinning-" + e.Name) }

// WriteDropIn writes it as TOML.
func WriteDropIn(h *host.Host, e inspect.Location, path string, document map[string]any) (bool, error) {
	text, err := toml.Marshal(document)
	if err != nil {
		return false, err
	}
	return DropIns(h, e).WriteFile(path, append([]byte("# Written by Pinion: containers start through pinion-runtime.\n"), text...), 0o644)
}
