package plan

import (
	"net"
	"slices"
)

// checkVirtualAddress refuses to take another machine's address, and to give up the one that the nodes dial.
func (p *planner) checkVirtualAddress() {
	wanted := p.settings().VirtualAddress()
	dialled, _, _ := net.SplitHostPort(p.cluster.Endpoint)
	if balancer := p.settings().LoadBalancerAPIServer; balancer != nil {
		dialled = balancer.Address
	}
	kept := map[string]bool{}
	for _, name := range p.Run.Inventory.ControlPlanes {
		kept[p.Facts[name].VirtualAddress] = true
		if node, isNode := p.node(name); isNode && node.Ready && !p.reached(name) {
			kept[wanted] = true // It may be the holder.
		}
	}
	taken := slices.ContainsFunc(p.Plan.Hosts, func(name string) bool { return p.Facts[name].AddressTaken })
	switch {
	case dialled != "" && kept[dialled] && wanted != dialled:
		p.refuse(p.Plan.APIHost, "kube_vip_address", "set kube-vip's variables back", "kube-vip would give up %s, through which every node reaches the API server", dialled)
	case wanted != "" && taken && !kept[wanted]:
		p.refuse(p.Plan.APIHost, "kube_vip_address", "choose a free address, or stop what holds this one", "another machine answers at %s", wanted)
	}
}
