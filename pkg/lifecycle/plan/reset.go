package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/problem"
)

// checkReset refuses to take etcd away from nodes that stay.
func (p *planner) checkReset() {
	var leaving, staying []string
	members, healthy := 0, 0
	for _, name := range p.Run.Inventory.Nodes {
		f, lost := p.Facts[name], !p.reached(name)
		_, isNode := p.node(name)
		if !p.inRun.Has(name) && (f.Joined || lost) {
			staying = append(staying, name)
		}
		// Where the cluster answers, it knows which control planes have been removed from it.
		if !f.ControlPlane && (!lost || !p.host(name).ControlPlane) || len(p.cluster.Nodes) > 0 && !isNode {
			continue
		}
		members++
		if p.inRun.Has(name) && f.Built {
			leaving = append(leaving, name)
		} else if !lost && f.APIFault == "" {
			healthy++
		}
	}
	listed := sets.New(slices.Collect(maps.Values(p.Plan.NodeNames))...)
	for _, name := range slices.Sorted(maps.Keys(p.cluster.Nodes)) {
		if node := p.cluster.Nodes[name]; !listed.Has(name) && node.Ready {
			staying = append(staying, name+" (not in the inventory)")
		}
	}
	if p.etcd != nil {
		p.checkEtcdReset(staying)
		members = min(members, 1) // The others need only one control plane.
	}
	p.refuseLossOfEtcd("kube_control_plane", leaving, staying, healthy, members)
}

func (p *planner) refuseLossOfEtcd(group string, leaving, staying []string, healthy, members int) {
	if len(leaving) > 0 && len(staying) > 0 && healthy <= members/2 {
		p.refuse(problem.Some(leaving), group, "reset all of the cluster's nodes in one run, without --limit, or take out one node with remove-node.yml",
			"a reset would cost etcd its data or its quorum, and these nodes would stay behind: %s", problem.Some(staying))
	}
}
