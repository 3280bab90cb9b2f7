package networkspec

import (
	"net/netip"
	"strings"

	"pinion/pkg/base/cniconf"
)

// span is the addresses from first to last.
type span struct{ first, last netip.Addr }

func (s span) String() string {
	if s.first == s.last {
		return s.first.String()
	}
	return s.first.String() + "-" + s.last.String()
}

// overlaps relies on netip sorting every IPv4 address before every IPv6 one.
func (s span) overlaps(other span) bool {
	return !s.last.Less(other.first) && !other.last.Less(s.first)
}

// spanOf returns a subnet's addresses, narrowed by start and end where they are addresses.
func spanOf(subnet, start, end string) (span, bool) {
	prefix, err := netip.ParsePrefix(subnet)
	if err != nil {
		return span{}, false
	}
	s := span{first: prefix.Masked().Addr()}
	last := s.first.AsSlice()
	for bit := prefix.Bits(); bit < len(last)*8; bit++ {
		last[bit/8] |= 0x80 >> (bit % 8)
	}
	s.last, _ = netip.AddrFromSlice(last)
	if ip, err := netip.ParseAddr(start); err == nil {
		s.first = ip
	}
	if ip, err := netip.ParseAddr(end); err == nil {
		s.last = ip
	}
	return s, true
}

// spans returns the addresses that a config can hand out. It reads the CNI config and not the entry,
// so that raw configs are covered too.
func spans(config cniconf.Config) []span {
	var all []span
	add := func(subnet, start, end string) {
		if s, ok := spanOf(subnet, start, end); ok {
			all = append(all, s)
		}
	}
	for _, p := range config.Plugins() {
		ipam := p.Object("ipam")
		switch ipam.Text("type") {
		case HostLocal:
			ranges := []cniconf.Config{ipam}
			sets, _ := ipam["ranges"].([]any)
			for _, set := range sets {
				ranges = append(ranges, cniconf.Config{"set": set}.Objects("set")...)
			}
			for _, r := range ranges {
				add(r.Text("subnet"), r.Text("rangeStart"), r.Text("rangeEnd"))
			}
		case Whereabouts:
			for _, r := range append(ipam.Objects("ipRanges"), ipam) {
				add(whereaboutsRange(r))
			}
		case Static:
			for _, a := range ipam.Objects("addresses") {
				add(a.Text("address"), addressOf(a.Text("address")), addressOf(a.Text("address")))
			}
		}
	}
	return all
}

func whereaboutsRange(r cniconf.Config) (subnet, start, end string) {
	if start, subnet, dashed := strings.Cut(r.Text("range"), "-"); dashed {
		return subnet, start, addressOf(subnet)
	}
	return r.Text("range"), r.Text("range_start"), r.Text("range_end")
}

func addressOf(cidr string) string {
	address, _, _ := strings.Cut(cidr, "/")
	return address
}

func within(subnet, address string) bool {
	prefix, prefixErr := netip.ParsePrefix(subnet)
	ip, ipErr := netip.ParseAddr(address)
	return prefixErr == nil && ipErr == nil && prefix.Contains(ip)
}

func hostPrefix(address string) (netip.Prefix, bool) {
	ip, err := netip.ParseAddr(address)
	return netip.PrefixFrom(ip, ip.BitLen()), err == nil
}
