package plan

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/ordered"
	"pinion/pkg/config/settings"
)

// settleTakeover gives a cluster the DNS address that a takeover keeps, and in one, the endpoint and directory that it is to get.
func (p *planner) settleTakeover() {
	if address := p.cluster.DNSAddress; address != "" {
		p.adjust(func(s *settings.Host) { s.KeptDNSAddress = address })
	}
	if p.takesOver() {
		p.cluster.Endpoint, p.cluster.ProxyEndpoint, p.cluster.CertDir = p.ClusterSettings.Endpoint(), "", ""
	}
}

// takesOver is false where takeover.yml finds nothing of another installer's.
func (p *planner) takesOver() bool {
	return p.does.TakesOver && (p.cluster.TakingOver || slices.ContainsFunc(p.Run.Inventory.Hosts(), func(name string) bool { return p.Facts[name].Foreign }))
}

// checkUnfinishedTakeover keeps other runs off hosts of which only some are Pinion's. A reset would wipe those.
func (p *planner) checkUnfinishedTakeover() {
	if p.cluster.TakingOver && !p.does.TakesOver && !p.does.readOnly && !p.does.Removes && (!p.does.Wipes || p.Run.ClusterID == "") {
		p.refuse(p.Plan.APIHost, "", "run takeover.yml again", "a takeover has begun and not ended, or the cluster was restored to its start")
	}
}

func (p *planner) checkTakeover() {
	if !p.takesOver() {
		p.warn("the cluster and its hosts are Pinion's already")
		return
	}
	const whole = "a takeover needs every host, and this one %s"
	listed := sets.New(slices.Collect(maps.Values(p.Plan.NodeNames))...)
	for _, name := range slices.Sorted(maps.Keys(p.cluster.Nodes)) {
		if !listed.Has(name) {
			p.refuse(name, "kube_node", "add it to the inventory, or delete its Node", whole, "is not in the inventory")
		}
	}
	for _, name := range p.Run.Inventory.Hosts() {
		node, isNode := p.node(name)
		switch f := p.Facts[name]; {
		case !p.inRun.Has(name):
			p.refuse(name, "", "run without --limit", whole, "is outside the run")
		case !p.reached(name):
			p.refuse(name, "", "bring it back, or remove it from the cluster", whole, "cannot be reached")
		case p.Plan.Stopped[name] != "":
			p.refuse(name, "container_manager", "set it to "+f.Engine.Configured, "the node runs another engine")
		case f.APIFault != "":
			p.refuse(name, "", "repair it first", "its API server is not ready: %s", f.APIFault)
		case isNode && strings.TrimPrefix(node.Version, "v") != p.cluster.Version:
			p.refuse(name, "", "finish the upgrade with the tool that built the cluster", "its kubelet is %s, and the API server %s", node.Version, p.cluster.Version)
		case node.IP != "" && node.IP != f.IP(p.host(name)):
			p.refuse(name, "ip", "set it to "+node.IP, "gives %s, but the Node has %s", f.IP(p.host(name)), node.IP)
		case p.etcd != nil && p.host(name).Etcd && f.Member == nil:
			p.refuse(name, "etcd", "move etcd to etcd_deployment_type: host with Kubespray, or keep the cluster adopted",
				"the host runs no etcd service in Kubespray's layout, with the key of its CA")
		case f.Foreign && f.Member != nil && !f.Member.Healthy():
			p.refuse(name, "etcd", "repair it first", "its member is not healthy")
		}
	}
	if s := p.settings(); s.KubeVersion != p.cluster.Version {
		p.refuse(p.Plan.APIHost, "kube_version", "set it to "+p.cluster.Version+", and upgrade afterwards", "is %s, and a takeover changes no version", s.KubeVersion)
	} else if s.IPv4 && p.cluster.Fixed["kube_pods_subnet"] == "" && !s.IsSet("kube_pods_subnet") {
		p.refuse(p.Plan.APIHost, "kube_pods_subnet", "set it to the range that the pods have their addresses from", "is unset, and the cluster does not say what it is")
	}
	if len(p.Problems) == 0 {
		p.checkEveryMemberIsListed()
		p.checkSetup()
	}
}

func (p *planner) checkEveryMemberIsListed() {
	if p.etcd != nil && len(p.etcd.members) > len(p.Run.Inventory.Etcd) {
		p.refuse("", "etcd", "list the host of every member", "the group has %d hosts, and etcd %d members", len(p.Run.Inventory.Etcd), len(p.etcd.members))
	}
}

// listTakeoverWork ends a check at the comparison.
func (p *planner) listTakeoverWork() {
	plan := &p.Plan
	if !p.does.TakesOver {
		return
	}
	if p.takesOver() {
		plan.ComparedHosts = ordered.Unique(plan.Hosts, plan.EtcdHosts)
		orders := p.Orders[plan.APIHost]
		orders.Leads = true
		p.Orders[plan.APIHost] = orders
	}
	if !p.takesOver() || p.CheckMode {
		plan.EtcdHosts, plan.ServingHosts = []string{}, []string{}
		return
	}
	// A worker that Pinion has added moves its proxy to another port, so it goes just before kube-proxy follows.
	for _, foreign := range []bool{true, false} {
		for _, name := range plan.Hosts {
			if s := p.host(name); p.Facts[name].Foreign == foreign && !s.ControlPlane {
				plan.TakeoverWorkers = append(plan.TakeoverWorkers, name)
			} else if foreign && s.ControlPlane {
				plan.TakeoverControlPlanes = append(plan.TakeoverControlPlanes, name)
			}
		}
	}
	if plan.TakeoverLeader = []string{plan.APIHost}; p.etcd != nil && len(plan.EtcdHosts) > 0 {
		plan.EtcdNewHosts, plan.EtcdSource = plan.TakeoverControlPlanes, plan.EtcdHosts[0]
	}
}
