package plan

import (
	"slices"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/etcd/member"
)

// etcdService is what the hosts' facts say of an etcd that Pinion runs as a service.
type etcdService struct {
	// members are as a healthy one lists them, or nil. healthy has the client URLs of those that were seen to be.
	members []etcdclient.Member
	healthy []string
	// dialled are those of an API server.
	dialled                   []string
	established, holdsCluster bool
	// secretsKey is the one with which it holds Secrets, if it holds any.
	secretsKey string
}

// surveyEtcd settles which kind of etcd the cluster has: the one that it was built with.
func (p *planner) surveyEtcd() {
	e, isService := etcdService{}, p.ClusterSettings.SeparateEtcd
	for _, name := range p.Run.Inventory.Etcd {
		m := p.Facts[name].Member
		if m == nil || !m.Established {
			continue
		}
		if isService, e.established = true, true; p.Plan.EtcdCA == "" {
			p.Plan.EtcdCA, p.Plan.EtcdSource = m.CA, name
		}
		if m.Healthy() {
			e.secretsKey = m.SecretsKey
			e.members, e.holdsCluster, e.healthy = m.Members, m.HoldsCluster, append(e.healthy, etcdclient.ClientURL(p.address(name)))
		}
	}
	membersCA := p.Plan.EtcdCA
	for _, name := range slices.Backward(p.Run.Inventory.ControlPlanes) {
		if f := p.Facts[name]; f.ControlPlane {
			// A takeover gives the control planes that CA first, and Pinion's list of members last.
			isService = f.EtcdServers != nil || f.EtcdCA != "" && f.EtcdCA == membersCA
			e.dialled, p.Plan.EtcdCA, p.Plan.EtcdSource = f.EtcdServers, f.EtcdCA, name
		}
	}
	if !isService {
		return
	}
	p.etcd, p.Plan.EtcdServers = &e, e.dialled
	if e.members != nil {
		p.Plan.EtcdServers = nil
	}
	for _, m := range e.members {
		if !m.IsLearner {
			p.Plan.EtcdServers = ordered.Unique(p.Plan.EtcdServers, m.ClientURLs)
		}
	}
}

// proveMembers keeps a run off a member that is not the one which the inventory means.
func (p *planner) proveMembers() {
	p.surveyEtcd()
	for _, name := range p.Run.Inventory.Hosts() {
		switch f, m := p.Facts[name], p.Facts[name].Member; {
		case p.untouched(name), p.does.Wipes && p.Run.ClusterID != "", p.does.readOnly:
		case p.etcd != nil && p.host(name).EtcdOnly() && (f.Joined || f.Built):
			p.refuse(name, "etcd", "list it in kube_node too, or correct its address", "the host is a node, and the inventory has it only in this group")
		case m == nil:
		case p.etcd == nil && !m.Established && p.does.Wipes:
		case p.etcd == nil && !m.Established:
			p.refuse(name, "etcd", "run reset.yml --limit "+name+" first", "an earlier run began an etcd service here, and the groups no longer ask for one")
		case m.Host != name:
			p.refuse(name, "ansible_host", checkAddress+", or name the host "+m.Host, "the host at this address runs %s's member of etcd", m.Host)
		case m.Established && m.CA != p.Plan.EtcdCA && p.host(name).Etcd:
			p.refuse(name, "ansible_host", checkAddress+". To wipe it on purpose, run reset.yml --limit HOST -e cluster_id=ID, with this cluster's id",
				"the host runs a member of another etcd, whose CA is %s and not %s", m.CA, p.Plan.EtcdCA)
		case !p.host(name).Etcd:
			p.refuse(name, "etcd", "list it in that group until remove-node.yml has removed it", "the host runs a member of etcd")
		}
	}
}

// listed returns the host's entry among etcd's members.
func (p *planner) listed(name string) (m etcdclient.Member, found bool) {
	i := etcdclient.At(p.etcd.members, etcdclient.PeerURL(p.address(name)))
	if i < 0 && !p.reached(name) {
		i = slices.IndexFunc(p.etcd.members, func(m etcdclient.Member) bool { return m.Name == name })
	}
	if i < 0 {
		return m, false
	}
	return p.etcd.members[i], true
}

func (p *planner) isListed(name string) bool {
	_, found := p.listed(name)
	return found
}

// founds reports whether all members start anew, empty or on a backup.
func (p *planner) founds() bool { return p.does.Restores || p.Plan.First != "" && !p.etcd.established }

