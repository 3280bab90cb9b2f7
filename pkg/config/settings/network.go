package settings

// Network holds the default network and kube-proxy.
type Network struct {
	KubePodsSubnet        string   `json:"kube_pods_subnet" default:"10.233.64.0/18" scope:"cluster" format:"cidr" doc:"The addresses of pods."`
	KubeServiceAddresses  string   `json:"kube_service_addresses" default:"10.233.0.0/18" scope:"cluster" format:"cidr" doc:"The addresses of Services."`
	KubeNetworkNodePrefix int      `json:"kube_network_node_prefix" default:"24" scope:"cluster" min:"8" max:"30" doc:"The prefix length of each node's share of kube_pods_subnet."`
	KubeNetworkPlugin     string   `json:"kube_network_plugin" default:"flannel" scope:"cluster" choices:"flannel,cni,none,custom_cni,calico,cilium,kube-ovn,kube-router,macvlan,cloud,weave" doc:"The default network. Pinion installs flannel, applies your manifests for custom_cni, and installs none for cni and none. The others it can only adopt."`
	CustomCNIManifests    []string `json:"custom_cni_manifests" scope:"cluster" doc:"Manifest files on the controller, applied for custom_cni. A relative path starts at the inventory's directory."`
	FlannelBackendType    string   `json:"flannel_backend_type" default:"vxlan" scope:"cluster" choices:"vxlan,host-gw,wireguard" doc:"How flannel carries traffic between nodes."`
	FlannelInterface      string   `json:"flannel_interface" scope:"cluster" format:"interface" doc:"The interface that flannel uses."`

	KubeProxyMode      string `json:"kube_proxy_mode" default:"iptables" scope:"cluster" choices:"iptables,ipvs,nftables" doc:"How kube-proxy programs Services."`
	KubeProxyStrictARP bool   `json:"kube_proxy_strict_arp" scope:"cluster" doc:"Strict ARP in ipvs mode, which MetalLB needs."`
	KubeProxyRemove    bool   `json:"kube_proxy_remove" scope:"cluster" doc:"Install no kube-proxy, for a default network that replaces it."`
	// The three conntrack values are nil when unset: zero tells kube-proxy to leave the kernel's value alone.
	KubeProxyConntrackMaxPerCore            *int      `json:"kube_proxy_conntrack_max_per_core" scope:"cluster" min:"0" doc:"Tracked connections per core. 0 keeps the kernel's limit."`
	KubeProxyConntrackTCPCloseWaitTimeout   *Duration `json:"kube_proxy_conntrack_tcp_close_wait_timeout" scope:"cluster" doc:"How long a connection in CLOSE_WAIT is tracked. 0 keeps the kernel's value."`
	KubeProxyConntrackTCPEstablishedTimeout *Duration `json:"kube_proxy_conntrack_tcp_established_timeout" scope:"cluster" doc:"How long an idle connection is tracked. 0 keeps the kernel's value."`
}
