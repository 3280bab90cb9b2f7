---
# Written by `make generate`. Do not edit.
# yamllint disable rule:line-length
argument_specs:
  variables:
    description:
      - Set variables in the inventory. The role pinion.cluster.settings validates them, and lists them all.
    options:
      access_ip:
        description: The address that other nodes dial, where it differs from ip.
        type: str
      access_ip6:
        description: The same as access_ip, where the cluster has no IPv4.
        type: str
      additional_no_proxy:
        description: More hosts for the computed no_proxy.
        type: str
      additional_sysctl:
        description: 'Sysctls to set, now and at each boot: a list of name and value. One that leaves the list gets its old value back.'
        type: list
        elements: dict
      allow_ungraceful_removal:
        description: Remove a node even if its drain fails.
        type: bool
        default: false
      ansible_host:
        description: The address that Ansible connects to. It is never used as the node's IP.
        type: str
      apiserver_extra_volumes:
        description: 'The host''s files and directories to mount into the API server: a list of name, hostPath, mountPath, pathType and readOnly, which is true unless set.'
        type: list
        elements: dict
      apiserver_loadbalancer_domain_name:
        description: The DNS name of that load balancer.
        type: str
      apiserver_proxy_port:
        description: The loopback port of each node's proxy to the API servers.
        type: int
        default: 6444
      artifacts_dir:
        description: A directory on the controller. Unset, it is artifacts beside the inventory.
        type: str
      audit_log_hostpath:
        description: The log's directory on the control planes. Unset, it is /var/log/kubernetes/audit.
        type: str
      audit_log_maxage:
        description: The days for which old audit logs are kept. Unset, it is 30.
        type: int
      audit_log_maxbackups:
        description: How many of them are kept. Unset, it is 10.
        type: int
      audit_log_maxsize:
        description: The megabytes at which a new one is begun. Unset, it is 100.
        type: int
      audit_log_path:
        description: Its last part names the log in audit_log_hostpath. With -, the log goes to the API server's output.
        type: str
      audit_policy_custom_rules:
        description: The rules of the audit policy, as the text of a YAML list. Unset, every request is recorded without its body.
        type: str
      audit_webhook_batch_max_size:
        description: The most events in a batch. Unset, it is 100.
        type: int
      audit_webhook_batch_max_wait:
        description: The longest that a batch waits to fill. Unset, it is 1s.
        type: dict
      audit_webhook_mode:
        description: Whether a request waits for it. Unset, it is batch.
        type: str
        choices:
          - batch
          - blocking
          - blocking-strict
      audit_webhook_server_extra_args:
        description: More keys for its entry in a kubeconfig, such as certificate-authority-data.
        type: dict
      audit_webhook_server_url:
        description: Its address.
        type: str
      authorization_modes:
        description: The authorizers, in order. Node and RBAC must be among them.
        type: list
        elements: str
      auto_renew_certificates:
        description: Each control plane and host of etcd renews its certificates once they have 90 days left. Unset, it is on in a new cluster, and a running one stays as it is.
        type: bool
        default: false
      auto_renew_certificates_systemd_calendar:
        description: When it looks, as systemd's OnCalendar. Unset, it is Mon *-*-* 03:00:00.
        type: str
      backup_dir:
        description: Where backups go on the controller. Unset, it is backups in artifacts_dir.
        type: str
      backup_file:
        description: The backup to restore, or a snapshot of backup_schedule, on the controller.
        type: str
      backup_keep:
        description: How many of those it keeps. Unset, it is 7.
        type: int
      backup_keys_file:
        description: A backup whose keys go with that snapshot. Unset, restore.yml takes a control plane's.
        type: str
      backup_schedule:
        description: When each host of etcd saves a snapshot in /var/backups/pinion, as systemd's OnCalendar, such as daily.
        type: str
      calico_advertise_cluster_ips:
        description: Announce kube_service_addresses.
        type: bool
        default: false
      calico_advertise_service_external_ips:
        description: The ranges of Services' external addresses to announce.
        type: list
        elements: str
      calico_advertise_service_loadbalancer_ips:
        description: The ranges of load balancers' addresses to announce.
        type: list
        elements: str
      calico_allow_ip_forwarding:
        description: Let pods forward packets.
        type: bool
        default: false
      calico_bgp_listen_port:
        description: The port on which nodes take BGP sessions.
        type: int
      calico_cni_image_repo:
        description: The whole repository of the image of its CNI plugin.
        type: str
      calico_cni_name:
        description: The name of the CNI network. Unset, it is k8s-pod-network. It cannot change later.
        type: str
      calico_endpoint_to_host_action:
        description: 'What becomes of a pod''s traffic to its own host. Unset, it is RETURN: the host''s firewall decides.'
        type: str
        choices:
          - RETURN
          - ACCEPT
          - DROP
      calico_extra_values:
        description: Patches to the manifest, by KIND/NAME.
        type: dict
      calico_feature_control:
        description: The CNI plugin's feature switches.
        type: dict
      calico_feature_detect_override:
        description: Overrides of what Felix detects, such as ChecksumOffloadBroken=true.
        type: str
      calico_felix_chaininsertmode:
        description: Whether Calico's rules come before the host's own.
        type: str
        choices:
          - Insert
          - Append
      calico_felix_floating_ips:
        description: Route floating addresses to pods.
        type: str
        choices:
          - Enabled
          - Disabled
      calico_felix_mtu_iface_pattern:
        description: A pattern for the interfaces from which Calico works the MTU out.
        type: str
      calico_felix_prometheusmetricsenabled:
        description: Serve Felix's metrics.
        type: bool
        default: false
      calico_felix_prometheusmetricsport:
        description: Their port.
        type: int
      calico_healthhost:
        description: Where Felix answers health checks.
        type: str
      calico_ip_auto_method:
        description: How a node's address is found, such as interface=eth1. Unset, it is the Node's own.
        type: str
      calico_ip6_auto_method:
        description: How a node's IPv6 address is found. Unset, it is the Node's own.
        type: str
      calico_ipam_autoallocateblocks:
        description: Give a node another block when its own are full.
        type: bool
        default: false
      calico_ipam_host_local:
        description: Take pods' addresses from their Node's podCIDR, in place of blocks. It cannot change later.
        type: bool
        default: false
      calico_ipam_maxblocksperhost:
        description: The most blocks for one node.
        type: int
      calico_ipam_strictaffinity:
        description: Never borrow an address from another node's block.
        type: bool
        default: false
      calico_ipip_mode:
        description: When it goes through IPIP. Unset, it is Never.
        type: str
        choices:
          - Always
          - CrossSubnet
          - Never
      calico_iptables_backend:
        description: Which iptables Calico uses.
        type: str
        choices:
          - Auto
          - Legacy
          - NFT
      calico_loglevel:
        description: How much Felix logs.
        type: str
        choices:
          - debug
          - info
          - warning
          - error
          - fatal
      calico_mtu:
        description: The MTU of pods and tunnels. Unset, Calico works it out.
        type: int
      calico_network_backend:
        description: vxlan runs no BGP daemon, and bird does. Unset, it is bird where another variable needs BGP. It cannot change later.
        type: str
        choices:
          - vxlan
          - bird
          - none
      calico_nftable_mode:
        description: Use nftables in its place. Unset, it follows kube_proxy_mode.
        type: str
        choices:
          - Enabled
          - Disabled
          - Auto
      calico_node_cpu_limit:
        description: Its limit of CPU. 0 is none.
        type: str
      calico_node_cpu_requests:
        description: The CPU that calico-node asks for.
        type: str
      calico_node_extra_envs:
        description: More of its environment.
        type: dict
      calico_node_image_repo:
        description: The whole repository of the image of calico-node.
        type: str
      calico_node_memory_limit:
        description: Its limit of memory.
        type: str
      calico_node_memory_requests:
        description: The memory that it asks for.
        type: str
      calico_policy_image_repo:
        description: The whole repository of the image of calico-kube-controllers.
        type: str
      calico_pool_blocksize:
        description: The prefix length of the blocks that nodes take from it. Unset, it is 26. It cannot change later.
        type: int
      calico_pool_blocksize_ipv6:
        description: The prefix length of its blocks. Unset, it is 122. It cannot change later.
        type: int
      calico_pool_cidr:
        description: Its addresses, within kube_pods_subnet. Unset, it has them all. It cannot change later.
        type: str
      calico_pool_cidr_ipv6:
        description: The addresses of the IPv6 pool, within kube_pods_subnet_ipv6. It cannot change later.
        type: str
      calico_pool_name:
        description: The name of the address pool. Unset, it is default-pool. It cannot change later.
        type: str
      calico_typha_image_repo:
        description: The whole repository of the image of Typha.
        type: str
      calico_usage_reporting:
        description: Send usage reports to Calico's makers. Unset, it is false.
        type: bool
        default: false
      calico_version:
        description: The version of Calico.
        type: str
      calico_veth_mtu:
        description: The MTU of tunnels, where it is not calico_mtu.
        type: int
      calico_vxlan_mode:
        description: When traffic between nodes goes through VXLAN. Unset, it is Always, or Never with IPIP.
        type: str
        choices:
          - Always
          - CrossSubnet
          - Never
      calico_vxlan_mode_ipv6:
        description: When its traffic goes through VXLAN. Unset, it is Always.
        type: str
        choices:
          - Always
          - CrossSubnet
          - Never
      calico_vxlan_port:
        description: Its UDP port. Unset, it is 4789.
        type: int
      calico_vxlan_vni:
        description: The VXLAN network's number. Unset, it is 4096.
        type: int
      calico_wireguard_enabled:
        description: Encrypt pods' traffic between nodes.
        type: bool
        default: false
      cert_manager_affinity:
        description: Their affinity.
        type: dict
      cert_manager_cainjector_image_repo:
        description: The whole repository of the image of its CA injector.
        type: str
      cert_manager_controller_extra_args:
        description: More flags for its controller.
        type: list
        elements: str
      cert_manager_controller_image_repo:
        description: The whole repository of the image of its controller.
        type: str
      cert_manager_dns_config:
        description: Its dnsConfig.
        type: dict
      cert_manager_dns_policy:
        description: The controller's dnsPolicy.
        type: str
        choices:
          - ClusterFirst
          - ClusterFirstWithHostNet
          - Default
          - None
      cert_manager_enabled:
        description: Install cert-manager.
        type: bool
        default: false
      cert_manager_extra_values:
        description: More values for the chart, which win over all others.
        type: dict
      cert_manager_http_proxy:
        description: Its proxy for HTTP. Unset, it is http_proxy.
        type: str
      cert_manager_https_proxy:
        description: Its proxy for HTTPS. Unset, it is https_proxy.
        type: str
      cert_manager_leader_election_namespace:
        description: The namespace of its leases.
        type: str
      cert_manager_namespace:
        description: Its namespace. Unset, it is cert-manager. It cannot change while cert-manager is installed.
        type: str
      cert_manager_no_proxy:
        description: What it reaches directly. Unset, it is no_proxy.
        type: str
      cert_manager_nodeselector:
        description: Their nodes.
        type: dict
      cert_manager_tolerations:
        description: The tolerations of its pods.
        type: list
        elements: raw
      cert_manager_trusted_internal_ca:
        description: The PEM text of an authority that it trusts, as for your own ACME server.
        type: str
      cert_manager_version:
        description: The version of cert-manager.
        type: str
      cert_manager_webhook_image_repo:
        description: The whole repository of the image of its webhook.
        type: str
      cilium_agent_extra_args:
        description: More flags for the agent.
        type: list
        elements: str
      cilium_agent_extra_volume_mounts:
        description: Their mounts.
        type: list
        elements: raw
      cilium_agent_extra_volumes:
        description: More volumes for it.
        type: list
        elements: raw
      cilium_auto_direct_node_routes:
        description: With native routing, route to the other nodes of the same subnet.
        type: bool
        default: false
      cilium_bgp_advertisements:
        description: CiliumBGPAdvertisements, likewise.
        type: list
        elements: dict
      cilium_bgp_cluster_configs:
        description: 'CiliumBGPClusterConfigs: a list of name, labels and spec.'
        type: list
        elements: dict
      cilium_bgp_node_config_overrides:
        description: CiliumBGPNodeConfigOverrides, likewise.
        type: list
        elements: dict
      cilium_bgp_peer_configs:
        description: CiliumBGPPeerConfigs, likewise.
        type: list
        elements: dict
      cilium_cgroup_auto_mount:
        description: Let Cilium mount cgroup v2.
        type: bool
        default: false
      cilium_cgroup_host_root:
        description: Where.
        type: str
      cilium_cluster_id:
        description: Its number there.
        type: int
      cilium_cluster_name:
        description: The cluster's name in a cluster mesh.
        type: str
      cilium_cni_exclusive:
        description: Let Cilium rename other CNI configs. Unset, it is false, which Multus needs.
        type: bool
        default: false
      cilium_config_extra_vars:
        description: More keys for the ConfigMap cilium-config.
        type: dict
      cilium_cpu_limit:
        description: Its limit of CPU.
        type: str
      cilium_cpu_requests:
        description: The CPU that the agent asks for.
        type: str
      cilium_debug:
        description: Log more.
        type: bool
        default: false
      cilium_enable_bandwidth_manager:
        description: Enforce pods' bandwidth annotations.
        type: bool
        default: false
      cilium_enable_bandwidth_manager_bbr:
        description: Give pods BBR congestion control.
        type: bool
        default: false
      cilium_enable_bgp_control_plane:
        description: Speak BGP.
        type: bool
        default: false
      cilium_enable_bpf_masquerade:
        description: Do that in BPF, in place of iptables.
        type: bool
        default: false
      cilium_enable_host_firewall:
        description: Enforce policies on the hosts too.
        type: bool
        default: false
      cilium_enable_host_legacy_routing:
        description: Send pods' traffic through the host's network stack.
        type: bool
        default: false
      cilium_enable_hubble:
        description: Run Hubble and its relay.
        type: bool
        default: false
      cilium_enable_hubble_ui:
        description: Run its UI. Unset, it follows cilium_enable_hubble.
        type: bool
        default: false
      cilium_enable_ipv4_masquerade:
        description: Masquerade traffic that leaves the cluster.
        type: bool
        default: false
      cilium_enable_ipv6_masquerade:
        description: Masquerade IPv6 traffic that leaves the cluster.
        type: bool
        default: false
      cilium_enable_portmap:
        description: Serve hostPort with the portmap plugin.
        type: bool
        default: false
      cilium_enable_prometheus:
        description: Serve the agent's metrics.
        type: bool
        default: false
      cilium_encryption_enabled:
        description: Encrypt pods' traffic between nodes.
        type: bool
        default: false
      cilium_encryption_node_encryption:
        description: With WireGuard, also encrypt the nodes' own traffic.
        type: bool
        default: false
      cilium_encryption_type:
        description: With what. Unset, it is ipsec.
        type: str
        choices:
          - ipsec
          - wireguard
      cilium_envoy_image_repo:
        description: The whole repository of the image of its Envoy.
        type: str
      cilium_extra_values:
        description: More values for the chart, which win over all others.
        type: dict
      cilium_gateway_api_enabled:
        description: Serve the Gateway API, whose CRDs you install.
        type: bool
        default: false
      cilium_hubble_metrics:
        description: The metrics that Hubble serves.
        type: list
        elements: str
      cilium_hubble_relay_image_repo:
        description: The whole repository of the image of Hubble's relay.
        type: str
      cilium_hubble_ui_backend_image_repo:
        description: The whole repository of the image of that UI's backend.
        type: str
      cilium_hubble_ui_image_repo:
        description: The whole repository of the image of Hubble's UI.
        type: str
      cilium_image_repo:
        description: The whole repository of the image of its agent.
        type: str
      cilium_ipam_mode:
        description: Where pods' addresses come from. Unset, it is cluster-pool. It cannot change later.
        type: str
      cilium_ipsec_key:
        description: The line of IPsec's key, as it is or in base64.
        type: str
      cilium_kube_proxy_replacement:
        description: true has Cilium serve Services, and installs no kube-proxy. strict is true, and the other words are false.
        type: str
        choices:
          - "true"
          - "false"
          - strict
          - partial
          - probe
          - disabled
      cilium_l2announcements:
        description: Answer ARP for the Services that a CiliumL2AnnouncementPolicy selects. It needs cilium_kube_proxy_replacement.
        type: bool
        default: false
      cilium_loadbalancer_ip_pools:
        description: 'Addresses for load balancers: a list of name, with cidrs or ranges (start, stop).'
        type: list
        elements: dict
      cilium_loadbalancer_mode:
        description: How it returns a Service's answers.
        type: str
        choices:
          - snat
          - dsr
          - hybrid
      cilium_memory_limit:
        description: Its limit of memory.
        type: str
      cilium_memory_requests:
        description: The memory that it asks for.
        type: str
      cilium_monitor_aggregation:
        description: How many of a connection's events are merged.
        type: str
        choices:
          - none
          - low
          - medium
          - maximum
      cilium_mtu:
        description: The MTU of the nodes' network. Unset, Cilium finds it.
        type: int
      cilium_native_routing_cidr:
        description: The addresses that are reached without masquerading. Unset, with native routing, it is the pods'.
        type: str
      cilium_native_routing_cidr_ipv6:
        description: The same as cilium_native_routing_cidr, for IPv6.
        type: str
      cilium_operator_extra_args:
        description: More flags for the operator.
        type: list
        elements: str
      cilium_operator_image_repo:
        description: The whole repository of the image of its operator, less the ending -generic.
        type: str
      cilium_operator_replicas:
        description: The operator's pods. Unset, they are 2, or 1 on a single node.
        type: int
      cilium_operator_tolerations:
        description: Their tolerations. Unset, they tolerate everything.
        type: list
        elements: raw
      cilium_policy_audit_mode:
        description: Log what policies would drop, and drop nothing.
        type: bool
        default: false
      cilium_pool_cidr:
        description: That pool. Unset, it is kube_pods_subnet. It cannot change later.
        type: str
      cilium_pool_cidr_ipv6:
        description: The IPv6 pool. Unset, it is kube_pods_subnet_ipv6. It cannot change later.
        type: str
      cilium_pool_mask_size:
        description: The prefix length of each node's share. Unset, it is kube_network_node_prefix. It cannot change later.
        type: int
      cilium_pool_mask_size_ipv6:
        description: Each node's share of it. Unset, it is kube_network_node_prefix_ipv6. It cannot change later.
        type: int
      cilium_preallocate_bpf_maps:
        description: Allocate the BPF maps' memory at the start.
        type: bool
        default: false
      cilium_tunnel_mode:
        description: The tunnel between nodes, or disabled for native routing. Unset, it is vxlan.
        type: str
        choices:
          - vxlan
          - geneve
          - disabled
      cilium_version:
        description: The version of Cilium.
        type: str
      cluster_addons:
        description: Your own charts and manifests, installed in this order. docs/addons.md has the keys.
        type: list
        elements: dict
      cluster_id:
        description: The cluster that the run is for, such as ca-0123456789ab. Unset, it is that of the saved kubeconfig, or else of most control planes.
        type: str
      cluster_name:
        description: The cluster's name.
        type: str
        default: cluster.local
      cni_binary_checksum:
        description: The SHA-256 sum of the CNI plugins archive.
        type: str
      cni_download_url:
        description: The URL of the CNI plugins archive, ahead of files_repo.
        type: str
      cni_version:
        description: The version of the CNI plugins. Unset, it is the pinned one.
        type: str
      container_manager:
        description: The engine to install on a bare host. Unset, it is the one that the host runs, else containerd.
        type: str
        choices:
          - containerd
          - crio
          - docker
      containerd_additional_runtimes:
        description: 'More handlers for RuntimeClasses: a list of name, type and options. You install their programs.'
        type: list
        elements: dict
      containerd_archive_checksum:
        description: The SHA-256 sum of the containerd archive.
        type: str
      containerd_debug_format:
        description: In which form.
        type: str
        choices:
          - text
          - json
      containerd_debug_level:
        description: How much containerd logs.
        type: str
        choices:
          - trace
          - debug
          - info
          - warn
          - error
          - fatal
          - panic
      containerd_default_runtime:
        description: 'The handler of pods that name none: runc, or one of those.'
        type: str
      containerd_disable_apparmor:
        description: Run containers without AppArmor.
        type: bool
        default: false
      containerd_disable_hugetlb_controller:
        description: Set no limit of hugepages on a container.
        type: bool
        default: false
      containerd_discard_unpacked_layers:
        description: Delete an image's compressed layers once they are unpacked.
        type: bool
        default: false
      containerd_download_url:
        description: The URL of the containerd archive, ahead of files_repo.
        type: str
      containerd_enable_unprivileged_icmp:
        description: Let any user in a pod ping.
        type: bool
        default: false
      containerd_enable_unprivileged_ports:
        description: Let any user in a pod listen below port 1024.
        type: bool
        default: false
      containerd_grpc_max_recv_message_size:
        description: The largest request, in bytes.
        type: int
      containerd_grpc_max_send_message_size:
        description: The largest answer.
        type: int
      containerd_image_pull_progress_timeout:
        description: How long a pull may stand still.
        type: dict
      containerd_insecure_registries:
        description: 'Registries that containerd reaches without verified TLS: a map of name to URL.'
        type: dict
      containerd_max_container_log_line_size:
        description: The length at which a container's log line is split. -1 is none.
        type: int
      containerd_metrics_address:
        description: Where it serves metrics. Unset, it serves none.
        type: str
      containerd_metrics_grpc_histogram:
        description: Add the times of its requests to them.
        type: bool
        default: false
      containerd_registries_mirrors:
        description: 'Mirrors for containerd: a list of prefix, server and mirrors (host, capabilities, skip_verify, override_path, ca, client, header).'
        type: list
        elements: dict
      containerd_registry_auth:
        description: 'Credentials for containerd: a list of registry with username and password, or auth.'
        type: list
        elements: dict
      containerd_static_binary:
        description: Install containerd's static build. Unset, a host gets it if its glibc is older than 2.34.
        type: bool
        default: false
      containerd_version:
        description: The version of containerd. Unset, it is the pinned one.
        type: str
      controller_manager_extra_volumes:
        description: Its mounts, as in apiserver_extra_volumes.
        type: list
        elements: dict
      coredns_additional_configs:
        description: More lines for the Corefile's main block.
        type: str
      coredns_additional_error_config:
        description: Lines for its errors plugin.
        type: str
      coredns_default_zone_cache_block:
        description: Its cache plugin. Unset, it is cache 30.
        type: str
      coredns_external_zones:
        description: 'Zones with servers of their own: a list of zones, nameservers, cache and rewrite.'
        type: list
        elements: dict
      coredns_image_repo:
        description: The whole repository of the CoreDNS image. It must end in /coredns.
        type: str
      coredns_image_tag:
        description: The tag of the CoreDNS image. Unset, it is kubeadm's choice.
        type: str
      coredns_k8s_external_zone:
        description: In which zone. Unset, it is k8s_external.local.
        type: str
      coredns_kubernetes_extra_domains:
        description: More zones for the kubernetes plugin.
        type: str
      coredns_kubernetes_extra_opts:
        description: More options for it.
        type: list
        elements: str
      coredns_replicas:
        description: The number of CoreDNS's pods.
        type: int
      coredns_rewrite_block:
        description: Its rewrite rules.
        type: str
      cpu_isolation_enabled:
        description: Divide the host's cores into pools.
        type: bool
        default: false
      cpu_isolation_exclusive_cores:
        description: How many cores are exclusive. With neither this nor a list, they are the running kernel's isolated cores.
        type: raw
      cpu_isolation_exclusive_cpus:
        description: The exclusive CPUs, in place of a count.
        type: str
      cpu_isolation_extra_kernel_args:
        description: More kernel arguments.
        type: list
        elements: str
      cpu_isolation_hugepages:
        description: Page size (2M, 1G) to a count, which follows the pools, or to a map of NUMA node to count.
        type: dict
      cpu_isolation_layout:
        description: packed fills one NUMA node first, and spread alternates.
        type: str
        default: packed
        choices:
          - packed
          - spread
      cpu_isolation_load_balancing:
        description: false adds domain to isolcpus, for programs that pin each thread.
        type: bool
        default: true
      cpu_isolation_method:
        description: cpuset enforces the pools with no kernel arguments and no reboot.
        type: str
        default: kernel
        choices:
          - kernel
          - cpuset
      cpu_isolation_near:
        description: An interface on whose NUMA node packed starts.
        type: str
      cpu_isolation_reboot:
        description: 'Which hosts may reboot: those not yet joined (new), joined ones too (rolling), or none.'
        type: str
        default: new
        choices:
          - new
          - rolling
          - never
      cpu_isolation_replace_existing:
        description: Replace a kernel argument or tuned profile that contradicts the plan.
        type: bool
        default: false
      cpu_isolation_shared_cores:
        description: How many cores form the shared pool.
        type: raw
      cpu_isolation_shared_cpus:
        description: The shared CPUs, in place of a count.
        type: str
      cpu_pinning_cmk_compat:
        description: Offer CMK's resource name, label, variables and cmk isolate.
        type: bool
        default: false
      cpu_pinning_local_memory:
        description: Bind a pinned container's memory and hugepages to its cores' NUMA nodes.
        type: bool
        default: false
      cpu_pinning_metrics_address:
        description: Where the agent serves Prometheus metrics, as HOST:PORT. Empty serves none.
        type: str
        default: 127.0.0.1:9479
      cpu_pinning_migrate:
        description: Take over from CMK or another live pinner, under a drain.
        type: bool
        default: false
      cpu_pinning_mode:
        description: 'Who pins containers on an isolated node: Pinion''s agent, kubelet''s static policy, or nobody. Unset, a static policy in the inventory or on an adopted node means kubelet.'
        type: str
        default: agent
        choices:
          - agent
          - kubelet
          - none
      cpu_pinning_strict_numa:
        description: In kubelet mode, give a Guaranteed pod whole cores, and its memory, hugepages and devices, all on one NUMA node.
        type: bool
        default: false
      cpu_pinning_taint:
        description: Taint an isolated node with pinion.io/cpu-pinning=true:NoSchedule, or with CMK's cmk=true:NoSchedule, to keep other pods off it.
        type: bool
        default: false
      cpu_tuning_power:
        description: performance keeps every exclusive core awake and fast, and held only those that a container holds.
        type: str
        default: default
        choices:
          - default
          - performance
          - held
      cpu_tuning_profile:
        description: The kernel arguments and values that an isolated node gets for latency.
        type: str
        default: none
        choices:
          - none
          - low-latency
          - realtime
      cpu_tuning_realtime_kernel:
        description: Install and boot the distribution's real-time kernel.
        type: bool
        default: false
      cri_dockerd_archive_checksum:
        description: The SHA-256 sum of the cri-dockerd archive.
        type: str
      cri_dockerd_download_url:
        description: The URL of the cri-dockerd archive, ahead of files_repo.
        type: str
      cri_dockerd_version:
        description: The version of cri-dockerd. Unset, it is the pinned one.
        type: str
      cri_socket:
        description: The engine's CRI endpoint, where it is not the usual one.
        type: str
      crictl_binary_checksum:
        description: The SHA-256 sum of the crictl archive.
        type: str
      crictl_download_url:
        description: The URL of the crictl archive, ahead of files_repo.
        type: str
      crictl_version:
        description: The version of crictl. Unset, it is the pinned one.
        type: str
      crio_archive_checksum:
        description: The SHA-256 sum of the CRI-O bundle.
        type: str
      crio_default_capabilities:
        description: The capabilities that a container has without asking.
        type: list
        elements: str
      crio_download_url:
        description: The URL of the CRI-O bundle, ahead of files_repo.
        type: str
      crio_enable_metrics:
        description: Have it serve metrics, on the host's loopback.
        type: bool
        default: false
      crio_insecure_registries:
        description: Registries that CRI-O reaches without verified TLS.
        type: list
        elements: str
      crio_log_level:
        description: How much CRI-O logs.
        type: str
        choices:
          - trace
          - debug
          - info
          - warn
          - error
          - fatal
          - panic
      crio_metrics_port:
        description: Their port.
        type: int
      crio_pull_progress_timeout:
        description: How long a pull may stand still.
        type: dict
      crio_seccomp_profile:
        description: A file on the host with the profile RuntimeDefault.
        type: str
      crio_version:
        description: The version of CRI-O. Unset, it is the pinned one.
        type: str
      custom_cni_manifests:
        description: Manifest files on the controller, applied for custom_cni. A relative path starts at the inventory's directory.
        type: list
        elements: str
      deploy_container_engine:
        description: false uses the host's engine as it is.
        type: bool
        default: true
      dl_k8s_io_url:
        description: Takes the place of https://dl.k8s.io, ahead of files_repo.
        type: str
      dns_attempts:
        description: Its option attempts. Unset, it is 2.
        type: int
      dns_cpu_limit:
        description: Its limit of CPU.
        type: str
      dns_cpu_requests:
        description: The CPU that each asks for.
        type: str
      dns_domain:
        description: The DNS domain of Services. Unset, it is cluster_name.
        type: str
      dns_etchosts:
        description: Lines as in /etc/hosts, which the cluster's DNS answers from.
        type: str
      dns_extra_tolerations:
        description: More tolerations for them.
        type: list
        elements: raw
      dns_memory_limit:
        description: Its limit of memory.
        type: str
      dns_memory_requests:
        description: The memory that it asks for.
        type: str
      dns_timeout:
        description: Its option timeout. Unset, it is 2.
        type: int
      dns_upstream_forward_extra_opts:
        description: Options of CoreDNS's forward plugin for them.
        type: dict
      docker_image_repo:
        description: Takes the place of docker.io, ahead of registry_host.
        type: str
      docker_insecure_registries:
        description: Registries that Docker reaches without verified TLS.
        type: list
        elements: str
      docker_log_opts:
        description: How Docker rotates containers' logs, as in --log-opt max-size=50m --log-opt max-file=5. A change drains the node.
        type: str
      docker_registry_mirrors:
        description: Mirrors of Docker Hub.
        type: list
        elements: str
      download_ca_file:
        description: A PEM file on the host with the CA of that mirror.
        type: str
      drain_checks_dns:
        description: Uncordon a node only once the cluster's DNS answers its host. Turn it off where a policy lets only pods ask.
        type: bool
        default: true
      drain_fallback_enabled:
        description: After a failed drain, delete the pods in spite of their disruption budgets.
        type: bool
        default: false
      drain_fallback_grace_period:
        description: drain_grace_period for the fallback.
        type: int
        default: -1
      drain_fallback_retries:
        description: drain_retries for the fallback.
        type: int
      drain_fallback_timeout:
        description: drain_timeout for the fallback.
        type: dict
        default: 360s
      drain_grace_period:
        description: Seconds that each pod gets to stop. -1 gives each its own terminationGracePeriodSeconds.
        type: int
        default: -1
      drain_nodes:
        description: Drain a node before a disruptive change.
        type: bool
        default: true
      drain_pod_selector:
        description: Drain only the pods that match this label selector.
        type: str
      drain_recovery_timeout:
        description: How long the workloads that a drain took pods from may need to be as available as before. 0 does not wait for them.
        type: dict
        default: 300s
      drain_retries:
        description: Further attempts after a failed drain.
        type: int
        default: 3
      drain_retry_delay_seconds:
        description: The pause between attempts.
        type: int
        default: 10
      drain_timeout:
        description: The deadline of one attempt to drain.
        type: dict
        default: 360s
      enable_cdi:
        description: Let containerd give containers the devices that CDI files describe.
        type: bool
        default: false
      enable_coredns_k8s_endpoint_pod_names:
        description: Name an endpoint after its pod.
        type: bool
        default: false
      enable_coredns_k8s_external:
        description: Answer for Services' external addresses.
        type: bool
        default: false
      enable_coredns_reverse_dns_lookups:
        description: Answer for the addresses of Services and pods. Unset, it is true.
        type: bool
        default: false
      enable_network_policy:
        description: Enforce NetworkPolicy under flannel, with kube-network-policies. Calico and Cilium always enforce it.
        type: bool
        default: true
      enable_nodelocaldns:
        description: Run a DNS cache on every node, and give new pods its address.
        type: bool
        default: false
      etcd_binary_checksum:
        description: The SHA-256 sum of that archive.
        type: str
      etcd_compaction_retention:
        description: The hours of history that etcd keeps.
        type: str
      etcd_data_dir:
        description: Where etcd keeps its data.
        type: str
        default: /var/lib/etcd
      etcd_deployment_type:
        description: The etcd group decides what a new cluster gets. Set to kubeadm, this keeps etcd stacked where that group has only some of the control planes.
        type: str
        default: kubeadm
        choices:
          - kubeadm
          - host
          - docker
      etcd_download_url:
        description: The URL of its archive, ahead of files_repo.
        type: str
      etcd_election_timeout:
        description: The milliseconds without one before an election. With only etcd_heartbeat_interval set, it is 5000.
        type: int
      etcd_heartbeat_interval:
        description: The milliseconds between a leader's heartbeats. With only etcd_election_timeout set, it is a twentieth of that.
        type: int
      etcd_image_repo:
        description: The whole repository of the etcd image. It must end in /etcd.
        type: str
      etcd_image_tag:
        description: The tag of the etcd image. Unset, it is kubeadm's choice, or the running one where etcd cannot go there.
        type: str
      etcd_listen_metrics_urls:
        description: On a host of etcd, more URLs at which etcd serves its metrics, in place of etcd_metrics_port.
        type: str
      etcd_log_level:
        description: How much it logs.
        type: str
        choices:
          - debug
          - info
          - warn
          - error
          - panic
          - fatal
      etcd_max_request_bytes:
        description: The largest request.
        type: int
      etcd_metrics:
        description: How much it measures.
        type: str
        choices:
          - basic
          - extensive
      etcd_metrics_port:
        description: Also serve its metrics on this port of the node's address, without TLS.
        type: int
      etcd_quota_backend_bytes:
        description: The size at which etcd stops taking writes. Unset, a new etcd has 2 GiB and a running one keeps its own.
        type: int
      etcd_snapshot_count:
        description: The writes between its own snapshots.
        type: int
      etcd_tls_cipher_suites:
        description: etcd's ciphers.
        type: list
        elements: str
      etcd_version:
        description: The version of an etcd service. Unset, it is the pinned one, or a later one that runs. A stacked etcd has etcd_image_tag.
        type: str
      event_ttl_duration:
        description: How long Events are kept.
        type: dict
      eviction_hard:
        description: Hard eviction thresholds, by signal.
        type: dict
      file_checksums:
        description: SHA-256 sums by ORIGINAL-HOST/ORIGINAL-PATH. They add to the pinned sums and override them.
        type: dict
      files_repo:
        description: A mirror of every release file, laid out as ORIGINAL-HOST/ORIGINAL-PATH.
        type: str
      firewall_api_sources:
        description: The networks, beside the cluster, from which a firewall lets clients reach the API server. Unset, any may, unless the host was a node before Pinion saw its firewall.
        type: list
        elements: str
      flannel_backend_type:
        description: How flannel carries traffic between nodes.
        type: str
        default: vxlan
        choices:
          - vxlan
          - host-gw
          - wireguard
      flannel_cpu_limit:
        description: Its limit of CPU.
        type: str
      flannel_cpu_requests:
        description: The CPU that flannel's pod asks for. Unset, it is 50m.
        type: str
      flannel_image_repo:
        description: The whole repository of the flannel image.
        type: str
      flannel_init_image_repo:
        description: The whole repository of flannel's CNI plugin image.
        type: str
      flannel_interface:
        description: The interface that flannel uses.
        type: str
      flannel_interface_regexp:
        description: A pattern for the name or address of flannel's interface, tried after flannel_interface.
        type: str
      flannel_memory_limit:
        description: Its limit of memory.
        type: str
      flannel_memory_requests:
        description: The memory that it asks for. Unset, it is 50Mi.
        type: str
      flannel_version:
        description: The version of flannel. Unset, it is the pinned one.
        type: str
      flannel_vxlan_direct_routing:
        description: Leave VXLAN out between nodes on one subnet.
        type: bool
        default: false
      flannel_vxlan_port:
        description: The UDP port of flannel's VXLAN. Unset, it is 8472.
        type: int
      force_unlock:
        description: Take the cluster's lock from another run.
        type: bool
        default: false
      gcr_image_repo:
        description: Takes the place of gcr.io, ahead of registry_host.
        type: str
      get_helm_url:
        description: Takes the place of https://get.helm.sh, ahead of files_repo.
        type: str
      github_image_repo:
        description: Takes the place of ghcr.io, ahead of registry_host.
        type: str
      github_url:
        description: Takes the place of https://github.com, ahead of files_repo.
        type: str
      global_as_num:
        description: The nodes' AS number. Unset, it is 64512.
        type: int
      helm_archive_checksum:
        description: The SHA-256 sum of the Helm archive.
        type: str
      helm_download_url:
        description: The URL of the Helm archive, ahead of files_repo.
        type: str
      helm_enabled:
        description: Install the helm program on the control planes. Pinion itself does not need it.
        type: bool
        default: false
      helm_version:
        description: The version of the helm program. Unset, it is the pinned one.
        type: str
      http_proxy:
        description: The proxy for HTTP.
        type: str
      https_proxy:
        description: The proxy for HTTPS.
        type: str
      https_proxy_cert_file:
        description: A PEM file on the host with the proxy's CA, for downloads and the engine.
        type: str
      ip:
        description: The address that kubelet and the control plane bind. Unset, it is that of the default route.
        type: str
      ip6:
        description: The same as ip, for IPv6.
        type: str
      ipv4_stack:
        description: Give pods and Services IPv4 addresses.
        type: bool
        default: true
      ipv6_stack:
        description: Give them IPv6 addresses.
        type: bool
        default: false
      kube_api_aggregator_routing:
        description: Dial an extension API server's pods, and not its Service.
        type: bool
        default: false
      kube_api_anonymous_auth:
        description: false turns away every request without credentials, but for the three health checks.
        type: bool
        default: false
      kube_api_runtime_config:
        description: APIs to turn on or off, each as group/version=true or false.
        type: list
        elements: str
      kube_apiserver_admission_control_config_file:
        description: Give the API server a file for the plugins' settings. Pinion does that whenever one of them needs it.
        type: bool
        default: false
      kube_apiserver_admission_event_rate_limits:
        description: The limits of the plugin EventRateLimit, each under any name, with type, qps, burst and cache_size.
        type: dict
      kube_apiserver_authentication_config_anonymous:
        description: Its enabled and conditions. The health checks stay open.
        type: dict
      kube_apiserver_authentication_config_api_version:
        description: Its version. Unset, it is v1beta1.
        type: str
        choices:
          - v1
          - v1beta1
          - v1alpha1
      kube_apiserver_authentication_config_jwt:
        description: Its issuers, beside that of kube_oidc_auth.
        type: list
        elements: dict
      kube_apiserver_authorization_config_api_version:
        description: Its version. Unset, it is v1.
        type: str
        choices:
          - v1
          - v1beta1
          - v1alpha1
      kube_apiserver_authorization_config_authorizers:
        description: Its authorizers. The kubeConfigFile /etc/kubernetes/webhook-authorization-config.yaml stands for kube_webhook_authorization's webhook.
        type: list
        elements: dict
      kube_apiserver_disable_admission_plugins:
        description: Those to leave out.
        type: list
        elements: str
      kube_apiserver_enable_admission_plugins:
        description: Admission plugins to run beside the default ones and NodeRestriction.
        type: list
        elements: str
      kube_apiserver_etcd_compaction_interval:
        description: How often the API server compacts etcd.
        type: dict
      kube_apiserver_feature_gates:
        description: The API server's feature gates, in place of kube_feature_gates.
        type: list
        elements: str
      kube_apiserver_node_port_range:
        description: The ports that a NodePort Service may have.
        type: str
      kube_apiserver_pod_eviction_not_ready_timeout_seconds:
        description: How long a new pod stays on a Node that is not ready.
        type: int
      kube_apiserver_pod_eviction_unreachable_timeout_seconds:
        description: How long it stays on one that is silent.
        type: int
      kube_apiserver_port:
        description: The port of each API server.
        type: int
        default: 6443
      kube_apiserver_request_timeout:
        description: The longest that a request may take.
        type: dict
      kube_apiserver_service_account_lookup:
        description: Check that a token's ServiceAccount still exists.
        type: bool
        default: false
      kube_apiserver_use_authentication_config_file:
        description: Give the API server an AuthenticationConfiguration.
        type: bool
        default: false
      kube_apiserver_use_authorization_config_file:
        description: Give the API server an AuthorizationConfiguration, in place of authorization_modes.
        type: bool
        default: false
      kube_controller_feature_gates:
        description: Its feature gates, in place of kube_feature_gates.
        type: list
        elements: str
      kube_controller_manager_bind_address:
        description: The address of the controller manager's metrics. Unset, it is 127.0.0.1.
        type: str
      kube_controller_manager_leader_elect_lease_duration:
        description: How long another controller manager waits for a silent leader.
        type: dict
      kube_controller_manager_leader_elect_renew_deadline:
        description: How long the leader tries to renew its lease.
        type: dict
      kube_controller_node_monitor_grace_period:
        description: How long a Node may be silent before it counts as down.
        type: dict
      kube_controller_node_monitor_period:
        description: How often that is judged.
        type: dict
      kube_controller_terminated_pod_gc_threshold:
        description: How many finished pods are kept.
        type: int
      kube_cpu_reserved:
        description: CPU kept for Kubernetes' daemons.
        type: str
      kube_encrypt_secret_data:
        description: Encrypt Secrets in etcd, those that are there too. It cannot be turned off again.
        type: bool
        default: false
      kube_ephemeral_storage_reserved:
        description: Disk space kept for them.
        type: str
      kube_feature_gates:
        description: Feature gates for every component, each as Name=true or Name=false.
        type: list
        elements: str
      kube_image_repo:
        description: Takes the place of registry.k8s.io, ahead of registry_host.
        type: str
      kube_kubeadm_apiserver_extra_args:
        description: More flags for the API server, named without dashes.
        type: dict
      kube_kubeadm_controller_extra_args:
        description: More flags for the controller manager.
        type: dict
      kube_kubeadm_scheduler_extra_args:
        description: More flags for the scheduler.
        type: dict
      kube_log_level:
        description: How much it logs.
        type: int
      kube_memory_reserved:
        description: Memory kept for them.
        type: str
      kube_network_node_prefix:
        description: The prefix length of each node's share of kube_pods_subnet.
        type: int
        default: 24
      kube_network_node_prefix_ipv6:
        description: The prefix length of each node's share of kube_pods_subnet_ipv6.
        type: int
        default: 120
      kube_network_plugin:
        description: The default network. Pinion installs flannel, calico and cilium, applies your manifests for custom_cni, and installs none for cni and none. The others it can only adopt. Unset, any calico_* variable makes a new cluster's calico.
        type: str
        default: flannel
        choices:
          - flannel
          - cni
          - none
          - custom_cni
          - calico
          - cilium
          - kube-ovn
          - kube-router
          - macvlan
          - cloud
          - weave
      kube_network_plugin_multus:
        description: Run Multus. false removes Pinion's Multus and leaves any other alone.
        type: bool
        default: true
      kube_network_policies_version:
        description: The version of kube-network-policies.
        type: str
      kube_oidc_auth:
        description: Accept the tokens of an OpenID Connect issuer.
        type: bool
        default: false
      kube_oidc_ca_cert:
        description: The issuer's CA, as PEM or the base64 of that.
        type: str
      kube_oidc_ca_file:
        description: In place of that, a file of yours on every control plane.
        type: str
      kube_oidc_client_id:
        description: The client that a token must be for.
        type: str
      kube_oidc_groups_claim:
        description: The claim that lists the groups.
        type: str
      kube_oidc_groups_prefix:
        description: What goes before each of them.
        type: str
      kube_oidc_url:
        description: The issuer, exactly as its tokens name it.
        type: str
      kube_oidc_username_claim:
        description: The claim that names the user. Unset, it is sub.
        type: str
      kube_oidc_username_prefix:
        description: 'What goes before that name, or - for nothing. Unset, it is the issuer and #, or nothing before an email.'
        type: str
      kube_override_hostname:
        description: The name of the Node object. Unset, it is the inventory hostname.
        type: str
      kube_pid_reserved:
        description: Process ids kept for them.
        type: str
      kube_pod_security_default_audit:
        description: The level above which the audit log notes it. Unset, it is restricted.
        type: str
        choices:
          - privileged
          - baseline
          - restricted
      kube_pod_security_default_audit_version:
        description: That level's version.
        type: str
      kube_pod_security_default_enforce:
        description: The level above which a pod is refused. Unset, it is baseline.
        type: str
        choices:
          - privileged
          - baseline
          - restricted
      kube_pod_security_default_enforce_version:
        description: The version of that level, such as v1.34. Unset, it is the API server's.
        type: str
      kube_pod_security_default_warn:
        description: The level above which kubectl warns. Unset, it is restricted.
        type: str
        choices:
          - privileged
          - baseline
          - restricted
      kube_pod_security_default_warn_version:
        description: That level's version.
        type: str
      kube_pod_security_exemptions_namespaces:
        description: Namespaces whose pods are not. kube-system is always exempt, and so are those of MetalLB and local-path storage.
        type: list
        elements: str
      kube_pod_security_exemptions_runtime_class_names:
        description: Runtime classes whose pods are not.
        type: list
        elements: str
      kube_pod_security_exemptions_usernames:
        description: Users whose own pods are not checked.
        type: list
        elements: str
      kube_pod_security_use_default:
        description: Hold the pods of every namespace without Pod Security labels to these levels.
        type: bool
        default: false
      kube_pods_subnet:
        description: The addresses of pods.
        type: str
        default: 10.233.64.0/18
      kube_pods_subnet_ipv6:
        description: The IPv6 addresses of pods.
        type: str
        default: fd85:ee78:d8a6:8607::1:0/112
      kube_profiling:
        description: Serve /debug/pprof.
        type: bool
        default: false
      kube_proxy_bind_address:
        description: The address that kube-proxy takes for its node's.
        type: str
      kube_proxy_client_burst:
        description: How many it may make at once.
        type: int
      kube_proxy_client_qps:
        description: kube-proxy's requests a second to the API server.
        type: int
      kube_proxy_config_sync_period:
        description: How often it reads all Services anew.
        type: dict
      kube_proxy_conntrack_max_per_core:
        description: Tracked connections per core. 0 keeps the kernel's limit.
        type: int
      kube_proxy_conntrack_min:
        description: The fewest tracked connections that a node has room for.
        type: int
      kube_proxy_conntrack_tcp_close_wait_timeout:
        description: How long a connection in CLOSE_WAIT is tracked. 0 keeps the kernel's value.
        type: dict
      kube_proxy_conntrack_tcp_established_timeout:
        description: How long an idle connection is tracked. 0 keeps the kernel's value.
        type: dict
      kube_proxy_enable_profiling:
        description: Serve /debug/pprof beside the metrics.
        type: bool
        default: false
      kube_proxy_exclude_cidrs:
        description: The networks whose ipvs rules are someone else's.
        type: list
        elements: str
      kube_proxy_feature_gates:
        description: Its feature gates, in place of kube_feature_gates.
        type: list
        elements: str
      kube_proxy_healthz_bind_address:
        description: Where it answers health checks.
        type: str
      kube_proxy_masquerade_all:
        description: Masquerade all traffic to Services.
        type: bool
        default: false
      kube_proxy_masquerade_bit:
        description: The bit of a packet's mark that asks for that.
        type: int
      kube_proxy_metrics_bind_address:
        description: Where it serves metrics. Unset, it is 127.0.0.1:10249.
        type: str
      kube_proxy_min_sync_period:
        description: The shortest time between two changes of them.
        type: dict
      kube_proxy_mode:
        description: How kube-proxy programs Services.
        type: str
        default: iptables
        choices:
          - iptables
          - ipvs
          - nftables
      kube_proxy_nodeport_addresses:
        description: The networks in which a node's addresses take NodePorts.
        type: list
        elements: str
      kube_proxy_oom_score_adj:
        description: How readily the kernel kills it for memory.
        type: int
      kube_proxy_remove:
        description: Install no kube-proxy, for a default network that replaces it.
        type: bool
        default: false
      kube_proxy_scheduler:
        description: How ipvs chooses a pod.
        type: str
        choices:
          - rr
          - wrr
          - lc
          - wlc
          - lblc
          - lblcr
          - sh
          - dh
          - sed
          - nq
          - mh
          - fo
          - ovf
      kube_proxy_strict_arp:
        description: Strict ARP in ipvs mode, which MetalLB needs.
        type: bool
        default: false
      kube_proxy_sync_period:
        description: How often it writes all its rules anew.
        type: dict
      kube_proxy_tcp_fin_timeout:
        description: How long it keeps one after its FIN.
        type: dict
      kube_proxy_tcp_timeout:
        description: How long ipvs keeps an idle TCP session.
        type: dict
      kube_proxy_udp_timeout:
        description: How long it keeps a UDP session.
        type: dict
      kube_read_only_port:
        description: A port on which anyone can read its pods and metrics. Unset or 0, there is none.
        type: int
      kube_resolv_conf:
        description: The file of the name servers that pods get from the host.
        type: str
      kube_scheduler_bind_address:
        description: The address of the scheduler's metrics. Unset, it is 127.0.0.1.
        type: str
      kube_scheduler_feature_gates:
        description: Its feature gates, in place of kube_feature_gates.
        type: list
        elements: str
      kube_scheduler_leader_elect_lease_duration:
        description: How long another scheduler waits for a silent leader.
        type: dict
      kube_scheduler_leader_elect_renew_deadline:
        description: How long the leader tries to renew its lease.
        type: dict
      kube_service_addresses:
        description: The addresses of Services.
        type: str
        default: 10.233.0.0/18
      kube_service_addresses_ipv6:
        description: Those of Services.
        type: str
        default: fd85:ee78:d8a6:8607::1000/116
      kube_version:
        description: The Kubernetes version, 1.33 to 1.37, with its patch number. Unset, a cluster or a backup keeps its minor version.
        type: str
        default: 1.36.3
      kube_vip_address:
        description: That address, which no other machine may have.
        type: str
      kube_vip_arp_enabled:
        description: Announce by ARP, or by NDP for IPv6.
        type: bool
        default: false
      kube_vip_bgp_enabled:
        description: Announce by BGP.
        type: bool
        default: false
      kube_vip_bgp_peeraddress:
        description: A router.
        type: str
      kube_vip_bgp_peeras:
        description: Its AS number. Unset, it is 65000.
        type: int
      kube_vip_bgp_peerpass:
        description: Its password.
        type: str
      kube_vip_bgp_routerid:
        description: The host's BGP router id. Unset, it is ip.
        type: str
      kube_vip_bgp_sourceif:
        description: Or else the interface.
        type: str
      kube_vip_bgp_sourceip:
        description: The address from which it dials its routers.
        type: str
      kube_vip_bgppeers:
        description: More routers, each as ADDRESS:AS:PASSWORD:MULTIHOP. The last two may be left out, and an IPv6 address has brackets.
        type: list
        elements: str
      kube_vip_cidr:
        description: The prefix length of its addresses. Unset, each stands alone.
        type: int
      kube_vip_controlplane_enabled:
        description: Keep kube_vip_address on a control plane whose API server works.
        type: bool
        default: false
      kube_vip_enable_node_labeling:
        description: Label the holder's Node.
        type: bool
        default: false
      kube_vip_enableServicesElection:
        description: Elect a holder for each Service.
        type: bool
        default: false
      kube_vip_enabled:
        description: Run kube-vip on the control planes.
        type: bool
        default: false
      kube_vip_image_repo:
        description: The whole repository of its image.
        type: str
      kube_vip_interface:
        description: The interface that gets the address. Unset, it is that of ip, or lo with BGP.
        type: str
      kube_vip_lb_enable:
        description: Have the holder spread connections over the API servers, with ipvs.
        type: bool
        default: false
      kube_vip_leader_election_enabled:
        description: Let one control plane at a time have the address. Unset, it follows kube_vip_arp_enabled.
        type: bool
        default: false
      kube_vip_leaseduration:
        description: The seconds for which the others wait for a silent holder. Unset, it is 5.
        type: int
      kube_vip_leasename:
        description: The Lease of the address's holder.
        type: str
      kube_vip_local_as:
        description: Its AS number. Unset, it is 65000.
        type: int
      kube_vip_metrics_enabled:
        description: Serve its metrics, on every address and without TLS.
        type: bool
        default: false
      kube_vip_metrics_port:
        description: Their port. Unset, it is 2112.
        type: int
      kube_vip_renewdeadline:
        description: The seconds for which the holder tries to renew its lease. Unset, it is 3.
        type: int
      kube_vip_retryperiod:
        description: The seconds between tries. Unset, it is 1.
        type: int
      kube_vip_services_enabled:
        description: Announce the addresses that LoadBalancer Services ask for.
        type: bool
        default: false
      kube_vip_services_interface:
        description: Another one for the Services' addresses.
        type: str
      kube_vip_svc_leasename:
        description: That of the Services' holder.
        type: str
      kube_vip_version:
        description: The version of kube-vip, 1.0.3 or later. Unset, it is the pinned one.
        type: str
      kube_webhook_authorization:
        description: Ask a webhook what a user may do.
        type: bool
        default: false
      kube_webhook_authorization_url:
        description: Its address.
        type: str
      kube_webhook_authorization_url_skip_tls_verify:
        description: Do not check its certificate.
        type: bool
        default: false
      kube_webhook_token_auth:
        description: Ask a webhook whose a token is.
        type: bool
        default: false
      kube_webhook_token_auth_ca_data:
        description: Its CA, as PEM or the base64 of that.
        type: str
      kube_webhook_token_auth_url:
        description: Its address.
        type: str
      kube_webhook_token_auth_url_skip_tls_verify:
        description: Do not check its certificate.
        type: bool
        default: false
      kubeadm_binary_checksum:
        description: The SHA-256 sum of kubeadm.
        type: str
      kubeadm_download_url:
        description: The URL of kubeadm, ahead of files_repo.
        type: str
      kubeadm_ignore_preflight_errors:
        description: kubeadm preflight checks whose failure is only a warning.
        type: list
        elements: str
      kubeadm_patches:
        description: 'Patches to the host''s static pods or to its kubelet''s configuration: a list of target, type and patch.'
        type: list
        elements: dict
      kubeconfig_localhost:
        description: Copy the admin kubeconfig to artifacts_dir on the controller.
        type: bool
        default: false
      kubectl_binary_checksum:
        description: The SHA-256 sum of kubectl.
        type: str
      kubectl_download_url:
        description: The URL of kubectl, ahead of files_repo.
        type: str
      kubelet_binary_checksum:
        description: The SHA-256 sum of kubelet.
        type: str
      kubelet_bind_address:
        description: The address that kubelet listens on. Unset, it is all.
        type: str
      kubelet_config_extra_args:
        description: KubeletConfiguration fields, merged over Pinion's.
        type: dict
      kubelet_cpu_manager_policy:
        description: kubelet's CPU manager policy.
        type: str
        choices:
          - none
          - static
      kubelet_cpu_manager_policy_options:
        description: That policy's options.
        type: dict
      kubelet_custom_flags:
        description: More command-line flags, each as --name=value.
        type: list
        elements: str
      kubelet_download_url:
        description: The URL of kubelet, ahead of files_repo.
        type: str
      kubelet_event_record_qps:
        description: The most Events that it writes a second.
        type: int
      kubelet_fail_cgroup_v1:
        description: false lets kubelet 1.35 and later run on cgroup v1.
        type: bool
        default: true
      kubelet_fail_swap_on:
        description: Turn the host's swap off. false lets kubelet run with it.
        type: bool
        default: true
      kubelet_feature_gates:
        description: Feature gates for kubelet, in place of kube_feature_gates.
        type: list
        elements: str
      kubelet_image_gc_high_threshold:
        description: The percentage of the disk at which unused images are deleted.
        type: int
      kubelet_image_gc_low_threshold:
        description: The percentage at which that ends.
        type: int
      kubelet_logfiles_max_nr:
        description: How many log files a container keeps.
        type: int
      kubelet_logfiles_max_size:
        description: The size of each.
        type: str
      kubelet_make_iptables_util_chains:
        description: Whether kubelet makes its own iptables chains.
        type: bool
        default: false
      kubelet_max_parallel_image_pulls:
        description: The most pulls at once. Unset, there is no limit.
        type: int
      kubelet_max_pods:
        description: The most pods on the node.
        type: int
        default: 110
      kubelet_pod_pids_limit:
        description: The most processes in a pod. -1 is no limit.
        type: int
      kubelet_preferred_address_types:
        description: Which of a Node's addresses the API server dials, in order.
        type: str
      kubelet_protect_kernel_defaults:
        description: kubelet changes no sysctl. Pinion sets the six that it needs.
        type: bool
        default: false
      kubelet_rotate_server_certificates:
        description: kubelets get their serving certificates from the cluster's CA, and the API server checks them. Pinion approves the requests.
        type: bool
        default: false
      kubelet_seccomp_default:
        description: A new container with no seccomp profile gets the engine's.
        type: bool
        default: false
      kubelet_secure_addresses:
        description: Further addresses and networks, parted by spaces. Unset, they are the other nodes and link-local.
        type: list
        elements: str
      kubelet_shutdown_grace_period:
        description: How long a shutdown of the host waits for its pods. With only the next one set, it is 60s.
        type: dict
      kubelet_shutdown_grace_period_critical_pods:
        description: The part of that which is kept for critical pods.
        type: dict
      kubelet_static_pod_path:
        description: The directory of a worker's static pods. With "", it runs none.
        type: str
      kubelet_status_update_frequency:
        description: How often it looks at its Node's status.
        type: dict
      kubelet_streaming_connection_idle_timeout:
        description: How long an idle kubectl exec stays open.
        type: dict
      kubelet_swap_behavior:
        description: Whether pods may use swap.
        type: str
        choices:
          - NoSwap
          - LimitedSwap
      kubelet_systemd_hardening:
        description: systemd lets kubelet talk only to its own host, the pods, the control planes, the load balancer and kubelet_secure_addresses. It needs cgroup v2.
        type: bool
        default: false
      kubelet_topology_manager_policy:
        description: The Topology Manager's policy. Unset, isolated nodes use best-effort.
        type: str
        choices:
          - none
          - best-effort
          - restricted
          - single-numa-node
      kubelet_topology_manager_scope:
        description: What the Topology Manager aligns.
        type: str
        choices:
          - container
          - pod
      kubernetes_audit:
        description: Write the API server's audit log.
        type: bool
        default: false
      kubernetes_audit_webhook:
        description: Send the audit events to a webhook.
        type: bool
        default: false
      latency_duration:
        description: How long latency-test.yml runs each of its two tools, from 1s to 24h.
        type: dict
        default: 1m
      latency_max_us:
        description: The worst case, in microseconds, above which latency-test.yml fails. Unset or 0, it only measures.
        type: int
      loadbalancer_apiserver:
        description: Your own load balancer in front of the API servers, as address and port. Unset, every node runs a local proxy.
        type: dict
      local_as:
        description: The node's own AS number, in place of global_as_num.
        type: int
      local_path_provisioner_claim_root:
        description: The directory of new volumes. Unset, it is /opt/local-path-provisioner.
        type: str
      local_path_provisioner_debug:
        description: Log more.
        type: bool
        default: false
      local_path_provisioner_enabled:
        description: Install the local-path provisioner, for volumes on a node's own disk.
        type: bool
        default: false
      local_path_provisioner_extra_values:
        description: Patches to the manifest, by KIND/NAME.
        type: dict
      local_path_provisioner_helper_image_repo:
        description: The whole repository of the image of the pods that make and delete its volumes.
        type: str
      local_path_provisioner_helper_image_tag:
        description: That image's tag. Unset, it is 1.37.
        type: str
      local_path_provisioner_image_repo:
        description: The whole repository of the image of that provisioner.
        type: str
      local_path_provisioner_is_default_storageclass:
        description: Make that the default class. Unset, it is true.
        type: bool
        default: false
      local_path_provisioner_namespace:
        description: Its namespace. Unset, it is local-path-storage. It cannot change while the provisioner is installed.
        type: str
      local_path_provisioner_reclaim_policy:
        description: What becomes of a volume when its claim is deleted. Unset, it is Delete. It cannot change while the provisioner is installed.
        type: str
        choices:
          - Delete
          - Retain
      local_path_provisioner_resources:
        description: The requests and limits of its pod.
        type: dict
      local_path_provisioner_storage_class:
        description: The name of its StorageClass. Unset, it is local-path.
        type: str
      local_path_provisioner_version:
        description: The version of the local-path provisioner.
        type: str
      manage_firewall:
        description: Open the cluster's ports where firewalld or ufw is on. false leaves that to you.
        type: bool
        default: true
      metallb_config:
        description: Its address_pools, and which of them it announces by layer2 or, with layer3, by BGP. docs/addons.md has an example.
        type: dict
      metallb_controller_image_repo:
        description: The whole repository of the image of its controller.
        type: str
      metallb_controller_nodeselector:
        description: The controller's nodes.
        type: dict
      metallb_controller_tolerations:
        description: Its tolerations.
        type: list
        elements: raw
      metallb_enabled:
        description: Install MetalLB, for Services of the type LoadBalancer.
        type: bool
        default: false
      metallb_extra_values:
        description: More values for the chart, which win over all others.
        type: dict
      metallb_loadbalancer_class:
        description: Serve only the Services of this loadBalancerClass.
        type: str
      metallb_log_level:
        description: How much it logs.
        type: str
        choices:
          - all
          - debug
          - info
          - warn
          - error
          - none
      metallb_memberlist_port:
        description: The port on which its speakers watch each other.
        type: int
      metallb_namespace:
        description: Its namespace. Unset, it is metallb-system. It cannot change while MetalLB is installed.
        type: str
      metallb_port:
        description: The port of its metrics.
        type: int
      metallb_speaker_enabled:
        description: false only gives out addresses, for Calico to announce.
        type: bool
        default: false
      metallb_speaker_image_repo:
        description: The whole repository of the image of its speaker.
        type: str
      metallb_speaker_nodeselector:
        description: The speakers' nodes.
        type: dict
      metallb_speaker_tolerations:
        description: Their tolerations.
        type: list
        elements: raw
      metallb_version:
        description: The version of MetalLB.
        type: str
      metrics_server_chart_version:
        description: The version of metrics-server's chart.
        type: str
      metrics_server_container_port:
        description: The port that it serves on. Unset, it is 10250, or 4443 on the host's network.
        type: int
      metrics_server_enabled:
        description: Install metrics-server, for kubectl top and autoscalers.
        type: bool
        default: false
      metrics_server_extra_affinity:
        description: Their affinity.
        type: dict
      metrics_server_extra_tolerations:
        description: Their tolerations, beside that of the control planes' taint.
        type: list
        elements: raw
      metrics_server_extra_values:
        description: More values for the chart, which win over all others.
        type: dict
      metrics_server_host_network:
        description: Run it on the host's network.
        type: bool
        default: false
      metrics_server_image_repo:
        description: The whole repository of the image of metrics-server.
        type: str
      metrics_server_kubelet_insecure_tls:
        description: Do not verify kubelets' certificates. Unset, it is true, since those are self-signed.
        type: bool
        default: false
      metrics_server_kubelet_preferred_address_types:
        description: Which of a Node's addresses it dials.
        type: str
      metrics_server_limits_cpu:
        description: Its limit of CPU.
        type: str
      metrics_server_limits_memory:
        description: Its limit of memory.
        type: str
      metrics_server_metric_resolution:
        description: How often it does.
        type: dict
      metrics_server_nodeselector:
        description: Their nodes.
        type: dict
      metrics_server_replicas:
        description: The number of its pods.
        type: int
      metrics_server_requests_cpu:
        description: The CPU that each asks for.
        type: str
      metrics_server_requests_memory:
        description: The memory that it asks for.
        type: str
      metrics_server_version:
        description: The version of metrics-server.
        type: str
      multus_cni_bin_dir:
        description: Where the Multus pod mounts the plugin directory. Unset, it is /host/opt/cni/bin.
        type: str
      multus_cni_bin_dir_host:
        description: Which of the engine's CNI plugin directories gets Multus.
        type: str
      multus_cni_conf_dir:
        description: 'No effect: the Multus pod does not mount the config directory.'
        type: str
      multus_cni_conf_dir_host:
        description: The host's CNI config directory. It must be the engine's, which is the default.
        type: str
      multus_cni_run_dir:
        description: Where the Multus pod mounts the run directory. Unset, it is /host/run.
        type: str
      multus_cni_run_dir_host:
        description: The host's run directory, which the pod mounts if the engine needs that.
        type: str
        default: /run
      multus_cni_version:
        description: 'Only checked: Multus always takes the default network''s cniVersion, with a warning if this differs.'
        type: str
      multus_conf_file:
        description: auto, or a Multus config on the host whose keys are added to the live config.
        type: str
        default: auto
      multus_daemonset_patch:
        description: A strategic merge patch for the engine's DaemonSet.
        type: dict
      multus_default_network_file:
        description: The name of the default network's file in the CNI config directory. Unset, it is the config of kube_network_plugin.
        type: str
      multus_global_namespaces:
        description: The namespaces all of whose networks are shared.
        type: list
        elements: str
      multus_image_repo:
        description: The whole repository of the Multus image.
        type: str
      multus_kubeconfig_file_host:
        description: 'No effect: the kubeconfig is in the Multus pod''s own directory.'
        type: str
      multus_log_level:
        description: How much Multus logs.
        type: str
        default: error
        choices:
          - panic
          - error
          - verbose
          - debug
      multus_mode:
        description: thin runs as a CNI binary, and thick as a daemon.
        type: str
        default: thin
        choices:
          - thin
          - thick
      multus_namespace_isolation:
        description: Let pods use only their own namespace's networks and the shared ones. Unset, it is on in a new cluster, and one that has a Multus keeps what it has.
        type: bool
        default: false
      multus_networks:
        description: Secondary networks.
        type: list
        elements: dict
      multus_timeout:
        description: 'The deadline of each wait: for Multus''s pods, the default network''s config and the canaries.'
        type: dict
        default: 300s
      multus_version:
        description: The version of Multus. Unset, it is the pinned one.
        type: str
      nameservers:
        description: With host_resolvconf, servers that come before the host's own.
        type: list
        elements: str
      nat_outgoing:
        description: Masquerade traffic that leaves the pool. Unset, it is true.
        type: bool
        default: false
      nat_outgoing_ipv6:
        description: Masquerade traffic that leaves it.
        type: bool
        default: false
      ndots:
        description: With host_resolvconf, the host's option ndots. Unset, it is 2.
        type: int
      no_proxy:
        description: Hosts that bypass the proxy, separated by commas. Unset, it is the nodes, the load balancer, both subnets, loopback and the cluster's domains.
        type: str
      no_proxy_exclude_workers:
        description: Leave other workers out of the computed no_proxy, as happens anyway above 500 nodes.
        type: bool
        default: false
      node:
        description: The hosts that remove-node.yml removes, as an Ansible pattern.
        type: str
      node_labels:
        description: Labels for the Node.
        type: dict
      node_taints:
        description: Taints for the Node, each as key=value:Effect or key:Effect.
        type: list
        elements: str
      nodelocaldns_additional_configs:
        description: More lines for its Corefile's main block.
        type: str
      nodelocaldns_cpu_requests:
        description: The CPU that it asks for.
        type: str
      nodelocaldns_external_zones:
        description: Zones with servers of their own, as in coredns_external_zones.
        type: list
        elements: dict
      nodelocaldns_extra_values:
        description: Patches to the manifest, by KIND/NAME.
        type: dict
      nodelocaldns_health_port:
        description: The port of its health check. Unset, it is 9254.
        type: int
      nodelocaldns_image_repo:
        description: The whole repository of the image of node-local DNS.
        type: str
      nodelocaldns_ip:
        description: Its address. Unset, it is 169.254.25.10. It cannot change while the cache is installed.
        type: str
      nodelocaldns_memory_limit:
        description: Its limit of memory.
        type: str
      nodelocaldns_memory_requests:
        description: The memory that it asks for.
        type: str
      nodelocaldns_version:
        description: The version of node-local DNS.
        type: str
      ntp_enabled:
        description: Keep the clock by NTP, with the host's own daemon or else chrony. It is refused where ptp4l or phc2sys keeps it.
        type: bool
        default: false
      ntp_manage_config:
        description: Give that daemon ntp_servers, in place of its own config.
        type: bool
        default: false
      ntp_servers:
        description: Its servers, each with any options, such as ntp.example.com iburst. Unset, they are four of pool.ntp.org.
        type: list
        elements: str
      ntp_timezone:
        description: The host's time zone, such as Etc/UTC.
        type: str
      ntp_tinker_panic:
        description: With ntp_manage_config, step a clock that is far off at any time, and not only at the start.
        type: bool
        default: false
      old_dns_domains:
        description: Further domains under which Services resolve.
        type: list
        elements: str
      peer_with_router:
        description: Peer with the routers in peers, in place of the other nodes.
        type: bool
        default: false
      peers:
        description: 'The node''s routers: a list of router_id and as, with any of name, scope (node or global), filters, sourceaddress and numallowedlocalasnumbers.'
        type: list
        elements: dict
      pod_infra_image_repo:
        description: The whole repository of the pause image.
        type: str
      post_upgrade_hooks:
        description: Task files to run on each changed node before it is uncordoned.
        type: list
        elements: str
      pre_drain_hooks:
        description: Task files to run on each node before its drain. A relative path starts at the inventory's directory.
        type: list
        elements: str
      preinstall_selinux_state:
        description: SELinux's mode, now and at each boot. Unset, the host keeps its own.
        type: str
        choices:
          - enforcing
          - permissive
          - disabled
      quay_image_repo:
        description: Takes the place of quay.io, ahead of registry_host.
        type: str
      reboot_timeout:
        description: How long a host may take to come back.
        type: dict
        default: 900s
      registry_host:
        description: A registry that holds every image, in place of upstream's.
        type: str
      registry_insecure:
        description: Reach registry_host over plain HTTP or unverified TLS.
        type: bool
        default: false
      registry_password:
        description: That user's password.
        type: str
      registry_username:
        description: The user at registry_host.
        type: str
      remove_anonymous_access:
        description: Delete the RoleBinding with which anyone reads the ConfigMap cluster-info.
        type: bool
        default: false
      remove_default_searchdomains:
        description: Leave the domains of Services out of the host's search list.
        type: bool
        default: false
      reset_confirmation:
        description: yes answers reset.yml's question.
        type: bool
        default: false
      reset_nodes:
        description: Reset a removed host. Set it to false for a dead one.
        type: bool
        default: true
      resolvconf_mode:
        description: host_resolvconf has the host itself ask the cluster's DNS first. Unset, it is none.
        type: str
        choices:
          - none
          - host_resolvconf
          - docker_dns
      runc_binary_checksum:
        description: The SHA-256 sum of runc.
        type: str
      runc_download_url:
        description: The URL of runc, ahead of files_repo.
        type: str
      runc_version:
        description: The version of runc. Unset, it is the pinned one.
        type: str
      scheduler_extra_volumes:
        description: Its mounts, as in apiserver_extra_volumes.
        type: list
        elements: dict
      searchdomains:
        description: More search domains for pods, and with host_resolvconf for the host.
        type: list
        elements: str
      settings_file:
        description: Where to write the normalised settings as JSON, without secrets.
        type: str
      settings_file_addons:
        description: Also write the add-ons and their values there, with any secrets in them. pinion bundle needs those.
        type: bool
        default: false
      skip_confirmation:
        description: Do not ask before removing or resetting.
        type: bool
        default: false
      sriov_cni_image_repo:
        description: The whole repository of its image.
        type: str
      sriov_cni_version:
        description: The version of sriov-cni. Unset, it is the pinned one.
        type: str
      sriov_device_plugin_enabled:
        description: Run the device plugin and install sriov-cni where a host has pools. false leaves both to you.
        type: bool
        default: true
      sriov_device_plugin_image_repo:
        description: The whole repository of its image.
        type: str
      sriov_device_plugin_version:
        description: The version of the SR-IOV device plugin. Unset, it is the pinned one.
        type: str
      sriov_pools:
        description: The host's pools of SR-IOV virtual functions.
        type: list
        elements: dict
      storage_googleapis_url:
        description: Takes the place of https://storage.googleapis.com, ahead of files_repo.
        type: str
      supplementary_addresses_in_ssl_keys:
        description: More names and addresses for the API server's certificate.
        type: list
        elements: str
      sysctl_ignore_unknown_keys:
        description: Leave out one that the host's kernel lacks, and do not stop.
        type: bool
        default: false
      system_cpu_reserved:
        description: CPU kept for the operating system.
        type: str
      system_ephemeral_storage_reserved:
        description: Disk space kept for it.
        type: str
      system_memory_reserved:
        description: Memory kept for it.
        type: str
      system_pid_reserved:
        description: Process ids kept for it.
        type: str
      takeover_drop:
        description: The live settings that takeover.yml may lose, as it names them. A name may have *.
        type: list
        elements: str
      tls_cipher_suites:
        description: Their ciphers, up to TLS 1.2.
        type: list
        elements: str
      tls_min_version:
        description: The oldest TLS that the API server, the controller manager, the scheduler and kubelet accept.
        type: str
        choices:
          - VersionTLS10
          - VersionTLS11
          - VersionTLS12
          - VersionTLS13
      typha_enabled:
        description: Put Typha between the nodes and the API server, which suits more than 50 nodes.
        type: bool
        default: false
      typha_replicas:
        description: The number of its pods.
        type: int
      upgrade_node_always_cordon:
        description: Drain also a node that is not Ready. One that is already cordoned is always drained.
        type: bool
        default: false
      upgrade_node_confirm:
        description: Ask before each node's upgrade.
        type: bool
        default: false
      upgrade_node_fail_if_drain_fails:
        description: Stop when a drain fails.
        type: bool
        default: true
      upgrade_node_pause_seconds:
        description: Wait before each node's upgrade.
        type: int
      upgrade_node_post_upgrade_confirm:
        description: Ask before an upgraded node is uncordoned.
        type: bool
        default: false
      upgrade_node_post_upgrade_pause_seconds:
        description: Wait before an upgraded node is uncordoned.
        type: int
      upgrade_node_uncordon_after_drain_failure:
        description: Uncordon a node whose drain failed.
        type: bool
        default: true
      upstream_dns_servers:
        description: The servers that the cluster's DNS asks for other names. Unset, they are those of the host.
        type: list
        elements: str
      whereabouts_reconcile_schedule:
        description: When the whereabouts addresses of pods that vanished are freed, in cron's five fields.
        type: str
        default: '*/15 * * * *'
      whereabouts_version:
        description: The version of whereabouts. Unset, it is the pinned one.
        type: str
    short_description: Normalise and validate every variable of the inventory
