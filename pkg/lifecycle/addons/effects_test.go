package addons

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"pinion/pkg/addon"
	"pinion/pkg/base/decode"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
)

func load(t *testing.T, inventory string) settings.Input {
	t.Helper()
	var variables map[string]any
	if err := yaml.Unmarshal([]byte("{"+inventory+"}"), &variables); err != nil {
		t.Fatalf("%s: %v", inventory, err)
	}
	return settingstest.Input(t, variables)
}

func site(t *testing.T, inventory string) addon.Site {
	t.Helper()
	loaded, problems := settings.Load(load(t, inventory))
	h := loaded.Hosts[settingstest.Name]
	if problems = append(problems, h.AdoptOnly...); problems != nil {
		t.Fatalf("%s: %v", inventory, problems)
	}
	return addon.Site{Cluster: loaded.Cluster, Proxy: h.Proxy, Endpoint: "127.0.0.1:6444", Nodes: 3}
}

// flat has a line PATH=VALUE for each value. An item of a list is known by its name or kind, and JSON inside text is opened.
func flat(path string, value any) (text string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			text += flat(path+"."+key, value[key])
		}
	case []any:
		for _, item := range value {
			own := path
			if fields, _ := item.(map[string]any); fields["kind"] != nil {
				own += fmt.Sprint(".", fields["kind"])
			} else if fields["name"] != nil {
				own += fmt.Sprint(".", fields["name"])
			}
			text += flat(own, item)
		}
	default:
		var inner map[string]any
		if decode.JSON([]byte(fmt.Sprint(value)), &inner) == nil {
			return flat(path, inner)
		}
		text = path + "=" + strings.Join(strings.Fields(fmt.Sprint(value)), " ") + "\n"
	}
	return text
}

func described(t *testing.T, inventory string) (text string) {
	t.Helper()
	for _, a := range Wanted(site(t, inventory)) {
		var document any
		encoded, err := json.Marshal(a)
		if err == nil {
			err = decode.JSON(encoded, &document)
		}
		if err != nil {
			t.Fatal(err)
		}
		text += flat(a.Name, document)
	}
	return text
}

// requireEffects takes lines of VARIABLES => TEXT. Beside the base, those variables must bring that text, and the base alone must not.
func requireEffects(t *testing.T, base, table string) {
	t.Helper()
	plain := described(t, base)
	for line := range strings.Lines(strings.TrimSpace(table)) {
		variables, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		want = strings.ReplaceAll(want, "$", "\n")
		if got := described(t, base+", "+variables); !strings.Contains(got, want) || strings.Contains(plain, want) {
			t.Errorf("%s does not bring %s; it brings:\n%s", variables, want,
				slices.DeleteFunc(slices.Collect(strings.Lines(got)), func(line string) bool { return strings.Contains(plain, line) }))
		}
	}
}

func TestTheDefaultNetworksWithIPv6(t *testing.T) {
	requireEffects(t, "kube_network_plugin: calico", `
		ipv6_stack: true => plugins.ipam.assign_ipv6=true
		ipv6_stack: true => IPPool.spec.cidr=fd85:ee78:d8a6:8607::1:0/112
		ipv6_stack: true, ipv4_stack: false => env.IP.value=none`)
	requireEffects(t, "kube_network_plugin: calico, ipv6_stack: true, nat_outgoing: false", `
		calico_pool_cidr_ipv6: 'fd85:ee78:d8a6:8607::1:0/114' => IPPool.spec.cidr=fd85:ee78:d8a6:8607::1:0/114
		calico_pool_blocksize_ipv6: 120 => IPPool.spec.blockSize=120
		calico_vxlan_mode_ipv6: CrossSubnet => IPPool.spec.vxlanMode=CrossSubnet
		calico_wireguard_enabled: true => FELIX_WIREGUARDENABLEDV6.value=true
		nat_outgoing_ipv6: true => IPPool.spec.natOutgoing=true
		calico_ip6_auto_method: interface=eth1 => IP6_AUTODETECTION_METHOD.value=interface=eth1`)
	requireEffects(t, "kube_network_plugin: cilium", `
		ipv6_stack: true => Values.ipv6.enabled=true
		ipv6_stack: true, ipv4_stack: false => Values.underlayProtocol=ipv6`)
	requireEffects(t, "kube_network_plugin: cilium, ipv6_stack: true", `
		cilium_pool_cidr_ipv6: 'fd00:9::/104' => clusterPoolIPv6PodCIDRList=fd00:9::/104
		cilium_pool_mask_size_ipv6: 118 => clusterPoolIPv6MaskSize=118
		cilium_native_routing_cidr_ipv6: 'fd00::/8' => Values.ipv6NativeRoutingCIDR=fd00::/8
		cilium_enable_ipv6_masquerade: false => Values.enableIPv6Masquerade=false`)
}

