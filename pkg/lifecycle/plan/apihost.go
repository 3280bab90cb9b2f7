package plan

import (
	"cmp"
	"slices"

	"pinion/pkg/base/problem"
	"pinion/pkg/lifecycle/facts"
)

// chooseAPIHost picks the control plane that serves the run, or the host that starts a new cluster.
func (p *planner) chooseAPIHost() {
	var ready, faulty, lost []string
	for _, name := range p.Run.Inventory.Etcd {
		if p.Facts[name].Restoring && !p.host(name).ControlPlane && !p.does.anyState {
			p.refuse(name, "", "run restore.yml again", "a restore was cut short here, so etcd's members may not hold the same data")
		}
	}
	for _, name := range p.Run.Inventory.ControlPlanes {
		switch f := p.Facts[name]; {
		case !p.reached(name):
			lost = append(lost, name)
		case f.Restoring && !p.does.anyState:
			p.refuse(name, "", "run restore.yml again", "a restore was cut short here, so the control planes may not hold the same data")
		case slices.Contains(p.Targets, name) || !f.ControlPlane:
		case f.APIFault == "":
			ready = append(ready, name)
		default:
			faulty = append(faulty, name)
			if !p.Mended && p.does.SetsUp && f.Built && !f.Foreign && p.inRun.Has(name) {
				p.Plan.Mend = append(p.Plan.Mend, name)
			}
		}
	}
	if i := slices.IndexFunc(ready, func(name string) bool { return !p.inRun.Has(name) }); p.does.Wipes && i >= 0 {
		ready = ready[i:] // This one is still there when the reset gives the lock back.
	}
	chosen := cmp.Or(append(ready, faulty...)...)
	f := p.Facts[chosen]
	// An API server can be ready and still turn away an administrator whose certificate has expired.
	p.Plan.APIReady = len(ready) > 0 && !f.Expired(p.Now)
	p.Plan.Adopted, p.Plan.IfSilent = f.Adopted(), p.remedyForSilence(f)
	switch {
	case p.does.asks == never, len(p.Problems) > 0:
	case p.does.asks == ifReady && (chosen != "" || p.does.anyState):
		p.Plan.APIHost, p.Plan.Asks = cmp.Or(chosen, p.Plan.APIHost), p.Plan.APIReady
	case chosen != "":
		p.Plan.APIHost, p.Plan.Asks = chosen, true
	default:
		p.chooseFirstControlPlane(lost)
	}
}

func (p *planner) remedyForSilence(f facts.Facts) string {
	switch {
	case f.Adopted(), f.Foreign:
		return "repair the control plane with the tool that built it; journalctl -u kubelet there says more"
	case f.Expired(p.Now):
		return f.ExpiringCertificate + " has expired, so run renew-certificates.yml"
	case p.remedyForEtcd() != "":
		return p.remedyForEtcd()
	}
	return "run cluster.yml on the control planes, which mends their settings; journalctl -u kubelet there says more"
}

// chooseFirstControlPlane starts a cluster only where that cannot stand in for one that was lost.
func (p *planner) chooseFirstControlPlane(lost []string) {
	survivors := slices.DeleteFunc(slices.Clone(p.Run.Inventory.Nodes), func(name string) bool { return !p.Facts[name].Joined })
	inRun := slices.IndexFunc(p.Run.Inventory.ControlPlanes, func(name string) bool {
		return p.inRun.Has(name) && !p.Facts[name].Joined
	})
	const recovery = "if its control planes are lost, run cluster.yml -e backup_file=PATH"
	switch {
	case len(lost) > 0:
		// One of them may hold a cluster, so starting another is not safe.
		p.refuse(problem.Some(lost), "", "bring a control plane back, or correct its address in the inventory", "cannot be reached, and no other control plane runs")
	case p.does.Removes && len(survivors) > 0:
		p.refuse("", "node", "keep a control plane, or take the whole cluster down with reset.yml", "would leave no control plane")
	case len(survivors) > 0 && (!p.recovers() || p.host(survivors[0]).ControlPlane):
		p.refuse(problem.Some(survivors), "kube_control_plane", "list that cluster's control planes in the group; "+recovery+". To start afresh, run reset.yml",
			"is a node of a cluster, but no host of the group runs a control plane")
	case !p.does.StartsCluster:
		p.refuse("", "kube_control_plane", "build one with cluster.yml", "no host of the group runs a cluster")
	case p.Run.ClusterID != "" && !p.recovers():
		p.refuse("", "cluster_id", recovery+". For a new cluster, unset the variable", "no host of kube_control_plane runs the cluster %s", p.Run.ClusterID)
	case inRun < 0:
		p.refuse("", "kube_control_plane", "let a control plane through --limit", "there is no cluster yet, and this run holds no control plane")
	default:
		p.Plan.First = p.Run.Inventory.ControlPlanes[inRun]
		p.Plan.APIHost, p.Plan.Asks = p.Plan.First, true
	}
}
