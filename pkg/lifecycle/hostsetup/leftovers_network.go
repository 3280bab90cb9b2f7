package hostsetup

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/addon/dns"
	"pinion/pkg/base/ordered"
	"pinion/pkg/host"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/network/defaultnet"
)

// clusterChain matches the chains of kubelet, kube-proxy, the bridge and portmap plugins, the default networks and the engines.
var clusterChain = func() *regexp.Regexp {
	chains := append(defaultnet.Leftovers().Chains,
		`KUBE-(SERVICES|EXTERNAL-SERVICES|NODEPORTS|NODE-PORT|LOAD-BALANCER|POSTROUTING|FORWARD|FIREWALL|MARK-MASQ|MARK-DROP|IPTABLES-HINT)`,
		`KUBE-(KUBELET-CANARY|PROXY-CANARY|PROXY-FIREWALL|SOURCE-RANGES-FIREWALL|IPVS-FILTER|IPVS-OUT-FILTER|HOSTPORTS)`,
		`KUBE-(SVC|SVL|EXT|FW|SEP|HP)-[A-Z2-7]{16}`, `CNI-HOSTPORT-(DNAT|SETMARK|MASQ)`, `CNI-(DN-[0-9a-f]{21}|[0-9a-f]{24})`)
	for _, d := range engine.All {
		if pattern := d.Data().PodChains; pattern != "" {
			chains = append(chains, pattern)
		}
	}
	return regexp.MustCompile(`^(` + strings.Join(chains, "|") + `)$`)
}()

var (
	// ruleNetwork finds the network in the comment that a CNI plugin gives its jump.
	ruleNetwork = regexp.MustCompile(`name: \\"([^\\]+)\\" id:`)
	// clusterComment marks the rules that stand in the kernel's own chains, and jump to none of the cluster's.
	clusterComment = regexp.MustCompile(`--comment "(cali:|cilium[:-]|` + dns.NodeLocalComment + `)`)
	quoted         = regexp.MustCompile(`"(\\.|[^"\\])*"`)
	jump           = regexp.MustCompile(` -[jg] (\S+)`)
)

// parseRule returns the chain that a line of iptables-save declares or adds to, and the one that it jumps to.
func parseRule(line string) (chain, target string) {
	switch fields := strings.Fields(line); {
	case strings.HasPrefix(line, ":"):
		return fields[0][1:], ""
	case len(fields) > 1 && fields[0] == "-A":
		chain = fields[1]
	}
	if found := jump.FindStringSubmatch(quoted.ReplaceAllString(line, "")); found != nil {
		target = found[1]
	}
	return chain, target
}

// withoutClusterRules drops the cluster's chains, and the jumps to them, from iptables-save's output. It also returns
// the chains that stay. theirs are the CNI networks of others, who use the same plugins.
func withoutClusterRules(saved string, going []*driver.Network, theirs []string) (kept string, chains []string) {
	shared := map[string]bool{}
	for line := range strings.Lines(saved) {
		chain, target := parseRule(line)
		if network := ruleNetwork.FindStringSubmatch(line); network != nil && slices.Contains(theirs, network[1]) {
			shared[target] = true
			if chain == "CNI-HOSTPORT-DNAT" {
				shared[chain], shared["CNI-HOSTPORT-SETMARK"], shared["CNI-HOSTPORT-MASQ"] = true, true, true
			}
		}
		forOperator := slices.ContainsFunc(going, func(n *driver.Network) bool { return n.OperatorsChain == chain })
		if forOperator && strings.HasPrefix(line, "-A") && strings.TrimSpace(line) != "-A "+chain+" -j RETURN" {
			shared[chain] = true
		}
	}
	ours := func(chain string) bool {
		ofEngine := slices.ContainsFunc(going, func(n *driver.Network) bool { return n.Chains.MatchString(chain) })
		return !shared[chain] && (clusterChain.MatchString(chain) || ofEngine)
	}
	// An engine that stays is listed, and its chains are not.
	staying := func(chain string) bool {
		return slices.ContainsFunc(engine.All, func(d driver.Driver) bool {
			n := d.Data().Network
			return n != nil && !slices.Contains(going, n) && n.Chains.MatchString(chain)
		})
	}
	var text strings.Builder
	for line := range strings.Lines(saved) {
		chain, target := parseRule(line)
		enginesRule := slices.ContainsFunc(going, func(n *driver.Network) bool { return n.Rules.MatchString(strings.TrimSpace(line)) })
		if ours(chain) || ours(target) || enginesRule || clusterComment.MatchString(line) {
			continue
		}
		text.WriteString(line)
		if strings.HasPrefix(line, ":"+chain+" - ") && !staying(chain) {
			chains = append(chains, chain)
		}
	}
	return text.String(), chains
}

