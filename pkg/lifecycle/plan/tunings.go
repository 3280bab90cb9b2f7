package plan

import (
	"slices"

	"pinion/pkg/config/settings"
)

// withholdTunings keeps the tunings from nodes that were built without them, until an upgrade: their inventory may have
// held values for years that never ran. The cluster's own wait for its first control plane, so that all agree.
func (p *planner) withholdTunings() {
	untuned := func(name string) bool { f := p.Facts[name]; return f.Joined && f.Built && !f.Tuned }
	tuned := func(name string) bool {
		return p.Facts[name].Joined && p.Facts[name].Tuned || p.does.Upgrades && slices.Contains(p.Plan.Hosts, name)
	}
	controlPlanes := p.Run.Inventory.ControlPlanes
	p.clusterWaits = slices.ContainsFunc(controlPlanes, untuned) && !slices.ContainsFunc(controlPlanes, tuned)

	p.withheld = map[string][]string{}
	if whole := (settings.Host{Cluster: p.settings()}); p.clusterWaits {
		if p.leftOut = whole.WithholdClusterTunings(); p.leftOut != nil {
			p.FilledCluster = &whole.Cluster
		}
	}
	for _, name := range p.Run.Inventory.Nodes {
		s := p.host(name)
		var ofCluster, own []string
		if p.clusterWaits {
			s.WithholdClusterTunings()
			ofCluster = p.leftOut
		}
		if untuned(name) && !p.does.Upgrades || p.clusterWaits && s.ControlPlane {
			own = s.WithholdOwnTunings()
		}
		if len(ofCluster)+len(own) > 0 {
			p.Outcome.Settings[name] = s
		}
		if p.withheld[name] = own; s.ControlPlane {
			p.withheld[name] = slices.Concat(ofCluster, own)
		}
	}
}
