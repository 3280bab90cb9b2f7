package settings

import (
	"fmt"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/catalog"
)

// Cilium holds Cilium's variables. The place cilium is the values of its chart.
type Cilium struct {
	CiliumTunnelMode    string `json:"cilium_tunnel_mode,omitzero" to:"-" choices:"vxlan,geneve,disabled" doc:"The tunnel between nodes, or disabled for native routing. Unset, it is vxlan."`
	CiliumNativeCIDR    string `json:"cilium_native_routing_cidr,omitzero" to:"cilium:ipv4NativeRoutingCIDR" format:"cidr" doc:"The addresses that are reached without masquerading. Unset, with native routing, it is the pods'."`
	CiliumDirectRoutes  *bool  `json:"cilium_auto_direct_node_routes,omitzero" to:"cilium:autoDirectNodeRoutes" doc:"With native routing, route to the other nodes of the same subnet."`
	CiliumMTU           *int   `json:"cilium_mtu,omitzero" to:"cilium:MTU" min:"0" max:"65535" doc:"The MTU of the nodes' network. Unset, Cilium finds it."`
	CiliumIPAMMode      string `json:"cilium_ipam_mode,omitzero" to:"cilium:ipam/mode" format:"word" doc:"Where pods' addresses come from. Unset, it is cluster-pool. It cannot change later."`
	CiliumPoolCIDR      string `json:"cilium_pool_cidr,omitzero" to:"-" format:"cidr" doc:"That pool. Unset, it is kube_pods_subnet. It cannot change later."`
	CiliumPoolMaskSize  int    `json:"cilium_pool_mask_size,omitzero" to:"-" min:"8" max:"30" doc:"The prefix length of each node's share. Unset, it is kube_network_node_prefix. It cannot change later."`
	CiliumPoolCIDR6     string `json:"cilium_pool_cidr_ipv6,omitzero" to:"-" when:"ipv6_stack" format:"cidr6" doc:"The IPv6 pool. Unset, it is kube_pods_subnet_ipv6. It cannot change later."`
	CiliumPoolMaskSize6 int    `json:"cilium_pool_mask_size_ipv6,omitzero" to:"-" when:"ipv6_stack" min:"32" max:"126" doc:"Each node's share of it. Unset, it is kube_network_node_prefix_ipv6. It cannot change later."`
	CiliumNativeCIDR6   string `json:"cilium_native_routing_cidr_ipv6,omitzero" to:"cilium:ipv6NativeRoutingCIDR" when:"ipv6_stack" format:"cidr6" doc:"The same as cilium_native_routing_cidr, for IPv6."`
	CiliumMasquerade6   *bool  `json:"cilium_enable_ipv6_masquerade,omitzero" to:"cilium:enableIPv6Masquerade" when:"ipv6_stack" doc:"Masquerade IPv6 traffic that leaves the cluster."`
	CiliumMasquerade    *bool  `json:"cilium_enable_ipv4_masquerade,omitzero" to:"cilium:enableIPv4Masquerade" doc:"Masquerade traffic that leaves the cluster."`
	CiliumBPFMasquerade *bool  `json:"cilium_enable_bpf_masquerade,omitzero" to:"cilium:bpf/masquerade" doc:"Do that in BPF, in place of iptables."`
	CiliumLegacyRouting *bool  `json:"cilium_enable_host_legacy_routing,omitzero" to:"cilium:bpf/hostLegacyRouting" doc:"Send pods' traffic through the host's network stack."`
	CiliumPortmap       bool   `json:"cilium_enable_portmap,omitzero" to:"-" doc:"Serve hostPort with the portmap plugin."`
	CiliumExclusive     *bool  `json:"cilium_cni_exclusive,omitzero" to:"cilium:cni/exclusive" doc:"Let Cilium rename other CNI configs. Unset, it is false, which Multus needs."`

	CiliumKubeProxyReplacement string         `json:"cilium_kube_proxy_replacement,omitzero" to:"-" choices:"true,false,strict,partial,probe,disabled" doc:"true has Cilium serve Services, and installs no kube-proxy. strict is true, and the other words are false."`
	CiliumBalancerMode         string         `json:"cilium_loadbalancer_mode,omitzero" to:"cilium:loadBalancer/mode" choices:"snat,dsr,hybrid" doc:"How it returns a Service's answers."`
	CiliumL2Announcements      bool           `json:"cilium_l2announcements,omitzero" to:"cilium:l2announcements/enabled" doc:"Answer ARP for the Services that a CiliumL2AnnouncementPolicy selects. It needs cilium_kube_proxy_replacement."`
	CiliumBalancerPools        []BalancerPool `json:"cilium_loadbalancer_ip_pools,omitzero" to:"-" doc:"Addresses for load balancers: a list of name, with cidrs or ranges (start, stop)."`
	CiliumBGP                  *bool          `json:"cilium_enable_bgp_control_plane,omitzero" to:"cilium:bgpControlPlane/enabled" doc:"Speak BGP."`
	CiliumBGPClusters          []NamedSpec    `json:"cilium_bgp_cluster_configs,omitzero" to:"-" doc:"CiliumBGPClusterConfigs: a list of name, labels and spec."`
	CiliumBGPPeers             []NamedSpec    `json:"cilium_bgp_peer_configs,omitzero" to:"-" doc:"CiliumBGPPeerConfigs, likewise."`
	CiliumBGPAdvertisements    []NamedSpec    `json:"cilium_bgp_advertisements,omitzero" to:"-" doc:"CiliumBGPAdvertisements, likewise."`
	CiliumBGPOverrides         []NamedSpec    `json:"cilium_bgp_node_config_overrides,omitzero" to:"-" doc:"CiliumBGPNodeConfigOverrides, likewise."`
	CiliumGatewayAPI           *bool          `json:"cilium_gateway_api_enabled,omitzero" to:"cilium:gatewayAPI/enabled" doc:"Serve the Gateway API, whose CRDs you install."`

	CiliumEncryption     bool   `json:"cilium_encryption_enabled,omitzero" to:"cilium:encryption/enabled" doc:"Encrypt pods' traffic between nodes."`
	CiliumEncryptionType string `json:"cilium_encryption_type,omitzero" to:"cilium:encryption/type" choices:"ipsec,wireguard" doc:"With what. Unset, it is ipsec."`
	CiliumIPsecKey       string `json:"cilium_ipsec_key,omitzero" to:"-" secret:"true" doc:"The line of IPsec's key, as it is or in base64."`
	CiliumNodeEncryption *bool  `json:"cilium_encryption_node_encryption,omitzero" to:"cilium:encryption/nodeEncryption" doc:"With WireGuard, also encrypt the nodes' own traffic."`
	CiliumHostFirewall   *bool  `json:"cilium_enable_host_firewall,omitzero" to:"cilium:hostFirewall/enabled" doc:"Enforce policies on the hosts too."`
	CiliumPolicyAudit    *bool  `json:"cilium_policy_audit_mode,omitzero" to:"cilium:policyAuditMode" doc:"Log what policies would drop, and drop nothing."`
	CiliumBandwidth      *bool  `json:"cilium_enable_bandwidth_manager,omitzero" to:"cilium:bandwidthManager/enabled" doc:"Enforce pods' bandwidth annotations."`
	CiliumBBR            *bool  `json:"cilium_enable_bandwidth_manager_bbr,omitzero" to:"cilium:bandwidthManager/bbr" doc:"Give pods BBR congestion control."`

	CiliumHubble              bool              `json:"cilium_enable_hubble,omitzero" to:"cilium:hubble/enabled cilium:hubble/relay/enabled" doc:"Run Hubble and its relay."`
	CiliumHubbleUI            *bool             `json:"cilium_enable_hubble_ui,omitzero" to:"cilium:hubble/ui/enabled" doc:"Run its UI. Unset, it follows cilium_enable_hubble."`
	CiliumHubbleMetrics       []string          `json:"cilium_hubble_metrics,omitzero" to:"cilium:hubble/metrics/enabled" doc:"The metrics that Hubble serves."`
	CiliumPrometheus          *bool             `json:"cilium_enable_prometheus,omitzero" to:"cilium:prometheus/enabled" doc:"Serve the agent's metrics."`
	CiliumDebug               *bool             `json:"cilium_debug,omitzero" to:"cilium:debug/enabled" doc:"Log more."`
	CiliumMonitorAggregation  string            `json:"cilium_monitor_aggregation,omitzero" to:"cilium:bpf/monitorAggregation" choices:"none,low,medium,maximum" doc:"How many of a connection's events are merged."`
	CiliumPreallocate         *bool             `json:"cilium_preallocate_bpf_maps,omitzero" to:"cilium:bpf/preallocateMaps" doc:"Allocate the BPF maps' memory at the start."`
	CiliumClusterName         string            `json:"cilium_cluster_name,omitzero" to:"cilium:cluster/name" format:"name" doc:"The cluster's name in a cluster mesh."`
	CiliumClusterID           *int              `json:"cilium_cluster_id,omitzero" to:"cilium:cluster/id" min:"0" max:"511" doc:"Its number there."`
	CiliumCgroupAutoMount     *bool             `json:"cilium_cgroup_auto_mount,omitzero" to:"cilium:cgroup/autoMount/enabled" doc:"Let Cilium mount cgroup v2."`
	CiliumCgroupRoot          string            `json:"cilium_cgroup_host_root,omitzero" to:"cilium:cgroup/hostRoot" format:"path" doc:"Where."`
	CiliumOperatorReplicas    *int              `json:"cilium_operator_replicas,omitzero" to:"cilium:operator/replicas" min:"1" doc:"The operator's pods. Unset, they are 2, or 1 on a single node."`
	CiliumOperatorTolerations []any             `json:"cilium_operator_tolerations,omitzero" to:"cilium:operator/tolerations" doc:"Their tolerations. Unset, they tolerate everything."`
	CiliumOperatorArgs        []string          `json:"cilium_operator_extra_args,omitzero" to:"cilium:operator/extraArgs" doc:"More flags for the operator."`
	CiliumAgentArgs           []string          `json:"cilium_agent_extra_args,omitzero" to:"cilium:extraArgs" doc:"More flags for the agent."`
	CiliumAgentVolumes        []any             `json:"cilium_agent_extra_volumes,omitzero" to:"cilium:extraVolumes" doc:"More volumes for it."`
	CiliumAgentMounts         []any             `json:"cilium_agent_extra_volume_mounts,omitzero" to:"cilium:extraVolumeMounts" doc:"Their mounts."`
	CiliumCPURequests         string            `json:"cilium_cpu_requests,omitzero" strands:"true" to:"cilium:resources/requests/cpu" format:"quantity" doc:"The CPU that the agent asks for."`
	CiliumMemoryRequests      string            `json:"cilium_memory_requests,omitzero" to:"cilium:resources/requests/memory" format:"quantity" doc:"The memory that it asks for."`
	CiliumCPULimit            string            `json:"cilium_cpu_limit,omitzero" to:"cilium:resources/limits/cpu" format:"quantity" doc:"Its limit of CPU."`
	CiliumMemoryLimit         string            `json:"cilium_memory_limit,omitzero" to:"cilium:resources/limits/memory" format:"quantity" doc:"Its limit of memory."`
	CiliumExtraConfig         map[string]string `json:"cilium_config_extra_vars,omitzero" to:"cilium:extraConfig" secret:"true" doc:"More keys for the ConfigMap cilium-config."`
	CiliumExtraValues         map[string]any    `json:"cilium_extra_values,omitzero" to:"-" secret:"true" doc:"More values for the chart, which win over all others."`
}

