package sriov

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"pinion/pkg/host"
	"pinion/pkg/network/sriov/layout"
	"pinion/pkg/network/sriov/pci"
)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Survey returns a table of the host's ports that have SR-IOV, and variables that give a pool to each that the host does not use itself.
func Survey(h *host.Host) (table, variables string) {
	var text, pools, networks strings.Builder
	rows := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(rows, "PORT\tADDRESS\tID\tDRIVER\tNUMA\tLINK\tVFS\tTHE HOST'S USE")
	for _, port := range pci.Ports(h) {
		if port.Most == 0 {
			continue
		}
		use, node, link := layout.UseByHost(h, port.Function), "-", "down"
		for _, vf := range port.VFs {
			if own := layout.UseByHost(h, vf); own != "" {
				use = cmp.Or(use, vf.Link+" "+own)
			}
		}
		if port.Node >= 0 {
			node = strconv.Itoa(port.Node)
		}
		if port.Carrier {
			link = "up"
		} else if !port.Up {
			link = "off"
		}
		_, _ = fmt.Fprintf(rows, "%s\t%s\t%s:%s\t%s\t%s\t%s\t%d of %d\t%s\n", cmp.Or(port.Link, "-"), port.Address, port.Vendor, port.Device, cmp.Or(port.Driver, "-"),
			node, link, len(port.VFs), port.Most, cmp.Or(use, "-"))
		if use != "" || port.Link == "" {
			continue
		}
		name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(port.Link), "-"), "-")
		more := map[bool]string{true: ", rdma: true}", false: "}  # for DPDK, add driver: vfio-pci"}[port.Bifurcated()]
		fmt.Fprintf(&pools, "  - {name: '%s', interfaces: ['%s'], vfs: %d%s\n", name, strings.ReplaceAll(port.Link, "'", "''"), cmp.Or(len(port.VFs), min(port.Most, 4)), more)
		fmt.Fprintf(&networks, "  - {name: '%s', type: sriov, pool: '%[1]s'}\n", name)
	}
	_ = rows.Flush() // A strings.Builder takes every write.
	if table = text.String(); strings.Count(table, "\n") == 1 {
		return "No port has SR-IOV.\n", ""
	}
	if pools.Len() > 0 {
		variables = "# In the group_vars of the hosts that have these ports:\nsriov_pools:\n" + pools.String() +
			"# In group_vars/k8s_cluster:\nmultus_networks:\n" + networks.String()
	}
	return table, variables
}
