package multusnode

import (
	"path"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

// referencePlugins come with the CNI archive that Pinion installs on a new node.
var referencePlugins = []string{
	"bandwidth", "bridge", "dhcp", "dummy", "firewall", "host-device", "host-local", "ipvlan", "loopback",
	"macvlan", "portmap", "ptp", "sbr", "static", "tap", "tuning", "vlan", "vrf",
}

// checkNetworks looks for the plugins and the interfaces of the secondary networks that this host has.
func checkNetworks(h *host.Host, s settings.Host, paths Paths) (problems problem.List) {
	const variable, narrow = "multus_networks", ", or limit the network with groups"
	for _, n := range s.Networks() {
		config, err := n.CNI()
		if err != nil {
			continue // The settings have refused a bad config already.
		}
		for _, plugin := range networkspec.Plugins(config) {
			switch {
			case plugin == networkspec.Whereabouts, hasPlugin(h, paths, plugin), !joined(h) && slices.Contains(referencePlugins, plugin):
			case plugin == networkspec.SRIOV && s.OffersVFs():
			case n.ResourceName != "":
				// A device's plugin comes from a DaemonSet, which needs the cluster first.
				h.Log.Warn("%s: %s needs the CNI plugin %s, which is not installed yet.", variable, n.Name, plugin)
			default:
				problems.Add(variable, "install it"+narrow, "%s needs the CNI plugin %s, which is not in %s", n.Name, plugin, strings.Join(paths.BinDirs, " or "))
			}
		}
		for _, master := range networkspec.Masters(config) {
			if !hasLink(h, master) {
				problems.Add(variable, "correct master"+narrow, "%s has the master %s, but this host has only %s", n.Name, master, links(h))
			}
		}
		for _, device := range networkspec.Devices(config) {
			if hasLink(h, device) {
				continue
			}
			if joined(h) {
				h.Log.Warn("%s: %s has the device %s, which is not on the host. That is right only while a pod holds it.", variable, n.Name, device)
			} else {
				problems.Add(variable, "correct device"+narrow, "%s has the device %s, but this host has only %s", n.Name, device, links(h))
			}
		}
	}
	return problems
}

func hasLink(h *host.Host, name string) bool { return h.Exists(path.Join("/sys/class/net", name)) }

// links lists the host's interfaces without those of its pods.
func links(h *host.Host) string {
	var found []string
	for _, link := range h.List("/sys/class/net", "*") {
		if name := path.Base(link); name != "lo" && !strings.HasPrefix(name, "veth") && !strings.HasPrefix(name, "cali") {
			found = append(found, name)
		}
	}
	return problem.Some(found)
}
