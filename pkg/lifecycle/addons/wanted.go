// Package addons brings a cluster's add-ons to the inventory, stage by stage.
package addons

import (
	"slices"

	"pinion/pkg/addon"
	"pinion/pkg/addon/dns"
	"pinion/pkg/addon/helm"
	"pinion/pkg/addon/source"
	"pinion/pkg/addon/upstream"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/defaultnet"
)

// Wanted returns every add-on that the settings ask for, in the order in which they are installed.
func Wanted(s addon.Site) []addon.Addon {
	return slices.Concat(OfNetwork(s), dns.NodeLocal(s), upstream.Wanted(s), s.Own())
}

// OfNetwork returns those of the default network.
func OfNetwork(s addon.Site) []addon.Addon {
	if describe := defaultnet.Named(s.KubeNetworkPlugin).Addons; describe != nil {
		return describe(s)
	}
	return nil
}

// ReadLocal reads the add-ons that lie on the controller, and finds what is wrong with the list.
func ReadLocal(s settings.Cluster) (files addon.LocalFiles, problems problem.List) {
	files = addon.LocalFiles{}
	for _, item := range s.ClusterAddons {
		if !item.IsLocal() {
			continue
		}
		own, err := source.ReadLocal(item)
		if files[item.Name] = own; err == nil {
			err = helm.Package{Addon: addon.Addon{Name: item.Name, Source: addon.Source{Files: own}}}.Check()
		}
		if err != nil {
			problems.Add(addon.OwnVariable, "correct the file, or its path, which starts at the inventory's directory", "%s: %v", item.Name, err)
		}
	}
	switches := map[string]string{}
	for _, a := range Wanted(addon.Site{Cluster: s}) {
		if other := switches[a.Name]; other != "" {
			problems.Add(addon.OwnVariable, "give it another name, or turn that one off", "%s is also the name of the add-on that %s installs", a.Name, other)
		}
		switches[a.Name] = a.Variable
	}
	return files, problems
}
