package settings

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"pinion/pkg/config/catalog"
)

// Calico holds Calico's variables. The place calico is the environment of calico-node.
type Calico struct {
	CalicoBackend      string `json:"calico_network_backend,omitzero" to:"-" choices:"vxlan,bird,none" doc:"vxlan runs no BGP daemon, and bird does. Unset, it is bird where another variable needs BGP. It cannot change later."`
	CalicoVXLANMode    string `json:"calico_vxlan_mode,omitzero" to:"-" choices:"Always,CrossSubnet,Never" doc:"When traffic between nodes goes through VXLAN. Unset, it is Always, or Never with IPIP."`
	CalicoIPIPMode     string `json:"calico_ipip_mode,omitzero" to:"-" choices:"Always,CrossSubnet,Never" doc:"When it goes through IPIP. Unset, it is Never."`
	CalicoVXLANVNI     *int   `json:"calico_vxlan_vni,omitzero" to:"calico:FELIX_VXLANVNI" min:"0" max:"16777215" doc:"The VXLAN network's number. Unset, it is 4096."`
	CalicoVXLANPort    *int   `json:"calico_vxlan_port,omitzero" to:"calico:FELIX_VXLANPORT" min:"1" max:"65535" doc:"Its UDP port. Unset, it is 4789."`
	CalicoMTU          int    `json:"calico_mtu,omitzero" to:"-" min:"0" max:"65535" doc:"The MTU of pods and tunnels. Unset, Calico works it out."`
	CalicoVethMTU      int    `json:"calico_veth_mtu,omitzero" to:"-" min:"0" max:"65535" doc:"The MTU of tunnels, where it is not calico_mtu."`
	CalicoMTUPattern   string `json:"calico_felix_mtu_iface_pattern,omitzero" to:"calico:FELIX_MTUIFACEPATTERN" doc:"A pattern for the interfaces from which Calico works the MTU out."`
	CalicoIPAutoMethod string `json:"calico_ip_auto_method,omitzero" to:"calico:IP_AUTODETECTION_METHOD" doc:"How a node's address is found, such as interface=eth1. Unset, it is the Node's own."`
	CalicoWireGuard    bool   `json:"calico_wireguard_enabled,omitzero" to:"calico:FELIX_WIREGUARDENABLED" doc:"Encrypt pods' traffic between nodes."`

	CalicoPoolName        string         `json:"calico_pool_name,omitzero" to:"-" format:"name" doc:"The name of the address pool. Unset, it is default-pool. It cannot change later."`
	CalicoPoolCIDR        string         `json:"calico_pool_cidr,omitzero" to:"-" format:"cidr" doc:"Its addresses, within kube_pods_subnet. Unset, it has them all. It cannot change later."`
	CalicoBlockSize       int            `json:"calico_pool_blocksize,omitzero" to:"-" min:"20" max:"32" doc:"The prefix length of the blocks that nodes take from it. Unset, it is 26. It cannot change later."`
	CalicoNAT             *bool          `json:"nat_outgoing,omitzero" to:"-" doc:"Masquerade traffic that leaves the pool. Unset, it is true."`
	CalicoPoolCIDR6       string         `json:"calico_pool_cidr_ipv6,omitzero" to:"-" when:"ipv6_stack" format:"cidr6" doc:"The addresses of the IPv6 pool, within kube_pods_subnet_ipv6. It cannot change later."`
	CalicoBlockSize6      int            `json:"calico_pool_blocksize_ipv6,omitzero" to:"-" when:"ipv6_stack" min:"116" max:"128" doc:"The prefix length of its blocks. Unset, it is 122. It cannot change later."`
	CalicoVXLANMode6      string         `json:"calico_vxlan_mode_ipv6,omitzero" to:"-" when:"ipv6_stack" choices:"Always,CrossSubnet,Never" doc:"When its traffic goes through VXLAN. Unset, it is Always."`
	CalicoNAT6            bool           `json:"nat_outgoing_ipv6,omitzero" to:"-" when:"ipv6_stack" doc:"Masquerade traffic that leaves it."`
	CalicoIPAutoMethod6   string         `json:"calico_ip6_auto_method,omitzero" to:"calico:IP6_AUTODETECTION_METHOD" when:"ipv6_stack" doc:"How a node's IPv6 address is found. Unset, it is the Node's own."`
	CalicoHostLocal       bool           `json:"calico_ipam_host_local,omitzero" to:"calico:USE_POD_CIDR" doc:"Take pods' addresses from their Node's podCIDR, in place of blocks. It cannot change later."`
	CalicoStrictAffinity  *bool          `json:"calico_ipam_strictaffinity,omitzero" to:"calico-ipam:strictAffinity" doc:"Never borrow an address from another node's block."`
	CalicoAutoAllocate    *bool          `json:"calico_ipam_autoallocateblocks,omitzero" to:"calico-ipam:autoAllocateBlocks" doc:"Give a node another block when its own are full."`
	CalicoMaxBlocks       *int           `json:"calico_ipam_maxblocksperhost,omitzero" to:"calico-ipam:maxBlocksPerHost" min:"0" doc:"The most blocks for one node."`
	CalicoCNIName         string         `json:"calico_cni_name,omitzero" to:"-" format:"word" doc:"The name of the CNI network. Unset, it is k8s-pod-network. It cannot change later."`
	CalicoAllowForwarding *bool          `json:"calico_allow_ip_forwarding,omitzero" to:"calico-cni:container_settings/allow_ip_forwarding" doc:"Let pods forward packets."`
	CalicoFeatureControl  map[string]any `json:"calico_feature_control,omitzero" to:"calico-cni:feature_control" doc:"The CNI plugin's feature switches."`

	CalicoAS                  int64    `json:"global_as_num,omitzero" to:"calico-bgp:asNumber" min:"1" max:"4294967295" doc:"The nodes' AS number. Unset, it is 64512."`
	CalicoBGPPort             *int     `json:"calico_bgp_listen_port,omitzero" to:"calico-bgp:listenPort" min:"1" max:"65535" doc:"The port on which nodes take BGP sessions."`
	CalicoPeerWithRouter      bool     `json:"peer_with_router,omitzero" to:"-" doc:"Peer with the routers in peers, in place of the other nodes."`
	CalicoAdvertiseClusterIPs bool     `json:"calico_advertise_cluster_ips,omitzero" to:"-" doc:"Announce kube_service_addresses."`
	CalicoAdvertiseExternal   []string `json:"calico_advertise_service_external_ips,omitzero" to:"-" format:"cidr" doc:"The ranges of Services' external addresses to announce."`
	CalicoAdvertiseBalancers  []string `json:"calico_advertise_service_loadbalancer_ips,omitzero" to:"-" format:"cidr" doc:"The ranges of load balancers' addresses to announce."`

	CalicoTypha           bool              `json:"typha_enabled,omitzero" to:"-" doc:"Put Typha between the nodes and the API server, which suits more than 50 nodes."`
	CalicoTyphaReplicas   int               `json:"typha_replicas,omitzero" to:"-" min:"1" doc:"The number of its pods."`
	CalicoIPTablesBackend string            `json:"calico_iptables_backend,omitzero" to:"calico:FELIX_IPTABLESBACKEND" choices:"Auto,Legacy,NFT" doc:"Which iptables Calico uses."`
	CalicoNFTablesMode    string            `json:"calico_nftable_mode,omitzero" to:"calico:FELIX_NFTABLESMODE" choices:"Enabled,Disabled,Auto" doc:"Use nftables in its place. Unset, it follows kube_proxy_mode."`
	CalicoChainInsertMode string            `json:"calico_felix_chaininsertmode,omitzero" to:"calico:FELIX_CHAININSERTMODE" choices:"Insert,Append" doc:"Whether Calico's rules come before the host's own."`
	CalicoToHostAction    string            `json:"calico_endpoint_to_host_action,omitzero" to:"calico:FELIX_DEFAULTENDPOINTTOHOSTACTION" choices:"RETURN,ACCEPT,DROP" doc:"What becomes of a pod's traffic to its own host. Unset, it is RETURN: the host's firewall decides."`
	CalicoFloatingIPs     string            `json:"calico_felix_floating_ips,omitzero" to:"calico:FELIX_FLOATINGIPS" choices:"Enabled,Disabled" doc:"Route floating addresses to pods."`
	CalicoFeatureOverride string            `json:"calico_feature_detect_override,omitzero" to:"calico:FELIX_FEATUREDETECTOVERRIDE" doc:"Overrides of what Felix detects, such as ChecksumOffloadBroken=true."`
	CalicoHealthHost      string            `json:"calico_healthhost,omitzero" to:"calico:FELIX_HEALTHHOST" format:"host" doc:"Where Felix answers health checks."`
	CalicoLogLevel        string            `json:"calico_loglevel,omitzero" to:"calico:FELIX_LOGSEVERITYSCREEN" choices:"debug,info,warning,error,fatal" doc:"How much Felix logs."`
	CalicoUsageReporting  *bool             `json:"calico_usage_reporting,omitzero" to:"calico:FELIX_USAGEREPORTINGENABLED" doc:"Send usage reports to Calico's makers. Unset, it is false."`
	CalicoMetrics         *bool             `json:"calico_felix_prometheusmetricsenabled,omitzero" to:"calico:FELIX_PROMETHEUSMETRICSENABLED" doc:"Serve Felix's metrics."`
	CalicoMetricsPort     *int              `json:"calico_felix_prometheusmetricsport,omitzero" to:"calico:FELIX_PROMETHEUSMETRICSPORT" min:"1" max:"65535" doc:"Their port."`
	CalicoCPURequests     string            `json:"calico_node_cpu_requests,omitzero" strands:"true" to:"calico-resources:requests/cpu" format:"quantity" doc:"The CPU that calico-node asks for."`
	CalicoMemoryRequests  string            `json:"calico_node_memory_requests,omitzero" to:"calico-resources:requests/memory" format:"quantity" doc:"The memory that it asks for."`
	CalicoCPULimit        string            `json:"calico_node_cpu_limit,omitzero" to:"calico-resources:limits/cpu" format:"quantity" doc:"Its limit of CPU. 0 is none."`
	CalicoMemoryLimit     string            `json:"calico_node_memory_limit,omitzero" to:"calico-resources:limits/memory" format:"quantity" doc:"Its limit of memory."`
	CalicoExtraEnvs       map[string]string `json:"calico_node_extra_envs,omitzero" to:"-" secret:"true" doc:"More of its environment."`
	CalicoExtraValues     Patches           `json:"calico_extra_values,omitzero" to:"-" secret:"true" doc:"Patches to the manifest, by KIND/NAME."`
}

