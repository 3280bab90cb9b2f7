package cpuplan

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
)

// checkPartition fails unless the pools are disjoint, of whole cores, and cover the online CPUs.
func checkPartition(t *testing.T, machine topology.Topology, plan Plan) {
	t.Helper()
	pools := []cpulist.Set{plan.Housekeeping.CPUs(), plan.Shared.CPUs(), plan.Exclusive.CPUs()}
	online := machine.Cores.CPUs()
	if pools[0].IsEmpty() || !pools[0].Union(pools...).Equal(online) || pools[0].Size()+pools[1].Size()+pools[2].Size() != online.Size() {
		t.Fatalf("%s does not divide %s", plan, online)
	}
	for _, core := range machine.Cores {
		if !slices.ContainsFunc(pools, core.CPUs.IsSubsetOf) {
			t.Fatalf("%s splits the core %s", plan, core.CPUs)
		}
	}
}

func checkSize(t *testing.T, size Size, got topology.Cores) {
	t.Helper()
	counts := map[int]int{}
	for _, core := range got {
		counts[max(core.Node, 0)]++
	}
	ok := len(got) == size.Cores
	if size.CPUs != "" {
		ok = got.CPUs().String() == size.CPUs
	} else if size.PerNode != nil {
		total := 0
		for node, count := range size.PerNode {
			if total += count; counts[node] != count {
				t.Fatalf("asked for %s and got %v", size, counts)
			}
		}
		ok = len(got) == total
	}
	if !ok {
		t.Fatalf("asked for %s and got %s", size, got.CPUs())
	}
}

func randomSize(r *rand.Rand, machine topology.Topology) Size {
	switch r.IntN(4) {
	case 0:
		return Size{PerNode: map[int]int{max(0, machine.Cores[r.IntN(len(machine.Cores))].Node): r.IntN(6), r.IntN(80): r.IntN(2)}}
	case 1:
		share := r.Float64() * 1.2
		cpus := machine.Cores.Where(func(topology.Core) bool { return r.Float64() < share }).CPUs()
		if r.IntN(3) == 0 {
			cpus = cpus.Union(cpulist.Of(r.IntN(400)))
		}
		return Size{CPUs: cpus.String()}
	}
	return Size{Cores: r.IntN(len(machine.Cores) + 1)}
}

func TestAnyRequestIsMetOrItsNearestIs(t *testing.T) {
	refused := 0
	const machines = 1500
	for seed := range uint64(machines) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			machine := topologytest.Random(r)
			request := Request{Exclusive: randomSize(r, machine), Shared: randomSize(r, machine), Layout: []string{Packed, Spread}[r.IntN(2)], Tickless: r.IntN(2) == 0}
			plan, err := New(machine, request)
			if refusals := (Refusals{}); errors.As(err, &refusals) {
				refused++
				for _, refusal := range refusals {
					*map[string]*Size{Exclusive: &request.Exclusive, Shared: &request.Shared}[refusal.Pool] = refusal.Nearest
				}
				plan, err = New(machine, request)
			}
			if err != nil {
				t.Fatalf("the nearest request %+v is refused: %v", request, err)
			}
			checkPartition(t, machine, plan)
			checkSize(t, request.Exclusive, plan.Exclusive)
			checkSize(t, request.Shared, plan.Shared)
			if again, _ := New(machine, request); !again.Equal(plan) {
				t.Fatalf("planned %s and then %s", plan, again)
			}
		})
	}
	if refused < machines/10 || refused > machines*9/10 {
		t.Errorf("%d of %d requests were refused, so one outcome is hardly tested", refused, machines)
	}
}

// checkCounts plans every count that fits, in both layouts.
func checkCounts(t *testing.T, machine topology.Topology) {
	t.Helper()
	nodes := machine.Cores.Nodes()
	room := len(machine.Cores) - len(nodes)
	for _, layout := range []string{Packed, Spread} {
		var before Plan
		for count := range room + 1 {
			plan, err := New(machine, Request{Exclusive: Size{Cores: count}, Layout: layout})
			if err != nil || len(plan.Exclusive) != count {
				t.Fatalf("%d cores, %s: got %s, %v", count, layout, plan, err)
			}
			checkPartition(t, machine, plan)
			if !before.Exclusive.CPUs().IsSubsetOf(plan.Exclusive.CPUs()) {
				t.Fatalf("growing %s to %s moved a core", before, plan)
			}
			checkPlacement(t, machine, plan, layout)
			before = plan
		}
		if _, err := New(machine, Request{Exclusive: Size{Cores: room + 1}, Layout: layout}); err == nil {
			t.Fatalf("%d cores fit, and leave a node no housekeeping", room+1)
		}
	}
}

