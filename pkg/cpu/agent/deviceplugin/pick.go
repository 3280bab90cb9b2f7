package deviceplugin

import (
	"cmp"
	"slices"

	"pinion/pkg/cpu/topology"
)

// levels are the ways in which cores are close, the most important first.
var levels = []func(topology.Core) int{
	func(c topology.Core) int { return c.Node },
	func(c topology.Core) int { return c.Cache },
}

// pick chooses size cores that include the required ones, in as few NUMA nodes and then caches as it can.
func pick(available, required topology.Cores, size int) topology.Cores {
	free := available.Outside(required.CPUs())
	return slices.Concat(required, pickFrom(free, required, size-len(required), levels)).Sorted()
}

func pickFrom(free, required topology.Cores, need int, levels []func(topology.Core) int) topology.Cores {
	if need <= 0 {
		return nil
	}
	if len(levels) == 0 {
		return free[:min(need, len(free))]
	}
	key := levels[0]
	groups := groupBy(free, key)
	var chosen topology.Cores
	for need > 0 && len(groups) > 0 {
		best := slices.MinFunc(groups, func(a, b topology.Cores) int {
			return slices.Compare(rank(a, required, need, key), rank(b, required, need, key))
		})
		taken := pickFrom(best, required, need, levels[1:])
		chosen, need = append(chosen, taken...), need-len(taken)
		groups = slices.DeleteFunc(groups, func(g topology.Cores) bool { return key(g[0]) == key(best[0]) })
	}
	return chosen
}

// rank orders groups, the lowest first: one that already holds a required core; then one that can meet the need, by
// how few caches that takes and how little it leaves, which keeps large groups whole for large requests; else the largest.
func rank(group, required topology.Cores, need int, key func(topology.Core) int) []int {
	apart := 1
	if slices.ContainsFunc(required, func(c topology.Core) bool { return key(c) == key(group[0]) }) {
		apart = 0
	}
	if len(group) < need {
		return []int{apart, 1, -len(group), 0}
	}
	caches := groupBy(group, levels[1])
	slices.SortFunc(caches, func(a, b topology.Cores) int { return cmp.Compare(len(b), len(a)) })
	used := 0
	for left := need; left > 0; used++ {
		left -= len(caches[used])
	}
	return []int{apart, 0, used, len(group)}
}

// groupBy keeps the order of the cores, and orders groups by their first core.
func groupBy(cores topology.Cores, key func(topology.Core) int) []topology.Cores {
	var groups []topology.Cores
	for len(cores) > 0 {
		first := key(cores[0])
		groups = append(groups, cores.Where(func(c topology.Core) bool { return key(c) == first }))
		cores = cores.Where(func(c topology.Core) bool { return key(c) != first })
	}
	return groups
}
