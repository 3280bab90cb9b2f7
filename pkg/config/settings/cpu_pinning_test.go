package settings

import (
	"strings"
	"testing"
)

func TestCPUPinningRefusals(t *testing.T) {
	const agent, kubelet, strict = "agent", "kubelet", "strict"
	flags := func(flags ...string) func(*Host) { return func(h *Host) { h.KubeletCustomFlags = flags } }
	config := func(key string, value any) func(*Host) {
		return func(h *Host) { h.KubeletConfigExtraArgs = map[string]any{key: value} }
	}
	static := func(h *Host) { h.KubeletCPUManagerPolicy = "static" }
	for name, c := range map[string]struct {
		mode          string
		set           func(*Host)
		variable, fix string
	}{
		"the defaults":          {"", func(*Host) {}, "", ""},
		"static by variable":    {agent, static, "kubelet_cpu_manager_policy", "cpu_pinning_mode: kubelet"},
		"static by config key":  {agent, config("cpuManagerPolicy", "static"), "kubelet_config_extra_args", "cpu_pinning_mode: kubelet"},
		"static by flag":        {agent, flags("--v=2", "--cpu-manager-policy=static"), "kubelet_custom_flags", "cpu_pinning_mode: kubelet"},
		"static by spaced flag": {agent, flags("--cpu-manager-policy static"), "kubelet_custom_flags", "cpu_pinning_mode: kubelet"},
		"static, not isolated":  {agent, func(h *Host) { h.KubeletCPUManagerPolicy, h.CPUIsolationEnabled = "static", false }, "", ""},
		"static, kubelet mode":  {kubelet, static, "", ""},
		"static, no mode":       {"", static, "", ""},
		"none, kubelet mode":    {kubelet, func(h *Host) { h.KubeletCPUManagerPolicy = "none" }, "kubelet_cpu_manager_policy", "remove"},
		"other reserved CPUs":   {kubelet, flags("--reserved-cpus=0"), "kubelet_custom_flags", "remove"},
		"a strict reservation": {kubelet, func(h *Host) { h.KubeletCPUManagerPolicyOptions = map[string]string{StrictReservation: "True"} },
			"kubelet_cpu_manager_policy_options", "remove"},
		"the same by flag":        {kubelet, flags("--cpu-manager-policy-options=a=b,strict-cpu-reservation=true"), "kubelet_custom_flags", "remove"},
		"the same by config key":  {kubelet, config("cpuManagerPolicyOptions", map[string]any{StrictReservation: true}), "kubelet_config_extra_args", "remove"},
		"no cgroups for classes":  {kubelet, config("cgroupsPerQOS", false), "kubelet_config_extra_args", "remove"},
		"resizing exclusive CPUs": {kubelet, func(h *Host) { h.KubeFeatureGates = []string{DefeatingGates[0] + "=true"} }, "kube_feature_gates", "gate"},
		"strict NUMA":             {strict, func(*Host) {}, "", ""},
		"strict NUMA, no mode":    {"", func(h *Host) { h.CPUPinningStrictNUMA = true }, "cpu_pinning_strict_numa", "cpu_pinning_mode: kubelet"},
		"strict and best-effort":  {strict, func(h *Host) { h.KubeletTopologyManagerPolicy = "best-effort" }, "kubelet_topology_manager_policy", "remove"},
		"strict and a percentage": {strict, func(h *Host) { h.EvictionHard = map[string]string{"memory.available": "5%"} }, "eviction_hard", "500Mi"},
		"strict and a flag":       {strict, flags("--kube-reserved=memory=1Gi"), "kubelet_custom_flags", "kube_memory_reserved"},
		"CMK without the agent":   {"none", func(h *Host) { h.CPUPinningCMKCompat = true }, "cpu_pinning_cmk_compat", "cpu_pinning_mode: agent"},
		"a bare port":             {"", func(h *Host) { h.CPUPinningMetricsAddress = "9479" }, "cpu_pinning_metrics_address", ":9479"},
		"no metrics":              {"", func(h *Host) { h.CPUPinningMetricsAddress = "" }, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			h, r := Defaults(), new(report)
			if h.CPUIsolationEnabled = true; c.mode != "" {
				h.Explicit, h.CPUPinningMode, h.CPUPinningStrictNUMA = []string{"cpu_pinning_mode"}, strings.Replace(c.mode, strict, kubelet, 1), c.mode == strict
			}
			c.set(&h)
			h.validateKubelet(HostVars{}, r)
			h.validateCPUPinning(r)
			if c.variable == "" && len(r.refusals) > 0 ||
				c.variable != "" && (len(r.refusals) != 1 || r.refusals[0].Variable != c.variable || !strings.Contains(r.refusals[0].Fix, c.fix)) {
				t.Errorf("got %v", r.refusals)
			}
			if name == "static, no mode" && !h.KubeletPins() {
				t.Errorf("the mode is %s", h.CPUPinningMode)
			}
		})
	}
}

func TestAModeThatTheHostChoosesIsCheckedToo(t *testing.T) {
	h := Defaults()
	h.CPUIsolationEnabled, h.KubeletCPUManagerPolicyOptions = true, map[string]string{StrictReservation: "true"}
	if problems := h.TakeKubeletMode(); !h.KubeletPins() || !strings.Contains(problems.Error(), StrictReservation) {
		t.Error(problems)
	}
}

func TestKubeletModeWarnsOnlyOfASharedPoolThatHasCores(t *testing.T) {
	for cores := range 2 {
		h, r := Defaults(), new(report)
		h.CPUIsolationSharedCores = CountOf(cores)
		if h.validateKubeletMode(r); len(r.warnings) != cores {
			t.Errorf("%d cores: %v", cores, r.warnings)
		}
	}
}
