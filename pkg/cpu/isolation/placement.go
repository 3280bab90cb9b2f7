package isolation

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/hugepages"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
)

// placePages puts each plain total on the pools' NUMA nodes, where the kernel would spread it over all of them,
// and reports the pages that end up away from the pools.
func placePages(h *host.Host, last state, plan cpuplan.Plan, pages []hugepages.Reservation) {
	for i, r := range pages {
		nodes, cores := memoryNodes(h, r.Size), map[int]int{}
		for _, core := range slices.Concat(plan.Exclusive, plan.Shared) {
			if slices.Contains(nodes, core.Node) {
				cores[core.Node]++
			}
		}
		if len(nodes) < 2 || len(cores) == 0 || r.Count == 0 {
			continue
		}
		near := slices.Sorted(maps.Keys(cores))
		far := slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return cores[node] > 0 })
		placed := hugepages.Reservation{Size: r.Size, Count: r.Count, PerNode: share(r.Count, cores)}
		switch {
		case r.PerNode != nil:
			if !slices.ContainsFunc(near, func(node int) bool { return r.PerNode[node] > 0 }) {
				h.Log.Warn("%s: no pages of %s are on the pools' NUMA nodes %v, so pinned containers get remote memory", pagesVariable, r.Size, near)
			}
		case !fitsNodes(h, placed, pages):
			h.Log.Warn("%s: %d pages of %s do not fit on the pools' NUMA nodes %v, so they are spread over all: ask for fewer, or give a count for each node",
				pagesVariable, r.Count, r.Size, near)
		case !spreadAlready(h, last, r.Size):
			pages[i] = placed
		case len(far) > 0:
			h.Log.Warn("%s: the pages of %s are spread over the host, but the NUMA nodes %v have none of the pools' cores; to move them, set {%[2]s: %[4]s}",
				pagesVariable, r.Size, far, cpuplan.Size{PerNode: placed.PerNode})
		}
	}
}

// share divides a total among NUMA nodes in proportion to their cores.
func share(total int, cores map[int]int) map[int]int {
	left := 0
	for _, n := range cores {
		left += n
	}
	counts := map[int]int{}
	for _, node := range slices.Sorted(maps.Keys(cores)) {
		if count := (total*cores[node] + left/2) / left; count > 0 {
			counts[node], total = count, total-count
		}
		left -= cores[node]
	}
	return counts
}

// fitsNodes reports whether each node holds its share of r beside the other sizes. A node needs some memory for the
// kernel, and cannot make pages of all the rest.
func fitsNodes(h *host.Host, r hugepages.Reservation, all []hugepages.Reservation) bool {
	for node, count := range r.PerNode {
		if h.Text(r.Size.Counter(node)) == strconv.Itoa(count) {
			continue
		}
		memory, _ := memoryOf(h, hugepages.NodeDir(node)+"/meminfo")
		room := memory - max(ordinaryMemory, memory/10)
		for _, other := range all {
			switch {
			case other.Size == r.Size:
			case other.PerNode == nil:
				room -= other.Bytes() / int64(len(memoryNodes(h, r.Size)))
			default:
				room -= int64(other.PerNode[node]) * int64(other.Size)
			}
		}
		if int64(count)*int64(r.Size) > room {
			return false
		}
	}
	return true
}

// spreadAlready reports whether the host has its pages of a size as a plain total. Those stay so: pods may be using them.
func spreadAlready(h *host.Host, last state, size hugepages.Size) bool {
	owned, _, _ := bootloader.Owned(h, bootloader.OwnerIsolation) // Setting the arguments reports a record that cannot be read.
	if countIn(owned, size) == "" {
		for counter := range last.Pages {
			if size.Counts(counter) {
				return counter == size.Total()
			}
		}
	}
	if count := cmp.Or(countIn(owned, size), countIn(running(h), size)); count != "" {
		return !strings.Contains(count, ":")
	}
	return h.Text(size.Total()) != "0"
}

// countIn returns the value of the hugepages argument that follows a size, or "".
func countIn(line kernelargs.Line, size hugepages.Size) string {
	for _, setting := range line.Settings() {
		_, name := kernelargs.Split(setting[0])
		if parsed, _ := hugepages.ParseSize(name); len(setting) == 2 && parsed == size {
			_, count := kernelargs.Split(setting[1])
			return count
		}
	}
	return ""
}
