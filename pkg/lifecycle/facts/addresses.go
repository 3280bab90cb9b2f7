package facts

import (
	"cmp"
	"encoding/hex"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
)

// IP is the address that the host's kubelet and control plane bind.
func (f Facts) IP(s settings.Host) string { return f.IPs(s)[0] }

// IPs has the host's address in each of the cluster's families, or "" where it has none.
func (f Facts) IPs(s settings.Host) (addresses []string) {
	for _, family := range s.InUse() {
		addresses = append(addresses, map[string]string{"ipv4": cmp.Or(s.IP, f.NodeIP, f.DefaultIP), "ipv6": cmp.Or(s.IP6, f.NodeIP6, f.DefaultIP6)}[family.Name])
	}
	return addresses
}

func (f *Facts) readNodeIPs(flag string) {
	for text := range strings.SplitSeq(flag, ",") {
		if address, err := netip.ParseAddr(text); err == nil {
			if f.NodeIP = cmp.Or(f.NodeIP, address.String()); address.Is6() {
				f.NodeIP6 = address.String()
			}
		}
	}
}

// defaultIP is the first IPv4 address of the interface that has the default route.
func defaultIP(h *host.Host) string {
	for line := range strings.Lines(h.Text("/proc/net/route")) {
		route := strings.Fields(line)
		if len(route) < 8 || route[1] != "00000000" || route[7] != "00000000" {
			continue
		}
		link, err := net.InterfaceByName(route[0])
		if err != nil {
			continue
		}
		addresses, _ := link.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil {
				return network.IP.String()
			}
		}
	}
	return ""
}

// defaultIP6 is the lowest such IPv6 address that lasts, which a privacy address does not.
func defaultIP6(h *host.Host) string {
	links, _ := distro.IPv6Uplinks(h)
	const temporary, duplicate, deprecated = 0x01, 0x08, 0x20
	var found []netip.Addr
	for line := range strings.Lines(h.Text("/proc/net/if_inet6")) {
		if row := strings.Fields(line); len(row) == 6 && slices.Contains(links, row[5]) {
			raw, _ := hex.DecodeString(row[0]) // The kernel writes these.
			flags, _ := strconv.ParseUint(row[4], 16, 32)
			if address, _ := netip.AddrFromSlice(raw); address.IsGlobalUnicast() && flags&(temporary|duplicate|deprecated) == 0 {
				found = append(found, address)
			}
		}
	}
	if found == nil {
		return ""
	}
	return slices.MinFunc(found, netip.Addr.Compare).String()
}
