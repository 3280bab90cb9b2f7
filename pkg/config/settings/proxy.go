package settings

// Proxy holds the HTTP proxy for downloads and engines.
type Proxy struct {
	HTTPProxy             string `json:"http_proxy" format:"proxy" secret:"url" doc:"The proxy for HTTP."`
	HTTPSProxy            string `json:"https_proxy" format:"proxy" secret:"url" doc:"The proxy for HTTPS."`
	NoProxy               string `json:"no_proxy" format:"commas" doc:"Hosts that bypass the proxy, separated by commas. Unset, it is the nodes, the load balancer, both subnets, loopback and the cluster's domains."`
	AdditionalNoProxy     string `json:"additional_no_proxy" format:"commas" doc:"More hosts for the computed no_proxy."`
	NoProxyExcludeWorkers bool   `json:"no_proxy_exclude_workers" doc:"Leave other workers out of the computed no_proxy, as happens anyway above 500 nodes."`
	HTTPSProxyCertFile    string `json:"https_proxy_cert_file" format:"path" doc:"A PEM file on the host with the proxy's CA."`
}
