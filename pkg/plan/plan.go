package plan

import (
	"cmp"
	"fmt"
	"slices"

	"pinion/pkg/problem"
	"pinion/pkg/settings"
)

// Outcome is a plan with each host's orders, and all that speaks against it.
type Outcome struct {
	Plan   Plan
	Orders map[string]Orders
	// Settings holds the hosts whose settings the live cluster has filled in.
	Settings map[string]settings.Host
	Problems problem.List
	Warnings []string
}

type planner struct {
	Input
	Outcome
	cluster Cluster
	// first is the host that starts the cluster, where there is none yet.
	first string
}

// Make plans a run. Until the cluster has been asked, it only chooses the host to ask.
func Make(in Input) Outcome {
	p := &planner{Input: in, Outcome: Outcome{Orders: map[string]Orders{}, Settings: map[string]settings.Host{}}}
	p.Plan = Plan{Action: in.Action, Stopped: map[string]string{}, NodeNames: map[string]string{},
		Hosts: []string{}, Unreachable: []string{}, RebootNow: []string{}, JoinControlPlanes: []string{}, JoinWorkers: []string{},
		RollControlPlanes: []string{}, RollWorkers: []string{}, ProxyUpdates: []string{}}
	if in.Cluster != nil {
		p.cluster = *in.Cluster
	}
	needsAPI := in.Action != Reset && in.Action != Restore
	if needsAPI {
		p.chooseAPIHost()
	} else {
		// Ansible resolves delegate_to even for a task that it skips, and refuses an empty name.
		p.Plan.APIHost = in.Run.Inventory.ControlPlanes[0]
	}
	if needsAPI && in.Cluster == nil && p.Plan.APIHost != "" {
		return p.Outcome
	}
	p.fillSettings()
	p.chooseHosts()
	p.check()
	p.giveOrders()
	p.listSteps()
	p.Plan.Locks = needsAPI && p.first == "" && in.Action != Backup && in.Action != Verify
	p.Plan.Admits = p.first != "" || len(p.Plan.JoinControlPlanes)+len(p.Plan.JoinWorkers) > 0
	p.Plan.Resets = in.Run.ResetNodes
	return p.Outcome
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

// builds reports whether the run may add nodes, and setsUp whether it runs node_setup.
func (p *planner) builds() bool { return p.Action == Install || p.Action == Scale }
func (p *planner) setsUp() bool {
	return p.builds() || p.Action == Upgrade || p.Action == Migrate || p.Action == Reboot
}

func (p *planner) chooseAPIHost() {
	var ready, joined, lost []string
	for _, name := range p.Run.Inventory.ControlPlanes {
		switch f := p.Facts[name]; {
		case !p.reached(name):
			lost = append(lost, name)
		case slices.Contains(p.Targets, name) || !f.ControlPlane:
		case f.APIFault == "":
			ready = append(ready, name)
		default:
			joined = append(joined, name)
		}
	}
	if p.Plan.APIHost = cmp.Or(append(ready, joined...)...); p.Plan.APIHost != "" {
		p.Plan.Adopted = p.Facts[p.Plan.APIHost].Adopted()
		return
	}
	anyJoined := slices.IndexFunc(p.Run.Inventory.Nodes, func(name string) bool { return p.Facts[name].Joined })
	inRun := slices.IndexFunc(p.Run.Inventory.ControlPlanes, func(name string) bool { return slices.Contains(p.InRun, name) })
	switch {
	case len(lost) > 0:
		// One of them may hold a cluster, so starting another is not safe.
		p.refuse(problem.Hosts(lost), "", "bring a control plane back, or correct its address in the inventory", "cannot be reached, and no other control plane runs")
	case p.Action == Remove && anyJoined >= 0:
		p.refuse("", "node", "keep a control plane, or take the whole cluster down with reset.yml", "would leave no control plane")
	case anyJoined >= 0:
		p.refuse(p.Run.Inventory.Nodes[anyJoined], "kube_control_plane", "list that cluster's control planes in the group, or reset the host",
			"is a node of a cluster, but no host of the group runs a control plane")
	case p.Action != Install:
		p.refuse("", "kube_control_plane", "build one with cluster.yml", "no host of the group runs a cluster")
	case inRun < 0:
		p.refuse("", "kube_control_plane", "let a control plane through --limit", "there is no cluster yet, and this run holds no control plane")
	default:
		p.first = p.Run.Inventory.ControlPlanes[inRun]
		p.Plan.APIHost = p.first
	}
}

// fillSettings takes from the live cluster what the inventory leaves open.
func (p *planner) fillSettings() {
	for _, name := range p.Run.Inventory.Nodes {
		s, f := p.host(name), p.Facts[name]
		if f.Adopted() && f.NodeName != s.NodeName() {
			s.KubeOverrideHostname = f.NodeName
			p.Outcome.Settings[name] = s
		}
		if live := p.cluster.Version; live != "" && live != s.KubeVersion && !s.IsSet("kube_version") && (p.Action != Upgrade || p.Plan.Adopted) {
			s.KubeVersion = live
			p.Outcome.Settings[name] = s
		}
		p.Plan.NodeNames[name] = s.NodeName()
	}
}

func (p *planner) chooseHosts() {
	if p.Action == Remove {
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
		case p.Action == Scale && isNode && (!p.reached(name) || f.Joined && !node.Starting):
			if mismatch != "" {
				p.warn("%s: %s", name, mismatch)
			}
		case p.Action == Backup && name != p.Plan.APIHost, p.Action == Renew && !s.ControlPlane, p.Action == Restore && !s.ControlPlane:
		case !p.reached(name):
			p.Plan.Unreachable = append(p.Plan.Unreachable, name)
		case !f.Joined && !p.builds() && p.Action != Reset && p.Action != Restore:
			p.warn("%s is not a node yet; scale.yml adds it", name)
		case p.Action == Migrate && mismatch == "" && !node.Cordoned:
		case p.Action != Migrate && p.setsUp() && mismatch != "":
			p.Plan.Stopped[name] = mismatch
		default:
			p.Plan.Hosts = append(p.Plan.Hosts, name)
		}
	}
}

// listSteps sorts the hosts into the plays that follow their setup.
func (p *planner) listSteps() {
	for _, name := range p.Plan.Hosts {
		status, isSetUp := p.Status[name]
		node, _ := p.node(name)
		join, roll := &p.Plan.JoinWorkers, &p.Plan.RollWorkers
		if p.host(name).ControlPlane {
			join, roll = &p.Plan.JoinControlPlanes, &p.Plan.RollControlPlanes
		}
		switch {
		case !isSetUp:
			if name == p.first && p.Status != nil {
				p.refuse(name, "", "mend the error above and run this again", "could not start the cluster")
			}
		case !status.Joined:
			if status.Reboot {
				p.Plan.RebootNow = append(p.Plan.RebootNow, name)
			}
			if name != p.first {
				*join = append(*join, name)
			}
		case len(status.Pending) > 0 || status.Reconfigure || node.Cordoned:
			*roll = append(*roll, name)
		}
	}
}
