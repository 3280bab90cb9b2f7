package cpuplan

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/cpu/topology"
)

// reserveFirstCores keeps a core of each NUMA node from the counts: the kernel has threads and interrupts bound to each node.
func (p *planner) reserveFirstCores() {
	for _, node := range p.free.Nodes() {
		first := p.free.OnNode(node)[0]
		p.free = p.free.Outside(first.CPUs)
	}
}

func (p *planner) takePerNode(pool *pool) {
	nodes := p.all.Nodes()
	for _, asked := range slices.Sorted(maps.Keys(pool.asked.PerNode)) {
		count, node := pool.asked.PerNode[asked], asked
		if asked == 0 && slices.Equal(nodes, []int{topology.NoNode}) {
			// A kernel without NUMA calls the whole machine node 0.
			node = topology.NoNode
		}
		free := p.inOrder(p.free.OnNode(node))
		switch {
		case count == 0:
			continue
		case asked < 0 || !slices.Contains(nodes, node):
			pool.refuse("names NUMA node %d, which has no CPUs (nodes with CPUs: %s)", asked, nodeList(nodes))
			continue
		case count < 0:
			pool.refuse("asks for a negative number of cores on NUMA node %d", asked)
		case count > len(free):
			pool.refuse("asks for %s on NUMA node %d, which can spare %d of its %d",
				coreCount(count), asked, len(free), len(p.all.OnNode(node)))
		}
		p.give(pool, free[:max(0, min(count, len(free)))])
	}
}

func (p *planner) takeTotals(pools []*pool) {
	for i, pool := range pools {
		count, room, beside := pool.asked.Cores, len(p.free), ""
		// Where two totals do not fit together, the larger one gives way.
		if i+1 < len(pools) {
			if next := pools[i+1].asked.Cores; next > 0 && next <= count && next < room {
				room, beside = room-next, " beside the shared pool"
			}
		}
		if i > 0 && len(pools[0].cores) > 0 {
			beside = " beside the exclusive pool"
		}
		switch {
		case count < 0:
			pool.refuse("asks for a negative number of cores")
		case count > room:
			pool.refuse("asks for %s, but the machine can spare %d of its %d%s (the first core of each NUMA node stays in housekeeping)",
				coreCount(count), room, len(p.all), beside)
		}
		p.give(pool, p.inOrder(p.free)[:max(0, min(count, room))])
	}
}

// inOrder returns cores in the order in which a count takes them: the faster kind first, then by the layout.
// A larger count only ever adds cores, so growing a pool moves none.
func (p *planner) inOrder(cores topology.Cores) topology.Cores {
	cores = slices.SortedFunc(slices.Values(cores), func(a, b topology.Core) int {
		return cmp.Or(b.Speed-a.Speed, p.nodeRank(a.Node)-p.nodeRank(b.Node), a.Node-b.Node, a.Cache-b.Cache, a.CPUs.First()-b.CPUs.First())
	})
	if p.request.Layout == Spread {
		turn := map[int]int{} // By first CPU: the place of a core among those of its kind and node.
		for i := 1; i < len(cores); i++ {
			if before, core := cores[i-1], cores[i]; before.Speed == core.Speed && before.Node == core.Node {
				turn[core.CPUs.First()] = turn[before.CPUs.First()] + 1
			}
		}
		slices.SortStableFunc(cores, func(a, b topology.Core) int {
			return cmp.Or(b.Speed-a.Speed, turn[a.CPUs.First()]-turn[b.CPUs.First()])
		})
	}
	return cores
}

// nodeRank puts the requested node first, and last the cores without a node, which have no memory of their own.
func (p *planner) nodeRank(node int) int {
	switch {
	case p.request.FirstNode != nil && node == *p.request.FirstNode:
		return 0
	case node == topology.NoNode:
		return 2
	}
	return 1
}

func coreCount(n int) string {
	if n == 1 {
		return "1 core"
	}
	return strconv.Itoa(n) + " cores"
}

func nodeList(nodes []int) string {
	var names []string
	for _, node := range nodes {
		if node != topology.NoNode {
			names = append(names, strconv.Itoa(node))
		}
	}
	return cmp.Or(strings.Join(names, ", "), "0")
}
