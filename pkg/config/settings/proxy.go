package settings

import (
	"cmp"
	"slices"
	"strings"

	"pinion/pkg/base/decode"
	"pinion/pkg/base/ordered"
)

// Proxy holds the HTTP proxy for downloads and engines.
type Proxy struct {
	HTTPProxy             string `json:"http_proxy" format:"proxy" secret:"url" doc:"The proxy for HTTP."`
	HTTPSProxy            string `json:"https_proxy" format:"proxy" secret:"url" doc:"The proxy for HTTPS."`
	NoProxy               string `json:"no_proxy" format:"commas" doc:"Hosts that bypass the proxy, separated by commas. Unset, it is the nodes, the load balancer, both subnets, loopback and the cluster's domains."`
	AdditionalNoProxy     string `json:"additional_no_proxy" format:"commas" doc:"More hosts for the computed no_proxy."`
	NoProxyExcludeWorkers bool   `json:"no_proxy_exclude_workers" doc:"Leave other workers out of the computed no_proxy, as happens anyway above 500 nodes."`
	HTTPSProxyCertFile    string `json:"https_proxy_cert_file" format:"path" doc:"A PEM file on the host with the proxy's CA, for downloads and the engine."`
}

// mostNoProxyHosts keeps no_proxy within what an environment variable can hold.
const mostNoProxyHosts = 500

// computeNoProxy fills in no_proxy where a proxy is set and the inventory gives none.
func computeNoProxy(nodes []*loadedHost) {
	var controlPlanes, all []string
	for _, n := range nodes {
		if n.host.ControlPlane {
			controlPlanes = append(controlPlanes, n.host.addresses()...)
		}
		all = append(all, n.host.addresses()...)
	}
	for _, n := range nodes {
		h := &n.host
		if h.NoProxy != "" || cmp.Or(h.HTTPProxy, h.HTTPSProxy) == "" {
			continue
		}
		peers := all
		if h.NoProxyExcludeWorkers || len(nodes) > mostNoProxyHosts {
			peers = slices.Concat(controlPlanes, h.addresses())
		}
		pods, services := h.Subnets()
		items := slices.Concat([]string{"localhost", "127.0.0.1"}, services, pods, []string{"svc", "svc." + h.DNSDomain, h.APIServerLoadBalancerDomainName})
		if h.LoadBalancerAPIServer != nil {
			items = append(items, h.LoadBalancerAPIServer.Address)
		}
		items = ordered.Firsts(slices.Concat(items, peers, strings.Split(h.AdditionalNoProxy, ",")))
		h.NoProxy = strings.Join(slices.DeleteFunc(items, func(item string) bool { return item == "" }), ",")
	}
}

func (h *Host) addresses() []string {
	reached := h.AnsibleHost
	if !decode.Fits("host", reached) || h.IP != "" {
		reached = ""
	}
	return []string{h.NodeName(), h.IP, h.IP6, h.AccessIP, reached}
}
