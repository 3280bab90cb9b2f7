package topology

import (
	"errors"
	"slices"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/ordered"
)

// thread is what a source knows of one online CPU. Equal keys mean the same core, or the same cache.
type thread struct {
	cpu, node, socket int
	coreKey           string
	cacheKey          string
	// capacity grows with the core's speed, in any unit; it is 0 where the source does not say.
	capacity int
}

// kindGap is by how many percent a core must outrun the next to be of another kind.
// Favoured turbo cores differ from their neighbours by a few percent, and are not one.
const kindGap = 12

func build(threads []thread) (Topology, error) {
	if len(threads) == 0 {
		return Topology{}, errors.New("no CPU is online")
	}
	slices.SortFunc(threads, func(a, b thread) int { return a.cpu - b.cpu })
	var cores Cores
	var capacities []int
	coreIndex, cacheID := map[string]int{}, map[string]int{}
	for _, t := range threads {
		if i, seen := coreIndex[t.coreKey]; seen {
			cores[i].CPUs = cores[i].CPUs.Union(cpulist.Of(t.cpu))
			continue
		}
		if _, seen := cacheID[t.cacheKey]; !seen {
			cacheID[t.cacheKey] = t.cpu
		}
		coreIndex[t.coreKey] = len(cores)
		cores = append(cores, Core{CPUs: cpulist.Of(t.cpu), Node: t.node, Socket: max(t.socket, 0), Cache: cacheID[t.cacheKey]})
		capacities = append(capacities, t.capacity)
	}
	rank := rankCapacities(capacities)
	for i := range cores {
		cores[i].Speed = rank[capacities[i]]
	}
	return Topology{Cores: cores}, nil
}

func rankCapacities(capacities []int) map[int]int {
	levels := ordered.Unique(capacities)
	rank := map[int]int{}
	if levels[0] == 0 {
		return rank
	}
	for i := 1; i < len(levels); i++ {
		rank[levels[i]] = rank[levels[i-1]]
		if levels[i]*100 > levels[i-1]*(100+kindGap) {
			rank[levels[i]]++
		}
	}
	return rank
}
