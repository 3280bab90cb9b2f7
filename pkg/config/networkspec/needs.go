package networkspec

import (
	"slices"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/ordered"
)

// Plugins lists the binaries that a config runs, its address managers included.
func Plugins(config cniconf.Config) []string {
	var plugins []string
	for _, p := range config.Plugins() {
		plugins = append(plugins, p.Text("type"), p.Object("ipam").Text("type"))
	}
	return distinct(plugins)
}

// UsesWhereabouts reports whether a config takes its addresses from whereabouts.
func UsesWhereabouts(config cniconf.Config) bool {
	return slices.Contains(Plugins(config), Whereabouts)
}

// Masters lists the host interfaces that a config builds on.
func Masters(config cniconf.Config) []string {
	var masters []string
	for _, p := range config.Plugins() {
		if slices.Contains([]string{"macvlan", "ipvlan", "vlan"}, p.Text("type")) && p["linkInContainer"] != true {
			masters = append(masters, p.Text("master"))
		}
	}
	return distinct(masters)
}

// Devices lists the host interfaces that a config moves into a pod.
func Devices(config cniconf.Config) []string {
	var devices []string
	for _, p := range config.Plugins() {
		if p.Text("type") == "host-device" {
			devices = append(devices, p.Text("device"))
		}
	}
	return distinct(devices)
}

func distinct(values []string) []string {
	return slices.DeleteFunc(ordered.Unique(values), func(v string) bool { return v == "" })
}

// SharesLink reports whether the network's pods on different nodes are on one link.
func (n Network) SharesLink() bool {
	return slices.Contains([]string{"macvlan", "ipvlan", "vlan", "host-device", SRIOV}, n.Type)
}
