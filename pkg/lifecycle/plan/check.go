package plan

import (
	"maps"
	"slices"
	"time"

	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/kubeadm"
)

// clockSlack stays inside the five minutes by which kubeadm backdates certificates.
const clockSlack = 2 * time.Minute

func (p *planner) check() {
	p.checkAgainstNodes()
	p.checkUnfinishedTakeover()
	if len(p.Problems) > 0 {
		return // What else looks wrong may only follow from that.
	}
	if p.warnOfExpiry(); p.does.check != nil {
		p.does.check(p)
	}
}

func (p *planner) checkSetup() {
	p.Problems = append(p.Problems, p.applying(p.cluster.Problems)...)
	p.checkHosts()
	p.warnOfStrayNodes()
	if p.Plan.Adopted {
		p.checkAdopted()
	} else if p.Plan.First == "" {
		p.checkFixed()
		p.checkEncryption()
		p.checkServingCertificates()
	}
	if !p.Plan.Adopted {
		p.checkEtcd()
		p.checkVirtualAddress()
	}
	p.checkBuildable()
	p.checkPinning()
	p.checkVersions()
	p.checkBatchLabel()
}

func (p *planner) checkHosts() {
	seen := map[string]string{}
	for _, name := range p.Plan.Hosts {
		s, f := p.host(name), p.Facts[name]
		if p.keepsNetwork() {
			f.Problems = f.KeptNetworkProblems
		}
		p.Problems = append(p.Problems, p.applying(f.Problems)...)
		for _, id := range [][3]string{
			{"address " + f.IP(s), "ip", "give each host its own address"},
			{"machine id " + f.MachineID, "", "empty /etc/machine-id on the clone and reboot it, or list the host only once"},
		} {
			if other, taken := seen[id[0]]; taken && f.IP(s) != "" && f.MachineID != "" {
				p.refuse(name, id[1], id[2], "has the same %s as %s", id[0], other)
			}
			seen[id[0]] = name
		}
		p.checkClock(name)
		p.checkHostsVersion(name)
		_, isNode := p.node(name)
		switch {
		case isNode && !f.Joined && !f.Built && !p.recovers():
			p.refuse(name, "", "run remove-node.yml -e node="+name+" -e reset_nodes=false first", "the cluster already has a Node named %s, and this host is not it", s.NodeName())
		case f.Joined && s.ControlPlane != f.ControlPlane:
			p.refuse(name, "kube_control_plane", "correct the group, or remove the node with remove-node.yml and add it again", "a node cannot change its role in place")
		case p.does.Migrates && f.Adopted():
			p.refuse(name, "container_manager", "remove the node with the tool that built it, and add it with scale.yml", "Pinion leaves the engine of an adopted host alone")
		case p.Plan.Adopted && s.ControlPlane && !f.Joined:
			p.refuse(name, "kube_control_plane", "run takeover.yml first, or add it with the tool that built the cluster", "Pinion adds only workers to a cluster that it did not build")
		}
	}
}

func (p *planner) checkClock(name string) {
	// The facts were read at some time between the run's start and now.
	read := p.Facts[name].Time
	if off := max(p.Run.Started.Sub(read), read.Sub(p.Now)); off > clockSlack {
		p.refuse(name, "", "synchronise both clocks, for example with chrony", "the clock differs from the controller's by about %s", off.Round(time.Minute))
	}
}

// warnOfStrayNodes names the workers that no run keeps in step. A stray control plane has a warning of its own.
func (p *planner) warnOfStrayNodes() {
	strays := maps.Clone(p.cluster.Nodes)
	maps.DeleteFunc(strays, func(_ string, node Node) bool { return node.ControlPlane })
	for _, node := range p.Plan.NodeNames {
		delete(strays, node)
	}
	if len(strays) > 0 {
		p.warn("Pinion leaves alone the Nodes that are not in kube_node: %s", problem.Some(slices.Sorted(maps.Keys(strays))))
	}
}

func (p *planner) warnOfExpiry() {
	for _, name := range p.Run.Inventory.Hosts() {
		f := p.Facts[name]
		if warning := kubeadm.ExpiryWarning(f.ExpiringCertificate, f.CertificatesExpire, p.Now); warning != "" && !p.does.endsExpiry {
			p.warn("%s: %s", name, warning)
		}
	}
}

// checkFixed refuses a change that a running cluster cannot follow.
func (p *planner) checkFixed() {
	s, wanted, live := p.host(p.Plan.APIHost), p.ClusterSettings.Fixed(), map[string]string{}
	maps.Copy(live, p.cluster.Fixed)
	endpoint := "loadbalancer_apiserver"
	if s.LoadBalancerAPIServer == nil && loopbackPort(p.cluster.Endpoint) != 0 {
		endpoint = "apiserver_proxy_port"
	}
	live[endpoint] = p.cluster.Endpoint
	for _, variable := range slices.Sorted(maps.Keys(wanted)) {
		if have := live[variable]; have != "" && have != wanted[variable] {
			p.refuse(s.Name, variable, "set it back, or build a new cluster", "gives %s, but the cluster was built with %s and cannot change it", wanted[variable], have)
		}
	}
}

func (p *planner) checkRemoval() {
	if len(p.Targets) == 0 {
		p.refuse("", "node", "give -e node=NAME, a host of kube_node, kube_control_plane or etcd that is still in the inventory", "%q matches no node of this run", p.Run.Node)
	}
	for _, name := range p.Targets {
		if p.Run.ResetNodes && !p.reached(name) {
			p.refuse(name, "reset_nodes", "bring it back, or give -e reset_nodes=false if it is gone for good", "the host cannot be reached, so it cannot be reset")
		}
		if node, _ := p.node(name); !p.host(name).ControlPlane && (p.Facts[name].ControlPlane || node.ControlPlane && !p.Facts[name].Joined) {
			p.refuse(name, "kube_control_plane", "list it in that group until it is removed", "the node is a control plane, and would stay a member of etcd")
		}
		if p.host(name).EtcdOnly() && p.etcd == nil {
			p.refuse(name, "node", "remove it with the tool that built it", "the host is no node, and Pinion runs no etcd there")
		}
		if p.Plan.Adopted && p.host(name).ControlPlane {
			p.refuse(name, "node", "remove it with the tool that built the cluster", "Pinion leaves an adopted control plane alone")
		}
	}
}

func (p *planner) checkOwnControlPlanes() {
	if p.does.Restores && p.etcd != nil {
		if p.requireEveryMember("a restore"); len(p.Run.Inventory.Etcd) == 0 {
			p.refuse("", "etcd", "list the hosts that are to run it", "the group is empty, but the cluster's etcd runs as a service")
		}
		for _, name := range p.Run.Inventory.EtcdOnly {
			p.checkEtcdHost(name)
		}
	}
	for _, name := range p.Run.Inventory.ControlPlanes {
		switch f := p.Facts[name]; {
		case f.Adopted():
			p.refuse(name, "", "use the tool that built the cluster", "Pinion leaves an adopted control plane alone")
		case p.does.Restores && (!slices.Contains(p.Plan.Hosts, name) || !f.Joined):
			p.refuse(name, "kube_control_plane", "run without --limit, and take a lost host out of the inventory", "a restore needs every control plane, and this one is outside the run, unreachable or no node")
		}
	}
}
