package settings

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
)

// Network holds the default network and kube-proxy.
type Network struct {
	KubePodsSubnet        string   `json:"kube_pods_subnet" fixed:"podSubnet" default:"10.233.64.0/18" format:"cidr" doc:"The addresses of pods."`
	KubeServiceAddresses  string   `json:"kube_service_addresses" fixed:"serviceSubnet" default:"10.233.0.0/18" format:"cidr" doc:"The addresses of Services."`
	KubeNetworkNodePrefix int      `json:"kube_network_node_prefix" fixed:"node-cidr-mask-size" default:"24" min:"8" max:"30" doc:"The prefix length of each node's share of kube_pods_subnet."`
	KubeNetworkPlugin     string   `json:"kube_network_plugin" default:"flannel" choices:"flannel,cni,none,custom_cni,calico,cilium,kube-ovn,kube-router,macvlan,cloud,weave" doc:"The default network. Pinion installs flannel, calico and cilium, applies your manifests for custom_cni, and installs none for cni and none. The others it can only adopt. Unset, any calico_* variable makes a new cluster's calico."`
	EnableNetworkPolicy   bool     `json:"enable_network_policy" scope:"control plane" default:"true" doc:"Enforce NetworkPolicy under flannel, with kube-network-policies. Calico and Cilium always enforce it."`
	CustomCNIManifests    []string `json:"custom_cni_manifests" doc:"Manifest files on the controller, applied for custom_cni. A relative path starts at the inventory's directory."`
	FlannelBackendType    string   `json:"flannel_backend_type" default:"vxlan" choices:"vxlan,host-gw,wireguard" doc:"How flannel carries traffic between nodes."`
	FlannelInterface      string   `json:"flannel_interface" format:"interface" doc:"The interface that flannel uses."`

	KubeProxyMode      string `json:"kube_proxy_mode" default:"iptables" choices:"iptables,ipvs,nftables" doc:"How kube-proxy programs Services."`
	KubeProxyStrictARP bool   `json:"kube_proxy_strict_arp" doc:"Strict ARP in ipvs mode, which MetalLB needs."`
	KubeProxyRemove    bool   `json:"kube_proxy_remove" doc:"Install no kube-proxy, for a default network that replaces it."`
	// The three conntrack values are nil when unset: zero tells kube-proxy to leave the kernel's value alone.
	KubeProxyConntrackMaxPerCore            *int      `json:"kube_proxy_conntrack_max_per_core" min:"0" doc:"Tracked connections per core. 0 keeps the kernel's limit."`
	KubeProxyConntrackTCPCloseWaitTimeout   *Duration `json:"kube_proxy_conntrack_tcp_close_wait_timeout" doc:"How long a connection in CLOSE_WAIT is tracked. 0 keeps the kernel's value."`
	KubeProxyConntrackTCPEstablishedTimeout *Duration `json:"kube_proxy_conntrack_tcp_established_timeout" doc:"How long an idle connection is tracked. 0 keeps the kernel's value."`
}

// NetworkTuning holds the tunings of the default network.
type NetworkTuning struct {
	FlannelVXLANPort          *int   `json:"flannel_vxlan_port,omitzero" to:"flannel:vxlan/Port" min:"1" max:"65535" doc:"The UDP port of flannel's VXLAN. Unset, it is 8472."`
	FlannelVXLANDirectRouting *bool  `json:"flannel_vxlan_direct_routing,omitzero" to:"flannel:vxlan/DirectRouting" doc:"Leave VXLAN out between nodes on one subnet."`
	FlannelInterfaceRegexp    string `json:"flannel_interface_regexp,omitzero" to:"-" doc:"A pattern for the name or address of flannel's interface, tried after flannel_interface."`
	FlannelCPURequests        string `json:"flannel_cpu_requests,omitzero" strands:"true" to:"flannel:resources/requests/cpu" format:"quantity" doc:"The CPU that flannel's pod asks for. Unset, it is 50m."`
	FlannelMemoryRequests     string `json:"flannel_memory_requests,omitzero" to:"flannel:resources/requests/memory" format:"quantity" doc:"The memory that it asks for. Unset, it is 50Mi."`
	FlannelCPULimit           string `json:"flannel_cpu_limit,omitzero" to:"flannel:resources/limits/cpu" format:"quantity" doc:"Its limit of CPU."`
	FlannelMemoryLimit        string `json:"flannel_memory_limit,omitzero" to:"flannel:resources/limits/memory" format:"quantity" doc:"Its limit of memory."`
}

// impliedNetwork is the default of kube_network_plugin.
func impliedNetwork(hosts map[string]HostVars) string {
	ofCalico := func(name string) bool { return strings.HasPrefix(name, "calico_") }
	for _, vars := range hosts {
		if slices.ContainsFunc(slices.Concat(slices.Collect(maps.Keys(vars.Values)), slices.Collect(maps.Keys(vars.Errors)), vars.OtherNames), ofCalico) {
			return "calico"
		}
	}
	return DefaultNetwork
}

// DefaultNetwork is that of a new cluster whose inventory neither names nor implies one.
const DefaultNetwork = "flannel"

// keepNetworkUnlessNew lets what is wrong with an implied Calico stop only a cluster that would get it.
func (h *Host) keepNetworkUnlessNew() {
	if h.IsSet("kube_network_plugin") {
		return
	}
	h.AdoptOnly = slices.DeleteFunc(h.AdoptOnly, func(p problem.Problem) bool {
		ofCalico := strings.HasPrefix(p.Variable, "calico_") || strings.HasPrefix(p.Variable, "typha_")
		if ofCalico {
			h.NotForImpliedNetwork = append(h.NotForImpliedNetwork, p)
		}
		return ofCalico
	})
}

func (h *Host) validateNetwork(r *report) {
	if !slices.Contains([]string{"flannel", "calico", "cilium", "cni", "none", "custom_cni"}, h.KubeNetworkPlugin) {
		r.cannotBuild("kube_network_plugin", h.KubeNetworkPlugin+" as its default network", "use flannel, calico or cilium, or custom_cni with that network's manifests in custom_cni_manifests")
	}
	if h.KubeNetworkPlugin == "custom_cni" && len(h.CustomCNIManifests) == 0 && !r.refused("custom_cni_manifests") {
		r.cannotBuild("custom_cni_manifests", "a custom_cni with no manifest files", "list the files, or use kube_network_plugin: cni and install the network yourself")
	}
	if h.KubeNetworkPlugin != "custom_cni" && len(h.CustomCNIManifests) > 0 {
		r.ignore("custom_cni_manifests", "kube_network_plugin is not custom_cni")
	}
	// Kubespray puts it between double quotes, so its users double each backslash.
	h.FlannelInterfaceRegexp = strings.ReplaceAll(h.FlannelInterfaceRegexp, `\\`, `\`)
	if _, err := regexp.Compile(h.FlannelInterfaceRegexp); err != nil {
		r.refuse("flannel_interface_regexp", err.Error(), "write it like ^eth[01]$")
	}
}

// ImpliesNetwork reports whether only a network's own variables have chosen it. That choice is for a new cluster.
func (c Cluster) ImpliesNetwork() bool {
	return !c.IsSet("kube_network_plugin") && c.KubeNetworkPlugin != DefaultNetwork
}

// KeepDefaultNetwork takes that choice back, with the variables that made it.
func (h *Host) KeepDefaultNetwork() {
	h.KubeNetworkPlugin = DefaultNetwork
	h.unset(func(v Variable) bool { return !v.isRead(h) })
}
