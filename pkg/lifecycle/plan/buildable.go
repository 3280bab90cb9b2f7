package plan

import (
	"slices"
	"strings"

	"pinion/pkg/base/problem"
)

// FlannelConfigMap is the object by which a cluster is known to run flannel.
const FlannelConfigMap = "kube-flannel-cfg"

// checkBuildable refuses what only another installer could give a cluster that is Pinion's own.
func (p *planner) checkBuildable() {
	if p.Plan.Adopted {
		return
	}
	for _, name := range p.Plan.Hosts {
		p.Problems = append(p.Problems, p.host(name).AdoptOnly.On(name)...)
	}
	if !slices.ContainsFunc(p.Problems, func(found problem.Problem) bool { return found.Variable == "kube_network_plugin" }) {
		p.checkDefaultNetwork()
	}
}

// checkDefaultNetwork refuses to put one default network on top of another, or to call one gone that still runs.
func (p *planner) checkDefaultNetwork() {
	s, f := p.host(p.Plan.APIHost), p.Facts[p.Plan.APIHost]
	node, _ := p.node(p.Plan.APIHost)
	wantsFlannel := s.KubeNetworkPlugin == "flannel"
	bringsFlannel := slices.ContainsFunc(p.Run.CustomCNIManifestsText, func(text string) bool { return strings.Contains(text, FlannelConfigMap) })
	const fix = "set it back, or build a new cluster"
	switch {
	case p.cluster.Flannel && !wantsFlannel && !bringsFlannel:
		p.refuse(s.Name, "kube_network_plugin", fix, "is %s, but the cluster runs flannel and cannot change its default network", s.KubeNetworkPlugin)
	// Flannel's objects may only have been deleted, or an install may have stopped before them.
	case wantsFlannel && !p.cluster.Flannel && !f.Flannel && node.Ready && !node.Starting:
		p.refuse(s.Name, "kube_network_plugin", fix, "is flannel, but the cluster runs another default network and cannot change it")
	}
}
