// Package calico installs Calico from upstream's manifest, with its data in the Kubernetes API.
package calico

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/addon"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/network/netdriver"
)

const name, namespace, daemonSet, configMap = "calico", "kube-system", "calico-node", "calico-config"

// Driver is Calico.
var Driver = netdriver.Driver{
	Name: name, ConfigFile: "10-calico.conflist", Plugin: "calico", ConfigMap: configMap,
	Addons: addons, Namespace: namespace, DaemonSet: daemonSet, Modules: modules, Ports: ports, NodeAnnotations: nodeAnnotations,
	AddressAnnotation: "cni.projectcalico.org/podIP", Former: &former, Links: []string{"cali*", "tunl0", "vxlan*.calico", "wireguard.cali", "wg-v6.cali"},
	Leftovers: netdriver.Leftovers{
		Files: []string{"/etc/cni/net.d/10-calico.conflist", "/etc/cni/net.d/calico-kubeconfig", "/opt/cni/bin/calico", "/opt/cni/bin/calico-ipam"},
		PodTraces: []string{"/run/calico", "/var/lib/calico/nodename", "/var/lib/calico/mtu", "/var/lib/calico/shutdownTS", "/var/log/calico/cni/cni*.log*",
			"/var/lib/cni/results/k8s-pod-network-*", "/var/lib/cni/networks/k8s-pod-network", "/sys/fs/bpf/calico", "/sys/fs/bpf/tc/globals/cali_*"},
		Dirs:   []string{"/var/lib/calico", "/var/log/calico/cni", "/var/log/calico", "/run/nodeagent"},
		Links:  []string{`vxlan(-v6)?\.calico`, `wireguard\.cali`, `wg-v6\.cali`, "cali[0-9a-f]{11}", "calico_tmp_[AB]"},
		Chains: []string{"cali-.+"}, Sets: []string{"cali[46].+"}, Tables: []string{"ip calico", "ip6 calico", "arp calico-arp"},
		// Felix marks its routes with protocol 80. The host may run a BIRD of its own.
		Routes: []string{` proto 80( |$)`}, PodRoutes: []string{` proto bird( |$)`}, Tunnels: []string{"tunl0"},
	},
}

func addons(s addon.Site) []addon.Addon {
	manifest, images := catalog.CalicoManifest, []string{catalog.CalicoNode, catalog.CalicoCNI, catalog.CalicoControllers}
	backend, _, _ := s.CalicoModes()
	config := map[string]string{"calico_backend": backend, "veth_mtu": strconv.Itoa(cmp.Or(s.CalicoVethMTU, s.CalicoMTU)), "cni_network_config": cniConfig(s)}
	patches := settings.Patches{"ConfigMap/" + configMap: {"data": config}, "DaemonSet/" + daemonSet: pods(s, config)}
	if s.CalicoTypha {
		manifest, images = catalog.CalicoTyphaManifest, append(images, catalog.CalicoTypha)
		patches["Deployment/calico-typha"] = addon.Map{"spec": addon.Map{"replicas": cmp.Or(s.CalicoTyphaReplicas, 1)}}
	}
	// The first node with BIRD would wait for ever for its peers, and hold the others up.
	fixed := map[string]string{"calico_network_backend": backend, "calico_pool_name": poolName(s), "calico_cni_name": networkName(s),
		"calico_ipam_host_local": strconv.FormatBool(s.CalicoHostLocal)}
	for _, pool := range s.CalicoPools() {
		fixed["calico_pool_cidr"+pool.Suffix], fixed["calico_pool_blocksize"+pool.Suffix] = pool.CIDR, strconv.Itoa(pool.BlockSize)
	}
	return []addon.Addon{s.FromCatalog(addon.Addon{
		Name: name, Namespace: namespace, Variable: "kube_network_plugin", Stage: addon.Network, Essential: true,
		Objects: objects(s), Patches: []settings.Patches{patches, s.CalicoExtraValues}, Fixed: fixed,
	}, manifest, images...)}
}

func networkName(s addon.Site) string { return cmp.Or(s.CalicoCNIName, "k8s-pod-network") }

