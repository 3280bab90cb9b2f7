package settings

import (
	"slices"
	"strings"
	"testing"
)

// requireNamed wants each inventory to have one fault, which names its first variable.
func requireNamed(t *testing.T, base string, inventories ...string) {
	t.Helper()
	for _, inventory := range inventories {
		variable, _, _ := strings.Cut(inventory, ":")
		loaded, problems := Load(input(t, "{"+inventory+", "+base+"}", ""))
		problems = append(problems, loaded.Hosts["cp1"].AdoptOnly...)
		if problems == nil || strings.Contains(problems.Error(), "s3cret") || problems[0].Variable != variable {
			t.Errorf("%s: got %v", inventory, problems)
		}
	}
}

func TestBadFamiliesAreNamed(t *testing.T) {
	requireNamed(t, "ipv6_stack: true",
		"kube_pods_subnet_ipv6: 10.0.0.0/8", "kube_pods_subnet_ipv6: 'fd85:ee78:d8a6:8607::/104'", "kube_service_addresses_ipv6: 'fd00:9::/64'",
		"kube_network_node_prefix_ipv6: 64", "ip6: 192.0.2.1", "ip6: 'fe80::1'", "ip6: 'fd85:ee78:d8a6:8607::1:9'",
		"enable_nodelocaldns: true, ipv4_stack: false")
}

func TestWithoutIPv4TheComponentsUseAHostsIPv6Addresses(t *testing.T) {
	const own = "{ip: 192.0.2.2, ip6: '2001:DB8:0::2', access_ip6: '2001:db8:1::2'}"
	for all, want := range map[string][]string{
		"{ipv6_stack: true, ipv4_stack: false}":                 {"2001:db8::2", "2001:db8:1::2", "fd85:ee78:d8a6:8607::100a"},
		"{ipv6_stack: true, enable_dual_stack_networks: false}": {"192.0.2.2", "", "10.233.0.10"},
	} {
		h := accepted(t, input(t, all, own)).Hosts["w1"]
		if got := []string{h.IP, h.AccessIP, h.CoreDNSAddress()}; !slices.Equal(got, want) || !h.IPv6 {
			t.Errorf("%s gives %q", all, got)
		}
	}
}

func TestABuiltClustersFamiliesAreRead(t *testing.T) {
	got := FixedIn(map[string]string{"podSubnet": "10.1.0.0/16,fd00:1:0::/56", "serviceSubnet": "10.2.0.0/16,fd00:2::/112", "node-cidr-mask-size-ipv4": "25", "node-cidr-mask-size-ipv6": "64"})
	for variable, want := range map[string]string{"ipv4_stack": "true", "ipv6_stack": "true", "kube_pods_subnet": "10.1.0.0/16", "kube_pods_subnet_ipv6": "fd00:1::/56",
		"kube_network_node_prefix": "25", "kube_network_node_prefix_ipv6": "64", "dns_domain": ""} {
		if got[variable] != want {
			t.Errorf("%s is %q", variable, got[variable])
		}
	}
}

func TestBadKubeVIPAndClockSettingsAreNamed(t *testing.T) {
	const on = "kube_vip_enabled: true, kube_vip_controlplane_enabled: true"
	requireNamed(t, "kube_vip_enabled: true", "kube_vip_arp_enabled: false", "kube_vip_controlplane_enabled: false, kube_vip_arp_enabled: true")
	requireNamed(t, on+", kube_vip_arp_enabled: true", "kube_vip_address: api.example", "kube_vip_address: 10.233.0.9")
	requireNamed(t, on+", kube_vip_arp_enabled: true, kube_vip_address: 192.0.2.9",
		"kube_vip_leader_election_enabled: false", "kube_vip_renewdeadline: 9", "kube_proxy_strict_arp: false, kube_proxy_mode: ipvs", "kube_vip_version: 0.8.9",
		"kube_vip_cidr: 64", "kube_proxy_exclude_cidrs: [], kube_vip_lb_enable: true, kube_proxy_mode: ipvs, kube_proxy_strict_arp: true",
		"loadbalancer_apiserver: {address: 192.0.2.9, port: 8443}")
	requireNamed(t, on+", kube_vip_bgp_enabled: true, kube_vip_address: 192.0.2.9",
		"kube_vip_bgp_peeraddress: ''", "kube_vip_cidr: 24, kube_vip_bgp_peeraddress: 192.0.2.1",
		"kube_vip_bgppeers: ['192.0.2.1:x:s3cret']", "kube_vip_bgp_sourceif: eth0, kube_vip_bgp_sourceip: 192.0.2.2, kube_vip_bgp_peeraddress: 192.0.2.1")
	requireNamed(t, "ntp_enabled: true", `ntp_servers: ["a\nallow all"]`, "ntp_timezone: ../../etc/shadow")
}
