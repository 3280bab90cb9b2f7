package kubespray

// features lists the variables that count only while one of their switches is on. Unless they have ownFates, they then
// share that of the first switch. A word of a list is a name, or a glob.
var features = []struct {
	switches, members string
	ownFates          bool
}{
	{"kube_network_plugin=calico", `calico* typha_* policy_controller_* peer_with_*`, true},
	{"kube_network_plugin=cilium", `cilium* upgrade_post_cilium_wait_timeout`, true},
	{"kube_network_plugin=kube-ovn", `kube_ovn_*`, false},
	{"kube_network_plugin=kube-router", `kube_router_*`, false},
	{"kube_network_plugin=macvlan", `macvlan_* enable_nat_default_gateway`, false},
	{"kube_network_plugin=flannel", `flannel_*`, true},
	{"kube_network_plugin=custom_cni", `custom_cni_*`, true},

	{"container_manager=containerd", `containerd_* nerdctl_*`, true},
	{"container_manager=crio", `crio_* crun_* skopeo_* runc_enabled runc_runtime`, true},
	{"container_manager=docker", `docker_* cri_dockerd_*`, true},
	{"kata_containers_enabled", `kata_*`, false},
	{"gvisor_enabled", `gvisor_*`, false},
	{"youki_enabled", `youki_*`, false},

	{"dns_mode=coredns_dual", `skydns_server_secondary`, false},
	{"dns_mode=manual", `manual_dns_server`, false},
	{"kube_vip_enabled", `kube_vip_*`, true},
	{"kube_token_auth", `kube_token_dir`, false},
	{"kube_apiserver_admission_control_config_file", `kube_apiserver_admission_plugins_* kube_resource_quota_*`, true},
	{"kubernetes_audit kubernetes_audit_webhook", `audit_*`, true},
	{"kube_encrypt_secret_data", `kube_encrypt_token kube_encryption_* secrets_encryption_query`, true},
	{"kubelet_rotate_server_certificates", `kubelet_csr_approver_*`, true},
	{"etcd_events_cluster_enabled", `etcd_events_*`, false},
	{"kube_reserved", `kube_reserved_cgroups*`, false},
	{"system_reserved", `system_reserved_cgroups*`, false},
	{"kube_apiserver_tracing", `kube_apiserver_tracing_*`, false},
	{"kubelet_tracing", `kubelet_tracing_*`, false},
	{"system_upgrade", `system_upgrade_*`, false},
	{"ntp_enabled", `ntp_*`, true},
	{"enable_nodelocaldns_secondary", `nodelocaldns_second*`, false},
	{"enable_nodelocaldns", `nodelocaldns_* enable_nodelocaldns_secondary`, true},

	{"metrics_server_enabled", `metrics_server_*`, true},
	// The last five come from the entries of MetalLB's peers and pools.
	{"metallb_enabled", `metallb_* aggregation_length hold_time peer_port router_id host_subnet`, true},
	{"cert_manager_enabled", `cert_manager_* ca_cert_content`, true},
	{"local_path_provisioner_enabled", `local_path_provisioner_*`, true},
	{"local_volume_provisioner_enabled", `local_volume_provisioner_*`, false},
	{"registry_enabled", `registry_*`, false},
	{"argocd_enabled", `argocd_* yq_*`, false},
	{"gateway_api_enabled", `gateway_api_*`, false},
	{"ingress_alb_enabled", `alb_ingress_*`, false},
	{"node_feature_discovery_enabled", `node_feature_discovery_*`, false},
	{"nvidia_accelerator_enabled", `nvidia_*`, false},
	{"scheduler_plugins_enabled", `scheduler_plugins_*`, false},
	{"prometheus_operator_crds_enabled", `prometheus_operator_crds_*`, false},
	{"persistent_volumes_enabled", `storage_classes storage_account_type reclaim_policy expand_persistent_volumes restrict_az_provisioning`, false},
	{"aws_ebs_csi_enabled azure_csi_enabled cinder_csi_enabled gcp_pd_csi_enabled upcloud_csi_enabled vsphere_csi_enabled csi_snapshot_controller_enabled",
		`aws_ebs_* azure_csi_* cinder_* gcp_pd_* upcloud_* vsphere_* csi_* snapshot_* node_volume_attach_limit`, false},
	{"cloud_provider external_cloud_provider",
		`external_* azure_* oci_* openstack_* load_balancers_* network_id network_name network_routes_enabled controller_extra_args
		cloud_resolver volume_cross_zone_attachment`, false},
}

