package plan

import (
	"net"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/kubeadm"
)

// settleRenewal turns the renewal of certificates on in a new cluster, and leaves a running one as it is.
func (p *planner) settleRenewal() {
	renews := p.Plan.First != "" && (!p.recovers() || p.Backup.Renews) || slices.ContainsFunc(p.Run.Inventory.ControlPlanes, func(name string) bool { return p.Facts[name].Renews })
	if !renews || !p.does.SetsUp {
		return
	}
	for _, name := range slices.Concat(p.Run.Inventory.ControlPlanes, p.Run.Inventory.Etcd) {
		if s := p.host(name); !s.IsSet("auto_renew_certificates") {
			s.RenewCertificates = true
			p.Outcome.Settings[name] = s
		}
	}
}

// checkServingCertificates keeps the API servers from checking kubelets that have yet to get their certificates.
func (p *planner) checkServingCertificates() {
	if acting, _ := p.apiServers(); !p.settings().ServingCertificates || acting == nil {
		return
	}
	for _, flags := range p.cluster.APIServerFlags {
		if flags[kubeadm.KubeletCAFlag] != "" {
			return
		}
	}
	acting := sets.New(p.Plan.Hosts...)
	left := slices.DeleteFunc(slices.Clone(p.Run.Inventory.Nodes), func(name string) bool {
		_, isNode := p.node(name)
		return !isNode || acting.Has(name)
	})
	if len(left) > 0 {
		p.refuse(problem.Some(left), "kubelet_rotate_server_certificates", "turn it on with a run of cluster.yml that reaches every node",
			"is new, and this run leaves the node out, so kubectl logs and exec would stop working there")
	}
}

func (p *planner) listHardeningWork() {
	s := p.settings()
	if !p.does.SetsUp {
		return
	}
	if s.RemoveAnonymousAccess && !p.Plan.Adopted {
		p.Plan.ClosingHosts = p.Plan.Hosts
	}
	if s.ServingCertificates && !p.Plan.Adopted {
		p.Plan.ServingHosts, p.Plan.Kubelets = p.Plan.Hosts, map[string]string{}
		for _, name := range p.Run.Inventory.Nodes {
			addresses := p.Facts[name].IPs(p.host(name))
			if slices.Contains(addresses, "") {
				addresses = nil
			}
			p.Plan.Kubelets[p.host(name).NodeName()] = strings.Join(addresses, ",")
		}
	}
	p.orderKubeletPeers(s)
}

// orderKubeletPeers names the API servers to every kubelet that has a firewall, and all nodes to one with no list of its own.
func (p *planner) orderKubeletPeers(s settings.Cluster) {
	walled := slices.DeleteFunc(slices.Clone(p.Run.Inventory.Nodes), func(name string) bool { return !p.host(name).KubeletFirewall })
	if len(walled) == 0 {
		return
	}
	peers := func(names []string) (addresses []string, grows bool) {
		if s.LoadBalancerAPIServer != nil {
			addresses = []string{s.LoadBalancerAPIServer.Address}
		}
		for _, name := range names {
			node, isNode := p.node(name)
			addresses = append(append(addresses, p.address(name), node.IP), p.Facts[name].IPs(p.host(name))...)
			grows = grows || !isNode && p.does.AddsNodes && slices.Contains(p.Plan.Hosts, name)
		}
		return slices.DeleteFunc(ordered.Unique(addresses), func(address string) bool { return net.ParseIP(address) == nil }), grows
	}
	nodes, newNodes := peers(p.Run.Inventory.Nodes)
	servers, newServers := peers(p.Run.Inventory.ControlPlanes)
	var behind []string
	for _, name := range walled {
		addresses, grows := nodes, newNodes
		if p.host(name).KubeletSecureAddresses != nil {
			addresses, grows = servers, newServers
		}
		if orders, acting := p.Orders[name]; acting {
			orders.KubeletPeers = addresses
			p.Orders[name] = orders
		} else if _, isNode := p.node(name); isNode && grows && !p.Facts[name].Adopted() {
			behind = append(behind, name)
		}
	}
	if behind != nil {
		p.warn("kubelet_systemd_hardening: the kubelets of %s may turn the new nodes away until cluster.yml has run on them", problem.Some(behind))
	}
}
