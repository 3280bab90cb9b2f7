package settings

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-version"

	"pinion/pkg/base/decode"
)

// KubeVIP holds what all control planes' kube-vip share. The place kube-vip is its environment.
type KubeVIP struct {
	KubeVIPEnabled bool `json:"kube_vip_enabled,omitzero" to:"-" doc:"Run kube-vip on the control planes."`

	KubeVIPShared `when:"kube_vip_enabled"`
}

// KubeVIPShared is read while kube-vip is on.
type KubeVIPShared struct {
	VIPForAPI          bool   `json:"kube_vip_controlplane_enabled,omitzero" to:"kube-vip:cp_enable" doc:"Keep kube_vip_address on a control plane whose API server works."`
	VIPAddress         string `json:"kube_vip_address,omitzero" to:"kube-vip:address" format:"host" doc:"That address, which no other machine may have."`
	VIPPrefix          int    `json:"kube_vip_cidr,omitzero" to:"-" min:"1" max:"128" doc:"The prefix length of its addresses. Unset, each stands alone."`
	VIPForServices     bool   `json:"kube_vip_services_enabled,omitzero" to:"kube-vip:svc_enable" doc:"Announce the addresses that LoadBalancer Services ask for."`
	VIPByARP           bool   `json:"kube_vip_arp_enabled,omitzero" to:"kube-vip:vip_arp" doc:"Announce by ARP, or by NDP for IPv6."`
	VIPByBGP           bool   `json:"kube_vip_bgp_enabled,omitzero" to:"kube-vip:bgp_enable" doc:"Announce by BGP."`
	VIPElection        *bool  `json:"kube_vip_leader_election_enabled,omitzero" to:"kube-vip:vip_leaderelection" doc:"Let one control plane at a time have the address. Unset, it follows kube_vip_arp_enabled."`
	VIPServiceElection bool   `json:"kube_vip_enableServicesElection,omitzero" to:"kube-vip:svc_election" doc:"Elect a holder for each Service."`
	VIPLease           string `json:"kube_vip_leasename,omitzero" to:"kube-vip:vip_leasename" format:"name" doc:"The Lease of the address's holder."`
	VIPServiceLease    string `json:"kube_vip_svc_leasename,omitzero" to:"kube-vip:svc_leasename" format:"name" doc:"That of the Services' holder."`
	VIPLeaseDuration   int    `json:"kube_vip_leaseduration,omitzero" to:"kube-vip:vip_leaseduration" min:"1" doc:"The seconds for which the others wait for a silent holder. Unset, it is 5."`
	VIPRenewDeadline   int    `json:"kube_vip_renewdeadline,omitzero" to:"kube-vip:vip_renewdeadline" min:"1" doc:"The seconds for which the holder tries to renew its lease. Unset, it is 3."`
	VIPRetryPeriod     int    `json:"kube_vip_retryperiod,omitzero" to:"kube-vip:vip_retryperiod" min:"1" doc:"The seconds between tries. Unset, it is 1."`
	VIPBalances        bool   `json:"kube_vip_lb_enable,omitzero" to:"kube-vip:lb_enable" doc:"Have the holder spread connections over the API servers, with ipvs."`
	VIPLabelsNode      bool   `json:"kube_vip_enable_node_labeling,omitzero" to:"kube-vip:enable_node_labeling" doc:"Label the holder's Node."`
	VIPMetrics         bool   `json:"kube_vip_metrics_enabled,omitzero" to:"-" doc:"Serve its metrics, on every address and without TLS."`
	VIPMetricsPort     int    `json:"kube_vip_metrics_port,omitzero" to:"-" min:"1" max:"65535" doc:"Their port. Unset, it is 2112."`
}