func TestCalicosVariables(t *testing.T) {
	requireEffects(t, "kube_network_plugin: calico", `
		calico_network_backend: bird => calico_backend=bird
		calico_vxlan_mode: CrossSubnet => IPPool.spec.vxlanMode=CrossSubnet
		calico_vxlan_mode: Never => calico_backend=bird
		calico_ipip_mode: Always => IPPool.spec.ipipMode=Always
		calico_ipip_mode: Always => IPPool.spec.vxlanMode=Never
		global_as_num: 1 => BGPConfiguration.spec.asNumber=1$
		calico_vxlan_vni: 7 => FELIX_VXLANVNI.value=7$
		calico_vxlan_port: 8472 => FELIX_VXLANPORT.value=8472
		calico_mtu: 1400 => plugins.mtu=1400
		calico_mtu: 1400 => veth_mtu=1400
		calico_mtu: 1400, calico_veth_mtu: 1300 => veth_mtu=1300
		calico_felix_mtu_iface_pattern: ^bond => FELIX_MTUIFACEPATTERN.value=^bond
		calico_ip_auto_method: interface=eth1 => IP_AUTODETECTION_METHOD.value=interface=eth1
		calico_wireguard_enabled: true => FELIX_WIREGUARDENABLED.value=true
		calico_pool_name: mine => IPPool.metadata.name=mine
		calico_pool_cidr: 10.233.64.0/20 => IPPool.spec.cidr=10.233.64.0/20
		kube_pods_subnet: 10.9.0.0/16 => IPPool.spec.cidr=10.9.0.0/16
		calico_pool_blocksize: 24 => IPPool.spec.blockSize=24
		nat_outgoing: false => IPPool.spec.natOutgoing=false
		calico_ipam_host_local: true, calico_vxlan_mode: Never => plugins.ipam.subnet=usePodCidr
		calico_ipam_strictaffinity: true => IPAMConfig.spec.strictAffinity=true
		calico_ipam_autoallocateblocks: false => IPAMConfig.spec.autoAllocateBlocks=false
		calico_ipam_maxblocksperhost: 2 => IPAMConfig.spec.maxBlocksPerHost=2
		calico_cni_name: cni0 => cni_network_config.name=cni0
		calico_allow_ip_forwarding: true => plugins.container_settings.allow_ip_forwarding=true
		calico_feature_control: {floating_ips: true} => plugins.feature_control.floating_ips=true
		typha_enabled: true => Source.Component=calico-typha-manifest
		typha_enabled: true, typha_replicas: 3 => Deployment/calico-typha.spec.replicas=3
		calico_iptables_backend: nft => FELIX_IPTABLESBACKEND.value=NFT
		kube_proxy_mode: nftables => FELIX_NFTABLESMODE.value=Enabled
		kube_proxy_mode: nftables, calico_nftable_mode: Disabled => FELIX_NFTABLESMODE.value=Disabled
		kube_apiserver_node_port_range: 20000-21000 => FELIX_KUBENODEPORTRANGES.value=20000:21000
		kube_proxy_remove: true => data.KUBERNETES_SERVICE_PORT=6444
		calico_felix_chaininsertmode: Append => FELIX_CHAININSERTMODE.value=Append
		calico_endpoint_to_host_action: ACCEPT => FELIX_DEFAULTENDPOINTTOHOSTACTION.value=ACCEPT
		calico_felix_floating_ips: Enabled => FELIX_FLOATINGIPS.value=Enabled
		calico_feature_detect_override: SNATFullyRandom=true => FELIX_FEATUREDETECTOVERRIDE.value=SNATFullyRandom=true
		calico_healthhost: 127.0.0.2 => FELIX_HEALTHHOST.value=127.0.0.2
		calico_loglevel: debug => FELIX_LOGSEVERITYSCREEN.value=debug
		calico_usage_reporting: true => FELIX_USAGEREPORTINGENABLED.value=true
		calico_felix_prometheusmetricsenabled: true => FELIX_PROMETHEUSMETRICSENABLED.value=true
		calico_felix_prometheusmetricsport: 9000 => FELIX_PROMETHEUSMETRICSPORT.value=9000
		calico_node_cpu_requests: 1m => calico-node.resources.requests.cpu=1m
		calico_node_memory_requests: 2M => calico-node.resources.requests.memory=2M
		calico_node_cpu_limit: 3 => calico-node.resources.limits.cpu=3
		calico_node_memory_limit: 4G => calico-node.resources.limits.memory=4G
		calico_node_extra_envs: {FELIX_X: a} => env.FELIX_X.value=a
		calico_extra_values: {DaemonSet/calico-node: {spec: {minReadySeconds: 5}}} => DaemonSet/calico-node.spec.minReadySeconds=5
		calico_version: v3.31.0 => Images.Tag=v3.31.0
		calico_node_image_repo: r.example/a => Site=r.example/a$calico.Images.Tag=v3.32.1$calico.Images.Upstream=quay.io/calico/node
		calico_cni_image_repo: r.example/a => Site=r.example/a$calico.Images.Tag=v3.32.1$calico.Images.Upstream=quay.io/calico/cni
		calico_policy_image_repo: r.example/a => Site=r.example/a$calico.Images.Tag=v3.32.1$calico.Images.Upstream=quay.io/calico/kube-controllers
		typha_enabled: true, calico_typha_image_repo: r.example/a => Site=r.example/a$calico.Images.Tag=v3.32.1$calico.Images.Upstream=quay.io/calico/typha`)
	requireEffects(t, "kube_network_plugin: calico, calico_network_backend: bird", `
		global_as_num: 4200000000 => BGPConfiguration.spec.asNumber=4200000000
		calico_bgp_listen_port: 180 => BGPConfiguration.spec.listenPort=180
		peer_with_router: true => nodeToNodeMeshEnabled=false
		peer_with_router: true, peers: [{router_id: 192.0.2.1, as: 65000}] => BGPPeer.metadata.name=node1-192.0.2.1$calico.Objects.BGPPeer.spec.asNumber=65000$calico.Objects.BGPPeer.spec.node=node1
		peer_with_router: true, peers: [{router_id: 192.0.2.1, as: 1, scope: global, name: tor}] => BGPPeer.metadata.name=global-tor$calico.Objects.BGPPeer.spec.asNumber=1$calico.Objects.BGPPeer.spec.peerIP
		calico_advertise_cluster_ips: true => serviceClusterIPs.cidr=10.233.0.0/18
		calico_advertise_service_external_ips: [192.0.2.0/24] => serviceExternalIPs.cidr=192.0.2.0/24
		calico_advertise_service_loadbalancer_ips: [192.0.2.0/24] => serviceLoadBalancerIPs.cidr=192.0.2.0/24`)
}

