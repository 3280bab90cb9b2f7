// Package topology describes a machine's physical cores, from sysfs or from saved lscpu output.
package topology

import (
	"slices"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/ordered"
)

// NoNode is the Node of a core that the kernel puts in no NUMA node.
const NoNode = -1

// Core is one physical core.
type Core struct {
	// CPUs are the core's online threads. Their list is what names a core: core ids repeat on some machines.
	CPUs cpulist.Set `json:"cpus"`
	// Node is the NUMA node, or NoNode.
	Node int `json:"node"`
	// Socket is the physical package. It plays no part in planning.
	Socket int `json:"socket"`
	// Cache is equal for cores that share a last-level cache: it is the lowest CPU among them.
	Cache int `json:"cache"`
	// Speed ranks the kinds of core on a hybrid machine, the fastest highest. It is 0 where all are alike.
	Speed int `json:"speed,omitempty"`
}

// Cores is a list of cores, ordered by their first CPU.
type Cores []Core

// CPUs returns every thread of the cores.
func (cores Cores) CPUs() cpulist.Set {
	var cpus []int
	for _, core := range cores {
		cpus = append(cpus, core.CPUs.List()...)
	}
	return cpulist.Of(cpus...)
}

// Nodes returns the NUMA nodes that the cores are in, in ascending order.
func (cores Cores) Nodes() []int {
	var nodes []int
	for _, core := range cores {
		nodes = append(nodes, core.Node)
	}
	return ordered.Unique(nodes)
}

// Where returns the cores for which keep is true.
func (cores Cores) Where(keep func(Core) bool) Cores {
	var kept Cores
	for _, core := range cores {
		if keep(core) {
			kept = append(kept, core)
		}
	}
	return kept
}

// OnNode returns the cores of one NUMA node.
func (cores Cores) OnNode(node int) Cores {
	return cores.Where(func(c Core) bool { return c.Node == node })
}

// Within returns the cores whose threads are all in cpus.
func (cores Cores) Within(cpus cpulist.Set) Cores {
	return cores.Where(func(c Core) bool { return c.CPUs.IsSubsetOf(cpus) })
}

// Touching returns the cores that have a thread in cpus.
func (cores Cores) Touching(cpus cpulist.Set) Cores {
	return cores.Where(func(c Core) bool { return c.CPUs.Overlaps(cpus) })
}

// Outside returns the cores that have no thread in cpus.
func (cores Cores) Outside(cpus cpulist.Set) Cores {
	return cores.Where(func(c Core) bool { return !c.CPUs.Overlaps(cpus) })
}

// Sorted returns a copy of the cores, ordered by their first CPU.
func (cores Cores) Sorted() Cores {
	return slices.SortedFunc(slices.Values(cores), func(a, b Core) int { return a.CPUs.First() - b.CPUs.First() })
}

// Topology is a machine's online cores.
type Topology struct {
	Cores Cores
}

// WithoutSMT returns the topology as it is after booting with nosmt: each core keeps its first thread.
func (t Topology) WithoutSMT() Topology {
	t.Cores = slices.Clone(t.Cores)
	for i, core := range t.Cores {
		t.Cores[i].CPUs = cpulist.Of(core.CPUs.First())
	}
	return t
}
