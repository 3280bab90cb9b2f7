package pinning

import (
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/isolation/verify"
)

// The keys of the taint that cpu_pinning_taint asks for. CMK's manifests tolerate the second.
const (
	TaintKey    = "pinion.io/cpu-pinning"
	CMKTaintKey = "cmk"
)

// cmkNonIsolated is a resource of CMK's that Pinion has no counterpart for.
const cmkNonIsolated = "cmk.intel.com/exclusive-non-isolcpus-cores"

// Status is what a node's pinning should look like in the cluster.
type Status struct {
	// Mode is the cpu_pinning_mode in force, or "" where there is no agent.
	Mode string `json:"mode,omitempty"`
	// Capacity is what the agent will make the Node's allocatable, and Labels are what it will set.
	// Both are empty while isolation is not verified.
	Capacity map[string]int64  `json:"capacity,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	// Taints, each as key=value:Effect, take an administrator to set.
	Taints []string `json:"taints,omitempty"`

	// These name what an administrator should remove from the Node, where it is there.
	StaleResources   []string `json:"stale_resources,omitempty"`
	StaleLabels      []string `json:"stale_labels,omitempty"`
	StaleTaints      []string `json:"stale_taints,omitempty"`
	StaleAnnotations []string `json:"stale_annotations,omitempty"`
	StaleConditions  []string `json:"stale_conditions,omitempty"`

	// Unserved names the resources that this host gives to no container, but for those of the pods in Kept.
	Unserved []string `json:"unserved,omitempty"`
	// Kept holds the UIDs of the pods that were running when pinning was turned off, and so still have their CPUs.
	Kept []string `json:"kept,omitempty"`

	// Pending lists the changes that wait for a drain.
	Pending []string `json:"pending,omitempty"`
}

// status describes what is in force, which under a pending change is not what the settings say.
func (n *node) status(s *settings.Host, pending ...string) Status {
	status := Status{
		Pending: pending, StaleResources: []string{names.ExclusiveCores, names.SharedPool},
		StaleLabels: []string{names.IsolationLabel}, StaleTaints: []string{TaintKey},
	}
	c := n.Agent
	if n.UsedCMK {
		status.StaleTaints = append(status.StaleTaints, CMKTaintKey)
	}
	// Capacity that CMK left behind would offer the same cores under a second name.
	if n.UsedCMK || c != nil && c.Mode != config.ModeNone {
		status.StaleResources = append(status.StaleResources, config.CMKResource, cmkNonIsolated)
		status.StaleLabels = append(status.StaleLabels, config.CMKLabel)
	}
	if c == nil {
		status.StaleAnnotations, status.StaleConditions = []string{agentreport.Annotation}, []string{agentreport.Condition}
	} else {
		status.Mode = c.Mode
		status.StaleResources = slices.DeleteFunc(status.StaleResources, func(name string) bool {
			return c.Capacity()[name] > 0 || slices.Contains(c.Refused(), name)
		})
		status.StaleLabels = slices.DeleteFunc(status.StaleLabels, func(key string) bool { return c.Labels()[key] != "" })
		if n.Layout != nil && verify.Run(n.Root, c.Isolation).OK() {
			status.Capacity, status.Labels = c.Capacity(), c.Labels()
		}
		if s.CPUPinningTaint {
			status.Taints = []string{map[bool]string{false: TaintKey, true: CMKTaintKey}[c.CMK] + "=true:NoSchedule"}
		}
	}
	if len(pending) == 0 {
		status.Unserved, status.Kept = n.unserved(), n.kept
	}
	status.StaleTaints = slices.DeleteFunc(status.StaleTaints, func(key string) bool {
		return slices.ContainsFunc(slices.Concat(status.Taints, s.NodeTaints), func(taint string) bool {
			return strings.HasPrefix(taint, key+"=") || strings.HasPrefix(taint, key+":")
		})
	})
	return status
}

// unserved leaves out CMK's resource where it could be a real CMK's.
func (n *node) unserved() []string {
	resources := []string{names.ExclusiveCores, names.SharedPool}
	switch c := n.Agent; {
	case c != nil && c.Mode == config.ModeAgent:
		return slices.DeleteFunc(append(resources, config.CMKResource), func(name string) bool { return c.Capacity()[name] > 0 })
	case len(n.Hooked) > 0 && !n.listedKept:
		// Any pod may be one that has kept its CPUs.
		return nil
	}
	return resources
}