func TestCiliumsVariables(t *testing.T) {
	requireEffects(t, "kube_network_plugin: cilium", `
		cilium_tunnel_mode: geneve => Values.tunnelProtocol=geneve
		cilium_tunnel_mode: disabled => Values.ipv4NativeRoutingCIDR=10.233.64.0/18
		cilium_tunnel_mode: disabled, cilium_native_routing_cidr: 10.0.0.0/8 => Values.ipv4NativeRoutingCIDR=10.0.0.0/8
		cilium_tunnel_mode: disabled, cilium_auto_direct_node_routes: true => Values.autoDirectNodeRoutes=true
		cilium_mtu: 9000 => Values.MTU=9000
		cilium_ipam_mode: kubernetes => Values.ipam.mode=kubernetes
		cilium_pool_cidr: 10.9.0.0/16 => clusterPoolIPv4PodCIDRList=10.9.0.0/16
		cilium_pool_mask_size: 26 => clusterPoolIPv4MaskSize=26
		cilium_enable_ipv4_masquerade: false => Values.enableIPv4Masquerade=false
		cilium_enable_bpf_masquerade: true => Values.bpf.masquerade=true
		cilium_enable_host_legacy_routing: true => Values.bpf.hostLegacyRouting=true
		cilium_enable_portmap: true => Values.cni.chainingMode=portmap
		cilium_cni_exclusive: true, kube_network_plugin_multus: false => Values.cni.exclusive=true
		cilium_kube_proxy_replacement: true => Values.kubeProxyReplacement=true
		cilium_kube_proxy_replacement: strict => Values.kubeProxyReplacement=true
		cilium_loadbalancer_mode: dsr => Values.loadBalancer.mode=dsr
		cilium_kube_proxy_replacement: true, cilium_l2announcements: true => Values.l2announcements.enabled=true
		cilium_loadbalancer_ip_pools: [{name: a, ranges: [{start: 192.0.2.1}]}] => cilium-config.Objects.CiliumLoadBalancerIPPool.spec.blocks.stop=192.0.2.1
		cilium_enable_bgp_control_plane: true => Values.bgpControlPlane.enabled=true
		cilium_bgp_cluster_configs: [{name: a, spec: {b: c}}] => CiliumBGPClusterConfig.spec.b=c
		cilium_bgp_peer_configs: [{name: a, spec: {b: c}}] => CiliumBGPPeerConfig.spec.b=c
		cilium_bgp_advertisements: [{name: a, labels: {b: c}, spec: {}}] => CiliumBGPAdvertisement.metadata.labels.b=c
		cilium_bgp_node_config_overrides: [{name: a, spec: {b: c}}] => CiliumBGPNodeConfigOverride.spec.b=c
		cilium_gateway_api_enabled: true => Values.gatewayAPI.enabled=true
		cilium_encryption_enabled: true, cilium_encryption_type: wireguard => encryption.enabled=true$cilium.Values.encryption.type=wireguard
		cilium_encryption_enabled: true, cilium_ipsec_key: 3 a b => cilium-ipsec.Objects.Secret.data.keys=MyBhIGI=
		cilium_encryption_enabled: true, cilium_ipsec_key: MyBhIGI= => cilium-ipsec.Objects.Secret.data.keys=MyBhIGI=
		cilium_encryption_node_encryption: true => Values.encryption.nodeEncryption=true
		cilium_enable_host_firewall: true => Values.hostFirewall.enabled=true
		cilium_policy_audit_mode: true => Values.policyAuditMode=true
		cilium_enable_bandwidth_manager: true => Values.bandwidthManager.enabled=true
		cilium_enable_bandwidth_manager_bbr: true => Values.bandwidthManager.bbr=true
		cilium_enable_hubble: true => Values.hubble.relay.enabled=true$cilium.Values.hubble.ui.enabled=true
		cilium_enable_hubble: true, cilium_enable_hubble_ui: false => Values.hubble.relay.enabled=true$cilium.Values.hubble.ui.enabled=false
		cilium_hubble_metrics: [drop] => Values.hubble.metrics.enabled=drop
		cilium_enable_prometheus: true => Values.prometheus.enabled=true
		cilium_debug: true => Values.debug.enabled=true
		cilium_monitor_aggregation: low => Values.bpf.monitorAggregation=low
		cilium_preallocate_bpf_maps: true => Values.bpf.preallocateMaps=true
		cilium_cluster_name: east, cilium_cluster_id: 2 => cluster.id=2$cilium.Values.cluster.name=east
		cilium_cgroup_auto_mount: false => Values.cgroup.autoMount.enabled=false
		cilium_cgroup_host_root: /sys/fs/cgroup => Values.cgroup.hostRoot=/sys/fs/cgroup
		cilium_operator_replicas: 3 => Values.operator.replicas=3
		cilium_operator_tolerations: [{key: a}] => Values.operator.tolerations.key=a
		cilium_operator_extra_args: [--a] => Values.operator.extraArgs=--a
		cilium_agent_extra_args: [--a] => Values.extraArgs=--a
		cilium_agent_extra_volumes: [{name: a}] => Values.extraVolumes.a.name=a
		cilium_agent_extra_volume_mounts: [{name: a}] => Values.extraVolumeMounts.a.name=a
		cilium_cpu_requests: 1m => Values.resources.requests.cpu=1m
		cilium_memory_requests: 2M => Values.resources.requests.memory=2M
		cilium_cpu_limit: 3 => Values.resources.limits.cpu=3
		cilium_memory_limit: 4G => Values.resources.limits.memory=4G
		cilium_config_extra_vars: {a: b} => Values.extraConfig.a=b
		cilium_mtu: 9000, cilium_extra_values: {MTU: 1400} => Values.MTU=1400
		cilium_version: 1.19.0 => Source.Version=1.19.0
		cilium_image_repo: r.example/a => Site=r.example/a$cilium.Images.Tag=v1.20.5$cilium.Images.Upstream=quay.io/cilium/cilium$
		cilium_operator_image_repo: r.example/a => Site=r.example/a-generic
		cilium_envoy_image_repo: r.example/a => Site=r.example/a$cilium.Images.Tag=$cilium.Images.Upstream=quay.io/cilium/cilium-envoy
		cilium_enable_hubble: true, cilium_hubble_relay_image_repo: r.example/a => Site=r.example/a$cilium.Images.Tag=v1.20.5$cilium.Images.Upstream=quay.io/cilium/hubble-relay
		cilium_enable_hubble: true, cilium_hubble_ui_image_repo: r.example/a => Site=r.example/a$cilium.Images.Tag=$cilium.Images.Upstream=quay.io/cilium/hubble-ui$
		cilium_enable_hubble: true, cilium_hubble_ui_backend_image_repo: r.example/a => Site=r.example/a$cilium.Images.Tag=$cilium.Images.Upstream=quay.io/cilium/hubble-ui-backend`)
}

