package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
)

// Outcome is a plan with each host's orders, and all that speaks against it.
type Outcome struct {
	Plan Plan
	// Progress is the request for the next step.
	Progress Request
	Orders   map[string]Orders
	// Settings holds the hosts whose settings the live cluster has filled in, and FilledCluster the cluster's if it has.
	Settings      map[string]settings.Host
	FilledCluster *settings.Cluster
	Problems      problem.List
	Warnings      []string
}

type planner struct {
	Input
	Outcome
	does    Action
	inRun   sets.Set[string]
	cluster Cluster
	// clusterID is the cluster that the run is for. It is empty for one that is still to be built.
	clusterID string
	// withheld has, by host, the tunings that wait for an upgrade.
	withheld map[string][]string
	// clusterWaits is true while the cluster's own tunings do.
	clusterWaits bool
	// etcd is nil unless that runs as a service of Pinion's. members then has the orders of its hosts.
	etcd    *etcdService
	members map[string]*member.Orders
	// leftOut are the cluster's variables that this run does not apply, so that nothing wrong with them stops it.
	leftOut []string
}

// Identify proves who each host is, and chooses the control plane to ask. It must be called again once the run has
// done what LookAt or Mend says. For a run that does not ask the cluster, it goes on to decide.
func Identify(in Input) Outcome {
	p := newPlanner(in)
	if p.Progress.Looked = true; !in.Looked {
		if p.Plan.LookAt = p.hostsOutsideRun(); len(p.Plan.LookAt) > 0 {
			return p.Outcome
		}
	}
	switch p.Progress.Mended = true; {
	case !p.identify(), len(p.Plan.Mend) > 0:
	case p.Plan.Asks:
		p.Progress.Next = Deciding
		p.listConfined()
	default:
		p.decide()
	}
	return p.Outcome
}

// Decide checks the request against what the API server says, and gives each host its orders.
func Decide(in Input, cluster Cluster) Outcome {
	p := newPlanner(in)
	if p.cluster = cluster; p.identify() {
		p.decide()
	}
	return p.Outcome
}

// Schedule sorts the hosts that are set up into the plays that follow.
func Schedule(in Input, decided Plan, cluster Cluster, statuses map[string]facts.Status) Outcome {
	p := &planner{Input: in, Outcome: Outcome{Plan: decided, Progress: in.Request}, cluster: cluster}
	for _, list := range p.Plan.scheduled() {
		*list = []string{}
	}
	for _, name := range p.Plan.Hosts {
		status, isSetUp := statuses[name]
		if isSetUp && !status.MultusSettled {
			p.Plan.MultusHosts = append(p.Plan.MultusHosts, name)
		}
		join, roll := &p.Plan.JoinWorkers, &p.Plan.RollWorkers
		if p.host(name).ControlPlane {
			join, roll = &p.Plan.JoinControlPlanes, &p.Plan.RollControlPlanes
		} else if p.Facts[name].Member != nil {
			roll = &p.Plan.RollControlPlanes // Those go one at a time.
		}
		switch {
		case !isSetUp:
			if name == p.Plan.First {
				p.refuse(name, "", "mend the error above and run this again", "could not start the cluster")
			}
		case !status.Joined:
			if status.Reboot {
				p.Plan.RebootNow = append(p.Plan.RebootNow, name)
			}
			if name != p.Plan.First {
				*join = append(*join, name)
			}
		case len(status.Pending) > 0 || status.Reconfigure || p.unfinished(name):
			*roll = append(*roll, name)
		}
	}
	p.Plan.RollWorkers = p.inBatches(p.unfinishedFirst(p.Plan.RollWorkers))
	p.Plan.RollControlPlanes = p.unfinishedFirst(p.Plan.RollControlPlanes)
	for _, name := range p.Plan.JoinControlPlanes {
		// kubeadm gives a new control plane the flags that the cluster has so far, and the inventory's may be others.
		if p.Plan.First == "" || kubeadm.OwnEtcdFlags(p.host(name)) {
			p.Plan.RollControlPlanes = append(p.Plan.RollControlPlanes, name)
		}
	}
	p.Plan.Admits = p.Plan.First != "" || len(p.Plan.JoinControlPlanes)+len(p.Plan.JoinWorkers) > 0
	return p.Outcome
}

