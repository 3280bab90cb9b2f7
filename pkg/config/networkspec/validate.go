package networkspec

import (
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
)

var (
	dnsLabel     = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	linkName     = regexp.MustCompile(`^[^/:\s]{1,15}$`)
	resourceName = regexp.MustCompile(`^[a-z0-9.-]+/[A-Za-z0-9._-]+$`)
)

// kinds says, for each type, which keys it takes and which modes.
var kinds = map[string]struct{ keys, modes []string }{
	"bridge":      {keys: []string{"bridge", "vlan", "mtu", "ipam"}},
	"macvlan":     {keys: []string{"master", "mode", "mtu", "ipam"}, modes: []string{"bridge", "private", "vepa", "passthru"}},
	"ipvlan":      {keys: []string{"master", "mode", "mtu", "ipam"}, modes: []string{"l2", "l3", "l3s"}},
	"vlan":        {keys: []string{"master", "vlan", "mtu", "ipam"}},
	"host-device": {keys: []string{"device", "ipam"}},
	SRIOV:         {keys: []string{"pool", "vlan", "vlan_qos", "trust", "spoofchk", "link_state", "min_tx_rate", "max_tx_rate", "ipam"}},
	"raw":         {keys: []string{"config"}},
}

// checker collects one entry's faults.
type checker struct {
	// entry is the network's name, or its position if it has none.
	entry  string
	faults problem.List
}

func (c *checker) refuse(fix, format string, args ...any) {
	c.faults.Add("multus_networks", fix, "%s %s", c.entry, fmt.Sprintf(format, args...))
}

// Validate returns every fault of the entries, alone and together.
// reserved maps the variables that hold the cluster's own subnets to their values.
func Validate(networks []Network, reserved map[string]string) problem.List {
	var c checker
	var earlier []Network
	for i, n := range networks {
		c.entry = n.Name
		if n.Name == "" {
			c.entry = fmt.Sprintf("entry %d", i+1)
		}
		before := len(c.faults)
		c.identity(n)
		c.link(n)
		if n.IPAM != nil {
			c.ipam(*n.IPAM)
		}
		if slices.ContainsFunc(networks[:i], func(other Network) bool { return n.Name != "" && other.Key() == n.Key() }) {
			c.refuse("rename or remove one", "is declared twice in namespace %s", n.InNamespace())
		}
		if len(c.faults) == before {
			c.config(n, earlier, reserved)
			earlier = append(earlier, n)
		}
	}
	return c.faults
}

func (c *checker) identity(n Network) {
	const fix = "use up to 63 lower-case letters, digits and dashes"
	if !dnsLabel.MatchString(n.Name) {
		c.refuse(fix, "has the name %q, which a pod could not ask for", n.Name)
	}
	if !dnsLabel.MatchString(n.InNamespace()) {
		c.refuse(fix, "has the namespace %q", n.Namespace)
	}
	if n.ResourceName != "" && !resourceName.MatchString(n.ResourceName) {
		c.refuse("give the device plugin's resource, such as intel.com/sriov_netdevice", "has the resource_name %q", n.ResourceName)
	}
}

func (c *checker) link(n Network) {
	kind, known := kinds[n.kind()]
	if !known {
		c.refuse("set type to one of "+strings.Join(slices.Sorted(maps.Keys(kinds)), ", "), "has the type %q", n.Type)
		return
	}
	c.onlyKeys(n.kind(), kind.keys, map[string]bool{
		"master": n.Master != "", "mode": n.Mode != "", "bridge": n.Bridge != "", "device": n.Device != "",
		"vlan": n.VLAN != 0, "mtu": n.MTU != 0, "ipam": n.IPAM != nil, "config": n.Config != nil,
		"pool": n.Pool != "", "trust": n.Trust != nil, "spoofchk": n.SpoofChk != nil, "link_state": n.LinkState != "",
		"vlan_qos": n.VLANQoS != 0, "min_tx_rate": n.MinTxRate != 0, "max_tx_rate": n.MaxTxRate != 0,
	})
	if n.Mode != "" && kind.modes != nil && !slices.Contains(kind.modes, n.Mode) {
		c.refuse("use one of "+strings.Join(kind.modes, ", "), "has the mode %q", n.Mode)
	}
	for _, link := range []struct {
		key, name string
		needed    bool
	}{
		{"master", n.Master, slices.Contains(kind.keys, "master")},
		{"bridge", n.bridgeName(), n.Type == "bridge"},
		{"device", n.Device, n.Type == "host-device" && (n.ResourceName == "" || n.Device != "")},
	} {
		if link.needed && !linkName.MatchString(link.name) {
			c.refuse("set "+link.key+" to an interface name of at most 15 characters", "has the %s %q", link.key, link.name)
		}
	}
	if (n.Type == "vlan" || n.Type == SRIOV && n.VLANQoS != 0) && n.VLAN == 0 {
		c.refuse("set vlan to an ID from 1 to 4094", "has no VLAN ID")
	}
	if n.Type == SRIOV && (n.Pool == "") == (n.ResourceName == "") {
		c.refuse("set pool to a name from sriov_pools, or else resource_name to your own device plugin's resource", "needs exactly one of pool and resource_name")
	}
	if n.MaxTxRate != 0 && n.MinTxRate > n.MaxTxRate {
		c.refuse("swap them", "has its min_tx_rate above its max_tx_rate")
	}
	if n.Type == "raw" && n.Config == nil {
		c.refuse("set config to a CNI config", "is raw and has no config")
	}
}

