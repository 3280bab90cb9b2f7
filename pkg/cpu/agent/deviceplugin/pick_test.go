package deviceplugin

import (
	"math/rand/v2"
	"testing"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
)

func TestPick(t *testing.T) {
	// Two NUMA nodes of eight cores, with a cache for every four.
	machine := topologytest.Server(2, 8, 1).Cores
	for i := range machine {
		machine[i].Cache = i / 4
	}
	cores := func(list string) topology.Cores {
		set, err := cpulist.Parse(list)
		if err != nil {
			t.Fatal(err)
		}
		return machine.Within(set)
	}
	for _, c := range []struct {
		why, free, required string
		size                int
		want                string
	}{
		{"one node, though the lowest ids span two", "7,8-9", "", 2, "8-9"},
		{"one cache", "3,4-6", "", 2, "4-5"},
		{"one cache, though another node fits more tightly", "3-4,8-11", "", 2, "8-9"},
		{"a large group stays whole", "0-7,15", "", 1, "15"},
		{"the fewest caches in one node", "1,4-7,8-9", "", 5, "1,4-7"},
		{"the fewest nodes when none is enough", "0-1,8-11", "", 5, "0,8-11"},
		{"beside an init container's core", "0-1,9,12-14", "12", 2, "12-13"},
		{"all that there is", "0,8", "", 3, "0,8"},
	} {
		if got := pick(cores(c.free), cores(c.required), c.size).CPUs().String(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}

func TestPickStaysInOneNodeWheneverItCan(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		free := topologytest.Random(r).Cores
		size, possible := 1+r.IntN(len(free)), false
		for _, node := range free.Nodes() {
			possible = possible || len(free.OnNode(node)) >= size
		}
		got := pick(free, nil, size)
		if len(free.Within(got.CPUs())) != size || len(got) != size || possible && len(got.Nodes()) != 1 {
			t.Fatalf("seed %d: %d of %v gave %v", seed, size, free, got)
		}
	}
}
