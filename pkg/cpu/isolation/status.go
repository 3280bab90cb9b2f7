// Package isolation brings a host's boot arguments, hugepages, services and kubelet in line with its CPU plan.
package isolation

import (
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/kubernetes/feature"
)

// Feature is CPU isolation.
type Feature struct {
	// BeforeNewPools is called on a drained node, just before its files are given other pools.
	BeforeNewPools func(p feature.Pass, next verify.Want) error
	// Status is how the last Apply left the host. Pinning follows it.
	Status Status
}

// Status is how far a host is with its plan. It can need a reboot also when not Enabled.
type Status struct {
	Enabled bool
	// Want holds the method and the plan.
	verify.Want
	// Running says that /sys and /proc agree with the plan.
	Running bool
	feature.Result
}

// Waits reports whether the host keeps an earlier plan for now: this one is neither in force nor staged for the next boot.
func (s Status) Waits() bool { return s.KernelArgs == nil && (!s.Running || len(s.Pending) > 0) }

// pools describes the pools in a few words, for a table of nodes.
func (s Status) pools() string {
	switch {
	case !s.Enabled && s.NeedsReboot:
		return "off after a reboot"
	case !s.Enabled:
		return "off"
	case s.NeedsReboot:
		return s.Method + " after a reboot: " + s.Plan.String()
	case len(s.Pending) > 0:
		return s.Method + " after a drain: " + s.Plan.String()
	}
	return s.Method + ": " + s.Plan.String()
}
