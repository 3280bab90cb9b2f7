// Package cilium installs Cilium from upstream's chart.
package cilium

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	"pinion/pkg/addon"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/netdriver"
)

const name, namespace = "cilium", "kube-system"

// Driver is Cilium.
var Driver = netdriver.Driver{
	Name: name, ConfigFile: "05-cilium.conflist", Plugin: "cilium-cni",
	Addons: addons, Namespace: namespace, DaemonSet: name, Modules: modules, Ports: ports, Links: []string{"cilium_*", "lxc_health"},
	Leftovers: netdriver.Leftovers{
		Files: []string{"/etc/cni/net.d/05-cilium.conflist", "/opt/cni/bin/cilium-cni", "/etc/sysctl.d/99-zzz-override_cilium.conf"},
		// A program stays attached to an interface or a cgroup for as long as its link is pinned.
		PodTraces: []string{"/sys/fs/bpf/cilium", "/sys/fs/bpf/tc/globals/cilium_*", "/run/cilium", "/var/lib/cni/results/cilium-*"},
		Links:     []string{"cilium_(host|net|vxlan|geneve|wg0)", "lxc(_health|[0-9a-f]{12})"},
		Chains:    []string{"(OLD_)?CILIUM_.+"}, Sets: []string{"cilium_node_set_v[46]"},
		Filters: []string{"cil_.+"}, PodRoutes: []string{` via \S+ dev \S+ proto kernel( |$)`},
	},
}

func tunnel(s settings.Cluster) string { return cmp.Or(s.CiliumTunnelMode, "vxlan") }

func addons(s addon.Site) []addon.Addon {
	address, port, _ := net.SplitHostPort(s.Endpoint)
	values := addon.Map{
		"k8sServiceHost": address, "k8sServicePort": port, "kubeProxyReplacement": s.CiliumReplacesKubeProxy(), "cni": addon.Map{"exclusive": false},
		"hubble": addon.Map{"enabled": false, "ui": addon.Map{"enabled": s.CiliumHubble}, "peerService": addon.Map{"clusterDomain": s.DNSDomain}},
		// The chart's pods would otherwise keep their old config.
		"rollOutCiliumPods": true, "envoy": addon.Map{"rollOutPods": true},
		"operator": addon.Map{"rollOutPods": true, "replicas": min(max(s.Nodes, 1), 2), "tolerations": []any{addon.Map{"operator": "Exists"}}},
	}
	fixed := map[string]string{"cilium_ipam_mode": cmp.Or(s.CiliumIPAMMode, "cluster-pool")}
	for _, f := range s.InUse() {
		pool, mask, key := cmp.Or(s.CiliumPoolCIDR, f.Pods), cmp.Or(s.CiliumPoolMaskSize, f.NodePrefix), "clusterPoolIPv4"
		if f.Name == "ipv6" {
			pool, mask, key = cmp.Or(s.CiliumPoolCIDR6, f.Pods), cmp.Or(s.CiliumPoolMaskSize6, f.NodePrefix), "clusterPoolIPv6"
			values["ipv4"], values["ipv6"], values["underlayProtocol"] = addon.Map{"enabled": s.IPv4}, addon.Map{"enabled": true}, s.InUse()[0].Name
		}
		tree.Merge(values, addon.Map{"ipam": addon.Map{"operator": addon.Map{key + "PodCIDRList": []string{pool}, key + "MaskSize": mask}}})
		if fixed["cilium_pool_cidr"+f.Suffix], fixed["cilium_pool_mask_size"+f.Suffix] = pool, strconv.Itoa(mask); tunnel(s.Cluster) == "disabled" {
			values[f.Name+"NativeRoutingCIDR"] = pool
		}
	}
	if tunnel(s.Cluster) == "disabled" {
		values["routingMode"] = "native"
	} else {
		values["tunnelProtocol"] = tunnel(s.Cluster)
	}
	if s.CiliumPortmap {
		tree.Put(values, []string{"cni", "chainingMode"}, "portmap")
	}
	images := []string{catalog.CiliumOperator, catalog.CiliumAgent, catalog.CiliumEnvoy}
	if s.CiliumHubble {
		images = append(images, catalog.HubbleRelay, catalog.HubbleUI, catalog.HubbleUIBackend)
	}
	a := s.FromCatalog(addon.Addon{
		Name: name, Namespace: namespace, Variable: "kube_network_plugin", Stage: addon.Network, Essential: true,
		Timeout: 15 * time.Minute, // The agent's own probe gives it ten, after a large image.
		Values:  addon.Layered(values, s.Tuned(name), s.CiliumExtraValues),
		Fixed:   fixed,
	}, catalog.CiliumChart, images...)
	operator := &a.Images[0]
	operator.Upstream, operator.Site = operator.Upstream+"-generic", operator.Site+"-generic"
	return append(ipsecKey(s.CiliumIPsecKey), a.Followed(objects(s.Cilium))...)
}

// ipsecKey is the Secret that the chart's pods mount, and that the chart does not make.
func ipsecKey(key string) []addon.Addon {
	if key == "" {
		return nil
	}
	if line, err := base64.StdEncoding.DecodeString(key); err == nil {
		key = string(line)
	}
	secret := addon.Object("v1", "Secret", "cilium-ipsec-keys", addon.Map{"data": addon.Map{"keys": []byte(key)}})
	return []addon.Addon{{Name: "cilium-ipsec", Namespace: namespace, Variable: "cilium_ipsec_key", Stage: addon.Network, Objects: []addon.Map{secret}}}
}

// objects are of the kinds that Cilium's operator defines once it runs.
func objects(s settings.Cilium) (all []addon.Map) {
	for _, pool := range s.CiliumBalancerPools {
		var blocks []any
		for _, cidr := range pool.CIDRs {
			blocks = append(blocks, addon.Map{"cidr": cidr})
		}
		for _, r := range pool.Ranges {
			blocks = append(blocks, addon.Map{"start": r.Start, "stop": cmp.Or(r.Stop, r.Start)})
		}
		all = append(all, addon.Object("cilium.io/v2", "CiliumLoadBalancerIPPool", pool.Name, addon.Map{"spec": addon.Map{"blocks": blocks}}))
	}
	kinds := map[string][]settings.NamedSpec{"ClusterConfig": s.CiliumBGPClusters, "PeerConfig": s.CiliumBGPPeers,
		"Advertisement": s.CiliumBGPAdvertisements, "NodeConfigOverride": s.CiliumBGPOverrides}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for _, item := range kinds[kind] {
			all = append(all, addon.Object("cilium.io/v2", "CiliumBGP"+kind, item.Name, addon.Map{"metadata": addon.Map{"labels": item.Labels}, "spec": item.Spec}))
		}
	}
	return all
}

func usesWireGuard(s settings.Cluster) bool {
	return s.CiliumEncryption && s.CiliumEncryptionType == "wireguard"
}

func modules(s settings.Cluster) map[string]string {
	needed := map[string]string{}
	if tunnel(s) != "disabled" {
		needed[tunnel(s)] = "cilium_tunnel_mode"
	}
	if usesWireGuard(s) {
		needed["wireguard"] = "cilium_encryption_type"
	}
	return needed
}

func ports(s settings.Cluster) []string {
	open := append([]string{"4240/tcp"}, map[string][]string{"vxlan": {"8472/udp"}, "geneve": {"6081/udp"}}[tunnel(s)]...)
	if usesWireGuard(s) {
		open = append(open, "51871/udp")
	}
	if s.CiliumHubble {
		open = append(open, "4244/tcp")
	}
	return open
}
