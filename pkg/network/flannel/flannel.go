// Package flannel is the default network of a cluster whose inventory names no other.
package flannel

import (
	"cmp"
	"embed"
	"fmt"
	"net"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/base/render"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/live"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/netdriver"
)

//go:embed templates
var templates embed.FS

const vxlanPort = 8472

// Driver is flannel.
var Driver = netdriver.Driver{
	Name: "flannel", ConfigFile: "10-flannel.conflist", Plugin: "flannel", ConfigMap: "kube-flannel-cfg",
	Manifests: manifests, Namespace: "kube-flannel", DaemonSet: "kube-flannel-ds", Variables: "flannel_backend_type or flannel_interface",
	Addons: policies, Modules: modules, Ports: ports, SubnetFile: "/run/flannel/subnet.env", Bridge: "cni0", Links: []string{"cni0", "flannel*"},
	Former: &addon.Former{
		Places: map[string][]string{"ConfigMap/kube-flannel-cfg": {"kube-system/kube-flannel-cfg"}, "DaemonSet/kube-flannel-ds": {"kube-system/kube-flannel",
			"kube-system/kube-flannel-ds", "kube-system/kube-flannel-ds-arm64", "kube-system/kube-flannel-ds-arm", "kube-system/kube-flannel-ds-ppc64le", "kube-system/kube-flannel-ds-s390x"}},
		Rules: map[string]live.Comparison{
			"DaemonSet/pod":       {Own: "version"},
			"DaemonSet/env":       {Own: "EVENT_QUEUE_DEPTH CONT_WHEN_CACHE_NOT_READY"},
			"DaemonSet/flags":     {Variables: map[string]string{"iface": "flannel_interface", "iface-regex": "flannel_interface_regexp"}},
			"DaemonSet/resources": {Variables: map[string]string{"requests/cpu": "flannel_cpu_requests", "requests/memory": "flannel_memory_requests", "limits/cpu": "flannel_cpu_limit", "limits/memory": "flannel_memory_limit"}},
			"ConfigMap/net-conf.json": {Fixed: "Network IPv6Network Backend/Type Backend/Port Backend/VNI",
				Defaults:  "EnableIPv4=true EnableNFTables=false Backend/Port=8472 Backend/VNI=1 Backend/DirectRouting=false",
				Variables: map[string]string{"Network": "kube_pods_subnet", "Backend/Type": "flannel_backend_type", "Backend/Port": "flannel_vxlan_port", "Backend/DirectRouting": "flannel_vxlan_direct_routing"}},
			"ConfigMap/cni-conf.json": {Fixed: "name", Own: "cniVersion"},
		},
	},
	Leftovers: netdriver.Leftovers{
		Files:     []string{"/etc/cni/net.d/10-flannel.conflist", "/etc/cni/net.d/.flannel", "/opt/cni/bin/flannel", "/opt/cni/bin/.flannel"},
		PodTraces: []string{"/run/flannel/subnet.env", "/var/lib/cni/flannel", "/var/lib/cni/networks/cbr0", "/var/lib/cni/results/cbr0-*"},
		Dirs:      []string{"/run/flannel"},
		Links:     []string{"cni0", `flannel(-v6)?\.1`, "flannel-wg(-v6)?"},
		Tables:    []string{"inet kube-network-policies"},
		Chains:    []string{"FLANNEL-FWD", "FLANNEL-POSTRTG"},
	},
}

func manifests(s settings.Cluster, endpoint string) ([]byte, error) {
	address, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		return nil, err
	}
	daemon, plugin := s.Catalog().Image(catalog.Flannel), s.Catalog().Image(catalog.FlannelPlugin)
	networks := map[string]any{"Network": s.KubePodsSubnet}
	if s.IPv6 {
		if !s.IPv4 {
			networks = map[string]any{"EnableIPv4": false}
		}
		networks["EnableIPv6"], networks["IPv6Network"] = true, s.KubePodsSubnet6
	}
	if s.SparesCPU {
		s.FlannelCPURequests = "0"
	}
	data := map[string]any{"Settings": s, "Networks": networks, "Tuned": settings.Host{Cluster: s}.Tuned("flannel"), "VXLANPort": vxlanPort,
		"Daemon": daemon, "Plugin": plugin, "Host": address, "Port": port}
	return render.Template(templates, "flannel.yaml", data)
}

func ports(s settings.Cluster) []string {
	if s.FlannelBackendType == "wireguard" && s.IPv6 {
		return []string{"51820/udp", "51821/udp"}
	}
	return map[string][]string{"vxlan": {fmt.Sprint(*cmp.Or(s.FlannelVXLANPort, new(vxlanPort)), "/udp")}, "wireguard": {"51820/udp"}}[s.FlannelBackendType]
}

// policies returns the controller that flannel's makers use for NetworkPolicy.
func policies(s addon.Site) []addon.Addon {
	if !s.EnableNetworkPolicy {
		return nil
	}
	const name = names.PolicyAddon
	// While it is down, the pods that a policy selects get no new connections.
	pods := addon.PodPatch(addon.Map{"spec": addon.Map{"priorityClassName": "system-node-critical", "tolerations": []any{addon.Map{"operator": "Exists"}}}})
	return []addon.Addon{s.FromCatalog(addon.Addon{
		Name: name, Namespace: "kube-system", Variable: "enable_network_policy", Stage: addon.Network,
		Patches: []settings.Patches{{"DaemonSet/" + name: pods}}, Sign: addon.Object("rbac.authorization.k8s.io/v1", "ClusterRole", name, nil),
	}, catalog.NetworkPoliciesManifest, catalog.NetworkPolicies)}
}

func modules(s settings.Cluster) map[string]string {
	if !s.EnableNetworkPolicy {
		return nil
	}
	return map[string]string{"nft_queue": "enable_network_policy"}
}
