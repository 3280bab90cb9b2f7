package plan

import (
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// listFirewallWork opens the firewalls of the run's hosts, and names new hosts to all others.
func (p *planner) listFirewallWork() {
	all := p.Run.Inventory.Hosts()
	walled := func(name string) bool { return p.Facts[name].Firewall && !p.Facts[name].Adopted() }
	if !p.does.SetsUp && !p.does.Restores || !slices.ContainsFunc(all, walled) {
		return
	}
	acting, grows := sets.New(slices.Concat(p.Plan.Hosts, p.Plan.EtcdHosts)...), false
	for _, name := range all {
		f := p.Facts[name]
		isNew := acting.Has(name) && !f.Joined && !f.Member.Works()
		switch grows = grows || isNew; {
		case acting.Has(name) && walled(name) && (isNew || !p.does.Restores):
			p.Plan.FirewallHosts = append(p.Plan.FirewallHosts, name)
		case walled(name), !p.reached(name) && !p.inRun.Has(name):
			p.Plan.FirewallUpdates = append(p.Plan.FirewallUpdates, name)
		}
	}
	if grows && len(p.Plan.FirewallUpdates) > 0 {
		p.Plan.FirewallMessengers = sets.List(acting)[:1]
	}
	p.Plan.FirewallPeers = p.peers()
}

// peers has every address from which one of the cluster's machines may dial another.
func (p *planner) peers() []string {
	found := sets.New(p.settings().VirtualAddress())
	for _, name := range p.Run.Inventory.Hosts() {
		s := p.host(name)
		if found.Insert(s.AccessIP).Insert(p.Facts[name].IPs(s)...); s.EtcdOnly() && p.address(name) == "" {
			found.Insert(s.AnsibleHost)
		}
	}
	for _, node := range p.cluster.Nodes {
		found.Insert(node.IP, node.SecondIP)
	}
	if balancer := p.settings().LoadBalancerAPIServer; balancer != nil {
		found.Insert(balancer.Address)
	}
	return slices.DeleteFunc(sets.List(found), func(address string) bool {
		_, err := netip.ParseAddr(address)
		return err != nil
	})
}