func TestMetricsServersVariables(t *testing.T) {
	requireEffects(t, "metrics_server_enabled: true", `
		metrics_server_kubelet_insecure_tls: false => args=--kubelet-insecure-tls=false
		metrics_server_kubelet_preferred_address_types: "InternalIP,Hostname" => args=--kubelet-preferred-address-types=InternalIP,Hostname
		metrics_server_metric_resolution: 30s => args=--metric-resolution=30s
		metrics_server_container_port: 10251 => Values.containerPort=10251
		metrics_server_host_network: true => Values.containerPort=4443$metrics-server.Values.hostNetwork.enabled=true
		metrics_server_replicas: 2 => Values.replicas=2
		metrics_server_nodeselector: {a: b} => Values.nodeSelector.a=b
		metrics_server_extra_affinity: {a: b} => Values.affinity.a=b
		metrics_server_extra_tolerations: [{key: a}] => tolerations.operator=Exists$metrics-server.Values.tolerations.key=a
		metrics_server_requests_cpu: 1m => Values.resources.requests.cpu=1m
		metrics_server_requests_memory: 2M => Values.resources.requests.memory=2M
		metrics_server_limits_cpu: 3 => Values.resources.limits.cpu=3
		metrics_server_limits_memory: 4G => Values.resources.limits.memory=4G
		metrics_server_extra_values: {a: b} => Values.a=b
		metrics_server_version: 0.7.2 => Images.Tag=v0.7.2
		metrics_server_chart_version: 3.12.2 => Source.Version=3.12.2
		metrics_server_image_repo: r.example/a => Images.Site=r.example/a`)
}

