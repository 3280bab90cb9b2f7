package settings

import (
	"fmt"
	"maps"
	"slices"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/hugepages"
	"pinion/pkg/base/kernelargs"
)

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
	CPUIsolationHugepages       map[string]Count `json:"cpu_isolation_hugepages" doc:"Page size (2M, 1G) to a count, which follows the pools, or to a map of NUMA node to count."`
	CPUIsolationExtraKernelArgs []string         `json:"cpu_isolation_extra_kernel_args" doc:"More kernel arguments."`
	CPUIsolationReboot          string           `json:"cpu_isolation_reboot" default:"new" choices:"new,rolling,never" doc:"Which hosts may reboot: those not yet joined (new), joined ones too (rolling), or none."`
	CPUIsolationReplaceExisting bool             `json:"cpu_isolation_replace_existing" doc:"Replace a kernel argument or tuned profile that contradicts the plan."`
}

func (h *Host) validateCPUIsolation(r *report) {
	validatePool(r, "cpu_isolation_exclusive_", h.CPUIsolationExclusiveCores, h.CPUIsolationExclusiveCPUs)
	validatePool(r, "cpu_isolation_shared_", h.CPUIsolationSharedCores, h.CPUIsolationSharedCPUs)
	h.validateHugepages(r)
	h.validateExtraKernelArgs(r)

	sized := h.CPUIsolationExclusiveCores.IsSet() || h.CPUIsolationExclusiveCPUs != ""
	if !h.CPUIsolationEnabled {
		if sized && !h.IsSet("cpu_isolation_enabled") {
			r.warn("cpu_isolation_enabled", "is not set, so the CPU pools are ignored; set it to true, or to false to say that this is meant")
		}
		return
	}
	if h.CPUIsolationMethod == "cpuset" && len(h.CPUIsolationExtraKernelArgs) > 0 {
		r.warn("cpu_isolation_extra_kernel_args", "is ignored, because cpu_isolation_method: cpuset sets no kernel arguments")
	}
	if h.CPUIsolationMethod == "cpuset" && sized && !h.CPUIsolationLoadBalancing {
		r.warn("cpu_isolation_load_balancing", "is ignored, because cpu_isolation_method: cpuset sets no kernel arguments")
	}
	if h.CPUIsolationNear != "" && h.CPUIsolationExclusiveCores.Total == nil && h.CPUIsolationSharedCores.Total == nil {
		r.warn("cpu_isolation_near", "is ignored, because it only places a pool that is given as a number of cores")
	}
}

// validatePool checks what needs no machine. The planner checks the rest on each host.
func validatePool(r *report, prefix string, count Count, list CPUList) {
	if count.IsSet() && list != "" {
		r.refuse(prefix+"cpus", "is set together with "+prefix+"cores", "keep one of the two")
	}
	if _, err := cpulist.ParseFor(string(list), cpulist.MaxCPU); err != nil {
		r.refuse(prefix+"cpus", "is not a CPU list: "+err.Error(), `write it like "2-7,18-23"`)
	}
}

func (h *Host) validateHugepages(r *report) {
	const variable = "cpu_isolation_hugepages"
	seen := map[hugepages.Size]string{}
	for _, name := range slices.Sorted(maps.Keys(h.CPUIsolationHugepages)) {
		size, err := hugepages.ParseSize(name)
		switch {
		case err != nil:
			r.refuse(variable, "has a bad key: "+err.Error(), "write it like {1G: 8} or {2M: {0: 512, 1: 512}}")
		case seen[size] != "":
			r.refuse(variable, fmt.Sprintf("has both %s and %s, which are the same size", seen[size], name), "keep one of the two")
		case !h.CPUIsolationHugepages[name].IsSet():
			r.refuse(variable, "has no count for "+name, "give a number of pages, or a map of NUMA node to number")
		}
		seen[size] = name
	}
}

func (h *Host) validateExtraKernelArgs(r *report) {
	const variable = "cpu_isolation_extra_kernel_args"
	for _, arg := range h.CPUIsolationExtraKernelArgs {
		err := kernelargs.Validate(arg)
		switch key := kernelargs.Key(arg); {
		case err != nil:
			r.refuse(variable, fmt.Sprintf("has %q, which %v", arg, err), "write a list such as [intel_iommu=on, iommu=pt]")
		case slices.Contains(kernelargs.IsolationKeys, key):
			r.refuse(variable, "has "+arg+", but "+key+" follows from the pools",
				"use cpu_isolation_exclusive_cpus, and cpu_isolation_load_balancing: false for domain")
		case slices.Contains(kernelargs.HugepageKeys, key) && len(h.CPUIsolationHugepages) > 0:
			r.refuse(variable, "has "+arg+" beside cpu_isolation_hugepages", "move the pages to cpu_isolation_hugepages")
		}
	}
}