// cniConfig has placeholders, which Calico's installer fills in on each node.
func cniConfig(s addon.Site) string {
	plugin := addon.Map{"type": "calico", "datastore_type": "kubernetes", "nodename": "__KUBERNETES_NODE_NAME__", "mtu": s.CalicoMTU,
		"log_level": "info", "log_file_path": "/var/log/calico/cni/cni.log", "ipam": addon.Map{"type": "calico-ipam"},
		"policy": addon.Map{"type": "k8s"}, "kubernetes": addon.Map{"kubeconfig": "__KUBECONFIG_FILEPATH__"}}
	if s.CalicoHostLocal {
		plugin["ipam"] = addon.Map{"type": "host-local", "subnet": "usePodCidr"}
	} else if s.IPv6 {
		plugin["ipam"] = addon.Map{"type": "calico-ipam", "assign_ipv4": strconv.FormatBool(s.IPv4), "assign_ipv6": "true"}
	}
	text, _ := json.MarshalIndent(addon.Map{"name": networkName(s), "cniVersion": "0.3.1", "plugins": []any{ // It holds only plain values.
		addon.Layered(plugin, s.Tuned("calico-cni")),
		addon.Map{"type": "portmap", "snat": true, "capabilities": addon.Map{"portMappings": true}},
		addon.Map{"type": "bandwidth", "capabilities": addon.Map{"bandwidth": true}},
	}}, "", "  ")
	return string(text)
}

func pods(s addon.Site, config map[string]string) addon.Map {
	env := map[string]string{
		// The pool is among the objects, and not left to the first node that starts.
		"NO_DEFAULT_POOLS": "true", "IP_AUTODETECTION_METHOD": "kubernetes-internal-ip",
		"FELIX_DEFAULTENDPOINTTOHOSTACTION": "RETURN", "FELIX_USAGEREPORTINGENABLED": "false",
	}
	if s.IPv6 {
		env["IP6"], env["IP6_AUTODETECTION_METHOD"], env["FELIX_IPV6SUPPORT"] = "autodetect", "kubernetes-internal-ip", "true"
		if !s.IPv4 {
			env["IP"] = "none"
		}
		if s.CalicoWireGuard {
			env["FELIX_WIREGUARDENABLEDV6"] = "true"
		}
	}
	if s.KubeProxyMode == "nftables" {
		env["FELIX_NFTABLESMODE"] = "Enabled"
	}
	if ports := s.NodePortRange; ports != "" {
		env["FELIX_KUBENODEPORTRANGES"] = strings.Replace(ports, "-", ":", 1)
	}
	maps.Copy(env, settings.Host{Cluster: s.Cluster}.TunedFlags("calico"))
	maps.Copy(env, s.CalicoExtraEnvs)
	resources := s.Tuned("calico-resources")
	if s.CalicoCPULimit == "0" {
		delete(tree.Table(resources, "limits"), "cpu")
	}
	node := addon.Map{"name": daemonSet, "env": environment(env), "resources": resources}
	if config["calico_backend"] != "bird" {
		node["livenessProbe"] = addon.Map{"exec": addon.Map{"command": []string{"/bin/calico-node", "-felix-live"}}}
		node["readinessProbe"] = addon.Map{"exec": addon.Map{"command": []string{"/bin/calico-node", "-felix-ready"}}}
	}
	// The image has copies of the plugins that Pinion installs, and would put them in their place.
	installer := addon.Map{"name": "install-cni", "env": environment(map[string]string{"SKIP_CNI_BINARIES": catalog.CalicoImagesPlugins})}
	return addon.PodPatch(addon.Map{"metadata": addon.RestartOn(fmt.Sprint(config)), "spec": addon.Map{"containers": []any{node}, "initContainers": []any{installer}}})
}

func environment(values map[string]string) (list []any) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, addon.Map{"name": name, "value": values[name], "valueFrom": nil})
	}
	return list
}

func modules(s settings.Cluster) map[string]string {
	needed := map[string]string{"ip_set": "kube_network_plugin"}
	for _, pool := range s.CalicoPools() {
		if pool.VXLAN != "Never" {
			needed["vxlan"] = "calico_vxlan_mode" + pool.Suffix
		}
		if pool.IPIP != "Never" {
			needed["ipip"] = "calico_ipip_mode"
		}
	}
	if s.CalicoWireGuard {
		needed["wireguard"] = "calico_wireguard_enabled"
	}
	return needed
}

func ports(s settings.Cluster) (open []string) {
	backend, _, _ := s.CalicoModes()
	for port, used := range map[string]bool{
		fmt.Sprint(*cmp.Or(s.CalicoVXLANPort, new(4789)), "/udp"): modules(s)["vxlan"] != "", "51820/udp": s.CalicoWireGuard, "51821/udp": s.CalicoWireGuard && s.IPv6,
		fmt.Sprint(*cmp.Or(s.CalicoBGPPort, new(179)), "/tcp"): backend == "bird", "5473/tcp": s.CalicoTypha, "4": modules(s)["ipip"] != "",
	} {
		if used {
			open = append(open, port)
		}
	}
	return ordered.Unique(open)
}