func TestMetalLBsVariables(t *testing.T) {
	const pool, peer = "address_pools: {a: {ip_range: [192.0.2.0/28], auto_assign: false}}", "peer_address: 192.0.2.1, peer_asn: 1, my_asn: 2"
	requireEffects(t, "metallb_enabled: true", `
		metallb_config: {`+pool+`} => metallb-config.Objects.IPAddressPool.spec.autoAssign=false
		metallb_config: {`+pool+`, layer2: [a]} => L2Advertisement.spec.ipAddressPools=a
		metallb_config: {layer3: {defaults: {hold_time: 120s}, metallb_peers: {r: {`+peer+`}}}} => BGPPeer.spec.holdTime=2m0s
		metallb_config: {`+pool+`, layer3: {communities: {c: "1:2"}, metallb_peers: {r: {`+peer+`, address_pool: [a], communities: [c]}}}} => BGPAdvertisement.spec.communities=1:2
		metallb_namespace: lb => metallb.Namespace=lb
		metallb_loadbalancer_class: a => Values.loadBalancerClass=a
		metallb_speaker_enabled: false => Values.speaker.enabled=false
		metallb_log_level: debug => Values.speaker.logLevel=debug
		metallb_port: 7473 => Values.prometheus.metricsPort=7473
		metallb_memberlist_port: 7947 => Values.speaker.memberlist.mlBindPort=7947
		metallb_speaker_nodeselector: {a: b} => Values.speaker.nodeSelector.a=b
		metallb_speaker_tolerations: [{key: a}] => Values.speaker.tolerations.key=a
		metallb_controller_nodeselector: {a: b} => Values.controller.nodeSelector.a=b
		metallb_controller_tolerations: [{key: a}] => Values.controller.tolerations.key=a
		metallb_extra_values: {speaker: {frr: {enabled: true}}} => Values.speaker.frr.enabled=true
		metallb_version: 0.14.9 => Source.Version=0.14.9
		metallb_controller_image_repo: r.example/a => Site=r.example/a$metallb.Images.Tag=v0.15.2$metallb.Images.Upstream=quay.io/metallb/controller
		metallb_speaker_image_repo: r.example/a => Site=r.example/a$metallb.Images.Tag=v0.15.2$metallb.Images.Upstream=quay.io/metallb/speaker`)
}

