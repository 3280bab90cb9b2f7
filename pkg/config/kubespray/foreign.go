// Package kubespray knows the names of Kubespray's that are not Pinion's own: aliases, and what it does not honour.
package kubespray

import (
	"strconv"
	"strings"
	"sync"

	"pinion/pkg/base/decode"
)

// What happens to a Kubespray variable that asks for something Pinion does not do.
const (
	// Ignored draws a warning.
	Ignored = "ignored"
	// AdoptOnly draws a warning, and stops a run that sets up hosts of a cluster that is not adopted.
	AdoptOnly = "adopt only"
	// Refused stops every run.
	Refused = "refused"
)

// Foreign is a Kubespray variable that Pinion knows and does not honour.
type Foreign struct {
	Name string
	// Same is the value that matches what Pinion does anyway. It, and an empty value, draw no word.
	Same   string
	Action string
	// Reason is why it is ignored or refused, or what a cluster has that Pinion can only adopt.
	Reason string
	Fix    string
}

const viaAPIFlags = "remove it, and pass the API server's flags in kube_kubeadm_apiserver_extra_args"

// foreignGroups lists variables as NAME or NAME=SAME.
var foreignGroups = []struct{ action, reason, fix, variables string }{
	{Refused, "Pinion supports IPv4 clusters only", "remove it", "ipv4_stack=true ipv6_stack=false enable_dual_stack_networks=false"},

	{AdoptOnly, "kube-vip", "remove it, and use the local proxy or loadbalancer_apiserver", "kube_vip_enabled=false"},
	{AdoptOnly, "another DNS setup than one CoreDNS", "use dns_mode: coredns", "dns_mode=coredns"},
	{AdoptOnly, "a cloud provider", "remove it", "cloud_provider external_cloud_provider"},
	{AdoptOnly, "kubeadm patches", "remove it, and use the kube_kubeadm_*_extra_args variables", "kubeadm_patches"},
	{AdoptOnly, "Kubespray's authentication and authorization settings", viaAPIFlags,
		`kube_oidc_auth=false kube_token_auth=false kube_webhook_token_auth=false kube_webhook_authorization=false
		kube_api_anonymous_auth=true remove_anonymous_access=false kube_apiserver_use_authentication_config_file=false
		kube_apiserver_use_authorization_config_file=false`},
	{AdoptOnly, "Kubespray's hardening settings", viaAPIFlags + " and kubelet's in kubelet_config_extra_args",
		`tls_min_version tls_cipher_suites kube_apiserver_enable_admission_plugins kube_apiserver_disable_admission_plugins
		kube_apiserver_admission_control_config_file=false kube_pod_security_use_default=false kubelet_protect_kernel_defaults=false
		kubelet_rotate_server_certificates=false kubelet_systemd_hardening=false kubelet_seccomp_default=false`},
	{AdoptOnly, "its own audit policy or encryption method", "remove it; kubernetes_audit and kube_encrypt_secret_data work without it",
		"audit_policy_custom_rules kubernetes_audit_webhook=false kube_encryption_algorithm=secretbox"},
	{AdoptOnly, "a sandboxed runtime", "remove it", "kata_containers_enabled=false gvisor_enabled=false"},

	{Ignored, "Pinion installs no add-ons", "",
		`helm_enabled=false metrics_server_enabled=false metallb_enabled=false cert_manager_enabled=false ingress_nginx_enabled=false
		ingress_alb_enabled=false dashboard_enabled=false registry_enabled=false local_path_provisioner_enabled=false
		local_volume_provisioner_enabled=false argocd_enabled=false gateway_api_enabled=false krew_enabled=false
		node_feature_discovery_enabled=false deploy_netchecker=false nvidia_accelerator_enabled=false kubectl_localhost=false`},
	{Ignored, "Pinion runs kubeadm's CoreDNS and leaves the hosts' resolvers, names and clocks alone", "",
		`enable_nodelocaldns=false nodelocaldns_ip upstream_dns_servers resolvconf_mode=none searchdomains override_system_hostname=false
		ntp_enabled=false`},
	{Ignored, "each host downloads its own files, from upstream or files_repo", "",
		`download_run_once=false download_localhost=false skip_downloads=false local_release_dir download_cache_dir get_helm_url
		download_validate_certs=true`},
	{Ignored, "packages come from the repositories that the hosts already have", "", "yum_repo debian_repo ubuntu_repo docker_version system_upgrade=false"},
	{Ignored, "a new cluster has kubeadm's paths, names and cgroups", "",
		`bin_dir=/usr/local/bin kube_config_dir=/etc/kubernetes kube_cert_dir=/etc/kubernetes/pki etcd_member_name
		kubelet_cgroup_driver=systemd kube_reserved=false system_reserved=false docker_daemon_graph=/var/lib/docker
		containerd_storage_dir=/var/lib/containerd`},
	{Ignored, "nodes use loadbalancer_apiserver if it is set, and else a local HAProxy on apiserver_proxy_port", "",
		"loadbalancer_apiserver_localhost loadbalancer_apiserver_type=haproxy loadbalancer_apiserver_port loadbalancer_apiserver_healthcheck_port kube_vip_address"},
	{Ignored, "the cluster is IPv4 only", "", "ip6 access_ip6"},
	{Ignored, "certificates are renewed by renew-certificates.yml and by each upgrade", "", "auto_renew_certificates=false"},
	{Ignored, "Pinion has no such setting", "",
		`ignore_assert_errors=false flannel_interface_regexp crio_registries crio_registry_auth kube_api_pwd kube_basic_auth=false
		etcd_version coredns_version pod_infra_image_tag flannel_init_image_tag flush_iptables=false reset_restart_network=false`},
	{Ignored, "CPU isolation is set with the cpu_isolation_* variables", "",
		"isolcpus_enabled=false cpusets_enabled=false hugepages_enabled=false native_cpu_manager_enabled=false cmk_enabled=false"},
	{Refused, "with Cilium, it makes Cilium delete Multus's config", "set it to false, or turn Multus off", "cilium_cni_exclusive=false"},
}

