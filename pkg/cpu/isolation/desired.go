package isolation

import (
	"fmt"
	"slices"

	"pinion/pkg/base/hugepages"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
)

// desired is all that the settings ask of one host.
type desired struct {
	verify.Want
	args  kernelargs.Line
	pages []hugepages.Reservation
	// counters maps each sysfs hugepage counter to its value. Those in afterBoot have no kernel argument that sets them.
	counters, afterBoot map[string]int
	// bootsIsolated says that Pinion's own kernel arguments isolate the pools.
	bootsIsolated bool
}

func desire(h *host.Host, s *settings.Host) (desired, problem.List) {
	d := desired{counters: map[string]int{}, afterBoot: map[string]int{}}
	var problems, more problem.List
	d.Want, problems = planPools(h, s)
	d.pages, more = planPages(h, s)
	var last state
	if _, err := h.LoadState(owner, &last); err != nil {
		more.Add("", "", "%v", err)
	}
	if problems = append(problems, more...); problems != nil {
		return d, problems
	}
	placePages(h, last, d.Plan, d.pages)
	switch {
	case d.Adopted:
		d.args, problems = keptArgs(h)
	case d.Method == verify.MethodKernel:
		d.args = poolArgs(h, d.Want)
	}
	d.bootsIsolated = len(d.args) > 0
	atBoot := d.bootsIsolated || d.Method == verify.MethodKernel && !d.Adopted
	for _, r := range d.pages {
		byArgument := atBoot && (r.PerNode == nil || reservesPerNodeAtBoot(h))
		if byArgument {
			d.args = append(d.args, r.KernelArgs()...)
		}
		for path, count := range r.Counters(memoryNodes(h, r.Size)) {
			if d.counters[path] = count; !byArgument {
				d.afterBoot[path] = count
			}
		}
	}
	if d.Method == verify.MethodKernel {
		d.args = slices.Concat(d.args, s.CPUIsolationExtraKernelArgs)
	}
	return d, problems
}

// keptArgs returns Pinion's isolation arguments from an earlier plan, which stay like anyone's when the pools are the kernel's.
func keptArgs(h *host.Host) (kept kernelargs.Line, problems problem.List) {
	kept, retired, err := ownIsolation(h)
	if err != nil {
		problems.Add("", "", "%v", err)
	} else if len(retired)+len(running(h).Missing(kept)) > 0 {
		problems.Add("cpu_isolation_exclusive_cores", "set it, or reboot the host first",
			"is not set, and the cores that the kernel isolates cannot stand in for it, because they change with the next reboot")
	}
	return kept, problems
}

// ownIsolation returns the isolation arguments that Pinion has in the boot entries, and those that it has since removed.
func ownIsolation(h *host.Host) (owned, retired kernelargs.Line, err error) {
	owned, retired, err = bootloader.Owned(h, bootloader.OwnerIsolation)
	return owned.WithKeys(kernelargs.IsolationKeys...), retired.WithKeys(kernelargs.IsolationKeys...), err
}

func running(h *host.Host) kernelargs.Line { return kernelargs.Parse(h.Text("/proc/cmdline")) }

func reservesPerNodeAtBoot(h *host.Host) bool {
	var major, minor int
	if _, err := fmt.Sscanf(h.Text("/proc/sys/kernel/osrelease"), "%d.%d", &major, &minor); err != nil {
		return false
	}
	return major > 5 || major == 5 && minor >= 16
}
