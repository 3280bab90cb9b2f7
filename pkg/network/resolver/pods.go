package resolver

import (
	"cmp"
	"net"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

// behindStub are the files in which NetworkManager and dnsmasq keep the servers that a cache on loopback asks.
var behindStub = []string{"/run/NetworkManager/no-stub-resolv.conf", "/run/dnsmasq/resolv.conf"}

// reachable leaves out loopback, which inside a pod is the pod itself.
func reachable(servers []string) []string {
	return slices.DeleteFunc(slices.Clone(servers), func(server string) bool {
		address, _, _ := strings.Cut(server, "%")
		ip := net.ParseIP(address)
		return ip == nil || ip.IsLoopback() || ip.IsUnspecified()
	})
}

// upstream returns the host's file that has its real name servers, its text without Pinion's blocks, and those servers.
func upstream(h *host.Host, s settings.Host) (path, text string, servers []string) {
	files := append([]string{hostFile}, behindStub...)
	if s.KubeResolvConf != "" {
		files = []string{s.KubeResolvConf}
	} else if usesResolved(h) {
		files = []string{resolvedFile}
	}
	read := func(path string) (string, []string) {
		text := block.ReplaceAllString(h.Text(path)+"\n", "")
		// systemd-resolved lists the drop-in's servers among the host's own.
		return text, slices.DeleteFunc(reachable(nameServers(text)), func(server string) bool {
			return server == s.DNSAddress() || strings.Contains(h.Text(dropIn), "\nDNS="+server+"\n")
		})
	}
	for _, path := range files {
		if text, servers = read(path); len(servers) > 0 {
			return path, text, servers
		}
	}
	text, _ = read(files[0])
	return files[0], text, nil
}

// Check refuses a new host on which CoreDNS would have no server to ask but itself.
func Check(h *host.Host, s settings.Host) (problems problem.List) {
	_, ownChoice := s.KubeletConfigExtraArgs["resolvConf"]
	if path, _, servers := upstream(h, s); !ownChoice && len(slices.Concat(servers, reachable(s.NameServers), s.UpstreamDNSServers)) == 0 {
		problems.Add(cmp.Or(map[bool]string{true: "kube_resolv_conf"}[s.KubeResolvConf != ""], "upstream_dns_servers"),
			"give the host a name server on the network, or list one in upstream_dns_servers", "%s names no server that a pod can reach, so CoreDNS would not run", path)
	}
	return problems
}

// ForPods returns the file from which kubelet is to take the host's name servers and search domains.
// That has none of the cluster's own servers and none on loopback, since CoreDNS would ask itself.
func ForPods(h *host.Host, s settings.Host) (path string, err error) {
	path, own, servers := upstream(h, s)
	fit := len(servers) > 0 && len(servers) == len(nameServers(own)) || len(servers) == 0 && s.UpstreamDNSServers == nil
	if fit && s.SearchDomains == nil && !s.HostAsksCluster() {
		return path, nil
	}
	if servers = slices.Concat(reachable(s.NameServers), servers); len(servers) == 0 {
		servers = reachable(s.UpstreamDNSServers)
	}
	domains := slices.DeleteFunc(slices.Concat(s.SearchDomains, search(own)), func(domain string) bool { return slices.Contains(clusterDomains(s), domain) })
	text := "# Written by Pinion, for pods.\n" + lines("nameserver", ordered.Firsts(servers)...) + lines("search", strings.Join(ordered.Firsts(domains), " ")) +
		lines("options", strings.Join(slices.Concat(values(own, "options")...), " "))
	_, err = h.As(owner+"-pods").WriteFile(podsFile, []byte(text), 0o644)
	return podsFile, err
}
