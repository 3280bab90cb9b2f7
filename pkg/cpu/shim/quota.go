package shim

import (
	"context"
	"slices"

	"pinion/pkg/cpu/cgroup"
)

// liftPodQuota removes the CPU limit of the container's pod, if the pod holds exclusive cores. kubelet sets that limit
// before it creates the pod's containers, and again when it resizes any one of them. Each of the others keeps its own.
func (g Grant) liftPodQuota(root string) {
	cgroups, exclusive := cgroup.Open(root), g.pools.Exclusive.CPUs()
	if !cgroup.IsPod(g.parent) || cgroups.Quota(g.parent) == 0 {
		return
	}
	holds := func(container string) bool {
		cpus := cgroups.CPUs(container)
		return cpus.Overlaps(exclusive) && !cpus.Overlaps(g.pools.Housekeeping.CPUs())
	}
	if len(g.exclusive) > 0 || slices.ContainsFunc(cgroups.Children(g.parent), holds) {
		// A limit that stays is no reason to keep the container from running. The agent tries again, and reports it.
		_ = cgroups.LiftQuota(context.Background(), g.parent)
	}
}