func TestCertManagersVariables(t *testing.T) {
	requireEffects(t, "cert_manager_enabled: true", `
		cert_manager_namespace: pki => cert-manager.Namespace=pki
		cert_manager_leader_election_namespace: pki => Values.global.leaderElection.namespace=pki
		cert_manager_tolerations: [{key: a}] => Values.webhook.tolerations.key=a
		cert_manager_affinity: {a: b} => Values.cainjector.affinity.a=b
		cert_manager_nodeselector: {a: b} => Values.nodeSelector.a=b
		cert_manager_controller_extra_args: [--a] => Values.extraArgs=--a
		cert_manager_dns_policy: None => Values.podDnsPolicy=None
		cert_manager_dns_config: {nameservers: [192.0.2.1]} => Values.podDnsConfig.nameservers=192.0.2.1
		https_proxy: "http://p.example:1" => Values.https_proxy=http://p.example:1
		https_proxy: "http://p.example:1", cert_manager_https_proxy: "http://q.example:1" => Values.https_proxy=http://q.example:1
		cert_manager_http_proxy: "http://q.example:1" => Values.http_proxy=http://q.example:1
		cert_manager_no_proxy: a.example => Values.no_proxy=a.example
		cert_manager_trusted_internal_ca: "{{" => Values.extraObjects.binaryData.internal-ca.pem=e3sK
		cert_manager_extra_values: {a: b} => Values.a=b
		cert_manager_version: 1.15.3 => Source.Version=1.15.3
		cert_manager_controller_image_repo: r.example/a => Site=r.example/a$cert-manager.Images.Tag=v1.21.3$cert-manager.Images.Upstream=quay.io/jetstack/cert-manager-controller
		cert_manager_webhook_image_repo: r.example/a => Site=r.example/a$cert-manager.Images.Tag=v1.21.3$cert-manager.Images.Upstream=quay.io/jetstack/cert-manager-webhook
		cert_manager_cainjector_image_repo: r.example/a => Site=r.example/a$cert-manager.Images.Tag=v1.21.3$cert-manager.Images.Upstream=quay.io/jetstack/cert-manager-cainjector`)
}

