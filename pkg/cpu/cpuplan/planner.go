package cpuplan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"pinion/pkg/cpu/topology"
)

// pool is one pool while it is planned. A step that finds the request at fault notes why and carries on with the
// closest that fits, so the cores that a refused pool ends up with are the suggestion.
type pool struct {
	name    string
	asked   Size
	cores   topology.Cores
	reasons []string
}

func (p *pool) refuse(format string, args ...any) {
	p.reasons = append(p.reasons, fmt.Sprintf(format, args...))
}

type planner struct {
	request Request
	all     topology.Cores
	// free are the cores that no pool has taken.
	free topology.Cores
}

// New plans the pools of a machine. The same topology and request always give the same plan.
// A request that does not fit returns Refusals.
func New(machine topology.Topology, request Request) (Plan, error) {
	if len(machine.Cores) == 0 {
		return Plan{}, errors.New("the machine has no online core")
	}
	if layout := cmp.Or(request.Layout, Packed); layout != Packed && layout != Spread {
		return Plan{}, fmt.Errorf("unknown layout %q: use %s or %s", layout, Packed, Spread)
	}
	p := &planner{request: request, all: machine.Cores, free: machine.Cores}
	exclusive, shared := &pool{name: Exclusive, asked: request.Exclusive}, &pool{name: Shared, asked: request.Shared}

	// The more exactly a pool names its cores, the earlier it picks, so that a total never takes what a list needs.
	var perNode, totals []*pool
	for _, pool := range []*pool{exclusive, shared} {
		switch {
		case pool.asked.CPUs != "":
			p.takeList(pool)
		case pool.asked.PerNode != nil:
			perNode = append(perNode, pool)
		default:
			totals = append(totals, pool)
		}
	}
	p.reserveFirstCores()
	for _, pool := range perNode {
		p.takePerNode(pool)
	}
	p.takeTotals(totals)

	var refusals Refusals
	for _, pool := range []*pool{exclusive, shared} {
		if len(pool.reasons) > 0 {
			refusals = append(refusals, Refusal{pool.name, pool.asked, strings.Join(pool.reasons, ", and "), p.sizeOf(pool)})
		}
	}
	if refusals != nil {
		return Plan{}, refusals
	}
	return Plan{
		Housekeeping: p.all.Outside(exclusive.cores.CPUs().Union(shared.cores.CPUs())),
		Shared:       shared.cores.Sorted(),
		Exclusive:    exclusive.cores.Sorted(),
	}, nil
}

func (p *planner) give(pool *pool, cores topology.Cores) {
	pool.cores = append(pool.cores, cores...)
	p.free = p.free.Outside(cores.CPUs())
}

// sizeOf describes the cores that a pool got, in the form in which it was asked for.
func (p *planner) sizeOf(pool *pool) Size {
	switch {
	case len(pool.cores) == 0:
		return Size{}
	case pool.asked.CPUs != "":
		return Size{CPUs: pool.cores.CPUs().String()}
	case pool.asked.PerNode == nil:
		return Size{Cores: len(pool.cores)}
	}
	counts := map[int]int{}
	for _, core := range pool.cores {
		counts[max(core.Node, 0)]++
	}
	return Size{PerNode: counts}
}