// BalancerPool holds addresses that Cilium gives to load balancers.
type BalancerPool struct {
	Name   string   `json:"name" format:"name"`
	CIDRs  []string `json:"cidrs,omitzero"`
	Ranges []struct {
		Start string `json:"start" format:"ip"`
		Stop  string `json:"stop,omitzero" format:"ip"`
	} `json:"ranges,omitzero"`
}

// NamedSpec is an object of a kind that its variable implies.
type NamedSpec struct {
	Name   string            `json:"name" format:"name"`
	Labels map[string]string `json:"labels,omitzero"`
	Spec   map[string]any    `json:"spec"`
}

// CiliumReplacesKubeProxy reads both today's and the older spelling, and the chart's own value.
func (c Cilium) CiliumReplacesKubeProxy() bool {
	if given, ok := decode.Boolean(c.CiliumExtraValues["kubeProxyReplacement"]); ok {
		return given
	}
	return c.CiliumKubeProxyReplacement == "true" || c.CiliumKubeProxyReplacement == "strict"
}

// oldestCilium is the first minor version whose chart takes the values that Pinion sets.
const oldestCilium = 16

func (h *Host) validateCilium(r *report) {
	if h.KubeNetworkPlugin != "cilium" {
		return
	}
	replaces := h.CiliumReplacesKubeProxy()
	if h.KubeProxyRemove && !replaces {
		r.cannotBuild("kube_proxy_remove", "nothing that serves Services", "remove it, or set cilium_kube_proxy_replacement: true")
	}
	h.KubeProxyRemove = h.KubeProxyRemove || replaces
	if h.CiliumVersion != "" && catalog.Minor(h.CiliumVersion) < oldestCilium {
		r.cannotBuild("cilium_version", fmt.Sprintf("a Cilium before 1.%d", oldestCilium), "remove it, or use a newer one")
	}
	const deletesMultus, fix = "it makes Cilium delete Multus's config", "set it to false, or turn Multus off"
	if exclusive, _ := decode.Boolean(tree.At(h.CiliumExtraValues, "cni", "exclusive")); exclusive && h.KubeNetworkPluginMultus {
		r.refuse("cilium_extra_values", "has cni.exclusive, and "+deletesMultus, fix)
	}
	if h.CiliumExclusive != nil && *h.CiliumExclusive && h.KubeNetworkPluginMultus {
		r.refuse("cilium_cni_exclusive", deletesMultus, fix)
	}
	if h.CiliumEncryption && h.CiliumEncryptionType != "wireguard" && h.CiliumIPsecKey == "" && tree.At(h.CiliumExtraValues, "encryption", "type") != "wireguard" {
		r.cannotBuild("cilium_ipsec_key", "IPsec and no key for it", "set the key, or cilium_encryption_type: wireguard")
	}
	if h.CiliumL2Announcements && !replaces {
		r.cannotBuild("cilium_l2announcements", "announcements that Cilium would not make", "set cilium_kube_proxy_replacement: true")
	}
	if h.CiliumDirectRoutes != nil && *h.CiliumDirectRoutes && h.CiliumTunnelMode != "disabled" && h.CiliumExtraValues["routingMode"] != "native" {
		r.cannotBuild("cilium_auto_direct_node_routes", "direct routes beside a tunnel", "set cilium_tunnel_mode: disabled")
	}
}
