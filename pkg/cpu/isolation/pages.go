package isolation

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/hugepages"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

const (
	pagesVariable = "cpu_isolation_hugepages"
	// ordinaryMemory is what hugepages must leave. A host that reserves all its memory at boot does not come back.
	ordinaryMemory = 1 << 30
)

var memTotal = regexp.MustCompile(`MemTotal:\s+(\d+) kB`)

// planPages returns the reservations, the largest size first, since those pages are the hardest to find.
func planPages(h *host.Host, s *settings.Host) (pages []hugepages.Reservation, problems problem.List) {
	for _, name := range slices.Sorted(maps.Keys(s.CPUIsolationHugepages)) {
		count := s.CPUIsolationHugepages[name]
		size, err := hugepages.ParseSize(name)
		if err != nil || !h.Exists(size.Dir()) {
			problems.Add(pagesVariable, "use a size that it has: "+pageSizes(h), "the host has no hugepages of %s", name)
			continue
		}
		r := hugepages.Reservation{Size: size, Count: count.Sum()}
		nodes := memoryNodes(h, size)
		if len(count.PerNode) > 0 && (len(nodes) > 0 || count.PerNode[0] != r.Count) {
			r.PerNode = count.PerNode
		}
		for _, node := range slices.Sorted(maps.Keys(r.PerNode)) {
			if !slices.Contains(nodes, node) {
				problems.Add(pagesVariable, fmt.Sprintf("use the nodes %v, or give a total", nodes), "the host has no NUMA node %d with memory", node)
			}
		}
		pages = append(pages, r)
	}
	slices.SortFunc(pages, func(a, b hugepages.Reservation) int { return cmp.Compare(b.Size, a.Size) })
	if problems != nil || pages == nil {
		return pages, problems
	}
	problems = checkRoom(h, "the host", "/proc/meminfo", ordinaryMemory, pages, func(r hugepages.Reservation) int { return r.Count })
	for _, node := range memoryNodes(h, pages[0].Size) {
		problems = append(problems, checkRoom(h, fmt.Sprint("NUMA node ", node), hugepages.NodeDir(node)+"/meminfo", 0, pages,
			func(r hugepages.Reservation) int { return r.PerNode[node] })...)
	}
	return pages, problems
}

func checkRoom(h *host.Host, place, meminfo string, keep int64, pages []hugepages.Reservation, count func(hugepages.Reservation) int) (problems problem.List) {
	memory, known := memoryOf(h, meminfo)
	if !known {
		problems.Add(pagesVariable, "mount /proc and /sys on the host", "%s does not say how much memory %s has", meminfo, place)
		return problems
	}
	room := max(0, memory-keep)
	for _, r := range pages {
		fits := room / int64(r.Size)
		if int64(count(r)) > fits {
			problems.Add(pagesVariable, fmt.Sprintf("ask for at most %d pages of %s there", fits, r.Size),
				"%d pages of %s do not fit on %s, which has %d MiB to spare of %d MiB", count(r), r.Size, place, room>>20, memory>>20)
		}
		room -= min(fits, int64(count(r))) * int64(r.Size)
	}
	return problems
}

func memoryOf(h *host.Host, meminfo string) (bytes int64, known bool) {
	match := memTotal.FindStringSubmatch(h.Text(meminfo))
	if match == nil {
		return 0, false
	}
	kib, _ := strconv.ParseInt(match[1], 10, 64) // The pattern matched digits.
	return kib << 10, true
}

func pageSizes(h *host.Host) string {
	var sizes []string
	for _, dir := range h.List("/sys/kernel/mm/hugepages", "hugepages-*") {
		if size, err := hugepages.ParseSize(strings.TrimPrefix(filepath.Base(dir), "hugepages-")); err == nil {
			sizes = append(sizes, size.String())
		}
	}
	return cmp.Or(strings.Join(sizes, ", "), "none")
}

// memoryNodes returns the NUMA nodes that can hold pages of a size.
func memoryNodes(h *host.Host, size hugepages.Size) []int {
	var nodes []int
	for _, dir := range h.List(filepath.Dir(hugepages.NodeDir(0)), "node[0-9]*") {
		if node, err := strconv.Atoi(strings.TrimPrefix(filepath.Base(dir), "node")); err == nil && h.Exists(dir+"/hugepages/"+filepath.Base(size.Dir())) {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// pageChanges returns the counters that differ from what is wanted, and as 0 those that only an earlier plan filled.
func pageChanges(h *host.Host, wanted, earlier map[string]int) map[string]int {
	changes := maps.Collect(maps.All(wanted))
	sizeOf := func(counter string) string { return filepath.Base(filepath.Dir(counter)) }
	sizes := map[string]bool{}
	for counter := range wanted {
		sizes[sizeOf(counter)] = true
	}
	for counter := range earlier {
		if !sizes[sizeOf(counter)] && h.Exists(counter) {
			changes[counter] = 0
		}
	}
	maps.DeleteFunc(changes, func(counter string, count int) bool { return h.Text(counter) == strconv.Itoa(count) })
	return changes
}

// setPages writes the counters, and checks them: the kernel gives fewer pages than asked without an error.
func setPages(h *host.Host, changes map[string]int) error {
	if len(changes) == 0 {
		return nil
	}
	// kubelet counts hugepages only when it starts.
	if err := kubelet.RecountMemory(h); err != nil {
		return err
	}
	counters := slices.Sorted(maps.Keys(changes))
	// Pages that are freed make room for those to come.
	slices.SortStableFunc(counters, func(a, b string) int { return grows(h, a, changes[a]) - grows(h, b, changes[b]) })
	for _, counter := range counters {
		want := strconv.Itoa(changes[counter])
		if err := h.EditKernelValue(counter, want); err != nil {
			return err
		}
		if got := h.Text(counter); grows(h, counter, changes[counter]) > 0 {
			return fmt.Errorf("%s: the kernel gave %s of %s pages in %s: ask for fewer, or reboot the host, which reserves them before its memory is fragmented",
				pagesVariable, got, want, counter)
		}
	}
	return nil
}

func grows(h *host.Host, counter string, count int) int {
	have, _ := strconv.Atoi(h.Text(counter))
	return cmp.Compare(count, have)
}