func (c *checker) onlyKeys(kind string, allowed []string, set map[string]bool) {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if set[key] && !slices.Contains(allowed, key) {
			c.refuse("remove it: "+kind+" takes "+strings.Join(allowed, ", "), "sets %s, which %s does not use", key, kind)
		}
	}
}

func (c *checker) ipam(i IPAM) {
	allowed, known := map[string][]string{
		Static:      {"addresses", "gateway", "routes"},
		HostLocal:   {"range", "range_start", "range_end", "gateway", "routes"},
		Whereabouts: {"range", "range_start", "range_end", "exclude", "gateway", "routes"},
	}[i.Type]
	if !known {
		c.refuse("set ipam.type to static, host-local or whereabouts", "has the ipam type %q", i.Type)
		return
	}
	c.onlyKeys(i.Type, allowed, map[string]bool{
		"range": i.subnet() != "", "range_start": i.RangeStart != "", "range_end": i.RangeEnd != "",
		"exclude": len(i.Exclude) > 0, "addresses": len(i.Addresses) > 0,
	})
	subnets := slices.Concat(i.Addresses, i.Exclude)
	for _, r := range i.Routes {
		subnets = append(subnets, r.Dst)
		if _, ok := hostPrefix(r.GW); r.GW != "" && !ok {
			c.refuse("give an IP address", "has a route through %q", r.GW)
		}
	}
	for _, subnet := range subnets {
		if _, err := netip.ParsePrefix(subnet); err != nil {
			c.refuse("give a prefix length, as in 192.0.2.0/24", "has %q where a subnet belongs", subnet)
		}
	}
	if i.Type != Static {
		c.pool(i)
	} else if i.Gateway != "" && !slices.ContainsFunc(i.Addresses, func(a string) bool { return within(a, i.Gateway) }) {
		c.refuse("correct it, or give the next hop in routes", "has the gateway %q, which is in none of its addresses' subnets", i.Gateway)
	}
}

func (c *checker) pool(i IPAM) {
	if i.Range != "" && i.Subnet != "" {
		c.refuse("keep one of them", "sets both range and subnet")
	}
	if prefix, err := netip.ParsePrefix(i.subnet()); err != nil || prefix != prefix.Masked() {
		c.refuse("set ipam.range to a subnet's own address, such as 192.0.2.0/24", "has the range %q", i.subnet())
		return
	}
	for _, address := range [][2]string{{"range_start", i.RangeStart}, {"range_end", i.RangeEnd}, {"gateway", i.Gateway}} {
		if address[1] != "" && !within(i.subnet(), address[1]) {
			c.refuse("give an address in "+i.subnet(), "has the %s %q, outside its range", address[0], address[1])
			return
		}
	}
	if s, _ := spanOf(i.subnet(), i.RangeStart, i.RangeEnd); s.last.Less(s.first) {
		c.refuse("swap them", "has its range_start after its range_end")
	}
}

func (c *checker) config(n Network, earlier []Network, reserved map[string]string) {
	config, err := n.CNI()
	if err != nil {
		c.refuse("give a CNI config, as a map or as JSON text", "has a bad config: %v", err)
		return
	}
	if config.Multus() != nil {
		c.refuse("name the plugin that makes the interface", "would make Multus call itself")
	}
	if n.kind() == "raw" {
		c.raw(config)
	}
	for _, own := range spans(config) {
		for _, variable := range slices.Sorted(maps.Keys(reserved)) {
			if other, ok := spanOf(reserved[variable], "", ""); ok && own.overlaps(other) {
				c.refuse("choose another range", "hands out %s, which overlaps %s (%s)", own, variable, reserved[variable])
			}
		}
		for _, e := range earlier {
			otherConfig, err := e.CNI()
			if err == nil && !n.AllowOverlap && !e.AllowOverlap && slices.ContainsFunc(spans(otherConfig), own.overlaps) {
				c.refuse("part them with range_start and range_end, or set allow_overlap if they share no link",
					"hands out %s, which overlaps the addresses of %s", own, e.Key())
			}
		}
	}
}
