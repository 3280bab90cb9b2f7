// Package feature is what an optional part of a host, such as CPU isolation or Multus, has to provide. The order of the
// features is in pkg/lifecycle/hostsetup/order.go.
package feature

import (
	"maps"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/engine"
)

// Feature is called on every host, adopted ones too, whether or not the settings ask for it.
type Feature interface {
	// Check returns all that stands in the way of Apply. It changes nothing.
	Check(Pass) problem.List
	// Apply brings the host to the settings as far as the window allows, and takes the feature off where they no longer
	// ask for it. It neither reboots nor restarts kubelet: later steps do.
	Apply(Pass) (Result, error)
	// Remove takes the feature off a host that is being reset, from any half-built state.
	Remove(*host.Host) error
}

// Pass is what a feature is told of the host. Check gets no Window and no Binary.
type Pass struct {
	Host     *host.Host
	Settings *settings.Host
	// Engine is kubelet's, or on a bare host the one that is to be installed.
	Engine engine.Info
	Window Window
	// Binary returns the path on this host of one of Pinion's programs.
	Binary func(name string) (path string, err error)
}

// Window is how far a pass may disturb the node.
type Window int

const (
	// Busy is a node that runs pods.
	Busy Window = iota
	// Drained is one that runs none for now.
	Drained
	// Rebooting is one that is also rebooted, if it needs that, before it runs any.
	Rebooting
)

// Result is how far Apply got.
type Result struct {
	// Pending lists the changes that wait for a drain, or with NeedsReboot for a reboot.
	Pending     []string
	NeedsReboot bool
	// ReadyForReboot says that the host's files hold those changes, so that any reboot brings them into force.
	ReadyForReboot bool
	// KernelArgs go into the boot entries once every feature has written its files. If the running kernel has others,
	// the host needs a reboot and is ready for it. Nil leaves the entries alone.
	KernelArgs *bootloader.Request
	// Only narrows the drain for Pending to some pods. It counts where nothing else is pending on the host.
	Only *Users
	Report
}

// Users are the pods that ask for one of Resources, but for those that Spared names as NAMESPACE/NAME.
type Users struct {
	Resources []string `json:"resources"`
	Spared    []string `json:"spared,omitempty"`
}

// Report is what features add to a host's status: what its Node must come to show, and what must go from it.
type Report struct {
	// Capacity is what the Node will have allocatable, and Labels are those that a feature's own program will set.
	Capacity map[string]int64  `json:"capacity,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	// Hugepages maps a resource such as hugepages-2Mi to the capacity in bytes that the Node will show.
	Hugepages map[string]int64 `json:"hugepages,omitempty"`
	// Marks are labels that take an administrator to set, as Taints do, which are each key=value:Effect.
	Marks  map[string]string `json:"marks,omitempty"`
	Taints []string          `json:"taints,omitempty"`

	// These name what an administrator should remove from the Node, where it is there.
	StaleResources   []string `json:"stale_resources,omitempty"`
	StaleLabels      []string `json:"stale_labels,omitempty"`
	StaleTaints      []string `json:"stale_taints,omitempty"`
	StaleAnnotations []string `json:"stale_annotations,omitempty"`
	StaleConditions  []string `json:"stale_conditions,omitempty"`

	// Unserved names the resources that this host gives to no container, but for those of the pods in Kept.
	Unserved []string `json:"unserved,omitempty"`
	// Kept holds the UIDs of the pods that were running when a resource was withdrawn, and so still have it.
	Kept []string `json:"kept,omitempty"`

	// Summary holds the host's cells in the table that ends a run, by heading.
	Summary map[string]string `json:"summary,omitempty"`
}

// Add takes in another feature's report.
func (r *Report) Add(other Report) {
	r.Capacity, r.Hugepages = union(r.Capacity, other.Capacity), union(r.Hugepages, other.Hugepages)
	r.Labels, r.Summary = union(r.Labels, other.Labels), union(r.Summary, other.Summary)
	r.Marks = union(r.Marks, other.Marks)
	r.Taints = append(r.Taints, other.Taints...)
	r.StaleResources = append(r.StaleResources, other.StaleResources...)
	r.StaleLabels = append(r.StaleLabels, other.StaleLabels...)
	r.StaleTaints = append(r.StaleTaints, other.StaleTaints...)
	r.StaleAnnotations = append(r.StaleAnnotations, other.StaleAnnotations...)
	r.StaleConditions = append(r.StaleConditions, other.StaleConditions...)
	r.Unserved, r.Kept = append(r.Unserved, other.Unserved...), append(r.Kept, other.Kept...)
}

func union[V any](a, b map[string]V) map[string]V {
	if a == nil {
		return maps.Clone(b)
	}
	maps.Copy(a, b)
	return a
}
