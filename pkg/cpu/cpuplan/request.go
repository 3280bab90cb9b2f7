package cpuplan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The layouts, which choose the cores of a pool that is given as a total.
const (
	// Packed fills one NUMA node before the next.
	Packed = "packed"
	// Spread takes a core from each NUMA node in turn.
	Spread = "spread"
)

// The names of the pools.
const (
	Housekeeping = "housekeeping"
	Shared       = "shared"
	Exclusive    = "exclusive"
)

// Size says which cores a pool gets. CPUs comes before PerNode, and PerNode before Cores. The zero value is no core.
type Size struct {
	// CPUs is a list in the kernel's syntax, where N is the last online CPU.
	CPUs string
	// PerNode maps NUMA node to a number of cores.
	PerNode map[int]int
	// Cores is a number of cores, placed by the layout.
	Cores int
}

// Unit is "cpus" for a list and "cores" for counts: the last word of the variable and of the flag that set the size.
func (s Size) Unit() string {
	if s.CPUs != "" {
		return "cpus"
	}
	return "cores"
}

// String returns the size as a YAML value.
func (s Size) String() string {
	switch {
	case s.CPUs != "":
		return strconv.Quote(s.CPUs)
	case s.PerNode == nil:
		return strconv.Itoa(s.Cores)
	}
	var counts []string
	for _, node := range slices.Sorted(maps.Keys(s.PerNode)) {
		counts = append(counts, fmt.Sprintf("%d: %d", node, s.PerNode[node]))
	}
	return "{" + strings.Join(counts, ", ") + "}"
}

// Request is what an operator asks of a machine.
type Request struct {
	Exclusive, Shared Size
	// Layout is Packed, the default, or Spread.
	Layout string
	// FirstNode, if set, is the NUMA node on which the layout starts.
	FirstNode *int
	// Tickless says that the exclusive cores will be nohz_full, which the kernel denies to the boot CPU.
	Tickless bool
}

// Refusal says why a pool cannot be as requested.
type Refusal struct {
	// Pool is Exclusive or Shared.
	Pool  string
	Asked Size
	// Reason continues a sentence whose subject is the pool's variable or flag.
	Reason string
	// Nearest is the closest size that works, given that every other refusal's is taken too.
	Nearest Size
}

// Refusals is the error of a request that does not fit, with at most one entry for each pool.
type Refusals []Refusal

func (r Refusals) Error() string {
	lines := make([]string, len(r))
	for i, refusal := range r {
		lines[i] = fmt.Sprintf("the %s pool %s; the nearest that works is %s %s",
			refusal.Pool, refusal.Reason, refusal.Nearest.Unit(), refusal.Nearest)
	}
	return strings.Join(lines, "\n")
}
