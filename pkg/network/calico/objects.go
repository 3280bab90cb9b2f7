package calico

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/addon"
	"pinion/pkg/config/settings"
)

func poolName(s addon.Site) string { return cmp.Or(s.CalicoPoolName, "default-pool") }

// objects returns the pool and what BGP needs. They go straight into Calico's CRDs, where nothing fills in a default.
func objects(s addon.Site) (all []addon.Map) {
	add := func(kind, name string, spec addon.Map) {
		all = append(all, addon.Object("crd.projectcalico.org/v1", kind, name, addon.Map{"spec": spec}))
	}
	for _, pool := range s.CalicoPools() {
		add("IPPool", poolName(s)+strings.Replace(pool.Suffix, "_", "-", 1), addon.Map{"cidr": pool.CIDR, "blockSize": pool.BlockSize, "vxlanMode": pool.VXLAN,
			"ipipMode": pool.IPIP, "natOutgoing": pool.NAT, "nodeSelector": "all()", "allowedUses": []string{"Workload", "Tunnel"}})
	}
	// Calico makes this object by itself when it is missing, so it is always here, or a later setting would find it taken.
	add("IPAMConfig", "default", addon.Layered(addon.Map{"strictAffinity": false, "autoAllocateBlocks": true}, s.Tuned("calico-ipam")))
	if s.KubeProxyRemove {
		address, port, _ := net.SplitHostPort(s.Endpoint)
		all = append(all, addon.Object("v1", "ConfigMap", namespace+"/kubernetes-services-endpoint",
			addon.Map{"data": addon.Map{"KUBERNETES_SERVICE_HOST": address, "KUBERNETES_SERVICE_PORT": port}}))
	}
	bgp := addon.Layered(addon.Map{"nodeToNodeMeshEnabled": !s.CalicoPeerWithRouter}, s.Tuned("calico-bgp"))
	announced := map[string][]string{"serviceExternalIPs": s.CalicoAdvertiseExternal, "serviceLoadBalancerIPs": s.CalicoAdvertiseBalancers}
	if s.CalicoAdvertiseClusterIPs {
		_, announced["serviceClusterIPs"] = s.Subnets()
	}
	for key, ranges := range announced {
		var items []any
		for _, cidr := range ranges {
			items = append(items, addon.Map{"cidr": cidr})
			bgp[key] = items
		}
	}
	add("BGPConfiguration", "default", bgp) // Like IPAMConfig, it is here even with no BGP.
	peers := peers(s.CalicoNodes)
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		add("BGPPeer", name, peers[name])
	}
	return all
}

// peers returns the spec of each BGPPeer, under the name that Kubespray gives it.
func peers(nodes map[string]settings.CalicoHost) map[string]addon.Map {
	specs := map[string]addon.Map{}
	for _, node := range slices.Sorted(maps.Keys(nodes)) {
		for _, peer := range nodes[node].CalicoPeers {
			spec, owner := addon.Map{"peerIP": peer.RouterID, "asNumber": peer.AS, "sourceAddress": cmp.Or(peer.SourceAddress, "UseNodeIP")}, "global"
			if peer.Scope != "global" {
				spec["node"], owner = node, node
			}
			if peer.Filters != nil {
				spec["filters"] = peer.Filters
			}
			if peer.AllowedLocalAS > 0 {
				spec["numAllowedLocalASNumbers"] = peer.AllowedLocalAS
			}
			specs[owner+"-"+cmp.Or(peer.Name, strings.ReplaceAll(peer.RouterID, ":", "-"))] = spec
		}
	}
	return specs
}

func nodeAnnotations(s settings.Host) map[string]string {
	if s.CalicoLocalAS == 0 {
		return nil
	}
	return map[string]string{"projectcalico.org/ASNumber": strconv.FormatInt(s.CalicoLocalAS, 10)}
}
