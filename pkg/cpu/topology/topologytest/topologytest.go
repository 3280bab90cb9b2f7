// Package topologytest makes machines for tests: as topologies, as lscpu output and as sysfs trees.
package topologytest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/topology"
)

// Server returns a machine with a socket for each NUMA node, numbered as x86 firmware does: first threads come first.
func Server(nodes, coresPerNode, threads int) topology.Topology {
	var machine topology.Topology
	total := nodes * coresPerNode
	for i := range total {
		var cpus []int
		for thread := range threads {
			cpus = append(cpus, i+thread*total)
		}
		node := i / coresPerNode
		machine.Cores = append(machine.Cores, topology.Core{CPUs: cpulist.Of(cpus...), Node: node, Socket: node, Cache: node * coresPerNode})
	}
	return machine
}

// Random returns an awkward machine: shuffled and sparse CPU numbers, sparse or missing nodes, SMT 1 to 8 and hybrid cores.
func Random(r *rand.Rand) topology.Topology {
	cores, threads, hybrid := 1+r.IntN(40), 1+r.IntN(8), r.IntN(3) == 0
	nodes := r.Perm(80)[:1+r.IntN(5)]
	if r.IntN(4) == 0 {
		nodes[0] = topology.NoNode
	}
	ids := r.Perm(cores*threads + r.IntN(2)*r.IntN(30))
	var machine topology.Topology
	for range cores {
		core, size := topology.Core{Node: nodes[r.IntN(len(nodes))]}, threads
		if hybrid {
			if core.Speed = r.IntN(2); core.Speed == 0 {
				size = 1
			}
		}
		core.CPUs, ids = cpulist.Of(ids[:size]...), ids[size:]
		machine.Cores = append(machine.Cores, core)
	}
	machine.Cores = machine.Cores.Sorted()
	return machine
}

// Lscpu returns what lscpu -p prints for the machine.
func Lscpu(machine topology.Topology) string {
	rows := make([]string, machine.Cores.CPUs().Last()+1)
	for i, core := range machine.Cores {
		node := strings.TrimPrefix(fmt.Sprint(core.Node), "-1")
		for _, cpu := range core.CPUs.List() {
			rows[cpu] = fmt.Sprintf("%d,%d,%d,%s,,%[2]d,%[2]d,%[2]d,%[5]d\n", cpu, i, core.Socket, node, core.Cache)
		}
	}
	return "# CPU,Core,Socket,Node,,L1d,L1i,L2,L3\n" + strings.Join(rows, "")
}

// WriteSysfs writes the machine's CPUs and NUMA nodes under root's /sys.
func WriteSysfs(t testing.TB, root string, machine topology.Topology) {
	t.Helper()
	online := machine.Cores.CPUs()
	files := map[string]string{
		topology.CPUDir + "/online":   online.String(),
		topology.CPUDir + "/possible": fmt.Sprint("0-", online.Last()),
	}
	for _, core := range machine.Cores {
		sharing := machine.Cores.Where(func(other topology.Core) bool { return other.Cache == core.Cache })
		for _, cpu := range core.CPUs.List() {
			dir := fmt.Sprintf("%s/cpu%d/", topology.CPUDir, cpu)
			files[dir+"topology/thread_siblings_list"] = core.CPUs.String()
			files[dir+"topology/physical_package_id"] = fmt.Sprint(core.Socket)
			files[dir+"cpu_capacity"] = fmt.Sprint(256 << core.Speed)
			files[dir+"cache/index0/level"], files[dir+"cache/index0/shared_cpu_list"] = "1", core.CPUs.String()
			files[dir+"cache/index1/level"], files[dir+"cache/index1/shared_cpu_list"] = "3", sharing.CPUs().String()
		}
	}
	for _, node := range machine.Cores.Nodes() {
		if node != topology.NoNode {
			files[fmt.Sprintf("/sys/devices/system/node/node%d/cpulist", node)] = machine.Cores.OnNode(node).CPUs().String()
		}
	}
	WriteFiles(t, root, files)
}

// WriteFiles writes files under root, by path. Each ends in one newline, as the kernel's do.
func WriteFiles(t testing.TB, root string, files map[string]string) {
	t.Helper()
	for path, content := range files {
		path = filepath.Join(root, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.TrimSuffix(content, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
