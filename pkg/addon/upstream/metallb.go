package upstream

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"pinion/pkg/addon"
	"pinion/pkg/base/ordered"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

func metalLB(s addon.Site) []addon.Addon {
	if !s.MetalLBEnabled {
		return nil
	}
	namespace, config := s.MetalLBSpace(), s.MetalLBConfig
	placed := func(nodes map[string]string, tolerations []any, more settings.Placement) addon.Map {
		selector := map[string]string{}
		maps.Copy(selector, nodes)
		maps.Copy(selector, more.NodeSelector)
		return addon.Map{"nodeSelector": selector, "tolerations": append([]any{}, slices.Concat(tolerations, more.Tolerations)...)}
	}
	speaker := placed(s.MetalLBSpeakerNodes, s.MetalLBSpeakerTolerations, config.Speaker)
	speaker["frr"] = addon.Map{"enabled": false} // MetalLB then speaks BGP itself, as under Kubespray.
	values := addon.Map{"speaker": speaker, "controller": placed(s.MetalLBControllerNodes, s.MetalLBControllerTolerations, config.Controller)}
	return s.FromCatalog(addon.Addon{
		Name: "metallb", Namespace: namespace, Variable: "metallb_enabled", Stage: addon.Late,
		Values: addon.Layered(values, s.Tuned("metallb"), s.MetalLBExtraValues),
		Fixed:  map[string]string{"metallb_namespace": namespace}, Sign: addon.Definition("ipaddresspools.metallb.io"),
	}, catalog.MetalLBChart, catalog.MetalLBController, catalog.MetalLBSpeaker).Followed(metalLBObjects(config))
}

// wellKnown are the communities that a peer may name without defining them.
var wellKnown = map[string]string{"no-export": "65535:65281", "no-advertise": "65535:65282", "local-as": "65535:65283", "nopeer": "65535:65284"}

func metalLBObjects(config settings.MetalLBConfig) (objects []addon.Map) {
	add := func(version, kind, name string, spec addon.Map) {
		maps.DeleteFunc(spec, func(key string, value any) bool { return key != "autoAssign" && reflect.ValueOf(value).IsZero() })
		objects = append(objects, addon.Object("metallb.io/"+version, kind, name, addon.Map{"spec": spec}))
	}
	for _, name := range slices.Sorted(maps.Keys(config.Pools)) {
		pool := config.Pools[name]
		add("v1beta1", "IPAddressPool", name, addon.Map{"addresses": pool.Ranges, "autoAssign": pool.AutoAssign, "avoidBuggyIPs": pool.AvoidBuggyIPs})
	}
	for _, name := range ordered.Unique(config.Layer2) {
		add("v1beta1", "L2Advertisement", name, addon.Map{"ipAddressPools": []string{name}})
	}
	bgp := config.Layer3
	for _, name := range slices.Sorted(maps.Keys(bgp.Peers)) {
		peer := bgp.Peers[name]
		spec := addon.Map{"myASN": peer.MyAS, "peerASN": peer.AS, "peerAddress": peer.Address, "peerPort": cmp.Or(peer.Port, bgp.Defaults.Port),
			"password": peer.Password, "routerID": peer.RouterID, "ebgpMultiHop": peer.MultiHop}
		if hold := cmp.Or(peer.HoldTime, bgp.Defaults.HoldTime); hold.Duration > 0 {
			spec["holdTime"] = hold.String()
		}
		// An advertisement that named no pool would announce them all.
		if add("v1beta2", "BGPPeer", name, spec); len(peer.Pools) == 0 {
			continue
		}
		var communities []string
		for _, community := range peer.Communities {
			communities = append(communities, cmp.Or(bgp.Communities[community], wellKnown[community], community))
		}
		add("v1beta1", "BGPAdvertisement", name+"-external", addon.Map{"ipAddressPools": peer.Pools, "communities": communities, "aggregationLength": peer.AggregationLength})
		// Beside an aggregate, the peer itself learns which nodes have each address.
		if peer.AggregationLength > 0 && peer.AggregationLength <= 30 {
			add("v1beta1", "BGPAdvertisement", name+"-local", addon.Map{"ipAddressPools": peer.Pools, "communities": []string{wellKnown["no-advertise"]}, "localPref": peer.LocalPref})
		}
	}
	return objects
}
