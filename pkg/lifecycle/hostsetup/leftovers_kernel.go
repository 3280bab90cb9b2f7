package hostsetup

import (
	"net"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/nftables"

	"pinion/pkg/host"
	"pinion/pkg/network/defaultnet"
)

// Where one of these asks a tool and the host lacks it, the cluster has made nothing of that kind.

// ipvsLink has the address of each Service in kube-proxy's ipvs mode.
const ipvsLink = "kube-ipvs0"

func whole(patterns []string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)$`)
}

func removeLinks(h *host.Host, patterns []string) error {
	ours := whole(patterns)
	// Deleting one end of a pair takes the other.
	for _, dir := range h.List("/sys/class/net", "*") {
		if link := path.Base(dir); ours.MatchString(link) && h.Exists(dir) {
			if err := h.Run("ip", "link", "delete", link); err != nil && h.Exists(dir) {
				return err
			}
		}
	}
	return nil
}

var bpfFilter = regexp.MustCompile(`protocol (\S+) pref (\d+) bpf chain 0 handle (\S+) (\S+)`)

// removeFilters comes after the cluster's links have gone. One that stayed would go on steering the host's traffic.
func removeFilters(h *host.Host) error {
	ours := whole(defaultnet.Leftovers().Filters)
	for _, dir := range h.List("/sys/class/net", "*") {
		for _, hook := range []string{"ingress", "egress"} {
			filters, _ := h.Query("tc", "filter", "show", "dev", path.Base(dir), hook)
			for _, f := range bpfFilter.FindAllStringSubmatch(filters, -1) {
				if !ours.MatchString(f[4]) {
					continue
				}
				if err := h.Run("tc", "filter", "delete", "dev", path.Base(dir), hook, "protocol", f[1], "pref", f[2], "handle", f[3], "bpf"); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// podSubnetState, with a family's suffix, is for a reset, which may run under an inventory that has changed since.
const podSubnetState = "pod-subnet"

func (n *Setup) recordPodSubnet() error {
	if defaultnet.Named(n.Settings.KubeNetworkPlugin).Leftovers.PodRoutes == nil {
		return nil
	}
	for _, f := range n.Settings.InUse() {
		if err := n.Host.SaveState(podSubnetState+f.Suffix, f.Pods); err != nil {
			return err
		}
	}
	return nil
}

// removeRoutes also takes the cluster's addresses off the kernel's tunnels.
func removeRoutes(h *host.Host, family, suffix string) error {
	var pods netip.Prefix
	if _, err := h.LoadState(podSubnetState+suffix, &pods); err != nil {
		return err
	}
	left := defaultnet.Leftovers()
	ours, oursToPods := regexp.MustCompile(strings.Join(left.Routes, "|")), regexp.MustCompile(strings.Join(left.PodRoutes, "|"))
	table, _ := h.Query("ip", family, "-oneline", "route", "show")
	for line := range strings.Lines(table) {
		// The destination, the protocol and the metric tell a route from any other, also one with several next hops.
		line, _, _ = strings.Cut(strings.TrimRight(line, "\n"), `\`)
		route := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return word == "linkdown" })
		if ours.MatchString(line) || oursToPods.MatchString(line) && leadsInto(pods, route) {
			if err := h.Run(append([]string{"ip", "route", "delete"}, route...)...); err != nil {
				return err
			}
		}
	}
	for _, link := range left.Tunnels {
		if !pods.IsValid() || !h.Exists("/sys/class/net/"+link) {
			continue
		}
		if err := h.Run("ip", "address", "flush", "dev", link, "to", pods.String()); err != nil {
			return err
		}
	}
	return nil
}

// leadsInto takes the words of a route, where a type such as blackhole may come before the destination.
func leadsInto(subnet netip.Prefix, route []string) bool {
	for _, word := range route[:2] {
		if !strings.Contains(word, "/") {
			word += "/" + strconv.Itoa(subnet.Addr().BitLen())
		}
		if to, err := netip.ParsePrefix(word); err == nil {
			return subnet.Contains(to.Addr()) && to.Bits() >= subnet.Bits()
		}
	}
	return false
}

// removeVirtualServers takes kube-proxy's out of ipvs, where keepalived may have others.
func removeVirtualServers(h *host.Host) error {
	if !h.Exists("/sys/class/net/" + ipvsLink) {
		return nil
	}
	addresses, _ := h.Query("ip", "address", "show", ipvsLink)
	sets, _ := h.Query("ipset", "save")
	servers, _ := h.Query("ipvsadm", "--save", "--numeric")
	for line := range strings.Lines(servers) {
		words := strings.Fields(line)
		if len(words) < 3 || words[0] != "-A" {
			continue
		}
		address, port, _ := net.SplitHostPort(words[2])
		if strings.Contains(addresses, " "+address+"/") || regexp.MustCompile(`(?m)^add KUBE-(6-)?NODE-PORT-\w+ `+port+`$`).MatchString(sets) {
			if err := h.Run("ipvsadm", "--delete-service", words[1], words[2]); err != nil {
				return err
			}
		}
	}
	return nil
}

// tablesAmong asks the kernel itself, since pods make these tables on hosts that have no nft. Each name is FAMILY NAME.
func tablesAmong(h *host.Host, names ...string) []*nftables.Table {
	if !h.Live() {
		return nil
	}
	families := map[nftables.TableFamily]string{nftables.TableFamilyINet: "inet", nftables.TableFamilyIPv4: "ip", nftables.TableFamilyIPv6: "ip6", nftables.TableFamilyARP: "arp"}
	tables, _ := new(nftables.Conn).ListTables() // A kernel without nftables has none.
	return slices.DeleteFunc(tables, func(t *nftables.Table) bool { return !slices.Contains(names, families[t.Family]+" "+t.Name) })
}

func removeTables(h *host.Host, tables []*nftables.Table) error {
	for _, table := range tables {
		var kernel nftables.Conn
		kernel.DelTable(table)
		if err := h.Log.Do("delete the nftables table "+table.Name, kernel.Flush); err != nil {
			return err
		}
	}
	return nil
}

// removeSets comes after the rules that name them.
func removeSets(h *host.Host) error {
	ours := whole(append(defaultnet.Leftovers().Sets, "KUBE-.+"))
	sets, _ := h.Query("ipset", "list", "-name")
	for name := range strings.FieldsSeq(sets) {
		if ours.MatchString(name) {
			if err := h.Run("ipset", "destroy", name); err != nil {
				h.Log.Warn("%v", err) // A rule of someone else's may name it.
			}
		}
	}
	return nil
}
