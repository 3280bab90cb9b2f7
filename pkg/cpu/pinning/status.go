package pinning

import (
	"slices"
	"strings"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/kubernetes/feature"
)

// The keys of the taint that cpu_pinning_taint asks for. CMK's manifests tolerate the second.
const (
	TaintKey    = "pinion.io/cpu-pinning"
	CMKTaintKey = "cmk"
)

// cmkNonIsolated is a resource of CMK's that Pinion has no counterpart for.
const cmkNonIsolated = "cmk.intel.com/exclusive-non-isolcpus-cores"

// report describes what is in force, which until pinning is settled is not what the settings say. Its capacity and
// labels are empty while isolation is not verified.
func (n *node) report(s *settings.Host, settled bool) feature.Report {
	status := feature.Report{
		StaleResources: []string{names.ExclusiveCores, names.SharedPool},
		StaleLabels:    []string{names.IsolationLabel}, StaleTaints: []string{TaintKey},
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
	if settled {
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
	case c != nil && c.Mode == config.ModeKubelet:
	case len(n.Hooked) > 0 && !n.listedKept:
		// Any pod may be one that has kept its CPUs.
		return nil
	}
	return resources
}
