package hostsetup

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/host"
)

var (
	// clusterChain matches the chains of kubelet, kube-proxy, flannel, CRI-O, and the bridge and portmap plugins.
	clusterChain = regexp.MustCompile(`^(` +
		`KUBE-(SERVICES|EXTERNAL-SERVICES|NODEPORTS|NODE-PORT|LOAD-BALANCER|POSTROUTING|FORWARD|FIREWALL|MARK-MASQ|MARK-DROP|IPTABLES-HINT|` +
		`KUBELET-CANARY|PROXY-CANARY|PROXY-FIREWALL|SOURCE-RANGES-FIREWALL|IPVS-FILTER|IPVS-OUT-FILTER|HOSTPORTS)|` +
		`(KUBE-(SVC|SVL|EXT|FW|SEP|HP)|CRIO-MASQ)-[A-Z2-7]{16}|CRIO-HOSTPORTS-MASQ|FLANNEL-(FWD|POSTRTG)|` +
		`CNI-HOSTPORT-(DNAT|SETMARK|MASQ)|CNI-(DN-[0-9a-f]{21}|[0-9a-f]{24}))$`)
	dockerChain = regexp.MustCompile(`^DOCKER(-(USER|FORWARD|BRIDGE|CT|INTERNAL|ISOLATION-STAGE-[12]))?$`)
	// dockerRule matches what Docker puts in the built-in chains, besides its jumps.
	dockerRule = regexp.MustCompile(`^-A (POSTROUTING -s \S+ ! -o docker0 -j MASQUERADE|` +
		`FORWARD (-i docker0 (! )?-o docker0|-o docker0 -m conntrack --ctstate RELATED,ESTABLISHED) -j ACCEPT)$`)
	// ruleNetwork finds the network in the comment that a CNI plugin gives its jump.
	ruleNetwork = regexp.MustCompile(`name: \\"([^\\]+)\\" id:`)
	quoted      = regexp.MustCompile(`"(\\.|[^"\\])*"`)
	jump        = regexp.MustCompile(` -[jg] (\S+)`)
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
func withoutClusterRules(saved string, docker bool, theirs []string) (kept string, chains []string) {
	shared := map[string]bool{}
	for line := range strings.Lines(saved) {
		chain, target := parseRule(line)
		if network := ruleNetwork.FindStringSubmatch(line); network != nil && slices.Contains(theirs, network[1]) {
			shared[target] = true
			if chain == "CNI-HOSTPORT-DNAT" {
				shared[chain], shared["CNI-HOSTPORT-SETMARK"], shared["CNI-HOSTPORT-MASQ"] = true, true, true
			}
		}
		// Docker makes this chain for the operator's rules.
		if chain == "DOCKER-USER" && strings.HasPrefix(line, "-A") && strings.TrimSpace(line) != "-A DOCKER-USER -j RETURN" {
			shared[chain] = true
		}
	}
	ours := func(chain string) bool {
		return !shared[chain] && (clusterChain.MatchString(chain) || docker && dockerChain.MatchString(chain))
	}
	var text strings.Builder
	for line := range strings.Lines(saved) {
		chain, target := parseRule(line)
		if ours(chain) || ours(target) || docker && dockerRule.MatchString(strings.TrimSpace(line)) {
			continue
		}
		text.WriteString(line)
		if strings.HasPrefix(line, ":"+chain+" - ") && (docker || !dockerChain.MatchString(chain)) {
			chains = append(chains, chain)
		}
	}
	return text.String(), chains
}

// cleanNetwork removes the cluster's links, network namespaces and rules, and with docker those of Docker. Every other
// rule, and each chain's policy, stays. It returns the names of the chains that stay.
func cleanNetwork(h *host.Host, docker bool) (chains []string, err error) {
	links := []string{"cni0", "flannel.1", "flannel-wg", "kube-ipvs0"}
	if docker {
		links = append(links, "docker0")
	}
	for _, link := range links {
		if _, absent := h.Query("ip", "link", "show", link); absent == nil {
			if err := h.Run("ip", "link", "delete", link); err != nil {
				return nil, err
			}
		}
	}
	// The pods have ended, so a namespace that still has a process is another's.
	if err := unmountAndDelete(h, slices.DeleteFunc(h.List("/run/netns", "cni-*"), func(file string) bool {
		pids, _ := h.Query("ip", "netns", "pids", path.Base(file))
		return pids != ""
	})); err != nil {
		return nil, err
	}
	theirs, stay := othersNetworks(h), map[string]bool{}
	for tool, family := range map[string]string{"iptables": "ip", "ip6tables": "ip6"} {
		saved, _ := h.Query(tool + "-save") // Without the tool there are no rules of ours.
		kept, chains := withoutClusterRules(saved, docker, theirs)
		for _, chain := range chains {
			stay[chain] = true
		}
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
	return slices.Sorted(maps.Keys(stay)), nil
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
	return slices.DeleteFunc(matching(h, in("/var/lib/cni", "networks/*", "results/*", "cache/results/*")), func(file string) bool {
		return slices.ContainsFunc(theirs, func(network string) bool {
			return path.Base(file) == network || path.Base(path.Dir(file)) == "results" && strings.HasPrefix(path.Base(file), network+"-")
		})
	})
}
