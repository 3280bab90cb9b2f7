package settings

import (
	"net"
	"strconv"
	"strings"
)

// CPUPinning holds how containers get the pools' cores.
type CPUPinning struct {
	CPUPinningMode           string `json:"cpu_pinning_mode" default:"agent" choices:"agent,kubelet,none" doc:"Who pins containers on an isolated node: Pinion's agent, kubelet's static policy, or nobody."`
	CPUPinningCMKCompat      bool   `json:"cpu_pinning_cmk_compat" doc:"Offer CMK's resource name, label, variables and cmk isolate."`
	CPUPinningLocalMemory    bool   `json:"cpu_pinning_local_memory" doc:"Bind a pinned container's memory and hugepages to its cores' NUMA nodes."`
	CPUPinningMigrate        bool   `json:"cpu_pinning_migrate" doc:"Take over from CMK or another live pinner, under a drain."`
	CPUPinningTaint          bool   `json:"cpu_pinning_taint" doc:"Taint an isolated node with pinion.io/cpu-pinning=true:NoSchedule, or with CMK's cmk=true:NoSchedule, to keep other pods off it."`
	CPUPinningMetricsAddress string `json:"cpu_pinning_metrics_address" default:"127.0.0.1:9479" doc:"Where the agent serves Prometheus metrics, as HOST:PORT. Empty serves none."`
}

func (h *Host) validateCPUPinning(r *report) {
	if h.CPUPinningCMKCompat && h.CPUPinningMode != "agent" {
		r.refuse("cpu_pinning_cmk_compat", "needs the agent, but cpu_pinning_mode is "+h.CPUPinningMode, "set cpu_pinning_mode: agent")
	}
	if address := h.CPUPinningMetricsAddress; address != "" {
		_, port, _ := net.SplitHostPort(address)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			r.refuse("cpu_pinning_metrics_address", strconv.Quote(address)+" is not HOST:PORT", "write 127.0.0.1:9479, or :9479 for every interface")
		}
	}
	if !h.CPUIsolationEnabled {
		return
	}
	policy, variable := h.kubeletSetting(h.KubeletCPUManagerPolicy, "kubelet_cpu_manager_policy", "cpuManagerPolicy", "--cpu-manager-policy")
	switch {
	case h.CPUPinningMode == "agent" && policy == "static":
		r.refuse(variable, "kubelet's static CPU policy and the pinning agent would give out the same CPUs",
			"remove the static policy, or set cpu_pinning_mode: kubelet")
	case h.CPUPinningMode == "kubelet" && policy != "" && policy != "static":
		r.refuse(variable, "cpu_pinning_mode: kubelet needs the static CPU policy, not "+policy, "remove this setting")
	}
	if cpus, variable := h.kubeletSetting("", "", "reservedSystemCPUs", "--reserved-cpus"); cpus != "" && h.CPUPinningMode == "kubelet" {
		r.refuse(variable, "it reserves CPUs "+cpus+", but cpu_pinning_mode: kubelet reserves the housekeeping pool",
			"remove this setting, and size the pools with cpu_isolation_exclusive_cores")
	}
}

// TopologyManagerPolicy returns the policy that the inventory asks for under any spelling, or "".
func (h *Host) TopologyManagerPolicy() string {
	policy, _ := h.kubeletSetting(h.KubeletTopologyManagerPolicy, "", "topologyManagerPolicy", "--topology-manager-policy")
	return policy
}

// kubeletSetting resolves Kubespray's three spellings of one kubelet setting as kubelet would: the flag beats the
// config key, which beats the variable. It also returns the variable that holds the winner.
func (h *Host) kubeletSetting(value, variable, key, flag string) (string, string) {
	if text, ok := h.KubeletConfigExtraArgs[key].(string); ok {
		value, variable = text, "kubelet_config_extra_args"
	}
	words := strings.FieldsFunc(strings.Join(h.KubeletCustomFlags, " "), func(r rune) bool { return strings.ContainsRune(` ="'`, r) })
	for i, word := range words {
		if word == flag && i+1 < len(words) {
			value, variable = words[i+1], "kubelet_custom_flags"
		}
	}
	return value, variable
}