// listEtcdWork gives each host of an etcd service its orders, and each API server the members that the run leaves.
func (p *planner) listEtcdWork() {
	if p.etcd == nil || len(p.Problems) > 0 {
		return
	}
	plan, shared := &p.Plan, member.Orders{Healthy: p.etcd.healthy}
	if p.founds() {
		plan.EtcdServers, shared.Founders = nil, map[string]string{}
	}
	for _, name := range p.Run.Inventory.Etcd {
		// A host that was installed anew keeps its place in the list, under an id that it no longer has.
		if m, found := p.listed(name); found && m.Name != "" && p.reached(name) && (p.Facts[name].Member == nil || !p.Facts[name].Member.HasData) {
			shared.Lost = append(shared.Lost, m.ID)
			plan.EtcdServers = slices.DeleteFunc(plan.EtcdServers, func(url string) bool { return slices.Contains(m.ClientURLs, url) && p.addsMembers() })
		}
		if p.founds() {
			shared.Founders[name] = etcdclient.PeerURL(p.address(name))
		}
	}
	for _, name := range p.Run.Inventory.Etcd {
		p.orderMember(name, shared)
	}
	// One that is down comes first, then one that has begun to join: etcd takes no other before those.
	slices.SortStableFunc(plan.EtcdHosts, func(a, b string) int { return p.turn(a) - p.turn(b) })
	plan.EtcdFounds, plan.EtcdSeeds = p.founds(), p.founds() && p.recovers()
	if plan.First != "" {
		plan.EtcdNewHosts = ordered.Unique(plan.EtcdNewHosts, []string{plan.First})
	}
	if plan.EtcdSource == "" {
		plan.EtcdSource = plan.APIHost
	}
	for _, name := range p.Run.Inventory.ControlPlanes {
		if f := p.Facts[name]; f.EtcdServers != nil && !slices.Equal(f.EtcdServers, plan.EtcdServers) && !slices.Contains(p.Targets, name) && (p.does.SetsUp || p.does.Removes) {
			plan.EtcdClients, plan.EtcdMessengers = append(plan.EtcdClients, name), p.InRun[:1]
		}
	}
}

func (p *planner) turn(name string) int {
	switch m := p.Facts[name].Member; {
	case m.Works() && !m.Healthy():
		return 0
	case !m.Works() && p.isListed(name):
		return 1
	case !m.Works():
		return 2
	}
	return 3
}

// joins reports whether the run makes the host a member.
func (p *planner) joins(name string) bool {
	return (p.does.AddsNodes || p.does.Restores) && p.inRun.Has(name) && p.reached(name) && !p.Facts[name].Member.Works()
}

func (p *planner) addsMembers() bool { return slices.ContainsFunc(p.Run.Inventory.Etcd, p.joins) }

func (p *planner) orderMember(name string, o member.Orders) {
	plan, s, f := &p.Plan, p.host(name), p.Facts[name]
	o.Address, o.Advertised, o.Version, o.New = f.IP(s), p.address(name), p.etcdVersion(name), p.joins(name)
	p.members[name] = &o
	switch m, _ := p.listed(name); {
	case slices.Contains(p.Targets, name):
		plan.EtcdServers = slices.DeleteFunc(plan.EtcdServers, func(url string) bool { return slices.Contains(m.ClientURLs, url) })
	case o.New:
		plan.EtcdNewHosts = append(plan.EtcdNewHosts, name)
	}
	if o.New || p.founds() {
		plan.EtcdServers = ordered.Unique(plan.EtcdServers, []string{etcdclient.ClientURL(o.Advertised)})
	}
	if !p.does.SetsUp || !p.inRun.Has(name) || !o.New && (!f.Member.Works() || p.does.actsOn == newNodes || p.does.Migrates) {
		return
	}
	if plan.EtcdHosts = append(plan.EtcdHosts, name); s.EtcdOnly() {
		if plan.EtcdVersions[name] = o.Version; p.does.Reboots {
			plan.EtcdReboots = append(plan.EtcdReboots, name)
		}
	}
}

// remedyForEtcd is the fix where no member was seen to be healthy, or else "".
func (p *planner) remedyForEtcd() string {
	seen := slices.DeleteFunc(slices.Clone(p.Run.Inventory.Etcd), func(name string) bool { return !p.inRun.Has(name) && !p.reached(name) })
	if p.etcd == nil || p.etcd.members != nil || len(seen) == 0 {
		return ""
	}
	return "bring back etcd's quorum among " + problem.Some(seen) + "; journalctl -u etcd there says more. If most are lost for good, " +
		"take those out of the inventory and run restore.yml"
}