// KubeVIPHost holds what may differ between the control planes.
type KubeVIPHost struct {
	VIPInterface         string   `json:"kube_vip_interface,omitzero" to:"kube-vip:vip_interface" format:"interface" doc:"The interface that gets the address. Unset, it is that of ip, or lo with BGP."`
	VIPServicesInterface string   `json:"kube_vip_services_interface,omitzero" to:"kube-vip:vip_servicesinterface" format:"interface" doc:"Another one for the Services' addresses."`
	VIPRouterID          string   `json:"kube_vip_bgp_routerid,omitzero" to:"kube-vip:bgp_routerid" format:"ipv4" doc:"The host's BGP router id. Unset, it is ip."`
	VIPLocalAS           int64    `json:"kube_vip_local_as,omitzero" to:"kube-vip:bgp_as" min:"1" max:"4294967295" doc:"Its AS number. Unset, it is 65000."`
	VIPSourceIP          string   `json:"kube_vip_bgp_sourceip,omitzero" to:"kube-vip:bgp_sourceip" format:"ip" doc:"The address from which it dials its routers."`
	VIPSourceInterface   string   `json:"kube_vip_bgp_sourceif,omitzero" to:"kube-vip:bgp_sourceif" format:"interface" doc:"Or else the interface."`
	VIPPeerAddress       string   `json:"kube_vip_bgp_peeraddress,omitzero" to:"-" format:"ip" doc:"A router."`
	VIPPeerAS            int64    `json:"kube_vip_bgp_peeras,omitzero" to:"-" min:"1" max:"4294967295" doc:"Its AS number. Unset, it is 65000."`
	VIPPeerPassword      string   `json:"kube_vip_bgp_peerpass,omitzero" to:"-" secret:"true" doc:"Its password."`
	VIPPeers             []string `json:"kube_vip_bgppeers,omitzero" to:"-" secret:"true" doc:"More routers, each as ADDRESS:AS:PASSWORD:MULTIHOP. The last two may be left out, and an IPv6 address has brackets."`
}

// Router is a BGP peer of kube-vip's, with the keys of its config file.
type Router struct {
	Address  string
	AS       uint64
	Password string
	MultiHop bool
}

var routerForm = regexp.MustCompile(`^(?:\[(.+?)\]|([\d.]+)):(\d+)(?::([^:]*)(?::(true|false|))?)?$`)

// Routers returns all of the host's. One that cannot be read has no address.
func (k KubeVIPHost) Routers() (routers []Router) {
	if k.VIPPeerAddress != "" {
		routers = append(routers, Router{Address: k.VIPPeerAddress, AS: uint64(cmp.Or(k.VIPPeerAS, 65000)), Password: k.VIPPeerPassword})
	}
	for _, text := range k.VIPPeers {
		var router Router
		if part := routerForm.FindStringSubmatch(text); part != nil && decode.Fits("ip", part[1]+part[2]) {
			if as, err := strconv.ParseUint(part[3], 10, 32); err == nil {
				router = Router{part[1] + part[2], as, part[4], part[5] == "true"}
			}
		}
		routers = append(routers, router)
	}
	return routers
}

// VirtualAddress is the one that kube-vip keeps for the API servers, or "".
func (c Cluster) VirtualAddress() string {
	if c.KubeVIPEnabled && c.VIPForAPI {
		return c.VIPAddress
	}
	return ""
}

// DialsVirtualAddress reports whether the cluster's own nodes depend on it.
func (c Cluster) DialsVirtualAddress() bool {
	return c.LoadBalancerAPIServer != nil && c.LoadBalancerAPIServer.Address == c.VirtualAddress()
}

func (h *Host) validateKubeVIP(r *report) {
	if !h.ControlPlane {
		h.KubeVIPHost = KubeVIPHost{}
	}
	if !h.KubeVIPEnabled {
		return
	}
	h.VIPElection = cmp.Or(h.VIPElection, new(h.VIPByARP))
	h.VIPLeaseDuration, h.VIPRenewDeadline, h.VIPRetryPeriod = cmp.Or(h.VIPLeaseDuration, 5), cmp.Or(h.VIPRenewDeadline, 3), cmp.Or(h.VIPRetryPeriod, 1)
	switch {
	case h.VIPByARP == h.VIPByBGP:
		r.stop("kube_vip_arp_enabled", "kube-vip announces by either ARP or BGP", "set one of this and kube_vip_bgp_enabled to true")
	case !h.VIPForAPI && !h.VIPForServices:
		r.stop("kube_vip_controlplane_enabled", "kube-vip would have nothing to announce", "set this or kube_vip_services_enabled to true")
	case h.VIPByBGP && h.VIPPrefix != 0 && h.VIPPrefix != map[bool]int{false: 32, true: 128}[strings.Contains(h.VIPAddress, ":")]:
		r.stop("kube_vip_cidr", "would make that whole network the host's own, since with BGP the address is on lo", "remove it")
	case h.VIPByARP && !*h.VIPElection:
		r.stop("kube_vip_leader_election_enabled", "is false, so every control plane would answer ARP for one address", "remove it")
	case h.VIPLeaseDuration <= h.VIPRenewDeadline || 5*h.VIPRenewDeadline <= 6*h.VIPRetryPeriod:
		r.stop("kube_vip_renewdeadline", "must be below kube_vip_leaseduration, and over 1.2 times kube_vip_retryperiod", "keep the proportions of the defaults: 5, 3 and 1")
	case h.VIPByARP && h.Cluster.Catalog().ProxyMode == "ipvs" && !h.KubeProxyStrictARP:
		r.stop("kube_proxy_strict_arp", "is false, so under ipvs every node would answer ARP for kube-vip's addresses", "set it to true")
	}
	if given, err := version.NewVersion(h.KubeVIPVersion); err == nil && given.LessThan(version.Must(version.NewVersion("1.0.3"))) {
		r.cannotBuild("kube_vip_version", "a kube-vip before 1.0.3", "remove it, or use a newer one")
	}
	if h.VIPForAPI && !r.refused("kube_vip_address") {
		h.validateVirtualAddress(r)
	}
	if h.VIPByBGP && h.ControlPlane {
		h.validateRouters(r)
	}
}

