package settings

import (
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"regexp"

	"pinion/pkg/base/decode"
)

// DNS holds what the cluster's DNS and the hosts' resolvers share.
type DNS struct {
	UpstreamDNSServers []string          `json:"upstream_dns_servers,omitzero" to:"-" doc:"The servers that the cluster's DNS asks for other names. Unset, they are those of the host."`
	DNSForwardOptions  map[string]string `json:"dns_upstream_forward_extra_opts,omitzero" to:"-" doc:"Options of CoreDNS's forward plugin for them."`
	DNSEtcHosts        string            `json:"dns_etchosts,omitzero" to:"-" format:"multiline" doc:"Lines as in /etc/hosts, which the cluster's DNS answers from."`
	OldDNSDomains      []string          `json:"old_dns_domains,omitzero" to:"-" format:"dns" doc:"Further domains under which Services resolve."`
	EnableNodeLocalDNS bool              `json:"enable_nodelocaldns,omitzero" to:"-" doc:"Run a DNS cache on every node, and give new pods its address."`
}

// CoreDNS holds CoreDNS's Corefile and Deployment. While none is set, both are the operator's.
type CoreDNS struct {
	CoreDNSZones          []Zone   `json:"coredns_external_zones,omitzero" to:"-" doc:"Zones with servers of their own: a list of zones, nameservers, cache and rewrite."`
	CoreDNSConfigs        string   `json:"coredns_additional_configs,omitzero" to:"-" format:"multiline" doc:"More lines for the Corefile's main block."`
	CoreDNSErrorConfig    string   `json:"coredns_additional_error_config,omitzero" to:"-" format:"multiline" doc:"Lines for its errors plugin."`
	CoreDNSRewrites       string   `json:"coredns_rewrite_block,omitzero" to:"-" format:"multiline" doc:"Its rewrite rules."`
	CoreDNSCache          string   `json:"coredns_default_zone_cache_block,omitzero" to:"-" format:"multiline" doc:"Its cache plugin. Unset, it is cache 30."`
	CoreDNSExtraDomains   string   `json:"coredns_kubernetes_extra_domains,omitzero" to:"-" doc:"More zones for the kubernetes plugin."`
	CoreDNSExtraOptions   []string `json:"coredns_kubernetes_extra_opts,omitzero" to:"-" doc:"More options for it."`
	CoreDNSReverseLookups *bool    `json:"enable_coredns_reverse_dns_lookups,omitzero" to:"-" doc:"Answer for the addresses of Services and pods. Unset, it is true."`
	CoreDNSPodNames       bool     `json:"enable_coredns_k8s_endpoint_pod_names,omitzero" to:"-" doc:"Name an endpoint after its pod."`
	CoreDNSExternal       bool     `json:"enable_coredns_k8s_external,omitzero" to:"-" doc:"Answer for Services' external addresses."`
	CoreDNSExternalZone   string   `json:"coredns_k8s_external_zone,omitzero" to:"-" when:"enable_coredns_k8s_external" doc:"In which zone. Unset, it is k8s_external.local."`
	CoreDNSReplicas       *int     `json:"coredns_replicas,omitzero" to:"coredns:replicas" min:"1" doc:"The number of CoreDNS's pods."`
	CoreDNSTolerations    []any    `json:"dns_extra_tolerations,omitzero" to:"-" doc:"More tolerations for them."`
	CoreDNSCPURequests    string   `json:"dns_cpu_requests,omitzero" to:"coredns-resources:requests/cpu" format:"quantity" doc:"The CPU that each asks for."`
	CoreDNSMemoryRequests string   `json:"dns_memory_requests,omitzero" to:"coredns-resources:requests/memory" format:"quantity" doc:"The memory that it asks for."`
	CoreDNSCPULimit       string   `json:"dns_cpu_limit,omitzero" to:"coredns-resources:limits/cpu" format:"quantity" doc:"Its limit of CPU."`
	CoreDNSMemoryLimit    string   `json:"dns_memory_limit,omitzero" to:"coredns-resources:limits/memory" format:"quantity" doc:"Its limit of memory."`
}

// NodeLocalDNS holds the cache on each node.
type NodeLocalDNS struct {
	NodeLocalDNSIP             string  `json:"nodelocaldns_ip,omitzero" to:"-" format:"ipv4" doc:"Its address. Unset, it is 169.254.25.10. It cannot change while the cache is installed."`
	NodeLocalDNSHealthPort     int     `json:"nodelocaldns_health_port,omitzero" to:"-" min:"1" max:"65535" doc:"The port of its health check. Unset, it is 9254."`
	NodeLocalDNSZones          []Zone  `json:"nodelocaldns_external_zones,omitzero" to:"-" doc:"Zones with servers of their own, as in coredns_external_zones."`
	NodeLocalDNSConfigs        string  `json:"nodelocaldns_additional_configs,omitzero" to:"-" format:"multiline" doc:"More lines for its Corefile's main block."`
	NodeLocalDNSCPURequests    string  `json:"nodelocaldns_cpu_requests,omitzero" strands:"true" to:"nodelocaldns-resources:requests/cpu" format:"quantity" doc:"The CPU that it asks for."`
	NodeLocalDNSMemoryRequests string  `json:"nodelocaldns_memory_requests,omitzero" to:"nodelocaldns-resources:requests/memory" format:"quantity" doc:"The memory that it asks for."`
	NodeLocalDNSMemoryLimit    string  `json:"nodelocaldns_memory_limit,omitzero" to:"nodelocaldns-resources:limits/memory" format:"quantity" doc:"Its limit of memory."`
	NodeLocalDNSExtraValues    Patches `json:"nodelocaldns_extra_values,omitzero" to:"-" secret:"true" doc:"Patches to the manifest, by KIND/NAME."`
}