func TestLocalPathsVariables(t *testing.T) {
	requireEffects(t, "local_path_provisioner_enabled: true", `
		local_path_provisioner_namespace: "010" => Replace="010"
		local_path_provisioner_storage_class: disk => StorageClass/local-path.metadata.name=disk
		local_path_provisioner_is_default_storageclass: false => is-default-class=false
		local_path_provisioner_reclaim_policy: Retain => reclaimPolicy=Retain
		local_path_provisioner_claim_root: /srv => nodePathMap.paths=/srv
		local_path_provisioner_debug: true => command=--debug=true
		local_path_provisioner_resources: {limits: {cpu: 1}} => resources.limits.cpu=1
		local_path_provisioner_extra_values: {StorageClass/local-path: {a: b}} => StorageClass/local-path.a=b
		local_path_provisioner_version: 0.0.32 => Source.Version=0.0.32
		local_path_provisioner_image_repo: r.example/a => Images.Site=r.example/a
		local_path_provisioner_helper_image_repo: r.example/a, local_path_provisioner_helper_image_tag: b => helper-pod.image=r.example/a:b`)
}

func TestNodeLocalDNSsVariables(t *testing.T) {
	requireEffects(t, "enable_nodelocaldns: true", `
		nodelocaldns_ip: 169.254.20.10 => args=169.254.20.10
		nodelocaldns_health_port: 9255 => health 169.254.25.10:9255
		nodelocaldns_external_zones: [{zones: [a.example], nameservers: [192.0.2.1], cache: 5}] => a.example { errors forward . 192.0.2.1 cache 5 bind 169.254.25.10
		nodelocaldns_additional_configs: log => .:53 { log errors
		upstream_dns_servers: [192.0.2.1, "192.0.2.2:5353"] => forward . 192.0.2.1 192.0.2.2:5353 {
		coredns_rewrite_block: rewrite name a b => these names. forward . 10.233.0.10 {
		nodelocaldns_cpu_requests: 1m => resources.requests.cpu=1m
		nodelocaldns_memory_requests: 2M => resources.requests.memory=2M
		nodelocaldns_memory_limit: 4G => resources.limits.memory=4G
		nodelocaldns_extra_values: {DaemonSet/node-local-dns: {a: b}} => DaemonSet/node-local-dns.a=b
		nodelocaldns_version: 1.25.0 => Images.Tag=1.25.0
		nodelocaldns_image_repo: r.example/a => Images.Site=r.example/a`)
}

