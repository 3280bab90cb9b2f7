// Package dns describes CoreDNS's settings and the cache on each node.
package dns

import (
	"cmp"
	"embed"
	"slices"
	"strings"

	"pinion/pkg/addon"
	"pinion/pkg/base/render"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

//go:embed templates
var templates embed.FS

// NodeLocalName is that of the cache's release, DaemonSet and ConfigMap.
const NodeLocalName = "node-local-dns"

// NodeLocalLink has the cache's address on a host, and NodeLocalComment starts the comment of its iptables rules.
const NodeLocalLink, NodeLocalComment = "nodelocaldns", "NodeLocal DNS Cache: "

// NodeLocal returns the cache, if the settings turn it on. It takes only its own address, which kubelet gives to pods,
// so that it works under every mode of kube-proxy and without one.
func NodeLocal(s addon.Site) []addon.Addon {
	if !s.EnableNodeLocalDNS {
		return nil
	}
	address, port := s.DNSAddress(), cmp.Or(s.NodeLocalDNSHealthPort, 9254)
	text := corefile("node-local", s.Cluster, port)
	probe := addon.Map{"httpGet": addon.Map{"host": address, "path": "/health", "port": port}}
	pods := addon.ContainerPatch(addon.Map{
		"name": "node-cache", "args": []string{"-localip", address, "-conf", "/etc/Corefile", "-upstreamsvc", "kube-dns"},
		"resources": s.Tuned("nodelocaldns-resources"), "livenessProbe": probe, "readinessProbe": probe,
	})
	tree.Merge(pods, addon.PodPatch(addon.Map{"metadata": addon.RestartOn(text)}))
	return []addon.Addon{s.FromCatalog(addon.Addon{
		Name: NodeLocalName, Namespace: "kube-system", Variable: "enable_nodelocaldns", Stage: addon.DNS, Essential: true,
		Patches: []settings.Patches{{"ConfigMap/" + NodeLocalName: {"data": addon.Map{"Corefile": text}}, "DaemonSet/" + NodeLocalName: pods}, s.NodeLocalDNSExtraValues},
		Fixed:   map[string]string{"nodelocaldns_ip": address}, Sign: addon.Object("apps/v1", "DaemonSet", "kube-system/nodelocaldns", nil),
	}, catalog.NodeLocalDNSManifest, catalog.NodeLocalDNS)}
}

// CorefileVariables names those of the settings that go into CoreDNS's Corefile, and have a value.
func CorefileVariables(s settings.Cluster) []string {
	shared := s.DNS
	shared.EnableNodeLocalDNS = false
	own := s.CoreDNS
	own.CoreDNSReplicas, own.CoreDNSTolerations = nil, nil
	own.CoreDNSCPURequests, own.CoreDNSMemoryRequests, own.CoreDNSCPULimit, own.CoreDNSMemoryLimit = "", "", "", ""
	return settings.Host{Cluster: settings.Cluster{DNS: shared, CoreDNS: own}}.Tunings()
}

// Corefile returns CoreDNS's, or "" where the settings leave it to the operator.
func Corefile(s settings.Cluster) string {
	if len(CorefileVariables(s)) == 0 {
		return ""
	}
	return corefile("coredns", s, 0)
}

func corefile(name string, s settings.Cluster, healthPort int) string {
	externalZone := ""
	if s.CoreDNSExternal {
		externalZone = cmp.Or(s.CoreDNSExternalZone, "k8s_external.local")
	}
	text, err := render.Template(templates, "Corefile", addon.Map{"Name": name, "S": s, "HealthPort": healthPort,
		"ExternalZone": externalZone, "Reverse": *cmp.Or(s.CoreDNSReverseLookups, new(true))})
	if err != nil {
		panic(err) // No setting can make this template fail.
	}
	return string(text)
}

// kubeadmsWords are all that the Corefile of any supported kubeadm has, but for the cluster's domain.
var kubeadmsWords = strings.Fields(`.:53 { } errors health lameduck 5s ready kubernetes in-addr.arpa ip6.arpa pods insecure fallthrough ttl 30
	prometheus :9153 forward . /etc/resolv.conf max_concurrent 1000 cache disable success denial loop reload loadbalance`)

// IsKubeadms reports whether nobody has added to a Corefile.
func IsKubeadms(corefile, domain string) bool {
	return !slices.ContainsFunc(strings.Fields(corefile), func(word string) bool { return word != domain && !slices.Contains(kubeadmsWords, word) })
}