func (p *Plan) scheduled() []*[]string {
	return []*[]string{&p.RebootNow, &p.JoinControlPlanes, &p.JoinWorkers, &p.RollControlPlanes, &p.RollWorkers, &p.MultusHosts}
}

func newPlanner(in Input) *planner {
	p := &planner{Input: in, does: Actions[in.Action], inRun: sets.New(in.InRun...), members: map[string]*member.Orders{}}
	p.Outcome = Outcome{Progress: in.Request, Orders: map[string]Orders{}, Settings: map[string]settings.Host{}}
	p.Plan = Plan{Action: in.Action, Holder: in.Holder, Stopped: map[string]string{}, NodeNames: map[string]string{}, EtcdVersions: map[string]string{},
		// Ansible resolves delegate_to even for a task that it skips, and refuses an empty name.
		APIHost: in.Run.Inventory.ControlPlanes[0]}
	for _, list := range append(p.Plan.scheduled(), &p.Plan.Hosts, &p.Plan.Unreachable, &p.Plan.ProxyUpdates, &p.Plan.LookAt, &p.Plan.Mend,
		&p.Plan.AddonHosts, &p.Plan.EarlyDNSHosts, &p.Plan.PolicyHosts, &p.Plan.ResolverHosts, &p.Plan.EncryptionHosts, &p.Plan.ClosingHosts, &p.Plan.ServingHosts,
		&p.Plan.EtcdClients, &p.Plan.EtcdMessengers, &p.Plan.EtcdNewHosts, &p.Plan.EtcdHosts, &p.Plan.EtcdReboots,
		&p.Plan.FirewallHosts, &p.Plan.FirewallMessengers, &p.Plan.FirewallUpdates, &p.Plan.FirewallPeers,
		&p.Plan.ComparedHosts, &p.Plan.TakeoverLeader, &p.Plan.TakeoverControlPlanes, &p.Plan.TakeoverWorkers) {
		*list = []string{}
	}
	return p
}

// identify reports whether the run may go on.
func (p *planner) identify() bool {
	for _, step := range []func(){p.readSerial, p.proveHosts, p.proveMembers, p.chooseAPIHost, p.checkSavedKubeconfig} {
		if step(); len(p.Problems) > 0 {
			return false
		}
	}
	return true
}

func (p *planner) decide() {
	p.fillSettings()
	p.settlePinning()
	p.settleTakeover()
	p.chooseHosts()
	p.withholdTunings()
	p.settleNetwork()
	p.settleRenewal()
	p.settleEtcdImage()
	p.check()
	p.listAddonWork()
	p.listEncryptionWork()
	p.listEtcdWork()
	p.orderHosts()
	p.listFirewallWork()
	p.listHardeningWork()
	p.listTakeoverWork()
	p.Plan.TakeoverWorkers, p.Plan.MultusHosts = p.inBatches(p.Plan.TakeoverWorkers), p.Plan.Hosts
	p.Progress.Next = Scheduling

	plan, run := &p.Plan, p.Run
	plan.Locks = plan.Asks && plan.First == "" && !p.does.readOnly
	if p.does.Wipes {
		// A reset goes on where the cluster has not answered after all. With no host, no play would give the lock back.
		plan.Locks = plan.Locks && len(p.cluster.Nodes) > 0 && len(plan.Hosts) > 0
		plan.Unlocks = plan.Locks && (plan.Adopted || !slices.Contains(plan.Hosts, plan.APIHost))
		plan.Disowns, plan.LeavesObjects = plan.Adopted && plan.APIReady, plan.Adopted && !plan.APIReady
	}
	plan.Resets, plan.HasBackup = run.ResetNodes, run.BackupFile != ""
	plan.FetchesKeys = p.does.Restores && p.BackupLacksKeys
	plan.Upgrades, plan.Snapshots = p.does.Upgrades, p.does.Upgrades && !plan.Adopted
	plan.Before = p.gate(run.UpgradeNodeConfirm, run.UpgradeNodePauseSeconds, run.PreDrainHooks)
	plan.After = p.gate(run.UpgradeNodePostUpgradeConfirm, run.UpgradeNodePostUpgradePauseSeconds, run.PostUpgradeHooks)
	plan.Loses = p.does.loses
	plan.Confirmed = p.CheckMode || run.SkipConfirmation || run.ResetConfirmation && p.does.Wipes
}

