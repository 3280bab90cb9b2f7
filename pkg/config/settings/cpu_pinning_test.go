package settings

import (
	"strings"
	"testing"
)

func TestCPUPinningRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		set           func(*Host)
		variable, fix string
	}{
		"the defaults":          {func(*Host) {}, "", ""},
		"static by variable":    {func(h *Host) { h.KubeletCPUManagerPolicy = "static" }, "kubelet_cpu_manager_policy", "cpu_pinning_mode: kubelet"},
		"static by config key":  {func(h *Host) { h.KubeletConfigExtraArgs = map[string]any{"cpuManagerPolicy": "static"} }, "kubelet_config_extra_args", "cpu_pinning_mode: kubelet"},
		"static by flag":        {func(h *Host) { h.KubeletCustomFlags = []string{"--v=2", "--cpu-manager-policy=static"} }, "kubelet_custom_flags", "cpu_pinning_mode: kubelet"},
		"static by spaced flag": {func(h *Host) { h.KubeletCustomFlags = []string{"--cpu-manager-policy static"} }, "kubelet_custom_flags", "cpu_pinning_mode: kubelet"},
		"static, not isolated":  {func(h *Host) { h.KubeletCPUManagerPolicy, h.CPUIsolationEnabled = "static", false }, "", ""},
		"static, kubelet mode":  {func(h *Host) { h.KubeletCPUManagerPolicy, h.CPUPinningMode = "static", "kubelet" }, "", ""},
		"none, kubelet mode":    {func(h *Host) { h.KubeletCPUManagerPolicy, h.CPUPinningMode = "none", "kubelet" }, "kubelet_cpu_manager_policy", "remove"},
		"other reserved CPUs":   {func(h *Host) { h.KubeletCustomFlags, h.CPUPinningMode = []string{"--reserved-cpus=0"}, "kubelet" }, "kubelet_custom_flags", "remove"},
		"CMK without the agent": {func(h *Host) { h.CPUPinningCMKCompat, h.CPUPinningMode = true, "none" }, "cpu_pinning_cmk_compat", "cpu_pinning_mode: agent"},
		"a bare port":           {func(h *Host) { h.CPUPinningMetricsAddress = "9479" }, "cpu_pinning_metrics_address", ":9479"},
		"no metrics":            {func(h *Host) { h.CPUPinningMetricsAddress = "" }, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			h, r := Defaults(), new(report)
			h.CPUIsolationEnabled = true
			c.set(&h)
			h.validateCPUPinning(r)
			if c.variable == "" && len(r.refusals) > 0 ||
				c.variable != "" && (len(r.refusals) != 1 || r.refusals[0].Variable != c.variable || !strings.Contains(r.refusals[0].Fix, c.fix)) {
				t.Errorf("got %v", r.refusals)
			}
		})
	}
}
