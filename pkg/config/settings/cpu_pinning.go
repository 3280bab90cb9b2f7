package settings

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/tree"
)

// CPUPinning holds how containers get the pools' cores.
type CPUPinning struct {
	CPUPinningMode           string `json:"cpu_pinning_mode" default:"agent" choices:"agent,kubelet,none" doc:"Who pins containers on an isolated node: Pinion's agent, kubelet's static policy, or nobody. Unset, a static policy in the inventory or on an adopted node means kubelet."`
	CPUPinningStrictNUMA     bool   `json:"cpu_pinning_strict_numa" doc:"In kubelet mode, give a Guaranteed pod whole cores, and its memory, hugepages and devices, all on one NUMA node."`
	CPUPinningCMKCompat      bool   `json:"cpu_pinning_cmk_compat" doc:"Offer CMK's resource name, label, variables and cmk isolate."`
	CPUPinningLocalMemory    bool   `json:"cpu_pinning_local_memory" doc:"Bind a pinned container's memory and hugepages to its cores' NUMA nodes."`
	CPUPinningMigrate        bool   `json:"cpu_pinning_migrate" doc:"Take over from CMK or another live pinner, under a drain."`
	CPUPinningTaint          bool   `json:"cpu_pinning_taint" doc:"Taint an isolated node with pinion.io/cpu-pinning=true:NoSchedule, or with CMK's cmk=true:NoSchedule, to keep other pods off it."`
	CPUPinningMetricsAddress string `json:"cpu_pinning_metrics_address" default:"127.0.0.1:9479" doc:"Where the agent serves Prometheus metrics, as HOST:PORT. Empty serves none."`
}

// KubeletPins reports whether the host is isolated in kubelet mode.
func (h *Host) KubeletPins() bool { return h.CPUIsolationEnabled && h.CPUPinningMode == "kubelet" }

// FollowsStaticPolicy reports whether a static CPU policy, where the host has one, chooses kubelet mode.
func (h *Host) FollowsStaticPolicy() bool {
	return h.CPUIsolationEnabled && !h.IsSet("cpu_pinning_mode") && !h.CPUPinningMigrate && !h.CPUPinningCMKCompat
}

// TakeKubeletMode is for a host whose own static policy chooses that. It returns what in the inventory would defeat the mode.
func (h *Host) TakeKubeletMode() problem.List {
	var r report
	h.CPUPinningMode = "kubelet"
	h.validateCPUPinning(&r)
	return r.refusals
}

func (h *Host) validateCPUPinning(r *report) {
	if h.KubeletCPUManagerPolicy == "static" && h.FollowsStaticPolicy() {
		h.CPUPinningMode = "kubelet"
	}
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
	policy, variable := h.kubeletSetting(h.KubeletCPUManagerPolicy, "kubelet_cpu_manager_policy", "cpuManagerPolicy", "cpu-manager-policy")
	switch {
	case h.CPUPinningMode == "agent" && policy == "static":
		r.refuse(variable, "kubelet's static CPU policy and the pinning agent would give out the same CPUs",
			"remove the static policy, or set cpu_pinning_mode: kubelet")
	case h.KubeletPins() && policy != "" && policy != "static":
		r.refuse(variable, "cpu_pinning_mode: kubelet needs the static CPU policy, not "+policy, "remove this setting")
	case h.KubeletPins():
		h.validateKubeletMode(r)
	case h.CPUPinningStrictNUMA:
		r.refuse("cpu_pinning_strict_numa", "needs kubelet to pin, but cpu_pinning_mode is "+h.CPUPinningMode,
			"set cpu_pinning_mode: kubelet, or use kubelet_topology_manager_policy and cpu_pinning_local_memory")
	}
}

// DefeatingGates are kubelet's feature gates under which a container's exclusive CPUs move, or are shared within its pod.
var DefeatingGates = []string{"InPlacePodVerticalScalingExclusiveCPUs", "PodLevelResourceManagers"}

// Two options of the static policy.
const (
	WholeCores        = "full-pcpus-only"
	StrictReservation = "strict-cpu-reservation"
)

// IsTrue reads a policy option or a feature gate as kubelet does.
func IsTrue(value string) bool {
	on, _ := strconv.ParseBool(value)
	return on
}

func (h *Host) validateKubeletMode(r *report) {
	const mode = ", which would defeat cpu_pinning_mode: kubelet"
	if cpus, variable := h.kubeletSetting("", "", "reservedSystemCPUs", "reserved-cpus"); cpus != "" {
		r.refuse(variable, "it reserves CPUs "+cpus+", but cpu_pinning_mode: kubelet reserves all but the exclusive pool",
			"remove this setting, and size the pools with cpu_isolation_exclusive_cores")
	}
	if value, variable := h.policyOption(StrictReservation); IsTrue(value) {
		r.refuse(variable, "has "+StrictReservation+", which would put ordinary pods on the exclusive CPUs", "remove that option")
	}
	if value, variable := h.kubeletSetting("", "", "cgroupsPerQOS", "cgroups-per-qos"); value != "" && !IsTrue(value) {
		r.refuse(variable, "turns cgroupsPerQOS off"+mode, "remove this setting")
	}
	for _, gate := range DefeatingGates {
		gates, from := h.KubeFeatureGates, "kube_feature_gates"
		if len(h.KubeletFeatureGates) > 0 {
			gates, from = h.KubeletFeatureGates, "kubelet_feature_gates"
		}
		if value, variable := h.kubeletEntry(valueIn(gates, gate), from, "featureGates", "feature-gates", gate); IsTrue(value) {
			r.refuse(variable, "turns "+gate+" on"+mode, "take that gate out")
		}
	}
	if h.CPUIsolationSharedCores.Sum() > 0 || h.CPUIsolationSharedCPUs != "" {
		r.warn("cpu_isolation_shared_cores", "makes a pool on which nothing runs, because cpu_pinning_mode: kubelet has no shared pool")
	}
	if h.CPUPinningStrictNUMA {
		h.validateStrictNUMA(r)
	}
}