func (h *Host) validateVirtualAddress(r *report) {
	const variable = "kube_vip_address"
	address, err := netip.ParseAddr(h.VIPAddress)
	if err != nil || !address.IsGlobalUnicast() {
		r.stop(variable, "is not the IP address that the control planes are to share", "set it to a free address; a name for it goes in supplementary_addresses_in_ssl_keys")
		return
	}
	if lb := h.LoadBalancerAPIServer; lb != nil && lb.Address == h.VIPAddress {
		lb.Address = address.String()
	}
	holds := func(network string) bool {
		prefix, _ := netip.ParsePrefix(network) // The zero value holds nothing.
		return prefix.Contains(address)
	}
	switch h.VIPAddress = address.String(); {
	case h.VIPAddress == h.IP, h.VIPAddress == h.IP6, h.VIPAddress == h.AccessIP, h.VIPAddress == h.AnsibleHost:
		r.stop(variable, "is the address of "+h.Name, "choose one that no machine has")
	case h.RangeOf(h.VIPAddress) != "":
		r.stop(variable, "is inside "+h.RangeOf(h.VIPAddress), "choose one on the hosts' network")
	case h.VIPPrefix > address.BitLen() || address.Is6() && h.VIPPrefix != 0 && h.VIPPrefix < 64:
		r.stop("kube_vip_cidr", fmt.Sprintf("/%d does not suit %s", h.VIPPrefix, address), "remove it")
	case h.VIPBalances && h.Cluster.Catalog().ProxyMode == "ipvs" && !slices.ContainsFunc(h.KubeProxyExcludeCIDRs, holds):
		r.stop("kube_proxy_exclude_cidrs", "lacks kube_vip_address, so kube-proxy would delete kube-vip's balancer", "add "+netip.PrefixFrom(address, address.BitLen()).String())
	case h.DialsVirtualAddress() && h.LoadBalancerAPIServer.Port != h.KubeAPIServerPort:
		r.stop("loadbalancer_apiserver", "has another port than kube_apiserver_port, and kube-vip only moves the address", fmt.Sprintf("use the port %d", h.KubeAPIServerPort))
	}
}

func (h *Host) validateRouters(r *report) {
	routers := h.Routers()
	for _, router := range routers {
		if router.Address == "" {
			r.stop("kube_vip_bgppeers", "an item is not ADDRESS:AS:PASSWORD:MULTIHOP", "write it like 192.0.2.1:65000::false")
			return
		}
	}
	switch {
	case routers == nil:
		r.stop("kube_vip_bgp_peeraddress", "is unset, and so is kube_vip_bgppeers", "name a router in one of them")
	case h.VIPSourceIP != "" && h.VIPSourceInterface != "":
		r.stop("kube_vip_bgp_sourceif", "is set beside kube_vip_bgp_sourceip", "remove one")
	case !h.IPv4 && h.VIPRouterID == "":
		r.stop("kube_vip_bgp_routerid", "is unset, and the host has no IPv4 address to take its place", "give each control plane its own, such as 0.0.0.1")
	}
}