// cleanNetwork removes the cluster's links, network namespaces and rules, and the engines' networks that are going.
// Every other rule, and each chain's policy, stays. It returns the names of the chains that stay.
func cleanNetwork(h *host.Host, going ...*driver.Network) (chains []string, err error) {
	links := append(defaultnet.Leftovers().Links, ipvsLink, dns.NodeLocalLink)
	for _, network := range going {
		links = append(links, regexp.QuoteMeta(network.Link))
	}
	if err := cmp.Or(removeVirtualServers(h), removeRoutes(h, "-4", ""), removeRoutes(h, "-6", "_ipv6"), removeLinks(h, links), removeFilters(h)); err != nil {
		return nil, err
	}
	// The pods have ended, so a namespace that still has a process is another's.
	if err := unmountAndDelete(h, slices.DeleteFunc(h.List("/run/netns", "cni-*"), func(file string) bool {
		pids, _ := h.Query("ip", "netns", "pids", path.Base(file))
		return pids != ""
	})); err != nil {
		return nil, err
	}
	theirs := othersNetworks(h)
	for tool, family := range map[string]string{"iptables": "ip", "ip6tables": "ip6"} {
		saved, _ := h.Query(tool + "-save") // Without the tool there are no rules of ours.
		kept, staying := withoutClusterRules(saved, going, theirs)
		chains = ordered.Unique(chains, staying)
		if kept != saved {
			if err := h.RunCommand(host.Command{Argv: []string{tool + "-restore", "--wait"}, Stdin: []byte(kept)}); err != nil {
				return nil, err
			}
		}
		for _, table := range []string{"kube-proxy", "cni_hostport"} {
			// A rule in cni_hostport is a running container's, and so another's.
			if rules, absent := h.Query("nft", "list", "table", family, table); absent == nil && (table == "kube-proxy" || !strings.Contains(rules, "dnat to")) {
				if err := h.Run("nft", "delete", "table", family, table); err != nil {
					return nil, err
				}
			}
		}
	}
	return chains, cmp.Or(removeTables(h, tablesAmong(h, defaultnet.Leftovers().Tables...)), removeSets(h))
}

// othersNetworks names the CNI networks that are not the cluster's: Podman's built-in one, and any whose config stays.
func othersNetworks(h *host.Host) []string {
	networks := []string{"podman"}
	// nerdctl keeps a directory for each of its namespaces.
	for _, dir := range append(h.List("/etc/cni/net.d", "*"), "/etc/cni/net.d") {
		for _, file := range h.List(dir, "*") {
			var config struct{ Name string }
			if !slices.Contains(networkFiles, file) && json.Unmarshal([]byte(h.Text(file)), &config) == nil && config.Name != "" {
				networks = append(networks, config.Name)
			}
		}
	}
	return networks
}

// networkRecords lists the addresses and results that CNI plugins keep for the cluster's networks.
func networkRecords(h *host.Host) []string {
	theirs := othersNetworks(h)
	return slices.DeleteFunc(leftovers.Matching(h, leftovers.In("/var/lib/cni", "networks/*", "results/*", "cache/results/*", "sriov")), func(file string) bool {
		return slices.ContainsFunc(theirs, func(network string) bool {
			return path.Base(file) == network || path.Base(path.Dir(file)) == "results" && strings.HasPrefix(path.Base(file), network+"-")
		})
	})
}
