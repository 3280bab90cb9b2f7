package hostsetup

import (
	"slices"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/network/defaultnet"
)

// origin is how a host stood before Pinion, as far as a reset needs to know it.
type origin struct {
	// Absent and Empty are the data directories that held nothing, so that what the cluster's programs name in them
	// is the cluster's.
	Absent []string `json:"absent"`
	Empty  []string `json:"empty"`
	// Found are the certificates, network files and subdirectories that were there, under names that a removal takes.
	Found []string `json:"found,omitempty"`
	// Engines are those that Pinion has set up.
	Engines []string `json:"engines"`
	// Active are the engines' units that were running.
	Active []string `json:"active"`
}

func (o origin) heldNothing(dir string) bool {
	return slices.Contains(o.Absent, dir) || slices.Contains(o.Empty, dir)
}

// Kubernetes and its networks fill these directories themselves, so no ledger knows their content.
var nodeDirs = append([]string{"/etc/kubernetes", "/var/lib/kubelet", "/var/log/pods", "/var/log/containers", "/var/log/kubernetes",
	"/usr/libexec/kubernetes", "/etc/cni", "/opt/cni", "/var/lib/cni", "/var/lib/haproxy"}, defaultnet.Leftovers().Dirs...)

// recordOrigin also marks the host as built by Pinion, so it comes before every other change. An engine's directories
// are judged when Pinion first sets that engine up, so one that the operator installs later keeps its data.
func recordOrigin(h *host.Host, etcdDir, name string) error {
	for _, name := range names.Engines {
		if err := h.DropState(driver.LastAnswer(name)); err != nil { // It is out of date once the host is set up again.
			return err
		}
	}
	var o origin
	known, err := h.LoadState(host.OriginState, &o)
	if err != nil || slices.Contains(o.Engines, name) {
		return err
	}
	dirs := engine.Named(name).Data().Dirs
	if !known {
		dirs = slices.Concat([]string{etcdDir}, nodeDirs, dirs)
		o.Found = leftovers.Matching(h, certificates, networkFiles, subdirectories)
	}
	for _, dir := range dirs {
		if !h.Exists(dir) {
			o.Absent = append(o.Absent, dir)
		} else if entries := h.List(dir, "*"); len(entries) == 0 || len(entries) == 1 && entries[0] == dir+"/lost+found" {
			o.Empty = append(o.Empty, dir)
		}
	}
	for _, d := range engine.All {
		if unit := d.Traits().Daemon; !known && h.Unit(unit).Active {
			o.Active = append(o.Active, unit)
		}
	}
	o.Engines = append(o.Engines, name)
	return h.SaveState(host.OriginState, o)
}