// ForeignVariables returns the Kubespray variables that are ignored or refused.
var ForeignVariables = sync.OnceValue(func() (list []Foreign) {
	for _, group := range foreignGroups {
		for entry := range strings.FieldsSeq(group.variables) {
			name, same, _ := strings.Cut(entry, "=")
			list = append(list, Foreign{name, same, group.action, group.reason, group.fix})
		}
	}
	return list
})

// Setup is what Pinion does anyway, where that depends on the settings.
type Setup struct {
	// LocalProxy says that nodes reach the API servers through their own proxy, on ProxyPort.
	LocalProxy       bool
	ProxyPort        int
	MultusOverCilium bool
}

// Harmless reports whether the variable is unset, has no effect in Kubespray either, or asks for what Pinion does.
func (f Foreign) Harmless(values map[string]any, setup Setup) bool {
	value, same := values[f.Name], f.Same
	switch f.Name {
	case "loadbalancer_apiserver_localhost":
		same = strconv.FormatBool(setup.LocalProxy)
	case "loadbalancer_apiserver_port":
		same = strconv.Itoa(setup.ProxyPort)
	case "cilium_cni_exclusive":
		if !setup.MultusOverCilium {
			return true
		}
	case "nodelocaldns_ip":
		if on, _ := decode.Boolean(values["enable_nodelocaldns"]); !on {
			return true
		}
	}
	if text, ok := value.(string); ok {
		value = decode.Structured(decode.Trim(text))
	}
	switch v := value.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	}
	text, _ := decode.Scalar(value)
	if yes, ok := decode.Boolean(value); ok && (same == "true" || same == "false") {
		text = strconv.FormatBool(yes)
	}
	return text == "" || strings.EqualFold(strings.TrimRight(text, "/"), same)
}
