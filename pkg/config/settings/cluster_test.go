package settings

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

func TestTheClustersSettingsHoldNothingOfOneHost(t *testing.T) {
	loaded := accepted(t, input(t, "{cluster_name: lab, kubelet_max_pods: 50}", `{kube_version: 1.36.3, multus_log_level: debug}`))
	if want := []string{"cluster_name", "kube_version"}; !slices.Equal(loaded.Cluster.Explicit, want) || loaded.Cluster.DNSDomain != "lab" {
		t.Errorf("got %q and the domain %q, want %q and lab", loaded.Cluster.Explicit, loaded.Cluster.DNSDomain, want)
	}
	text, err := json.Marshal(loaded.Cluster)
	var held map[string]any
	if err != nil || json.Unmarshal(text, &held) != nil {
		t.Fatal(err, string(text))
	}
	for _, v := range Variables() {
		if _, has := held[v.Name]; has && !v.isTheClusters() {
			t.Errorf("the cluster's settings hold %s, whose scope is %s", v.Name, v.Scope)
		}
	}
}

func TestWhatIsFixedOnceBuilt(t *testing.T) {
	want := map[string]string{
		"dns_domain": "cluster.local", "kube_pods_subnet": "10.233.64.0/18", "kube_service_addresses": "10.233.0.0/18",
		"kube_network_node_prefix": "24", "kube_apiserver_port": "6443", "etcd_data_dir": "/var/lib/etcd",
		"loadbalancer_apiserver": "127.0.0.1:6444", "apiserver_proxy_port": "127.0.0.1:6444", "ipv4_stack": "true", "ipv6_stack": "false",
		"kube_pods_subnet_ipv6": "fd85:ee78:d8a6:8607::1:0/112", "kube_service_addresses_ipv6": "fd85:ee78:d8a6:8607::1000/116", "kube_network_node_prefix_ipv6": "120",
	}
	if got := Defaults().Fixed(); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	got := accepted(t, input(t, `{loadbalancer_apiserver: {address: 192.0.2.1, port: 8443}, apiserver_loadbalancer_domain_name: api.example}`, "")).Cluster.Fixed()
	if got["loadbalancer_apiserver"] != "api.example:8443" {
		t.Errorf("got %v", got)
	}
}