func (h *Host) validateStrictNUMA(r *report) {
	const fix = "remove this setting, or cpu_pinning_strict_numa"
	if policy, variable := h.kubeletSetting(h.KubeletTopologyManagerPolicy, "kubelet_topology_manager_policy", "topologyManagerPolicy", "topology-manager-policy"); policy != "" && policy != "single-numa-node" {
		r.refuse(variable, "has the topology policy "+policy+", and cpu_pinning_strict_numa needs single-numa-node", fix)
	}
	if value, variable := h.policyOption(WholeCores); value != "" && !IsTrue(value) {
		r.refuse(variable, "turns "+WholeCores+" off, which cpu_pinning_strict_numa needs", fix)
	}
	if policy, variable := h.kubeletSetting("", "", "memoryManagerPolicy", "memory-manager-policy"); policy != "" && policy != "Static" {
		r.refuse(variable, "has the memory policy "+policy+", and cpu_pinning_strict_numa needs Static", fix)
	}
	if h.KubeletConfigExtraArgs["reservedMemory"] != nil {
		r.refuse("kubelet_config_extra_args", "has reservedMemory, which cpu_pinning_strict_numa works out", "remove it, and use system_memory_reserved")
	}
	for _, flag := range MemoryFlags {
		if value, variable := h.kubeletSetting("", "", "", flag); value != "" {
			r.refuse(variable, "has --"+flag+", and cpu_pinning_strict_numa must know all the memory that is reserved",
				"use kube_memory_reserved, system_memory_reserved and eviction_hard")
		}
	}
	if value, variable := h.kubeletEntry(h.EvictionHard["memory.available"], "eviction_hard", "evictionHard", "", "memory.available"); strings.HasSuffix(value, "%") {
		r.refuse(variable, "has memory.available as a percentage, which a reboot can change under cpu_pinning_strict_numa", "give an amount, such as 500Mi")
	}
}

// MemoryFlags are those with which kubelet's command line can reserve memory.
var MemoryFlags = []string{"reserved-memory", "kube-reserved", "system-reserved", "eviction-hard"}

// TopologyManagerPolicy returns the policy that the inventory asks for under any spelling, or "".
func (h *Host) TopologyManagerPolicy() string {
	policy, _ := h.kubeletSetting(h.KubeletTopologyManagerPolicy, "", "topologyManagerPolicy", "topology-manager-policy")
	return policy
}

// PolicyOptions returns those of the static policy that the inventory puts in kubelet's config.
func (h *Host) PolicyOptions() map[string]string {
	options := map[string]string{}
	for name := range h.KubeletCPUManagerPolicyOptions {
		options[name], _ = h.policyOption(name)
	}
	for name := range tree.Table(h.KubeletConfigExtraArgs, "cpuManagerPolicyOptions") {
		options[name], _ = h.policyOption(name)
	}
	return options
}

func (h *Host) policyOption(name string) (value, variable string) {
	return h.kubeletEntry(h.KubeletCPUManagerPolicyOptions[name], "kubelet_cpu_manager_policy_options", "cpuManagerPolicyOptions", "cpu-manager-policy-options", name)
}

// kubeletSetting resolves Kubespray's three spellings of one kubelet setting as kubelet would: the flag beats the
// config key, which beats the variable. It also returns the variable that holds the winner.
func (h *Host) kubeletSetting(value, variable, key, flag string) (string, string) {
	if text, _ := decode.Scalar(h.KubeletConfigExtraArgs[key]); text != "" {
		value, variable = text, "kubelet_config_extra_args"
	}
	if text := valueIn(h.KubeletCustomFlags, "--"+flag); text != "" {
		value, variable = text, "kubelet_custom_flags"
	}
	return value, variable
}

// kubeletEntry is the same for one entry of a setting that is a map.
func (h *Host) kubeletEntry(value, variable, key, flag, name string) (string, string) {
	if text, _ := decode.Scalar(tree.Table(h.KubeletConfigExtraArgs, key)[name]); text != "" {
		value, variable = text, "kubelet_config_extra_args"
	}
	if text := valueIn(strings.Split(valueIn(h.KubeletCustomFlags, "--"+flag), ","), name); text != "" {
		value, variable = text, "kubelet_custom_flags"
	}
	return value, variable
}

// valueIn returns the value of the last item that is NAME=VALUE, or "".
func valueIn(items []string, name string) string {
	for _, item := range slices.Backward(items) {
		if value, found := strings.CutPrefix(item, name+"="); found {
			return value
		}
	}
	return ""
}

// StrandingRequests returns, by variable, the cpu that the inventory has a DaemonSet request.
func (c Cluster) StrandingRequests() map[string]string {
	requests, h := map[string]string{}, Host{Cluster: c}
	for _, v := range Variables() {
		if v.field.Tag.Get("strands") != "" {
			requests[v.Name] = v.in(&h, nil).String()
		}
	}
	return requests
}
