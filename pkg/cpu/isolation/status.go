// Package isolation brings a host's boot arguments, hugepages, services and kubelet in line with its CPU plan.
package isolation

import (
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/isolation/verify"
)

// Status is how far a host is with its plan. Configured, Running and RebootNeeded are separate facts.
type Status struct {
	Enabled bool `json:"enabled"`
	// Want holds the method and the plan. It is in force when Running is true and nothing is Pending.
	verify.Want
	// KernelArgs are the boot arguments that the plan needs.
	KernelArgs []string `json:"kernel_args,omitempty"`
	Bootloader string   `json:"bootloader,omitempty"`
	// Configured says that the host's files hold the plan, so that it survives a reboot.
	Configured bool `json:"configured"`
	// Running says that /sys and /proc agree with the plan.
	Running bool `json:"running"`
	// RebootNeeded says that the running kernel's arguments are not the configured ones. It can be true when not Enabled.
	RebootNeeded bool `json:"reboot_needed"`
	// Staged says that the host's files hold the plan for its next boot, so that pinning must follow it too.
	Staged bool `json:"staged,omitempty"`
	// Hugepages maps a resource such as hugepages-2Mi to the capacity in bytes that the Node should show.
	Hugepages map[string]int64 `json:"hugepages,omitempty"`
	// Pending lists what waits for a reboot or a drain.
	Pending []string `json:"pending,omitempty"`
}

// MayReboot reports whether cpu_isolation_reboot lets Pinion reboot a host.
func MayReboot(s *settings.Host, joined bool) bool {
	return s.CPUIsolationReboot == "rolling" || s.CPUIsolationReboot == "new" && !joined
}

// Summary describes the pools in a few words, for a table of nodes.
func (s Status) Summary() string {
	switch {
	case !s.Enabled && s.RebootNeeded:
		return "off after a reboot"
	case !s.Enabled:
		return "off"
	case s.RebootNeeded:
		return s.Method + " after a reboot: " + s.Plan.String()
	case len(s.Pending) > 0:
		return s.Method + " after a drain: " + s.Plan.String()
	}
	return s.Method + ": " + s.Plan.String()
}
