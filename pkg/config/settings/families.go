package settings

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

// Families says which kinds of address pods and Services have. With both, IPv4 comes first.
type Families struct {
	IPv4 bool `json:"ipv4_stack" fixed:"podSubnet" default:"true" doc:"Give pods and Services IPv4 addresses."`
	IPv6 bool `json:"ipv6_stack" fixed:"podSubnet" doc:"Give them IPv6 addresses."`

	KubePodsSubnet6        string `json:"kube_pods_subnet_ipv6,omitzero" when:"ipv6_stack" fixed:"podSubnet" default:"fd85:ee78:d8a6:8607::1:0/112" format:"cidr6" doc:"The IPv6 addresses of pods."`
	KubeServiceAddresses6  string `json:"kube_service_addresses_ipv6,omitzero" when:"ipv6_stack" fixed:"serviceSubnet" default:"fd85:ee78:d8a6:8607::1000/116" format:"cidr6" doc:"Those of Services."`
	KubeNetworkNodePrefix6 int    `json:"kube_network_node_prefix_ipv6,omitzero" when:"ipv6_stack" fixed:"node-cidr-mask-size-ipv6" default:"120" min:"32" max:"126" doc:"The prefix length of each node's share of kube_pods_subnet_ipv6."`
}

// Node6 holds a host's IPv6 addresses.
type Node6 struct {
	IP6       string `json:"ip6,omitzero" format:"ipv6" doc:"The same as ip, for IPv6."`
	AccessIP6 string `json:"access_ip6,omitzero" format:"ipv6" doc:"The same as access_ip, where the cluster has no IPv4."`
}

// Family is one kind of address that the cluster has.
type Family struct {
	// Name is ipv4 or ipv6. Suffix ends the names of its ranges' variables, and IP is the variable of a host's address.
	Name, Suffix, IP string
	Pods, Services   string
	NodePrefix       int
}

// InUse lists the cluster's families. Its own components talk over the first.
func (c Cluster) InUse() (families []Family) {
	if c.IPv4 || !c.IPv6 {
		families = append(families, Family{"ipv4", "", "ip", c.KubePodsSubnet, c.KubeServiceAddresses, c.KubeNetworkNodePrefix})
	}
	if c.IPv6 {
		families = append(families, Family{"ipv6", "_ipv6", "ip6", c.KubePodsSubnet6, c.KubeServiceAddresses6, c.KubeNetworkNodePrefix6})
	}
	return families
}

// Subnets returns the ranges of pods and of Services, one for each family.
func (c Cluster) Subnets() (pods, services []string) {
	for _, f := range c.InUse() {
		pods, services = append(pods, f.Pods), append(services, f.Services)
	}
	return pods, services
}

// ranges has the same by variable.
func (c Cluster) ranges() map[string]string {
	all := map[string]string{}
	for _, f := range c.InUse() {
		all["kube_pods_subnet"+f.Suffix], all["kube_service_addresses"+f.Suffix] = f.Pods, f.Services
	}
	return all
}

// SetSubnets takes the families and their ranges from kubeadm's config, where commas part them.
func (c *Cluster) SetSubnets(pods, services string) {
	pick := func(list string, ipv6 bool) string {
		for text := range strings.SplitSeq(list, ",") {
			if subnet, err := netip.ParsePrefix(text); err == nil && subnet.Addr().Is6() == ipv6 {
				return subnet.String()
			}
		}
		return ""
	}
	c.KubePodsSubnet, c.KubeServiceAddresses = pick(pods, false), pick(services, false)
	c.KubePodsSubnet6, c.KubeServiceAddresses6 = pick(pods, true), pick(services, true)
	c.IPv4, c.IPv6 = c.KubePodsSubnet+c.KubeServiceAddresses != "", c.KubePodsSubnet6+c.KubeServiceAddresses6 != ""
}

