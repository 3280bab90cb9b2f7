package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/staticpod"
)

// runningEtcd is the lowest version among the members, or nil.
func (p *planner) runningEtcd() (lowest *version.Version) {
	for _, name := range p.Run.Inventory.Etcd {
		if m := p.Facts[name].Member; m.Works() {
			if have, err := version.ParseGeneric(m.Version); err == nil && (lowest == nil || have.LessThan(lowest)) {
				lowest = have
			}
		}
	}
	return lowest
}

// wantedEtcd is etcd_version, or else the pinned version. That default never takes a member back.
func (p *planner) wantedEtcd(name string) string {
	s := p.host(name)
	s.KubeVersion = p.settings().KubeVersion
	pinned := s.Catalog().Version(catalog.EtcdServer)
	if m := p.Facts[name].Member; m.Works() && s.EtcdVersion == "" {
		if have, err := version.ParseGeneric(m.Version); err == nil && have.GreaterThan(version.MustParseGeneric(pinned)) {
			return m.Version
		}
	}
	return pinned
}

// etcdVersion is the one that the host is to run after this run. Only an upgrade changes it.
func (p *planner) etcdVersion(name string) string {
	switch m, running := p.Facts[name].Member, p.runningEtcd(); {
	case p.does.Upgrades, running == nil:
		return p.wantedEtcd(name)
	case m.Works() && m.Version != "":
		return m.Version
	default:
		return running.String()
	}
}

// checkEtcd is for a run that sets up hosts of a cluster that is Pinion's own.
func (p *planner) checkEtcd() {
	group := p.Run.Inventory.Etcd
	if p.etcd == nil {
		if apart := slices.DeleteFunc(slices.Clone(group), func(name string) bool { return p.host(name).ControlPlane }); len(apart) > 0 {
			p.refuse(problem.Some(apart), "etcd", "list only control planes in the group. To move etcd, build the cluster anew from a backup",
				"the cluster has a stacked etcd, and keeps it")
		}
		return
	}
	if len(group) == 0 {
		p.refuse("", "etcd", "list its hosts in the group", "the group is empty, but the cluster's etcd runs as a service")
		return
	}
	if slices.ContainsFunc(p.host(p.Plan.APIHost).KubeadmPatches, func(patch settings.KubeadmPatch) bool { return patch.Target == staticpod.Etcd }) {
		p.warn("kubeadm_patches: etcd runs as a service, so it takes no patch")
	}
	for _, name := range group {
		if p.inRun.Has(name) && p.reached(name) {
			p.checkMember(name)
		}
	}
	if p.Plan.First != "" {
		p.checkFounding()
	}
	if !p.founds() && p.addsMembers() {
		p.checkJoins()
	} else {
		p.checkStrayMembers()
	}
	if p.etcd.established {
		p.checkEtcdVersions()
	}
}

// checkEtcdHost is for one that is no node.
func (p *planner) checkEtcdHost(name string) {
	if p.inRun.Has(name) && p.reached(name) {
		p.Problems = append(p.Problems, p.Facts[name].Problems...)
		p.checkClock(name)
	}
}

func (p *planner) checkMember(name string) {
	s, f, m := p.host(name), p.Facts[name], p.Facts[name].Member
	if s.EtcdOnly() {
		p.Problems = append(p.Problems, s.AdoptOnly.On(name)...)
		p.checkEtcdHost(name)
	}
	switch {
	case m != nil && m.DataDir != s.EtcdDataDir:
		p.refuse(name, "etcd_data_dir", "set it back, or replace the member", "is %s, but the member has its data in %s", s.EtcdDataDir, m.DataDir)
	case m.Works() && m.PeerURL != etcdclient.PeerURL(p.address(name)):
		p.refuse(name, "ip", "set it back, or remove the host with remove-node.yml and add it again", "gives %s, but the member has %s", p.address(name), m.PeerURL)
	case m.Works() && p.etcd.members != nil && !p.isListed(name):
		p.refuse(name, "etcd", "run reset.yml --limit "+name+", after which it can join again", "the host has the data of a member that was removed from etcd")
	case p.joins(name):
		p.Problems = append(p.Problems, f.MemberProblems...)
	case !m.Works():
		p.warn("%s is not a member of etcd yet; scale.yml adds it", name)
	}
	if version := p.etcdVersion(name); m == nil || m.Version != version {
		archive := member.Member{Settings: s, Arch: f.Arch, Orders: member.Orders{Version: version}}.Download()
		p.Problems = append(p.Problems, archive.CheckSum().On(name)...)
	}
}