// CalicoHost holds a node's own part in BGP.
type CalicoHost struct {
	CalicoLocalAS int64  `json:"local_as,omitzero" to:"-" min:"1" max:"4294967295" doc:"The node's own AS number, in place of global_as_num."`
	CalicoPeers   []Peer `json:"peers,omitzero" to:"-" doc:"The node's routers: a list of router_id and as, with any of name, scope (node or global), filters, sourceaddress and numallowedlocalasnumbers."`
}

// Peer is a router with which Calico has a BGP session.
type Peer struct {
	Name           string   `json:"name,omitzero" format:"name"`
	RouterID       string   `json:"router_id" format:"listen"`
	AS             int64    `json:"as" min:"1" max:"4294967295"`
	Scope          string   `json:"scope,omitzero" choices:"node,global"`
	Filters        []string `json:"filters,omitzero" format:"name"`
	SourceAddress  string   `json:"sourceaddress,omitzero" choices:"UseNodeIP,None"`
	AllowedLocalAS int      `json:"numallowedlocalasnumbers,omitzero" min:"0"`
}

// oldestCalico is the minor version from which its manifests have the shape that Pinion patches.
const oldestCalico = 29

// CalicoModes returns the backend and the pool's two modes, with each one that is unset suiting the others.
func (c Calico) CalicoModes() (backend, vxlan, ipip string) {
	backend, vxlan, ipip = "vxlan", "Always", cmp.Or(c.CalicoIPIPMode, "Never")
	if ipip != "Never" {
		vxlan = "Never"
	}
	if vxlan = cmp.Or(c.CalicoVXLANMode, vxlan); vxlan == "Never" || c.calicoSpeaksBGP() {
		backend = "bird"
	}
	return cmp.Or(c.CalicoBackend, backend), vxlan, ipip
}