// gate has a prompt take the place of a pause. Check mode has neither.
func (p *planner) gate(confirm bool, seconds int, hooks []string) Gate {
	if confirm || p.CheckMode {
		seconds = 0
	}
	return Gate{Confirm: confirm && !p.CheckMode, Seconds: seconds, Hooks: append([]string{}, hooks...)}
}

func (p *planner) host(name string) settings.Host {
	if s, filled := p.Outcome.Settings[name]; filled {
		return s
	}
	return p.Input.Settings[name]
}

func (p *planner) reached(name string) bool {
	_, ok := p.Facts[name]
	return ok
}

func (p *planner) node(name string) (Node, bool) {
	node, ok := p.cluster.Nodes[p.host(name).NodeName()]
	return node, ok
}

func (p *planner) refuse(host, variable, fix, format string, args ...any) {
	p.Problems = append(p.Problems, problem.Problem{Host: host, Variable: variable, Fix: fix, Message: fmt.Sprintf(format, args...)})
}

func (p *planner) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// recovers reports whether the run builds from a backup, whose Nodes wait for the hosts that replace them.
func (p *planner) recovers() bool { return p.does.StartsCluster && p.BackupClusterID != "" }

// fillSettings takes from the live cluster what the inventory leaves open.
func (p *planner) fillSettings() {
	if kept := p.keptVersion(); kept != "" {
		p.adjust(func(s *settings.Host) { s.KeepKubeVersion(kept) })
	}
	for _, name := range p.Run.Inventory.Nodes {
		s, f := p.host(name), p.Facts[name]
		if f.Adopted() && f.NodeName != s.NodeName() {
			s.KubeOverrideHostname = f.NodeName
			p.Outcome.Settings[name] = s
		}
		if f.OldLibc {
			s.PreferStaticBuilds()
			p.Outcome.Settings[name] = s
		}
		p.Plan.NodeNames[name] = s.NodeName()
	}
}

func (p *planner) chooseHosts() {
	if p.does.Removes {
		p.Plan.Hosts = append(p.Plan.Hosts, p.Targets...)
		return
	}
	for _, name := range p.InRun {
		s, f := p.host(name), p.Facts[name]
		node, isNode := p.node(name)
		wanted := f.WantedEngine(s)
		mismatch := ""
		if f.Joined && f.Engine.Configured != "" && f.Engine.Configured != wanted {
			mismatch = fmt.Sprintf("container_manager is %s, but the node runs %s; move it with migrate-engine.yml, or correct the variable", wanted, f.Engine.Configured)
		}
		switch {
		case s.Etcd && p.etcd != nil && p.does.actsOn == controlPlanes && !s.ControlPlane, s.EtcdOnly():
			p.chooseEtcdHost(name)
		case p.does.actsOn == newNodes && isNode && (!p.reached(name) || f.Joined && !node.Starting):
			if mismatch != "" {
				p.warn("%s: %s", name, mismatch)
			}
		case p.does.actsOn == apiHost && name != p.Plan.APIHost, p.does.actsOn == controlPlanes && !s.ControlPlane:
		case p.does.actsOn == pinningNodes && (!s.CPUIsolationEnabled || s.CPUPinningMode == config.ModeNone):
		case !p.reached(name):
			p.Plan.Unreachable = append(p.Plan.Unreachable, name)
		case !f.Joined && !p.does.AddsNodes && !p.does.anyState:
			p.warn("%s is not a node yet; scale.yml adds it", name)
		case p.does.Migrates && mismatch == "" && !p.unfinished(name):
		case !p.does.Migrates && p.does.SetsUp && mismatch != "":
			p.Plan.Stopped[name] = mismatch
		default:
			p.Plan.Hosts = append(p.Plan.Hosts, name)
		}
	}
}

// chooseEtcdHost is for a host that the run has only for its member. A setup has plays of its own for those.
func (p *planner) chooseEtcdHost(name string) {
	switch f := p.Facts[name]; {
	case !p.reached(name):
		if p.etcd != nil && !p.does.readOnly && !p.does.Rotates && (p.does.actsOn != newNodes || !p.isListed(name)) {
			p.Plan.Unreachable = append(p.Plan.Unreachable, name)
		}
	// A node at that address is not this cluster's to reset.
	case p.does.Wipes && !f.Joined && !f.Built, p.etcd != nil && (p.does.Restores || p.does.endsExpiry && !p.does.Wipes && f.Member.Works()):
		p.Plan.Hosts = append(p.Plan.Hosts, name)
	}
}
