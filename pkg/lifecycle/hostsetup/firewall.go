package hostsetup

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/firewall"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/network/defaultnet"
)

// Listeners returns the TCP ports that other hosts dial, and those used on loopback alone.
func Listeners(s settings.Host, withEtcd bool) (open, local []int) {
	if !s.EtcdOnly() {
		open, local = []int{10250}, []int{10248}
	}
	if s.ControlPlane {
		open, local = append(open, s.KubeAPIServerPort), append(local, 10257, 10259)
	}
	if withEtcd {
		open = append(open, 2379, 2380)
	}
	if s.LoadBalancerAPIServer == nil {
		local = append(local, s.APIServerProxyPort)
	}
	return open, local
}

// OpenFirewall comes before any host dials this one.
func OpenFirewall(h *host.Host, s settings.Host, f facts.Facts, peers []string) error {
	if !s.ManageFirewall {
		return firewall.Remove(h)
	}
	r := firewallRules(s, s.Etcd || f.StackedEtcd || s.ControlPlane && !s.SeparateEtcd)
	earlier, had := firewall.Stored(h)
	// An operator who has run the node so far has opened the API server to those who are to reach it.
	if r.Peers, r.Late = peers, earlier.Late || !had && f.Joined; r.Clients == nil && !r.Late {
		r.PublicPorts = append(r.PublicPorts, r.APIPort)
	}
	return firewall.Apply(h, r)
}

// AdmitPeers is for a host outside the run, which keeps the rest of its rules.
func AdmitPeers(h *host.Host, peers []string) error {
	r, found := firewall.Stored(h)
	if r.Peers = peers; !found {
		return nil
	}
	return firewall.Apply(h, r)
}

func firewallRules(s settings.Host, withEtcd bool) (r firewall.Rules) {
	open, _ := Listeners(s, withEtcd)
	for _, port := range open {
		r.PeerPorts = append(r.PeerPorts, fmt.Sprint(port, "/tcp"))
	}
	if s.EtcdOnly() {
		return r
	}
	if r.PeerPorts = append(r.PeerPorts, defaultnet.Ports(s.Cluster)...); s.ControlPlane {
		r.APIPort, r.Clients = fmt.Sprint(s.KubeAPIServerPort, "/tcp"), s.FirewallAPISources
	}
	if s.MetalLBEnabled {
		r.PeerPorts = append(r.PeerPorts, "7946/tcp", "7946/udp")
	}
	// A scraper in a pod on another node arrives with that node's address.
	if address, port, err := net.SplitHostPort(s.CPUPinningMetricsAddress); err == nil && s.CPUIsolationEnabled && !net.ParseIP(address).IsLoopback() {
		r.PeerPorts = append(r.PeerPorts, port+"/tcp")
	}
	pods, _ := s.Subnets()
	// The other modes have sent a NodePort's packets on before the firewall's rules for the host see them.
	if r.Pods = pods; s.Catalog().ProxyMode == "ipvs" {
		nodePorts := strings.TrimSpace(cmp.Or(s.NodePortRange, "30000-32767"))
		r.PublicPorts = []string{nodePorts + "/tcp", nodePorts + "/udp"}
	}
	for _, network := range s.MultusNetworks {
		if network.Type == "bridge" && network.IPAM != nil {
			if _, subnet, err := net.ParseCIDR(cmp.Or(network.IPAM.Range, network.IPAM.Subnet)); err == nil && !hasAddressIn(subnet) {
				r.Bridged = append(r.Bridged, subnet.String())
			}
		}
	}
	return r
}

// hasAddressIn tells a network of the operator's, which their own rules are for.
func hasAddressIn(subnet *net.IPNet) bool {
	addresses, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(addresses, func(a net.Addr) bool {
		own, isIP := a.(*net.IPNet)
		return isIP && subnet.Contains(own.IP)
	})
}
