package plan

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/defaultnet"
)

const policyVariable = "enable_network_policy"

// WantsPolicyAddon reports whether the settings ask for a controller of NetworkPolicy beside the default network.
func WantsPolicyAddon(s settings.Cluster) bool {
	return s.EnableNetworkPolicy && s.KubeNetworkPlugin == settings.DefaultNetwork
}

// settings are the cluster's, as far as the plan has filled them in.
func (p *planner) settings() settings.Cluster { return *cmp.Or(p.FilledCluster, &p.ClusterSettings) }

// adjust changes the cluster's settings, and each host's copy.
func (p *planner) adjust(change func(*settings.Host)) {
	whole := settings.Host{Cluster: p.settings()}
	change(&whole)
	p.FilledCluster = &whole.Cluster
	for _, name := range p.Run.Inventory.Nodes {
		s := p.host(name)
		change(&s)
		p.Outcome.Settings[name] = s
	}
}

// applying drops the problems of variables that this run leaves out.
func (p *planner) applying(problems problem.List) problem.List {
	return slices.DeleteFunc(slices.Clone(problems), func(found problem.Problem) bool { return slices.Contains(p.leftOut, found.Variable) })
}

// settleNetwork takes out of the settings what would change a running cluster's network unasked.
func (p *planner) settleNetwork() {
	s, f := p.settings(), p.Facts[p.Plan.APIHost]
	switch {
	case p.Plan.Adopted:
		p.leftOut = append(p.leftOut, policyVariable)
		if slices.ContainsFunc(p.Run.Inventory.Nodes, func(name string) bool { s := p.host(name); return s.WithholdDNS() != nil }) {
			p.adjust(func(h *settings.Host) { p.leftOut = ordered.Unique(p.leftOut, h.WithholdDNS()) })
		}
		return
	case p.Plan.First != "" && p.recovers():
		p.settleLostNetwork()
		return
	case p.Plan.First != "":
		return
	case s.ImpliesNetwork() && (p.cluster.DefaultNetwork == settings.DefaultNetwork || slices.Contains(f.DefaultNetworks, settings.DefaultNetwork)):
		p.warn("kube_network_plugin is unset, and the cluster keeps its %s; the variables of %s are not read", settings.DefaultNetwork, s.KubeNetworkPlugin)
		p.adjust((*settings.Host).KeepDefaultNetwork)
	}
	// Policies that nothing has enforced may be wrong without anyone knowing.
	unasked := !s.IsSet(policyVariable) && len(p.cluster.UnenforcedPolicies) > 0 && !p.does.Upgrades
	if WantsPolicyAddon(p.settings()) && p.cluster.Addons[names.PolicyAddon] == "" && (p.clusterWaits || unasked) {
		p.adjust(func(h *settings.Host) { h.EnableNetworkPolicy = false })
		p.leftOut = append(p.leftOut, policyVariable)
		for _, name := range p.Run.Inventory.ControlPlanes {
			p.withheld[name] = append(p.withheld[name], policyVariable)
		}
	}
}

// settleLostNetwork gives a cluster that is built from its backup the network that it had.
func (p *planner) settleLostNetwork() {
	had := func(name string) bool {
		return slices.ContainsFunc(p.Backup.DaemonSets, func(set string) bool { return path.Base(set) == name })
	}
	if p.settings().ImpliesNetwork() && had(defaultnet.Named(settings.DefaultNetwork).DaemonSet) {
		p.adjust((*settings.Host).KeepDefaultNetwork)
	}
	if s := p.settings(); WantsPolicyAddon(s) && !s.IsSet(policyVariable) && !had(names.PolicyAddon) {
		p.adjust(func(h *settings.Host) { h.EnableNetworkPolicy = false })
		p.leftOut = append(p.leftOut, policyVariable)
	}
}

// keepsNetwork reports whether settleNetwork has taken an implied network back.
func (p *planner) keepsNetwork() bool {
	return p.settings().KubeNetworkPlugin != p.ClusterSettings.KubeNetworkPlugin
}

func (p *planner) checkPolicies() {
	policies := p.cluster.UnenforcedPolicies
	if s := p.settings(); WantsPolicyAddon(s) && !s.IsSet(policyVariable) && len(policies) > 0 {
		const most = 50
		list := strings.Join(policies[:min(len(policies), most)], ", ")
		if len(policies) > most {
			list += fmt.Sprintf(" and %d more", len(policies)-most)
		}
		p.refuse(p.Plan.APIHost, policyVariable, "set it to true once you have checked them, or to false",
			"is unset, and this upgrade would begin to enforce the cluster's NetworkPolicies: %s", list)
	}
}

// listAddonWork spares a cluster with no add-on the plays that see to them.
func (p *planner) listAddonWork() {
	s := p.settings()
	if !p.does.AddsNodes && !p.does.Upgrades {
		return
	}
	installed := slices.ContainsFunc(slices.Collect(maps.Values(p.cluster.Addons)), func(stage addon.Stage) bool { return stage != addon.Network })
	if p.cluster.Addons[names.PolicyAddon] == addon.Network && !WantsPolicyAddon(s) && !p.Plan.Adopted {
		if installed = true; len(p.Plan.Hosts) == len(p.Run.Inventory.Nodes) {
			p.Plan.PolicyHosts = p.Plan.Hosts
		}
	}
	if installed || p.cluster.CoreDNSManaged || s.WantsLateAddons() || s.SparesCPU && !p.Plan.Adopted {
		p.Plan.AddonHosts = p.Plan.Hosts
	}
	if s.EnableNodeLocalDNS && p.Plan.First == "" && !slices.Contains(slices.Collect(maps.Values(p.cluster.Addons)), addon.DNS) {
		p.Plan.EarlyDNSHosts = p.Plan.Hosts
	}
	for _, name := range p.Plan.Hosts {
		if p.host(name).HostAsksCluster() {
			p.Plan.ResolverHosts = append(p.Plan.ResolverHosts, name)
		}
	}
}