func checkPlacement(t *testing.T, machine topology.Topology, plan Plan, layout string) {
	t.Helper()
	partlyFilled, uniform := 0, len(machine.Cores.Where(func(c topology.Core) bool { return c.Speed != 0 })) == 0
	for _, node := range machine.Cores.Nodes() {
		left, taken := plan.Housekeeping.OnNode(node), len(plan.Exclusive.OnNode(node))
		if len(left) == 0 || !left[0].CPUs.Equal(machine.Cores.OnNode(node)[0].CPUs) {
			t.Fatalf("%s takes the first core of node %d", plan, node)
		}
		for _, spare := range left[1:] {
			if slices.ContainsFunc(plan.Exclusive, func(c topology.Core) bool { return c.Speed < spare.Speed }) {
				t.Fatalf("%s passes over the faster core %s", plan, spare.CPUs)
			}
		}
		if !uniform || len(left) == 1 {
			continue
		}
		partlyFilled += min(taken, 1)
		for _, other := range machine.Cores.Nodes() {
			if layout == Spread && len(plan.Exclusive.OnNode(other)) > taken+1 {
				t.Fatalf("%s is not spread over nodes %d and %d", plan, node, other)
			}
		}
	}
	if layout == Packed && partlyFilled > 1 {
		t.Fatalf("%s is not packed", plan)
	}
}

func TestCountsOnGeneratedMachines(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { checkCounts(t, topologytest.Random(rand.New(rand.NewPCG(seed, 2)))) })
	}
}

func TestRealMachines(t *testing.T) {
	const dir = "../../../../shared/topologies"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the saved lscpu output of real machines is not beside the checkout")
	}
	// packed and spread are the CPUs of four exclusive cores.
	for name, want := range map[string]struct {
		cpus, cores, nodes int
		packed, spread     string
	}{
		"amd-4s-sparse-numa-ids":          {48, 48, 8, "1-4", "1,7,13,19"},
		"arm-biglittle-repeated-core-ids": {8, 8, 1, "3,5-7", "3,5-7"},
		"arm-kunpeng920-2s-4numa-nosmt":   {128, 128, 4, "1-4", "1,33,65,97"},
		"epyc-7451-2s-8numa":              {96, 48, 8, "1-4,49-52", "1,7,13,19,49,55,61,67"},
		"intel-i7-1370p-hybrid":           {20, 14, 1, "2-9", "2-9"},
		"power7-smt4-socket-per-core":     {64, 16, 1, "4-19", "4-19"},
		"power9-2s-smt4-sparse":           {32, 8, 2, "4-15,92-95", "4-11,92-99"},
		"xeon-4108-2s-smt2":               {32, 16, 2, "1-4,17-20", "1-2,9-10,17-18,25-26"},
		"xeon-e5-2680v3-offline-cpu0":     {17, 17, 2, "7,9,11,13", "6-9"},
		"xeon-x7550-4s-interleaved":       {64, 32, 3, "4,8,12,16,36,40,44,48", "4-5,7-8,36-37,39-40"},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(dir, name+".txt"))
			if err != nil {
				t.Fatal(err)
			}
			machine, err := topology.ParseLscpu(string(text))
			if cores := machine.Cores; err != nil || cores.CPUs().Size() != want.cpus || len(cores) != want.cores || len(cores.Nodes()) != want.nodes {
				t.Fatalf("got %d CPUs, %d cores, nodes %v, %v", cores.CPUs().Size(), len(cores), cores.Nodes(), err)
			}
			for layout, cpus := range map[string]string{Packed: want.packed, Spread: want.spread} {
				if plan, err := New(machine, Request{Exclusive: Size{Cores: 4}, Layout: layout}); err != nil || plan.Exclusive.CPUs().String() != cpus {
					t.Errorf("%s: got %s, %v; want exclusive %s", layout, plan, err, cpus)
				}
			}
			checkCounts(t, machine)
		})
	}
}
