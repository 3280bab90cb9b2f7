// Package poolstest holds the machine that the pinning tests share.
package poolstest

import (
	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
)

// Machine has two sockets, each a NUMA node of four cores. Core i has the threads i and i+8.
func Machine() topology.Topology { return topologytest.Server(2, 4, 2) }

// Plan keeps cores 0 and 4 for housekeeping and shares core 1. Cores 2 and 3 on node 0, and 5 to 7 on node 1, are exclusive.
func Plan() cpuplan.Plan {
	cores := func(ids ...int) topology.Cores { return Machine().Cores.Touching(cpulist.Of(ids...)) }
	return cpuplan.Plan{Housekeeping: cores(0, 4), Shared: cores(1), Exclusive: cores(2, 3, 5, 6, 7)}
}

// Housekeeping is the plan's housekeeping pool as a list.
const Housekeeping = "0,4,8,12"

// File is the pool file of the plan.
func File() *pools.File {
	return &pools.File{Version: pools.Version, Plan: Plan(), Markers: pools.MarkerDir}
}
