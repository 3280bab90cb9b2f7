// Package cpuplan divides a machine's physical cores into the housekeeping, shared and exclusive pools.
package cpuplan

import (
	"slices"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/topology"
)

// Plan gives every online core to exactly one pool. Use Exclusive.CPUs() and its like for the CPU lists.
type Plan struct {
	// Housekeeping runs the host and ordinary pods. It is never empty.
	Housekeeping topology.Cores `json:"housekeeping"`
	// Shared runs the containers that ask for the shared pool, together.
	Shared topology.Cores `json:"shared,omitempty"`
	// Exclusive cores each go to one container.
	Exclusive topology.Cores `json:"exclusive,omitempty"`
}

// Cores returns the cores of all three pools, ordered by their first CPU.
func (p Plan) Cores() topology.Cores {
	return slices.Concat(p.Housekeeping, p.Shared, p.Exclusive).Sorted()
}

// Isolated returns the CPUs of the shared and the exclusive pool, which the host's own work must stay off.
func (p Plan) Isolated() cpulist.Set { return p.Exclusive.CPUs().Union(p.Shared.CPUs()) }

// Equal reports whether both plans have the same CPUs in each pool.
func (p Plan) Equal(other Plan) bool {
	return p.Housekeeping.CPUs().Equal(other.Housekeeping.CPUs()) &&
		p.Shared.CPUs().Equal(other.Shared.CPUs()) &&
		p.Exclusive.CPUs().Equal(other.Exclusive.CPUs())
}

// String names the CPUs of each pool in use, as in "housekeeping 0-1, exclusive 2-7".
func (p Plan) String() string {
	text := "housekeeping " + p.Housekeeping.CPUs().String()
	if len(p.Shared) > 0 {
		text += ", shared " + p.Shared.CPUs().String()
	}
	if len(p.Exclusive) > 0 {
		text += ", exclusive " + p.Exclusive.CPUs().String()
	}
	return text
}
