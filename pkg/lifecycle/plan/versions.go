package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"pinion/pkg/config/catalog"
)

// kubeletSkew is how many minor versions a kubelet may be behind the API server.
const kubeletSkew = 3

// keptVersion is what an unset kube_version means for a cluster that exists, or "". An upgrade may raise only its patch number.
func (p *planner) keptVersion() string {
	wanted, kept := p.ClusterSettings.KubeVersion, cmp.Or(p.cluster.Version, p.Backup.Version, p.Facts[p.Plan.APIHost].KubeVersion)
	have, err := version.ParseGeneric(kept)
	if err != nil || kept == wanted || p.ClusterSettings.IsSet("kube_version") {
		return ""
	}
	if p.does.Upgrades && !p.Plan.Adopted && catalog.Minor(kept) == catalog.Minor(wanted) && have.LessThan(version.MustParseGeneric(wanted)) {
		return ""
	}
	return kept
}

// checkHostsVersion has the checks that preflight cannot make, since a host does not know its cluster's version.
func (p *planner) checkHostsVersion(name string) {
	if s, f := p.host(name), p.Facts[name]; f.CgroupV1 && s.RefusesCgroupV1() && !f.Adopted() {
		p.refuse(name, "kubelet_fail_cgroup_v1", "boot with cgroup v2, or set kubelet_fail_cgroup_v1: false", "the host is on cgroup v1, which kubelet %s refuses", s.KubeVersion)
	}
}

func (p *planner) checkVersions() {
	if p.recovers() && p.Plan.First != "" && p.Backup.Version == "" && !p.ClusterSettings.IsSet("kube_version") {
		p.refuse(p.Plan.First, "kube_version", "set it to the version that the lost cluster ran", "is unset, and the backup does not show its version")
	}
	live, err := version.ParseGeneric(p.cluster.Version)
	if err != nil {
		return
	}
	if p.does.Upgrades {
		p.checkUpgrade(live)
	}
	for _, name := range p.Plan.Hosts {
		if wanted, err := version.ParseGeneric(p.host(name).KubeVersion); err == nil && !p.Facts[name].Joined && !wanted.EqualTo(live) {
			p.refuse(name, "kube_version", fmt.Sprintf("set it to %s, or upgrade the control plane first", live), "is %s, but a new node must join at the cluster's %s", wanted, live)
		}
	}
}

func (p *planner) checkUpgrade(live *version.Version) {
	for _, name := range p.Run.Inventory.ControlPlanes {
		if _, isNode := p.node(name); isNode && !p.reached(name) {
			p.refuse(name, "", "bring it back, or take it out with remove-node.yml", "an upgrade needs every control plane, and this one cannot be reached")
		} else if node, _ := p.node(name); p.Facts[name].APIFault != "" && !node.Cordoned {
			p.refuse(name, "", "repair it first", "an upgrade needs every control plane, and this one's API server is not ready: %s", p.Facts[name].APIFault)
		}
	}
	if p.Plan.Adopted {
		p.warn("Pinion did not build this cluster. It upgrades Multus, its own programs and the nodes that it added, and leaves the rest: Kubernetes %s, etcd, DNS, the default network and the other nodes' engines. takeover.yml makes those Pinion's", live)
	}
	target, err := version.ParseGeneric(p.host(p.Plan.APIHost).KubeVersion)
	if err != nil {
		return
	}
	upgrading := map[string]bool{}
	for _, name := range p.Plan.Hosts {
		upgrading[p.host(name).NodeName()] = !p.Facts[name].Adopted()
	}
	anyWorker := slices.ContainsFunc(p.Plan.Hosts, func(name string) bool { return !p.host(name).ControlPlane && p.Facts[name].Built })
	for _, name := range slices.Sorted(maps.Keys(p.cluster.Nodes)) {
		node := p.cluster.Nodes[name]
		have, err := version.ParseGeneric(node.Version)
		switch {
		case err != nil, p.Plan.Adopted && !upgrading[name] && !node.ControlPlane:
		case have.GreaterThan(target) && (upgrading[name] || !p.Plan.Adopted):
			p.refuse(name, "kube_version", fmt.Sprintf("set it to %s or later", have), "is %s, which would be a downgrade from %s", target, have)
		case node.ControlPlane && !p.Plan.Adopted && target.Minor() > have.Minor()+1:
			p.refuse(name, "kube_version", fmt.Sprintf("upgrade to 1.%d first", have.Minor()+1), "is %s, which would skip a minor version from %s", target, have)
		case node.ControlPlane && !upgrading[name] && have.LessThan(target) && anyWorker:
			p.refuse(name, "kube_version", "upgrade the control planes first, with --limit kube_control_plane", "this control plane stays at %s, and no worker may run ahead of it at %s", have, target)
		case !p.Plan.Adopted && target.Minor() > have.Minor()+kubeletSkew:
			p.refuse(name, "kube_version", "upgrade this node to the control plane's present version first", "is %s, more than %d minor versions ahead of this node's %s", target, kubeletSkew, have)
		}
	}
}