func TestPoliciesAreEnforcedByDefault(t *testing.T) {
	for inventory, want := range map[string]string{
		"": "[kube-network-policies]", "enable_network_policy: false": "[]", "calico_mtu: 1400": "[calico]", "kube_network_plugin: cilium": "[cilium]", "kube_network_plugin: cni": "[]",
	} {
		var got []string
		for _, a := range Wanted(site(t, inventory)) {
			got = append(got, a.Name)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q installs %v", inventory, got)
		}
	}
	requireEffects(t, "kube_network_plugin: flannel", `kube_network_policies_version: 0.9.0 => Images.Tag=v0.9.0`)
}

// A release whose digest moves is installed again, which needs the mirror.
func TestAnUnrelatedChangeMovesNoDigest(t *testing.T) {
	const base = "kube_network_plugin: calico, enable_nodelocaldns: true, metrics_server_enabled: true, metallb_enabled: true, cert_manager_enabled: true, local_path_provisioner_enabled: true"
	before, after := Wanted(site(t, base)), Wanted(site(t, base+", kube_version: 1.33.4, kubelet_max_pods: 50, files_repo: 'http://m.example', multus_mode: thick"))
	for i, a := range before {
		if a.Digest() != after[i].Digest() {
			t.Errorf("that of %s has moved", a.Name)
		}
	}
}

func TestBadAddonSettingsAreNamed(t *testing.T) {
	const calico, cilium = ", kube_network_plugin: calico", ", kube_network_plugin: cilium"
	for _, inventory := range []string{
		"calico_version: 3.20.0" + calico, "calico_ipip_mode: Always, calico_vxlan_mode: Always" + calico, "calico_pool_cidr: 10.9.0.0/16" + calico,
		"calico_network_backend: vxlan, peer_with_router: true" + calico, "peers: [{router_id: 192.0.2.1}], peer_with_router: true" + calico,
		"cilium_cni_exclusive: true" + cilium, "cilium_extra_values: {cni: {exclusive: true}}" + cilium, "cilium_l2announcements: true" + cilium,
		"cilium_ipsec_key: '', cilium_encryption_enabled: true" + cilium, "kube_proxy_remove: true" + cilium,
		"upstream_dns_servers: [dns.example]", "upstream_dns_servers: [127.0.0.53]", "upstream_dns_servers: ['192.0.2.1 }']", "coredns_external_zones: [{zones: [a.example]}]",
		"metallb_config: {layer2: [a]}, metallb_enabled: true", "metallb_config: {address_pools: {a: {ip_range: [192.0.2.9-192.0.2.1]}}}, metallb_enabled: true",
		"kube_proxy_strict_arp: false, kube_proxy_mode: ipvs, metallb_enabled: true, metallb_config: {address_pools: {a: {ip_range: [192.0.2.0/28]}}, layer2: [a]}",
		"cluster_addons: [{name: a}]", "cluster_addons: [{name: a, chart: b, value: {}}]", "cluster_addons: [{name: a, chart: b}, {name: a, chart: c}]",
		"cluster_addons: [{name: a, chart: 'oci://r.example/a'}]", "cluster_addons: [{name: a, chart: 'http://r.example/a.tgz'}]",
		"cluster_addons: [{name: a, manifests: ['https://r.example/a.yaml']}]", "cluster_addons: [{name: a, manifests: [a.yaml], values: {a: b}}]",
		"cluster_addons: [{name: a, chart: b, namespace: a.b}]", "cluster_addons: [{name: a_b, chart: b}]", "metallb_namespace: a.b, metallb_enabled: true",
	} {
		variable, _, _ := strings.Cut(inventory, ":")
		loaded, problems := settings.Load(load(t, inventory))
		if problems = append(problems, loaded.Hosts[settingstest.Name].AdoptOnly...); len(problems) != 1 || problems[0].Variable != variable {
			t.Errorf("%s: got %v", inventory, problems)
		}
	}
}
