package plan

import (
	"fmt"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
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
	// clusterID is the cluster that the run is for. It is empty for one that is still to be built.
	clusterID string
}

// Make plans a run. It stops short, at LookAt, Mend or Asks, for as long as the run has more to find out.
func Make(in Input) Outcome {
	p := &planner{Input: in, Outcome: Outcome{Orders: map[string]Orders{}, Settings: map[string]settings.Host{}}}
	p.Plan = Plan{Action: in.Action, Stopped: map[string]string{}, NodeNames: map[string]string{},
		Hosts: []string{}, Unreachable: []string{}, RebootNow: []string{}, JoinControlPlanes: []string{}, JoinWorkers: []string{},
		RollControlPlanes: []string{}, RollWorkers: []string{}, ProxyUpdates: []string{}, LookAt: []string{}, Mend: []string{},
		// Ansible resolves delegate_to even for a task that it skips, and refuses an empty name.
		APIHost: in.Run.Inventory.ControlPlanes[0]}
	if in.Cluster != nil {
		p.cluster = *in.Cluster
	}
	if !in.Looked {
		if p.Plan.LookAt = p.hostsOutsideRun(); len(p.Plan.LookAt) > 0 {
			return p.Outcome
		}
	}
	if p.identify(); len(p.Problems) == 0 {
		p.chooseAPIHost()
	}
	if len(p.Problems) == 0 && in.Status == nil {
		p.checkSavedKubeconfig()
	}
	if len(p.Problems) > 0 || p.Plan.Asks && in.Cluster == nil {
		return p.Outcome
	}
	p.fillSettings()
	p.chooseHosts()
	p.check()
	p.giveOrders()
	p.listSteps()
	p.Plan.Locks = p.Plan.Asks && p.first == "" && in.Action != Backup && in.Action != Verify && in.Action != Reset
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

// recovers reports whether the run builds from a backup, whose Nodes wait for the hosts that replace them.
func (p *planner) recovers() bool { return p.Action == Install && p.BackupClusterID != "" }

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
