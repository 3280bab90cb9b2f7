// Package hugepages describes hugepage reservations: as kernel arguments, as sysfs counters and as kubelet's resources.
package hugepages

import (
	"fmt"
	"maps"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Size is a page size in bytes.
type Size int64

var sizePattern = regexp.MustCompile(`^(?i)([0-9]{1,9}) ?([KMG])(i|B|iB)?$`)

const units = "KMG"

// ParseSize reads a size as the kernel (2M), sysfs (2048kB) or Kubernetes (2Mi) writes it.
func ParseSize(text string) (Size, error) {
	match := sizePattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, fmt.Errorf("%q is not a page size such as 2M or 1G", text)
	}
	n, _ := strconv.ParseUint(match[1], 10, 32) // The pattern allows nine digits at most.
	if bits.OnesCount64(n) != 1 {
		return 0, fmt.Errorf("%q is not a page size, which is a power of two", text)
	}
	return Size(n << (10 * (1 + strings.Index(units, strings.ToUpper(match[2]))))), nil
}

// String returns the size as the kernel's arguments write it.
func (s Size) String() string {
	n, unit := s>>10, 0
	for n%1024 == 0 && unit < len(units)-1 {
		n, unit = n>>10, unit+1
	}
	return fmt.Sprintf("%d%c", int64(n), units[unit])
}

// Resource returns the name under which kubelet offers pages of this size.
func (s Size) Resource() string { return "hugepages-" + s.String() + "i" }

// Dir returns the size's directory in sysfs, which exists if the machine supports the size.
func (s Size) Dir() string { return "/sys/kernel/mm/hugepages/" + s.dirName() }

func (s Size) dirName() string { return fmt.Sprintf("hugepages-%dkB", int64(s>>10)) }

// Total returns the file that counts the size's pages on the whole machine.
func (s Size) Total() string { return s.Dir() + "/nr_hugepages" }

// Counter returns the file that counts them on one NUMA node.
func (s Size) Counter(node int) string {
	return NodeDir(node) + "/hugepages/" + s.dirName() + "/nr_hugepages"
}

// Counts reports whether path is one of those files.
func (s Size) Counts(path string) bool {
	return strings.HasSuffix(path, "/"+s.dirName()+"/nr_hugepages")
}

// NodeDir returns a NUMA node's directory in sysfs.
func NodeDir(node int) string { return fmt.Sprintf("/sys/devices/system/node/node%d", node) }

// Reservation is the pages of one size.
type Reservation struct {
	Size Size
	// Count is the number over all NUMA nodes.
	Count int
	// PerNode maps NUMA node to number. If it is nil, the kernel spreads Count over the nodes.
	PerNode map[int]int
}

// Bytes returns the memory that the pages take.
func (r Reservation) Bytes() int64 { return int64(r.Size) * int64(r.Count) }

// KernelArgs reserves the pages at boot, before memory is fragmented. Counts for each node need Linux 5.16.
func (r Reservation) KernelArgs() []string {
	count := strconv.Itoa(r.Count)
	if r.PerNode != nil {
		var counts []string
		for _, node := range slices.Sorted(maps.Keys(r.PerNode)) {
			counts = append(counts, fmt.Sprintf("%d:%d", node, r.PerNode[node]))
		}
		count = strings.Join(counts, ",")
	}
	return []string{"hugepagesz=" + r.Size.String(), "hugepages=" + count}
}

// Counters maps the sysfs files that hold the reservation to their values. Of the machine's nodes,
// those that PerNode leaves out get no pages.
func (r Reservation) Counters(nodes []int) map[string]int {
	if r.PerNode == nil {
		return map[string]int{r.Size.Total(): r.Count}
	}
	counters := map[string]int{}
	for _, node := range nodes {
		counters[r.Size.Counter(node)] = r.PerNode[node]
	}
	return counters
}