// anyJinja, among a variable's values for Same, stands for an expression such as Kubespray's sample gives it: one that uses
// none of the site's own variables.
const anyJinja = "JINJA"

// unclassified is the verdict on a changed value that no rule names.
var unclassified = Verdict{Stops, "its own value for this, which Pinion does not apply", "remove it"}

// Rules list variables as NAME or as a glob. NAME=A|B says which values ask for what Pinion does, where that is not
// just Kubespray's default. What would change security, networking or where data lives is never ignored.
var Rules = []struct {
	Verdict
	Variables string
}{
	{Verdict{Stops, "a setting of kube-vip's that has no variable in Pinion", "remove it"}, `kube_vip_* kube_vip_lb_fwdmethod=local kube_vip_dns_mode=first`},
	{Verdict{Ignored, "kube-vip always asks the API server of its own host", ""}, `kube_vip_cp_detect=false`},
	{Verdict{Stops, "another DNS setup than one CoreDNS", "use dns_mode: coredns"}, `dns_mode deploy_coredns coredns_host_network coredns_port`},
	{Verdict{Stops, "its own addresses for the DNS and API Services", "remove it"}, `skydns_server=JINJA kube_apiserver_ip=JINJA|10.233.0.1`},
	{Verdict{Stops, "a setting of Calico's that has no variable in Pinion", "remove it, and use calico_node_extra_envs or calico_extra_values"},
		`calico_* typha_* peer_with_calico_rr=false policy_controller_*`},
	{Verdict{Stops, "a setting of Cilium's that has no variable in Pinion", "remove it, and use cilium_extra_values"}, `cilium_*`},
	{Verdict{Stops, "MetalLB's pools and peers in their earlier form", "move them into metallb_config"},
		`metallb_ip_range metallb_peers metallb_additional_address_pools`},
	{Verdict{Stops, "a cloud provider", "remove it"}, `cloud_provider external_cloud_provider`},
	{Verdict{Stops, "a file of static tokens, or no RBAC", "remove it, and use kube_oidc_auth or ServiceAccounts"}, `kube_token_auth rbac_enabled=true`},
	{Verdict{Stops, "PodSecurityPolicy, which Kubernetes has dropped", "remove it, and use kube_pod_security_use_default"}, `podsecuritypolicy_enabled`},
	{Verdict{Stops, "an admission plugin's setting that has no variable in Pinion", "remove it, and name a file of yours as admission-control-config-file in kube_kubeadm_apiserver_extra_args"},
		`kube_apiserver_admission_plugins_* kube_resource_quota_*`},
	{Verdict{Stops, "kubelets whose certificates nobody approves", "remove it"}, `kubelet_csr_approver_enabled=true`},
	{Verdict{Stops, "its own encryption method or key", "remove it; kube_encrypt_secret_data works without it"}, `kube_encryption_* kube_encrypt_token=JINJA`},
	{Verdict{Stops, "a sandboxed runtime", "remove it, or install the runtime and name it in containerd_additional_runtimes"},
		`kata_containers_enabled gvisor_enabled youki_enabled`},
	{Verdict{Stops, "its data in another place", "remove it, and mount that disk at the usual path"},
		`containerd_storage_dir containerd_state_dir docker_daemon_graph docker_container_storage_setup* crio_root kube_config_dir
		kube_cert_dir=/etc/kubernetes/ssl|/etc/kubernetes/pki|JINJA etcd_config_dir etcd_cert_dir=/etc/ssl/etcd/ssl|JINJA`},
	{Verdict{Stops, "its own registry settings for the engine", "remove it, and use registry_host or the variables of docs/engines.md"},
		`containerd_registries crio_registries crio_registry_auth`},
	{Verdict{Stops, "an API server on one address only", "remove it"}, `kube_apiserver_bind_address=::|0.0.0.0`},
	{unclassified, `kubelet_enforce_node_allocatable=pods|"" kubelet_config_extra_args_cgroupfs nri_enabled=true containerd_limit_open_file_num=1048576|infinity`},
	{Verdict{Stops, "SELinux labels on containerd's containers", "remove it, or use CRI-O, which sets them"}, `containerd_enable_selinux`},
	{Verdict{Ignored, "CRI-O labels its containers wherever SELinux is on", ""}, `crio_selinux=true`},

	{Verdict{Ignored, "Pinion has no such add-on, and you can put its chart in cluster_addons", ""},
		`ingress_*_enabled dashboard_enabled registry_enabled
		*_provisioner_enabled argocd_enabled gateway_api_enabled krew_enabled node_feature_discovery_enabled deploy_netchecker
		nvidia_accelerator_enabled scheduler_plugins_enabled prometheus_operator_crds_enabled persistent_volumes_enabled *_csi_enabled
		csi_snapshot_controller_enabled kubectl_localhost kubectl_alias`},
	{Verdict{Ignored, "the same names resolve, through a CoreDNS with kubeadm's name and placement and a fixed number of pods", ""},
		`enable_dns_autoscaler=false dns_* dnsautoscaler_* coredns_* cache_size enable_nodelocaldns_secondary nodelocaldns_*`},
	{Verdict{Ignored, "the hosts keep their own name servers and resolver", ""},
		`disable_host_nameservers disable_ipv6_dns resolveconf_cloud_init_conf systemd_resolved_disable_stub_listener docker_dns_*`},
	{Verdict{Ignored, "the network's pods keep upstream's resources and probes, and need no tool on the hosts", ""},
		`calicoctl_* ciliumcli_* calico_ctl_version cilium_cli_version calico_crds_download_url calico_wireguard_packages calico_wireguard_repo calico_cert_dir cilium_cert_dir
		calico_node_livenessprobe_timeout calico_node_readinessprobe_timeout calico_kubeconfig_wait_timeout calico_iptables_lock_timeout_secs
		calico_policy_controller_cpu_limit calico_policy_controller_cpu_requests calico_policy_controller_memory_limit calico_policy_controller_memory_requests
		cilium_rolling_restart_wait_retries_count cilium_rolling_restart_wait_retries_delay_seconds cilium_min_version_required cert_manager_user=1001`},
	{Verdict{Ignored, "today's Kubespray does nothing with it either", ""},
		`calico_ipv4pool_ipip=Off|false cilium_hubble_install cilium_hubble_tls_generate cilium_enable_hubble_metrics cilium_enable_remote_node_identity
		cilium_disable_cnp_status_updates cilium_enable_legacy_services cilium_tofqdns_enable_poller metallb_protocol`},
	{Verdict{Ignored, "the hosts keep their own names and system settings", ""},
		`override_system_hostname=false populate_*_to_hosts_file=false disable_fapolicyd coreos_* ubuntu_*_unattended_upgrades* sysctl_file_path leave_etc_backup_files`},
	{Verdict{Ignored, "each host downloads its own files, from upstream or files_repo, and checks their sums", ""},
		`download_* skip_downloads skip_kubeadm_images local_release_dir *image_command_tool* *image_info_command* *image_pull_command*
		container_manager_on_localhost kubeadm_images kubeadm_image_pull_serial k8s_image_pull_policy
		containerd_checksum containerd_static_archive_* crio_download_* nerdctl_* skopeo_* crun_binary_checksum crun_download_url
		image_arch host_architecture host_os proxy_env* proxy_disable_env additional_no_proxy_list`},
	{Verdict{Ignored, "packages come from the repositories that the hosts already have", ""},
		`*_repo_base_url *_repo_gpgkey *_repo_repokey yum_repo* debian_repo ubuntu_repo docker_*version docker_repo_* docker_rpm_keepcache=1 *_package*
		system_upgrade epel_enabled rhel_enable_repos rh_subscription_* use_oracle_public_repo centos_fastestmirror_enabled
		openeuler_metalink_enabled pkg_install_* skip_http_proxy_on_os_packages`},
	{Verdict{Ignored, "the same programs and files have kubeadm's paths, names and cgroups, and belong to root", ""},
		`bin_dir *_bin_dir kube_cert_compat_dir kube_cert_group
		kube_manifest_dir=/etc/kubernetes/manifests|JINJA kube_script_dir kube_owner=kube|root cni_bin_owner=root kubeadm_patches_dir
		*kubelet_config_dir kubernetes_user_manifests_path kubelet_flexvolumes_plugins_dir containerd_cfg_dir containerd_systemd_dir
		crio_conmon crio_libexec_dir crio_man_files crio_cgroup_manager=systemd docker_cgroup_driver kubelet_cgroup_driver=systemd
		kubelet_*cgroup* kube_service_cgroups kube_reserved system_reserved audit_log_name audit_log_mountpath audit_policy_name
		audit_policy_file audit_policy_*path audit_webhook_config_file k8s_namespace`},
	{Verdict{Ignored, "etcd runs as root under its host's name, with certificates for that host's addresses, and backup.yml saves it", ""},
		`etcd_member_name etcd_owner etcd_script_dir etcd_cert_group etcd_backup_* etcd_blkio_weight etcd_*_limit etcd_max_snapshots etcd_max_wals
		etcd_metrics_* etcd_node_cert_hosts etcd_kubeadm_enabled kube_etcd_*_file force_etcd_cert_refresh certificates_duration`},
	{Verdict{Ignored, "nodes reach the same API servers, through loadbalancer_apiserver or a local HAProxy on apiserver_proxy_port", ""},
		`loadbalancer_apiserver_* loadbalancer_apiserver_type=nginx|haproxy loadbalancer_apiserver_healthcheck_port=8081 nginx_* haproxy_*`},
	{Verdict{Ignored, "the host's own NTP daemon, or else chrony, sets the clock when it starts and serves no other host", ""}, `ntp_* ntp_package=chrony`},
	{Verdict{Ignored, "each upgrade renews the certificates, which does no harm", ""}, `kubeadm_upgrade_auto_cert_renewal`},
	{Verdict{Ignored, "Pinion approves a kubelet's certificate itself, and only for its Node's name and address", ""}, `kubelet_csr_approver_*`},
	{Verdict{Ignored, "nodes always join with a file", ""}, `kubeadm_use_file_discovery=true`},
	{Verdict{Ignored, "Pinion uses the version that goes with its other components", ""},
		`coredns_version pod_infra_version pod_infra_image_tag flannel_cni_version flannel_init_image_tag crun_version
		calico_cni_version calico_policy_version calico_typha_version calico_node_image_tag calico_cni_image_tag calico_policy_image_tag calico_typha_image_tag
		cilium_image_tag cilium_operator_image_tag cilium_envoy_image_tag cilium_hubble_relay_image_tag cilium_hubble_ui_image_tag cilium_hubble_ui_backend_image_tag
		cilium_certgen_image_repo cilium_certgen_image_tag nodelocaldns_image_tag metrics_server_image_tag metallb_image_tag cert_manager_*_image_tag
		local_path_provisioner_image_tag`},
	{Verdict{Ignored, "the component only logs or measures less", ""},
		`*_log_level calico_node_startup_loglevel calico_felix_log_severity_screen calico_policy_controller_log_level containerd_debug_* containerd_tracing_* etcd_experimental_*tracing* kube_apiserver_tracing kubelet_tracing`},
	{Verdict{Ignored, "it steers Kubespray's own tasks, and Pinion has its own checks, tokens and deadlines", ""},
		`*_retries *_retry_delay_seconds retry_stagger *_timeout *_tries delete_node_delay_seconds cri_stop_containers_grace_period ignore_assert_errors
		allow_unsupported_distribution_setup *supported_*distributions redhat_os_family_extensions is_fedora_coreos minimal_*_memory_mb ping_access_ip
		unsafe_show_logs=false credentials_dir kubeadm_certificate_key=JINJA kubeadm_token kubeadm_refresh_token kubeadm_config_validate_enabled
		kubeadm_scale_down_coredns_enabled kubeconfig_localhost_ansible_host kube_version_min_required crio_required_version upgrade_cluster_setup
		ssh_bastion_config_name flush_iptables=false reset_restart_network=false docker_orphan_clean_up docker_iptables_enabled=false|true`},
	{Verdict{Ignored, "today's Kubernetes has no such setting", ""}, `kube_api_pwd kube_basic_auth kube_apiserver_insecure_port=0 kube_proxy_port_range`},
	{Verdict{Ignored, "Kubespray does not read it either, and the cpu_isolation_* variables isolate CPUs", ""},
		`isolcpus_enabled cpusets_enabled hugepages_enabled native_cpu_manager_enabled cmk_enabled`},
}
