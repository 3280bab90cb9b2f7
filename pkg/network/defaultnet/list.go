// Package defaultnet lists the default networks, which give every pod its first interface.
package defaultnet

import (
	"path"
	"slices"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/network/calico"
	"pinion/pkg/network/cilium"
	"pinion/pkg/network/flannel"
	"pinion/pkg/network/netdriver"
)

const confDir = "/etc/cni/net.d/"

// All has the choices of kube_network_plugin of which Pinion knows anything.
var All = []netdriver.Driver{
	flannel.Driver,
	calico.Driver,
	cilium.Driver,
	{Name: "cni", ByOperator: true},
	{Name: "none", ByOperator: true},
	{Name: "kube-ovn", ConfigFile: "01-kube-ovn.conflist", Plugin: "kube-ovn"},
	{Name: "kube-router", ConfigFile: "10-kuberouter.conflist", ConfigMap: "kube-router-cfg"}, // Its plugin is a plain bridge.
	{Name: "macvlan", Plugin: "macvlan"},
	{Name: "weave", ConfigFile: "10-weave.conflist", Plugin: "weave-net"},
}

// Named returns a choice's driver, which is empty for one that All lacks.
func Named(name string) netdriver.Driver {
	if i := slices.IndexFunc(All, func(d netdriver.Driver) bool { return d.Name == name }); i >= 0 {
		return All[i]
	}
	return netdriver.Driver{Name: name}
}

// Ports returns those that the chosen network needs open between the nodes.
func Ports(s settings.Cluster) []string {
	if ports := Named(s.KubeNetworkPlugin).Ports; ports != nil {
		return ports(s)
	}
	return nil
}

// Leftovers returns those of every network, since a reset does not know which one a host has had.
func Leftovers() (all netdriver.Leftovers) {
	for _, d := range All {
		own := d.Leftovers
		all.Files, all.PodTraces = append(all.Files, own.Files...), append(all.PodTraces, own.PodTraces...)
		all.Dirs, all.Links, all.Chains = append(all.Dirs, own.Dirs...), append(all.Links, own.Links...), append(all.Chains, own.Chains...)
		all.Sets, all.Tables, all.Routes = append(all.Sets, own.Sets...), append(all.Tables, own.Tables...), append(all.Routes, own.Routes...)
		all.PodRoutes, all.Filters, all.Tunnels = append(all.PodRoutes, own.PodRoutes...), append(all.Filters, own.Filters...), append(all.Tunnels, own.Tunnels...)
	}
	return all
}

// OnHost names the networks whose CNI config the host has.
func OnHost(h *host.Host) (found []string) {
	for _, d := range All {
		if d.ConfigFile != "" && h.Exists(confDir+d.ConfigFile) {
			found = append(found, d.Name)
		}
	}
	return found
}

// ForgetSubnet readies a host for a new Node, which may get a pod subnet that the old bridge would refuse.
func ForgetSubnet(h *host.Host) error {
	for _, d := range All {
		if d.SubnetFile == "" || !h.Exists(d.SubnetFile) {
			continue
		}
		if h.Exists(path.Join("/sys/class/net", d.Bridge)) {
			if err := h.Run("ip", "link", "delete", d.Bridge); err != nil {
				return err
			}
		}
		if _, err := h.Delete(d.SubnetFile); err != nil {
			return err
		}
	}
	return nil
}