func (c Calico) calicoSpeaksBGP() bool {
	return c.CalicoPeerWithRouter || c.CalicoAdvertiseClusterIPs || len(c.CalicoAdvertiseExternal)+len(c.CalicoAdvertiseBalancers) > 0
}

// Pool is one family's pool of Calico's.
type Pool struct {
	Family
	CIDR, VXLAN, IPIP string
	BlockSize         int
	NAT               bool
}

// CalicoPools returns one for each family.
func (c Cluster) CalicoPools() (pools []Pool) {
	_, vxlan, ipip := c.CalicoModes()
	for _, f := range c.InUse() {
		pool := Pool{f, cmp.Or(c.CalicoPoolCIDR, f.Pods), vxlan, ipip, cmp.Or(c.CalicoBlockSize, 26), *cmp.Or(c.CalicoNAT, new(true))}
		if f.Name == "ipv6" {
			pool = Pool{f, cmp.Or(c.CalicoPoolCIDR6, f.Pods), cmp.Or(c.CalicoVXLANMode6, "Always"), "Never", cmp.Or(c.CalicoBlockSize6, 122), c.CalicoNAT6}
		}
		pools = append(pools, pool)
	}
	return pools
}

func (h *Host) validateCalico(r *report) {
	if h.KubeNetworkPlugin != "calico" {
		return
	}
	if h.CalicoVersion != "" && catalog.Minor(h.CalicoVersion) < oldestCalico {
		r.cannotBuild("calico_version", fmt.Sprintf("a Calico before 3.%d", oldestCalico), "remove it, or use a newer one")
	}
	switch backend, vxlan, ipip := h.CalicoModes(); {
	case backend == "none":
		r.cannotBuild("calico_network_backend", "a Calico that routes nothing", "use vxlan or bird")
	case vxlan != "Never" && ipip != "Never":
		r.cannotBuild("calico_ipip_mode", "both IPIP and VXLAN in one pool", "set this or calico_vxlan_mode to Never")
	case backend == "vxlan" && (vxlan == "Never" || h.calicoSpeaksBGP()):
		r.cannotBuild("calico_network_backend", "routes that need BGP, and no BGP daemon", "use bird, or remove it")
	case backend == "vxlan" && h.CalicoVXLANMode6 == "Never":
		r.cannotBuild("calico_vxlan_mode_ipv6", "routes that need BGP, and no BGP daemon", "remove it, or set calico_network_backend: bird")
	case h.CalicoHostLocal && h.IPv6:
		r.cannotBuild("calico_ipam_host_local", "IPv6 without Calico's own addresses", "remove it")
	case backend == "bird" && !h.IPv4:
		r.cannotBuild("calico_network_backend", "BGP with no IPv4 address for its router id", "use vxlan")
	case h.CalicoHostLocal && vxlan != "Never":
		r.cannotBuild("calico_ipam_host_local", "VXLAN without Calico's own addresses", "set calico_vxlan_mode: Never, or remove it")
	}
	for i, peer := range h.CalicoPeers {
		if _, err := netip.ParseAddr(strings.Split(peer.RouterID, ":")[0]); err != nil || peer.AS == 0 {
			r.refuse("peers", fmt.Sprintf("item %d lacks the router's address or its AS number", i+1), "write it like {router_id: 192.0.2.1, as: 65000}")
		}
	}
	for _, p := range h.CalicoPools() {
		switch pool, pods := netip.MustParsePrefix(p.CIDR), netip.MustParsePrefix(p.Pods); {
		case r.refused("kube_pods_subnet" + p.Suffix):
		case !pods.Contains(pool.Addr()) || pool.Bits() < pods.Bits():
			r.cannotBuild("calico_pool_cidr"+p.Suffix, "a pool outside kube_pods_subnet"+p.Suffix, "choose a part of "+p.Pods)
		case p.BlockSize < pool.Bits():
			r.refuse("calico_pool_blocksize"+p.Suffix, fmt.Sprintf("a /%d does not fit into the pool, %s", p.BlockSize, p.CIDR), fmt.Sprintf("use %d or more", pool.Bits()))
		}
	}
}

// gatherCalicoNodes gives the cluster's settings each node's part in BGP.
func (c *Cluster) gatherCalicoNodes(nodes []*loadedHost, r *report) {
	if !c.CalicoPeerWithRouter {
		return
	}
	c.CalicoNodes = map[string]CalicoHost{}
	for _, n := range nodes {
		c.CalicoNodes[n.host.NodeName()] = n.host.CalicoHost
	}
	if _, vxlan, _ := c.CalicoModes(); vxlan == "Never" && !slices.ContainsFunc(nodes, func(n *loadedHost) bool { return len(n.host.CalicoPeers) > 0 }) {
		r.warn("peer_with_router", "no host has peers, so pods reach other nodes only once you have added a BGPPeer")
	}
}
