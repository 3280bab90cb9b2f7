package shim

import (
	"context"
	"fmt"
	"path"
	"slices"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/cgroup"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/topology"
)

type mount struct {
	Destination string   `json:"destination"`
	Type        string   `json:"type,omitempty"`
	Source      string   `json:"source"`
	Options     []string `json:"options,omitempty"`
}

// Grant is what kubelet gave one container.
type Grant struct {
	config object
	pools  *pools.File
	// pod is false for a container that was started beside Kubernetes.
	pod bool
	// parent is the cgroup above the container's.
	parent            string
	mounts            []mount
	exclusive, shared topology.Cores
}

// ReadGrant finds the markers, or kubelet's cpuset, in a container's OCI config.json. Only the source of a mount counts: a pod
// chooses its own variables, annotations and mount destinations, but choosing a source takes the right to use hostPath.
func ReadGrant(configJSON []byte, f *pools.File) (Grant, error) {
	config, err := parseObject(configJSON)
	if err != nil {
		return Grant{}, err
	}
	g := Grant{config: config, pools: f}
	var linux struct {
		CgroupsPath string `json:"cgroupsPath"`
		Resources   struct{ CPU struct{ Cpus string } }
	}
	if err := config.get("linux", &linux); err != nil {
		return g, err
	}
	if g.pod = cgroup.InKubernetes(linux.CgroupsPath); !g.pod {
		return g, nil
	}
	g.parent = cgroup.Parent(linux.CgroupsPath)
	if f.ByKubelet {
		g.exclusive = kubeletsGrant(linux.Resources.CPU.Cpus, g.parent, f)
		return g, nil
	}
	if err := config.get("mounts", &g.mounts); err != nil {
		return g, err
	}
	var markers []string
	for _, m := range g.mounts {
		if dir, name := path.Split(path.Clean(m.Source)); dir == f.Markers+"/" || dir == pools.MarkerDir+"/" {
			markers = append(markers, name)
		}
	}
	if len(markers) == 0 {
		return g, nil
	}
	known := f.MarkerNames()
	for _, name := range markers {
		if !slices.Contains(known, name) {
			return g, fmt.Errorf("the container was given %q, which is no longer in this node's pools; delete the pod so that it is admitted afresh", name)
		}
	}
	g.exclusive = pools.WithIDs(f.Exclusive, markers)
	if slices.Contains(markers, pools.SharedMarker) {
		g.shared = f.Shared
	}
	return g, nil
}

// kubeletsGrant returns the threads that the static policy gave a container. No pod can choose its cpuset, and that of any
// container without a grant has the reserved CPUs too.
func kubeletsGrant(asked, pod string, f *pools.File) topology.Cores {
	cpus, err := cpulist.Parse(asked)
	if err != nil || !cgroup.IsGuaranteed(pod) || !cpus.IsSubsetOf(f.Exclusive.CPUs()) {
		return nil
	}
	cores := f.Exclusive.Touching(cpus)
	for i := range cores {
		cores[i].CPUs = cores[i].CPUs.Intersection(cpus)
	}
	return cores
}

func (g Grant) cores() topology.Cores { return slices.Concat(g.exclusive, g.shared) }

func (g Grant) pinned() bool { return len(g.exclusive)+len(g.shared) > 0 }

// cpus returns the container's cpuset. A container without a grant may ask for a part of housekeeping.
func (g Grant) cpus(asked string) cpulist.Set {
	if g.pinned() {
		return g.cores().CPUs()
	}
	if set, err := cpulist.Parse(asked); err == nil {
		if part := set.Intersection(g.pools.Housekeeping.CPUs()); !part.IsEmpty() {
			return part
		}
	}
	return g.pools.Housekeeping.CPUs()
}

// mems returns the NUMA nodes to bind memory to. It is empty unless every core's node has memory to bind to.
func (g Grant) mems() cpulist.Set {
	nodes := cpulist.Of(g.cores().Nodes()...)
	if !nodes.IsSubsetOf(cpulist.Of(g.pools.LocalMemory...)) {
		return cpulist.Of()
	}
	return nodes
}

// confine edits an OCI resources object. On an update, an empty cpuset means "keep", and stays empty.
func (g Grant) confine(resources object, update bool) error {
	err := resources.edit("cpu", func(cpu object) error {
		var asked string
		if err := cpu.get("cpus", &asked); err != nil {
			return err
		}
		if len(g.exclusive) > 0 {
			// A quota protects neighbours, and on its own cores a container has none.
			delete(cpu, "quota")
			delete(cpu, "burst")
		}
		if mems := g.mems(); !mems.IsEmpty() {
			if err := cpu.set("mems", mems.String()); err != nil {
				return err
			}
		}
		if update && asked == "" {
			return nil
		}
		return cpu.set("cpus", g.cpus(asked).String())
	})
	if err != nil {
		return err
	}
	// The runtime writes these raw cgroup v2 files last, so they would win.
	return resources.edit("unified", func(unified object) error {
		delete(unified, "cpuset.cpus")
		if len(g.exclusive) > 0 {
			delete(unified, "cpu.max")
		}
		return nil
	})
}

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
