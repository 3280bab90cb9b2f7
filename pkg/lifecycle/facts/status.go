package facts

import (
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
)

// Status is how a host stands after its setup. It is what the cluster's Node must come to show.
type Status struct {
	Engine  engine.Info `json:"engine"`
	Joined  bool        `json:"joined"`
	Adopted bool        `json:"adopted"`
	Changed bool        `json:"changed"`
	BootID  string      `json:"boot_id"`
	// KubeletVersion is empty on an adopted host.
	KubeletVersion string `json:"kubelet_version,omitempty"`

	// Pending lists the changes that this run will make under a drain.
	Pending []string `json:"pending,omitempty"`
	// Held lists the changes that wait for the operator, each with what to do.
	Held []string `json:"held,omitempty"`
	// Reboot is true when the host needs a reboot and its settings allow one.
	Reboot bool `json:"reboot,omitempty"`
	// Reconfigure is true for a control plane whose static pods lag behind its settings. That needs no drain.
	Reconfigure bool `json:"reconfigure,omitempty"`
	// RolledBack says why a change of engine was taken back.
	RolledBack string `json:"rolled_back,omitempty"`
	// Keep holds, on a host that Kubespray built, the variables that keep it from undoing Pinion's work.
	Keep map[string]any `json:"keep,omitempty"`

	feature.Report
}
