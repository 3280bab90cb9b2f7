package plan

import (
	"slices"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/defaultnet"
)

// checkBuildable refuses what only another installer could give a cluster that is Pinion's own.
func (p *planner) checkBuildable() {
	if p.Plan.Adopted {
		p.checkOwnKubelets()
		return
	}
	for _, name := range p.Plan.Hosts {
		p.Problems = append(p.Problems, p.host(name).AdoptOnly.On(name)...)
	}
	if !p.keepsNetwork() {
		p.Problems = append(p.Problems, p.host(p.Plan.APIHost).NotForImpliedNetwork.On(p.Plan.APIHost)...)
	}
	p.checkPolicies()
	// A takeover compares the network with the live objects.
	if !p.does.TakesOver && !slices.ContainsFunc(p.Problems, func(found problem.Problem) bool { return found.Variable == "kube_network_plugin" }) {
		p.checkDefaultNetwork()
	}
}

// checkOwnKubelets refuses what only another installer could give a kubelet or an engine that Pinion installs in an adopted cluster.
func (p *planner) checkOwnKubelets() {
	for _, name := range p.Plan.Hosts {
		for _, asked := range p.host(name).AdoptOnly {
			// Hosts must agree on the first only where Pinion's API servers check every kubelet.
			if asked.Variable != "kubelet_rotate_server_certificates" && strings.HasPrefix(asked.Variable, "kubelet_") && !p.Facts[name].Adopted() {
				p.refuse(name, asked.Variable, "unset it for this host, and put kubelet's own settings in kubelet_config_extra_args",
					"is set, but Pinion installs this host's kubelet, which would run without it")
			} else if engine := p.Facts[name].WantedEngine(p.host(name)); strings.HasPrefix(asked.Variable, engine+"_") &&
				p.host(name).DeployContainerEngine && !p.Facts[name].Adopted() {
				p.refuse(name, asked.Variable, "unset it for this host, or install the engine yourself and set deploy_container_engine: false",
					"is set, but Pinion installs this host's engine, which would run without it")
			}
		}
	}
}

// checkDefaultNetwork refuses to put one default network on top of another, or to call one gone that still runs.
func (p *planner) checkDefaultNetwork() {
	s, f := p.host(p.Plan.APIHost), p.Facts[p.Plan.APIHost]
	node, _ := p.node(p.Plan.APIHost)
	wanted, installed := defaultnet.Named(s.KubeNetworkPlugin), defaultnet.Named(p.cluster.DefaultNetwork)
	broughtAgain := slices.ContainsFunc(p.Run.CustomCNIManifestsText, func(text string) bool { return strings.Contains(text, installed.ConfigMap) })
	const fix = "set it back, or build a new cluster"
	switch implied := !p.ClusterSettings.IsSet("kube_network_plugin"); {
	case implied && installed.Name != "" && installed.Name != wanted.Name:
		p.refuse(s.Name, "kube_network_plugin", "set it to "+installed.Name, "is unset, so the settings of the cluster's %s have not been read", installed.Name)
	case implied && p.Plan.First != "" && p.recovers() && wanted.Name != settings.DefaultNetwork:
		p.refuse(s.Name, "kube_network_plugin", "set it to the network of the cluster that the backup is of", "is unset, and other variables imply %s", wanted.Name)
	case implied && p.Plan.First != "" && !p.recovers():
		p.warn("kube_network_plugin is unset, so the new cluster gets %s, which it cannot change later", wanted.Name)
	case installed.Name != "" && installed.Name != wanted.Name && !broughtAgain:
		p.refuse(s.Name, "kube_network_plugin", fix, "is %s, but the cluster runs %s and cannot change its default network", wanted.Name, installed.Name)
	// The wanted one's objects may only have been deleted, or an install may have stopped before them.
	case wanted.Installed() && installed.Name == "" && !slices.Contains(f.DefaultNetworks, wanted.Name) && node.Ready && !node.Starting:
		p.refuse(s.Name, "kube_network_plugin", fix, "is %s, but the cluster runs another default network and cannot change it", wanted.Name)
	}
}
