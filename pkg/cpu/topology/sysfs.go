package topology

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"pinion/pkg/base/cpulist"
)

// CPUDir is the kernel's directory of CPUs.
const CPUDir = "/sys/devices/system/cpu"

// Read returns the topology in root's /sys. Root is "/" for this machine.
// It reads nothing that isolation changes, such as affinities or frequencies, so a plan survives its own reboot.
func Read(root string) (Topology, error) {
	online, err := ReadList(root, CPUDir+"/online")
	if err != nil {
		return Topology{}, err
	}
	efficient, err := ReadOptionalList(root, "/sys/devices/cpu_atom/cpus")
	if err != nil {
		return Topology{}, err
	}
	nodes, err := readNodes(root)
	if err != nil {
		return Topology{}, err
	}
	var threads []thread
	for _, cpu := range online.List() {
		dir := fmt.Sprintf("%s/cpu%d", CPUDir, cpu)
		siblings, err := ReadList(root, dir+"/topology/thread_siblings_list")
		if err != nil {
			return Topology{}, err
		}
		t := thread{cpu: cpu, node: NoNode, coreKey: siblings.Union(cpulist.Of(cpu)).String()}
		// Firmware that names no package leaves -1 or no file, and then all cores count as socket 0.
		t.socket, _ = strconv.Atoi(readOptional(root, dir+"/topology/physical_package_id"))
		t.cacheKey = lastCache(root, dir, t.socket)
		if node, ok := nodes[cpu]; ok {
			t.node = node
		}
		switch {
		case efficient.Contains(cpu):
			t.capacity = 1
		case !efficient.IsEmpty():
			t.capacity = 2
		default:
			// Only Arm, RISC-V and recent x86 kernels have the file; without it all cores count as alike.
			t.capacity, _ = strconv.Atoi(readOptional(root, dir+"/cpu_capacity"))
		}
		threads = append(threads, t)
	}
	return build(threads)
}

// ReadList reads a sysfs file that holds a CPU list.
func ReadList(root, path string) (cpulist.Set, error) {
	data, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		return cpulist.Set{}, err
	}
	cpus, err := cpulist.Parse(string(data))
	if err != nil {
		return cpulist.Set{}, fmt.Errorf("read %s: %w", path, err)
	}
	return cpus, nil
}

// ReadOptionalList is ReadList for a file that a kernel built without the feature does not have.
func ReadOptionalList(root, path string) (cpulist.Set, error) {
	cpus, err := ReadList(root, path)
	if errors.Is(err, fs.ErrNotExist) {
		return cpulist.Set{}, nil
	}
	return cpus, err
}

func readOptional(root, path string) string {
	data, _ := os.ReadFile(filepath.Join(root, path))
	return strings.TrimSpace(string(data))
}

// readNodes maps CPUs to NUMA nodes. A kernel without NUMA has no such directory.
func readNodes(root string) (map[int]int, error) {
	const dir = "/sys/devices/system/node"
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	nodes := map[int]int{}
	for _, entry := range entries {
		node, err := strconv.Atoi(strings.TrimPrefix(entry.Name(), "node"))
		if err != nil {
			continue
		}
		cpus, err := ReadOptionalList(root, dir+"/"+entry.Name()+"/cpulist")
		if err != nil {
			return nil, err
		}
		for _, cpu := range cpus.List() {
			nodes[cpu] = node
		}
	}
	return nodes, nil
}

// lastCache names a CPU's last-level cache by the CPUs that share it, or by the socket where sysfs lists no caches.
func lastCache(root, cpuDir string, socket int) string {
	key, highest := fmt.Sprint("socket ", socket), 0
	for index := 0; ; index++ {
		dir := fmt.Sprintf("%s/cache/index%d", cpuDir, index)
		level, err := strconv.Atoi(readOptional(root, dir+"/level"))
		if err != nil {
			return key
		}
		if shared := readOptional(root, dir+"/shared_cpu_list"); level > highest && shared != "" {
			key, highest = shared, level
		}
	}
}
