package shim

import (
	"context"
	"slices"

	"pinion/pkg/cpu/cgroup"
	"pinion/pkg/cpu/pools"
)

// liftPodQuota removes the CPU limit of the container's pod, if the pod holds exclusive cores. kubelet sets that limit
// before it creates the pod's containers, and again when it resizes any one of them. Each of the others keeps its own.
func liftPodQuota(root string, configJSON []byte, f *pools.File) error {
	config, err := parseObject(configJSON)
	if err != nil {
		return err
	}
	g, err := readGrant(config, f)
	if err != nil || !cgroup.IsPod(g.parent) {
		return err
	}
	cgroups, exclusive := cgroup.Open(root), f.Exclusive.CPUs()
	if cgroups.Quota(g.parent) == 0 {
		return nil
	}
	holds := func(container string) bool {
		cpus := cgroups.CPUs(container)
		return cpus.Overlaps(exclusive) && !cpus.Overlaps(f.Housekeeping.CPUs())
	}
	if len(g.exclusive) > 0 || slices.ContainsFunc(cgroups.Children(g.parent), holds) {
		// A limit that stays is no reason to keep the container from running. The agent tries again, and reports it.
		_ = cgroups.LiftQuota(context.Background(), g.parent)
	}
	return nil
}
