package cpuplan

import (
	"slices"
	"strings"
	"testing"

	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
)

// twoSockets has cores (0,8) to (3,11) on node 0 and (4,12) to (7,15) on node 1.
var twoSockets = topologytest.Server(2, 4, 2)

func TestNew(t *testing.T) {
	for name, c := range map[string]struct {
		request Request
		want    string
	}{
		"nothing":         {Request{}, "housekeeping 0-15"},
		"packed":          {Request{Exclusive: Size{Cores: 4}}, "housekeeping 0,4,6-8,12,14-15, exclusive 1-3,5,9-11,13"},
		"spread":          {Request{Exclusive: Size{Cores: 4}, Layout: Spread}, "housekeeping 0,3-4,7-8,11-12,15, exclusive 1-2,5-6,9-10,13-14"},
		"near node 1":     {Request{Exclusive: Size{Cores: 2}, FirstNode: new(1)}, "housekeeping 0-4,7-12,15, exclusive 5-6,13-14"},
		"for each node":   {Request{Exclusive: Size{PerNode: map[int]int{0: 1, 1: 2}}}, "housekeeping 0,2-4,7-8,10-12,15, exclusive 1,5-6,9,13-14"},
		"a whole node":    {Request{Exclusive: Size{CPUs: "4-7 12-N"}, Shared: Size{Cores: 1}}, "housekeeping 0,2-3,8,10-11, shared 1,9, exclusive 4-7,12-15"},
		"around a list":   {Request{Exclusive: Size{Cores: 1}, Shared: Size{CPUs: "1,9"}}, "housekeeping 0,3-8,11-15, shared 1,9, exclusive 2,10"},
		"around a node's": {Request{Exclusive: Size{Cores: 1}, Shared: Size{PerNode: map[int]int{0: 3}}}, "housekeeping 0,4,6-8,12,14-15, shared 1-3,9-11, exclusive 5,13"},
	} {
		if plan, err := New(twoSockets, c.request); err != nil || plan.String() != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, plan, err, c.want)
		}
	}
}

func TestRefusalsNameTheNearestRequest(t *testing.T) {
	for name, c := range map[string]struct {
		request         Request
		reason, nearest string
	}{
		"too many":          {Request{Exclusive: Size{Cores: 7}}, "can spare 6 of its 8", "cores 6"},
		"too many together": {Request{Exclusive: Size{Cores: 6}, Shared: Size{Cores: 2}}, "exclusive pool asks for 6 cores, but the machine can spare 4 of its 8 beside the shared pool", "cores 4"},
		"too many shared":   {Request{Exclusive: Size{Cores: 2}, Shared: Size{Cores: 5}}, "shared pool asks for 5 cores", "cores 4"},
		"negative":          {Request{Exclusive: Size{Cores: -1}}, "negative", "cores 0"},
		"a full node":       {Request{Exclusive: Size{PerNode: map[int]int{0: 1, 1: 4}}}, "NUMA node 1, which can spare 3 of its 4", "cores {0: 1, 1: 3}"},
		"no such node":      {Request{Exclusive: Size{PerNode: map[int]int{0: 1, 2: 1}}}, "NUMA node 2, which has no CPUs (nodes with CPUs: 0, 1)", "cores {0: 1}"},
		"offline":           {Request{Exclusive: Size{CPUs: "7,15-17"}}, "offline or absent (16-17", `cpus "7,15"`},
		"half a core":       {Request{Exclusive: Size{CPUs: "2-3"}}, "splits physical cores, leaving out their threads 10-11", `cpus "2-3,10-11"`},
		"overlap":           {Request{Exclusive: Size{CPUs: "2,10"}, Shared: Size{CPUs: "2-3,10-11"}}, "overlaps the exclusive pool on CPUs 2,10", `cpus "3,11"`},
		"everything":        {Request{Exclusive: Size{CPUs: "all"}}, "leaves no core for housekeeping", `cpus "1-7,9-15"`},
		"the boot CPU":      {Request{Exclusive: Size{CPUs: "0-1,8-9"}, Tickless: true}, "boot CPU 0", `cpus "1,9"`},
	} {
		_, err := New(twoSockets, c.request)
		if err == nil || !strings.Contains(err.Error(), c.reason) || !strings.HasSuffix(err.Error(), "that works is "+c.nearest) {
			t.Errorf("%s: got %v; want %q and %s", name, err, c.reason, c.nearest)
		}
	}
}

// seapath/ansible 865: N was not resolved when the housekeeping list was worked out.
func TestOpenEndedListLeavesTheRightHousekeeping(t *testing.T) {
	plan, err := New(topologytest.Server(1, 16, 1), Request{Exclusive: Size{CPUs: "4-N"}, Tickless: true})
	want := []string{"isolcpus=managed_irq,4-15", "nohz_full=4-15", "rcu_nocbs=4-15", "irqaffinity=0-3", "systemd.cpu_affinity=0-3"}
	if got := plan.KernelArgs(false); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestKernelArgsNeverTakeTheSharedPoolOutOfBalancing(t *testing.T) {
	machine := topologytest.Server(1, 4, 1)
	for want, request := range map[string]Request{
		"isolcpus=managed_irq,domain,1 nohz_full=1 rcu_nocbs=1 irqaffinity=0 systemd.cpu_affinity=0": {Exclusive: Size{Cores: 1}, Shared: Size{Cores: 2}},
		"irqaffinity=0,3 systemd.cpu_affinity=0,3":                                                   {Shared: Size{Cores: 2}},
	} {
		plan, err := New(machine, request)
		if got := strings.Join(plan.KernelArgs(true), " "); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestNodeZeroIsTheWholeOfAMachineWithoutNUMA(t *testing.T) {
	machine := topologytest.Server(1, 4, 1)
	for i := range machine.Cores {
		machine.Cores[i].Node = topology.NoNode
	}
	if plan, err := New(machine, Request{Exclusive: Size{PerNode: map[int]int{0: 2}}}); err != nil || plan.Exclusive.CPUs().String() != "1-2" {
		t.Fatalf("got %s, %v", plan, err)
	}
}

func TestLargestMachine(t *testing.T) {
	machine, err := topology.ParseLscpu(topologytest.Lscpu(topologytest.Server(16, 16, 8)))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := New(machine, Request{Exclusive: Size{Cores: 224}, Shared: Size{Cores: 16}, Layout: Spread})
	if err != nil || plan.Exclusive.CPUs().Size() != 1792 || len(plan.Shared.Nodes()) != 16 || len(plan.Housekeeping) != 16 {
		t.Fatalf("got %s, %v", plan, err)
	}
}

func BenchmarkNew2048CPUs(b *testing.B) {
	machine := topologytest.Server(16, 64, 2)
	for b.Loop() {
		if _, err := New(machine, Request{Exclusive: Size{Cores: 900}, Layout: Spread}); err != nil {
			b.Fatal(err)
		}
	}
}
