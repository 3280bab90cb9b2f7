package pinning

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// HasOwnStaticPolicy reports whether a node's operator has given kubelet the static policy, and Pinion has not turned it off.
func HasOwnStaticPolicy(h *host.Host, live kubelet.Live) bool {
	if cpuManagerPolicy(live) != staticPolicy {
		return false
	}
	own, err := kubelet.Beneath(h, overlayName)
	return err == nil && cpuManagerPolicy(own) == staticPolicy
}

// Confines returns the number of housekeeping CPUs, where a run is about to take the exclusive ones from the ordinary pods of a
// node that runs the static policy. Otherwise it is 0.
func Confines(h *host.Host, s *settings.Host) int {
	if !s.KubeletPins() {
		return 0
	}
	if n, err := load(h); err != nil || !n.joined() || len(n.Hooked) > 0 || cpuManagerPolicy(kubelet.Find(h)) != staticPolicy {
		return 0
	}
	want, _ := isolation.Planned(h, s) // Isolation's own check reports that.
	return want.Plan.Housekeeping.CPUs().Size()
}

// keptOptions returns those that the static policy had before Pinion confined the node, and that the inventory does not decide.
func (n *node) keptOptions(s *settings.Host, live kubelet.Live) map[string]string {
	if n.KeptOptions != nil {
		return n.KeptOptions
	}
	kept, given := map[string]string{}, s.PolicyOptions()
	for name, value := range tree.Table(live.Config, "cpuManagerPolicyOptions") {
		if given[name] == "" && cpuManagerPolicy(live) == staticPolicy {
			kept[name] = fmt.Sprint(value)
		}
	}
	return kept
}

func (n *node) policyOptions(s *settings.Host, live kubelet.Live) map[string]string {
	options := maps.Clone(n.keptOptions(s, live))
	maps.Copy(options, s.PolicyOptions())
	if s.CPUPinningStrictNUMA {
		options[settings.WholeCores] = "true"
	}
	return options
}

func describeOptions(options map[string]string) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		items = append(items, name+"="+options[name])
	}
	return strings.Join(items, ",")
}

// checkStatic refuses what an adopted kubelet's own configuration has against kubelet mode. The inventory's was checked as it was read.
func (n *node) checkStatic(problems *problem.List, s *settings.Host, live kubelet.Live) {
	const variable = "cpu_pinning_mode"
	isOn := func(flag, key, name string) bool {
		if _, value, found := strings.Cut(","+live.Flags[flag], ","+name+"="); found {
			value, _, _ = strings.Cut(value, ",")
			return settings.IsTrue(value)
		}
		return settings.IsTrue(fmt.Sprint(tree.Table(live.Config, key)[name]))
	}
	if live.Flags["reserved-cpus"] != "" {
		problems.Add(variable, "remove that flag from kubelet's command line", "kubelet's --reserved-cpus would override the housekeeping pool")
	}
	if isOn("cpu-manager-policy-options", "", settings.StrictReservation) {
		problems.Add(variable, "remove that option from kubelet's command line", "kubelet's %s would put ordinary pods on the exclusive CPUs", settings.StrictReservation)
	}
	for _, gate := range settings.DefeatingGates {
		if isOn("feature-gates", "featureGates", gate) {
			problems.Add(variable, "take that gate out of kubelet's configuration", "kubelet has the feature gate %s, which would defeat kubelet mode", gate)
		}
	}
	if live.Config["cgroupsPerQOS"] == false || live.Flags["cgroups-per-qos"] == "false" {
		problems.Add(variable, "turn it on in kubelet's configuration", "kubelet has cgroupsPerQOS off, which would defeat kubelet mode")
	}
	for _, setting := range [][2]string{{"kube-reserved-cgroup", "kubeReservedCgroup"}, {"system-reserved-cgroup", "systemReservedCgroup"}} {
		if value, from := live.Setting(setting[0], setting[1]); value != "" {
			problems.Add(variable, "remove that setting", "kubelet does not start with reserved CPUs beside %s", from)
		}
	}
	for _, flag := range append([]string{"topology-manager-policy", "memory-manager-policy", "cpu-manager-policy-options"}, settings.MemoryFlags...) {
		if live.Flags[flag] != "" && s.CPUPinningStrictNUMA {
			problems.Add("cpu_pinning_strict_numa", "move that flag to kubelet's config file", "kubelet's --%s would override what this sets", flag)
		}
	}
}
