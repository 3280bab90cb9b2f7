package settings

// CPUPinning holds how containers get the pools' cores.
type CPUPinning struct {
	CPUPinningMode           string `json:"cpu_pinning_mode" default:"agent" choices:"agent,kubelet,none" doc:"Who pins containers on an isolated node: Pinion's agent, kubelet's static policy, or nobody."`
	CPUPinningCMKCompat      bool   `json:"cpu_pinning_cmk_compat" doc:"Offer CMK's resource name, label, variables and cmk isolate."`
	CPUPinningLocalMemory    bool   `json:"cpu_pinning_local_memory" doc:"Bind a pinned container's memory and hugepages to its cores' NUMA nodes."`
	CPUPinningMigrate        bool   `json:"cpu_pinning_migrate" doc:"Take over from CMK or another live pinner, under a drain."`
	CPUPinningTaint          bool   `json:"cpu_pinning_taint" doc:"Taint the node, to keep other pods off it."`
	CPUPinningMetricsAddress string `json:"cpu_pinning_metrics_address" default:"127.0.0.1:9479" doc:"Where the agent serves Prometheus metrics."`
}

func (h *Host) validateCPUPinning(r *report) {
	if h.CPUPinningCMKCompat && h.CPUPinningMode != "agent" {
		r.refuse("cpu_pinning_cmk_compat", "needs the agent, but cpu_pinning_mode is "+h.CPUPinningMode, "set cpu_pinning_mode: agent")
	}
}