// checkFounding keeps a new control plane off an etcd that holds another's cluster.
func (p *planner) checkFounding() {
	group := p.Run.Inventory.Etcd
	switch {
	case p.founds():
		if p.requireEveryMember("a new etcd"); len(group)%2 == 0 {
			p.refuse("", "etcd", "list 1, 3 or 5 hosts", "the group has %d hosts, which survive no more failures than %d", len(group), len(group)-1)
		}
	case p.etcd.members == nil:
		p.refuse(problem.Some(group), "etcd", "bring its members back, or give their data up with reset.yml", "the hosts have an earlier etcd, which has no quorum")
	case p.etcd.holdsCluster && !p.recovers():
		p.refuse(problem.Some(group), "etcd", "give the control planes their keys with cluster.yml -e backup_file=PATH, or give the data up with reset.yml",
			"etcd holds a cluster, and no host of kube_control_plane runs it")
	case p.etcd.holdsCluster && p.etcd.secretsKey != "" && !slices.Contains(p.Backup.SecretKeys, p.etcd.secretsKey):
		p.refuse(p.Plan.First, "backup_file", "use a backup from after the last rotation. Without one, give up etcd's data with reset.yml, and build from this backup",
			"lacks the key %s, with which etcd holds its Secrets", p.etcd.secretsKey)
	}
}

func (p *planner) requireEveryMember(what string) {
	for _, name := range p.Run.Inventory.Etcd {
		if !p.inRun.Has(name) || !p.reached(name) {
			p.refuse(name, "etcd", "run without --limit, and take a lost host out of the inventory", "%s needs every host of the group, and this one is outside the run or unreachable", what)
		}
	}
}

// checkJoins refuses early what etcd would: a new member while another is away.
func (p *planner) checkJoins() {
	if p.etcd.members == nil {
		p.refuse("", "etcd", p.remedyForEtcd(), "no member can be added")
		return
	}
	away := slices.Clone(p.etcd.members)
	for _, name := range p.Run.Inventory.Etcd {
		own, _ := p.listed(name)
		f := p.Facts[name]
		if f.Member.Healthy() || p.reached(name) && (!f.Member.Works() && own.Name != "" || p.joins(name) || p.inRun.Has(name) && p.does.actsOn != newNodes) {
			away = slices.DeleteFunc(away, func(m etcdclient.Member) bool { return m.ID == own.ID })
		}
	}
	for _, m := range away {
		p.refuse(m.Name, "etcd", "bring it back; or, with it in the group, run remove-node.yml -e node=HOST -e reset_nodes=false",
			"etcd takes no new member while the one at %s is down or not in the inventory", m.PeerURLs[0])
	}
}

// checkStrayMembers refuses an inventory that lacks a member, which still votes and which the firewalls would then shut out.
func (p *planner) checkStrayMembers() {
	strays := slices.Clone(p.etcd.members)
	for _, name := range p.Run.Inventory.Etcd {
		own, found := p.listed(name)
		if !found && !p.reached(name) {
			return // It may be any of them.
		}
		strays = slices.DeleteFunc(strays, func(m etcdclient.Member) bool { return m.ID == own.ID })
	}
	for _, m := range strays {
		p.refuse(m.Name, "etcd", "list it in the group again. To take it out, run remove-node.yml -e node=HOST first",
			"the member at %s is not in the group", m.PeerURLs[0])
	}
}

func (p *planner) checkEtcdVersions() {
	running := p.runningEtcd()
	for _, name := range p.Run.Inventory.Etcd {
		wanted, err := version.ParseGeneric(p.wantedEtcd(name))
		switch m := p.Facts[name].Member; {
		case err != nil, running == nil, !p.inRun.Has(name), !m.Works(), m.Version == wanted.String():
		case !p.does.Upgrades:
			p.warn("%s: etcd goes from %s to %s with upgrade-cluster.yml", name, m.Version, wanted)
		case wanted.Minor() < running.Minor():
			p.refuse(name, "etcd_version", "set it to "+running.String()+" or later", "is %s, but etcd runs %s and cannot go back to a lower minor version", wanted, running)
		case wanted.Minor() > running.Minor()+1:
			p.refuse(name, "etcd_version", "go one minor version at a time", "is %s, but etcd runs %s", wanted, running)
		case etcdNeedsFirst(running, wanted) != "":
			step := etcdNeedsFirst(running, wanted)
			p.refuse(name, "etcd_version", "upgrade with etcd_version: "+step+" or a later patch first", "is %s, which etcd reaches only from %s or later, and it runs %s", wanted, step, running)
		}
	}
}

// checkEtcdReset refuses to take the quorum of an etcd service away from nodes that stay.
func (p *planner) checkEtcdReset(staying []string) {
	var leaving []string
	members, healthy := 0, 0
	for _, name := range p.Run.Inventory.Etcd {
		m := p.Facts[name].Member
		if p.etcd.members != nil && !p.isListed(name) || p.reached(name) && m == nil {
			continue
		}
		if members++; p.inRun.Has(name) && m != nil {
			leaving = append(leaving, name)
		} else if m.Healthy() {
			healthy++
		}
	}
	if len(leaving) > 0 && len(staying) > 0 {
		p.warn("%s stays a member of etcd that is down, until cluster.yml replaces it or remove-node.yml takes it out", problem.Some(leaving))
	}
	p.refuseLossOfEtcd("etcd", leaving, staying, healthy, max(members, len(p.etcd.members)))
}