// Resolver holds what a host, and the pods on it, look names up with.
type Resolver struct {
	SearchDomains   []string `json:"searchdomains,omitzero" to:"-" format:"dns" doc:"More search domains for pods, and with host_resolvconf for the host."`
	ResolvConfMode  string   `json:"resolvconf_mode,omitzero" to:"-" choices:"none,host_resolvconf,docker_dns" doc:"host_resolvconf has the host itself ask the cluster's DNS first. Unset, it is none."`
	NameServers     []string `json:"nameservers,omitzero" to:"-" when:"resolvconf_mode=host_resolvconf" format:"ip" doc:"With host_resolvconf, servers that come before the host's own."`
	NDots           *int     `json:"ndots,omitzero" to:"resolver:ndots" when:"resolvconf_mode=host_resolvconf" min:"0" max:"15" doc:"With host_resolvconf, the host's option ndots. Unset, it is 2."`
	DNSTimeout      *int     `json:"dns_timeout,omitzero" to:"resolver:timeout" when:"resolvconf_mode=host_resolvconf" min:"1" max:"30" doc:"Its option timeout. Unset, it is 2."`
	DNSAttempts     *int     `json:"dns_attempts,omitzero" to:"resolver:attempts" when:"resolvconf_mode=host_resolvconf" min:"1" max:"5" doc:"Its option attempts. Unset, it is 2."`
	NoClusterSearch bool     `json:"remove_default_searchdomains,omitzero" to:"-" when:"resolvconf_mode=host_resolvconf" doc:"Leave the domains of Services out of the host's search list."`
}

// Zone is a set of domains with servers of their own.
type Zone struct {
	Zones       []string `json:"zones" format:"word"`
	NameServers []string `json:"nameservers"`
	Cache       *int     `json:"cache,omitzero" min:"0"`
	Rewrite     []string `json:"rewrite,omitzero"`
}

// CoreDNSAddress is that of the Service kube-dns, which kubeadm makes the tenth of the range, unless another is kept.
func (c Cluster) CoreDNSAddress() string {
	if c.KeptDNSAddress != "" {
		return c.KeptDNSAddress
	}
	address := netip.MustParsePrefix(c.InUse()[0].Services).Addr()
	for range 10 {
		address = address.Next()
	}
	return address.String()
}

// DNSAddress is the server that new pods ask.
func (c Cluster) DNSAddress() string {
	if c.EnableNodeLocalDNS {
		return cmp.Or(c.NodeLocalDNSIP, "169.254.25.10")
	}
	return c.CoreDNSAddress()
}

// HostAsksCluster reports whether the host's own resolver is to know the cluster's names.
func (r Resolver) HostAsksCluster() bool { return r.ResolvConfMode == "host_resolvconf" }

var serverForm = regexp.MustCompile(`^(?:(?:dns|tls)://)?(?:\[(.+)\]:\d+|([\d.]+):\d+|(.+))$`)

func (h *Host) validateDNS(r *report) {
	checkServers := func(variable string, servers []string) {
		for _, server := range servers {
			if address, err := netip.ParseAddr(serverForm.ReplaceAllString(server, "$1$2$3")); err != nil && (!path.IsAbs(server) || !decode.Fits("word", server)) {
				r.refuse(variable, decode.Show(server, false)+" is not the address of a server", "write it like 192.0.2.53 or 192.0.2.53:5353, one to an item")
			} else if address.IsLoopback() && variable != "nodelocaldns_external_zones" || server == h.DNSAddress() {
				r.cannotBuild(variable, "a DNS that would ask itself, at "+server, "name a server on the network")
			}
		}
	}
	checkServers("upstream_dns_servers", h.UpstreamDNSServers)
	for variable, zones := range map[string][]Zone{"coredns_external_zones": h.CoreDNSZones, "nodelocaldns_external_zones": h.NodeLocalDNSZones} {
		for i, zone := range zones {
			if checkServers(variable, zone.NameServers); len(zone.Zones) == 0 || len(zone.NameServers) == 0 {
				r.refuse(variable, fmt.Sprintf("item %d lacks its zones or its nameservers", i+1), "write it like {zones: [example.com], nameservers: [192.0.2.53]}")
			}
		}
	}
	if h.ResolvConfMode == "docker_dns" {
		r.ignore("resolvconf_mode", "pods get their name servers from kubelet, on every engine")
	}
	if !h.HostAsksCluster() {
		h.ResolvConfMode = ""
	}
}