// FixedIn is Fixed for a cluster that is built. config has keys and flags of kubeadm's. A variable of which it tells nothing is "".
func FixedIn(config map[string]string) map[string]string {
	values := map[string]string{}
	for _, v := range Variables() {
		if v.Fixed != "" && !strings.HasSuffix(v.Fixed, "Subnet") {
			values[v.Name] = config[v.Fixed]
		}
	}
	if mask := config["node-cidr-mask-size-ipv4"]; mask != "" {
		values["kube_network_node_prefix"] = mask
	}
	var built Cluster
	if built.SetSubnets(config["podSubnet"], config["serviceSubnet"]); built.IPv4 || built.IPv6 {
		maps.Copy(values, built.ranges())
		values["ipv4_stack"], values["ipv6_stack"] = fmt.Sprint(built.IPv4), fmt.Sprint(built.IPv6)
	}
	return values
}

// useFirstFamily has IP and AccessIP be those over which the cluster's components talk.
func (h *Host) useFirstFamily() {
	if h.IPv6 && !h.IPv4 {
		h.IP, h.AccessIP = h.IP6, h.AccessIP6
	}
}

func (h *Host) validateFamilies(r *report) {
	switch h.useFirstFamily(); {
	case !h.IPv4 && !h.IPv6:
		r.refuse("ipv4_stack", "is false, and so is ipv6_stack", "set one of them to true")
	case !h.IPv4 && h.EnableNodeLocalDNS:
		r.cannotBuild("enable_nodelocaldns", "node-local DNS without IPv4", "set it to false")
	}
	for _, f := range h.InUse() {
		if !r.refused("kube_pods_subnet"+f.Suffix, "kube_service_addresses"+f.Suffix) {
			f.validate(r)
		}
	}
	for variable, address := range map[string]string{"ip": h.IP, "ip6": h.IP6} {
		if within := h.RangeOf(address); within != "" && (variable == "ip6" || h.IPv4) {
			r.refuse(variable, address+" is inside "+within, "move that range off the hosts' network")
		}
	}
}

// RangeOf names the variable of the pods' or Services' range that holds an address, or is "".
func (c Cluster) RangeOf(address string) string {
	ip, _ := netip.ParseAddr(address) // No range holds the zero value.
	ranges := c.ranges()
	for _, variable := range slices.Sorted(maps.Keys(ranges)) {
		if netip.MustParsePrefix(ranges[variable]).Contains(ip) {
			return variable
		}
	}
	return ""
}

func (f Family) validate(r *report) {
	pods, services := netip.MustParsePrefix(f.Pods), netip.MustParsePrefix(f.Services)
	length := pods.Addr().BitLen()
	if pods.Overlaps(services) {
		r.refuse("kube_pods_subnet"+f.Suffix, fmt.Sprintf("%s overlaps kube_service_addresses%s, %s", pods, f.Suffix, services), "give pods and Services separate ranges")
	}
	if f.NodePrefix < pods.Bits() || f.NodePrefix > pods.Bits()+16 {
		r.refuse("kube_network_node_prefix"+f.Suffix, fmt.Sprintf("/%d does not suit kube_pods_subnet%s, %s", f.NodePrefix, f.Suffix, pods),
			fmt.Sprintf("use %d to %d", pods.Bits(), min(pods.Bits()+16, length-2)))
	}
	if services.Bits() > length-4 {
		r.refuse("kube_service_addresses"+f.Suffix, services.String()+" is too small for the API and DNS Services", fmt.Sprintf("use a /%d or larger", length-4))
	} else if services.Addr().Is6() && services.Bits() < 108 {
		r.cannotBuild("kube_service_addresses_ipv6", "more than 20 bits for its Services", "use a /108 or smaller")
	}
}

// checkRoom refuses a pod subnet that cannot give every node its share, where the default network uses those shares.
func (c Cluster) checkRoom(nodes int, host, r *report) {
	for _, f := range c.InUse() {
		subnet, prefix := "kube_pods_subnet"+f.Suffix, "kube_network_node_prefix"+f.Suffix
		bits := f.NodePrefix - netip.MustParsePrefix(f.Pods).Bits()
		if c.KubeNetworkPlugin == DefaultNetwork && !host.refused(subnet, prefix) && bits >= 0 && 1<<bits < nodes {
			r.refuse(subnet, fmt.Sprintf("%s has room for %d nodes with a /%d each, and the inventory has %d", f.Pods, 1<<bits, f.NodePrefix, nodes),
				"use a larger subnet, or raise "+prefix)
		}
	}
}
