package settings

// CPUIsolation holds the CPU pools and the kernel's part in them.
type CPUIsolation struct {
	CPUIsolationEnabled         bool             `json:"cpu_isolation_enabled" doc:"Divide the host's cores into pools."`
	CPUIsolationMethod          string           `json:"cpu_isolation_method" default:"kernel" choices:"kernel,cpuset" doc:"cpuset enforces the pools with no kernel arguments and no reboot."`
	CPUIsolationExclusiveCores  Count            `json:"cpu_isolation_exclusive_cores" doc:"How many cores are exclusive. With neither this nor a list, they are the running kernel's isolated cores."`
	CPUIsolationExclusiveCPUs   CPUList          `json:"cpu_isolation_exclusive_cpus" doc:"The exclusive CPUs, in place of a count."`
	CPUIsolationSharedCores     Count            `json:"cpu_isolation_shared_cores" doc:"How many cores form the shared pool."`
	CPUIsolationSharedCPUs      CPUList          `json:"cpu_isolation_shared_cpus" doc:"The shared CPUs, in place of a count."`
	CPUIsolationLayout          string           `json:"cpu_isolation_layout" default:"packed" choices:"packed,spread" doc:"packed fills one NUMA node first, and spread alternates."`
	CPUIsolationNear            string           `json:"cpu_isolation_near" format:"interface" doc:"An interface on whose NUMA node packed starts."`
	CPUIsolationLoadBalancing   bool             `json:"cpu_isolation_load_balancing" default:"true" doc:"false adds domain to isolcpus, for programs that pin each thread."`
	CPUIsolationHugepages       map[string]Count `json:"cpu_isolation_hugepages" doc:"Page size (2M, 1G) to a count, or to a map of NUMA node to count."`
	CPUIsolationExtraKernelArgs []string         `json:"cpu_isolation_extra_kernel_args" doc:"More kernel arguments."`
	CPUIsolationReboot          string           `json:"cpu_isolation_reboot" default:"new" choices:"new,rolling,never" doc:"Which hosts may reboot: those not yet joined (new), joined ones too (rolling), or none."`
	CPUIsolationReplaceExisting bool             `json:"cpu_isolation_replace_existing" doc:"Replace an isolcpus argument or tuned profile that contradicts the plan."`
}

func (h *Host) validateCPUIsolation(r *report) {
	if h.CPUIsolationExclusiveCores.IsSet() && h.CPUIsolationExclusiveCPUs != "" {
		r.refuse("cpu_isolation_exclusive_cpus", "is set together with cpu_isolation_exclusive_cores", "keep one of the two")
	}
	if h.CPUIsolationSharedCores.IsSet() && h.CPUIsolationSharedCPUs != "" {
		r.refuse("cpu_isolation_shared_cpus", "is set together with cpu_isolation_shared_cores", "keep one of the two")
	}
}
