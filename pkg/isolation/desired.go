package isolation

import (
	"fmt"
	"slices"

	"pinion/pkg/bootloader"
	"pinion/pkg/cmdline"
	"pinion/pkg/host"
	"pinion/pkg/isolation/hugepages"
	"pinion/pkg/isolation/verify"
	"pinion/pkg/problem"
	"pinion/pkg/settings"
)

// desired is all that the settings ask of one host.
type desired struct {
	verify.Want
	args  cmdline.Line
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
	if problems = append(problems, more...); problems != nil {
		return d, problems
	}
	switch {
	case d.Adopted:
		// The arguments stay as they are, also where they are Pinion's from an earlier plan.
		owned, err := bootloader.Owned(h, bootloader.OwnerIsolation)
		if err != nil {
			problems.Add("", "", "%v", err)
		}
		d.args = owned.WithKeys(cmdline.IsolationKeys...)
	case d.Method == verify.MethodKernel:
		d.args = d.Plan.KernelArgs(d.Domain)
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

// retiringIsolation reports whether the kernel's present isolation is Pinion's own, and goes with the next reboot.
func retiringIsolation(h *host.Host, s *settings.Host) bool {
	result, err := bootloader.Apply(h.DryRun(), bootloader.Request{Owner: bootloader.OwnerIsolation})
	keeps := !s.CPUIsolationExclusiveCores.IsSet() && s.CPUIsolationExclusiveCPUs == ""
	return err == nil && result.RebootRequired && !keeps
}

func reservesPerNodeAtBoot(h *host.Host) bool {
	var major, minor int
	if _, err := fmt.Sscanf(h.Text("/proc/sys/kernel/osrelease"), "%d.%d", &major, &minor); err != nil {
		return false
	}
	return major > 5 || major == 5 && minor >= 16
}
