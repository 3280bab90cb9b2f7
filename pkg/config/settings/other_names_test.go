package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/kubespray"
)

func TestAnAliasSetsItsVariableOnTheHostsThatItIsFor(t *testing.T) {
	loaded := accepted(t, input(t, `
kube_cpu_reserved: 1m
kube_master_cpu_reserved: 2m
kube_master_memory_reserved: 3Mi
kube_master_ephemeral_storage_reserved: 4Gi
kube_master_pid_reserved: 5
system_master_cpu_reserved: 6m
system_master_memory_reserved: 7Mi
system_master_ephemeral_storage_reserved: 8Gi
system_master_pid_reserved: 9
eviction_hard: {memory.available: 1Mi, nodefs.available: 5%}
eviction_hard_control_plane: {memory.available: 2Mi}
kubelet_config_extra_args: {a: all, b: all}
kubelet_node_config_extra_args: {b: worker}
flannel_image_tag: v0.26.1
`, ""))
	for name, want := range map[string]string{
		"cp1": "[2m 3Mi 4Gi 5 6m 7Mi 8Gi 9] map[memory.available:2Mi nodefs.available:5%] map[a:all b:all]",
		"w1":  "[1m       ] map[memory.available:1Mi nodefs.available:5%] map[a:all b:worker]",
	} {
		h := loaded.Hosts[name]
		reserved := []string{
			h.KubeCPUReserved, h.KubeMemoryReserved, h.KubeEphemeralStorageReserved, h.KubePIDReserved,
			h.SystemCPUReserved, h.SystemMemoryReserved, h.SystemEphemeralStorageReserved, h.SystemPIDReserved,
		}
		if got := fmt.Sprint(reserved, h.EvictionHard, h.KubeletConfigExtraArgs); got != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
	if got := loaded.Cluster.FlannelVersion; got != "0.26.1" {
		t.Errorf("flannel's version is %q", got)
	}
}

const refused kubespray.Fate = "refused"

// fate says what becomes of a variable in an inventory.
func fate(t *testing.T, variable, inventory string) kubespray.Fate {
	t.Helper()
	loaded, problems := Load(input(t, inventory, ""))
	if slices.ContainsFunc(problems, func(p problem.Problem) bool { return p.Variable == variable }) {
		return refused
	}
	// Whatever stops must keep the cluster from being built, and whatever is ignored must be in a warning.
	found, first := loaded.NotHonoured[variable], loaded.Hosts["cp1"]
	if found == kubespray.Stops && len(first.AdoptOnly)+len(first.NotForImpliedNetwork)+len(problems) == 0 ||
		found == kubespray.Ignored && !strings.Contains(strings.Join(loaded.Warnings, ""), variable) {
		t.Errorf("%s is %s, with the warnings %q", variable, found, loaded.Warnings)
	}
	return found
}

func TestTheFateOfAVariable(t *testing.T) {
	for want, inventories := range map[kubespray.Fate][]string{
		refused: {"ipv4_stack: false", "cilium_cni_exclusive: true, kube_network_plugin: cilium"},
		kubespray.Stops: {
			"kube_vip_dns_mode: dual, kube_vip_enabled: true", "cloud_provider: external",
			"kubeadm_patches: [{target: etcd}]", "kubeadm_patches: {enabled: true}", "kata_containers_enabled: 1",
			"authorization_modes: [AlwaysAllow]", "kube_token_auth: true", "kubelet_csr_approver_enabled: false, kubelet_rotate_server_certificates: true",
			"kubelet_authorization_mode_webhook: 'no'", "kube_cert_validity_period: 24h", "kubeadm_init_phases_skip: [addon/kube-proxy]",
			"containerd_storage_dir: /data", "docker_daemon_graph: /data, container_manager: docker", "containerd_snapshotter: zfs",
			"skydns_server: 10.233.0.53", "flannel_vxlan_vni: 7",
			"calico_datastore: etcd", "calico_bpf_enabled: true, kube_network_plugin: calico", "kube_network_plugin: kube-ovn",
			"skydns_server: '{{ site_dns }}', site_dns: 10.233.0.53", "kube_cert_dir: /data/pki", "kube_resolv_conf: ''",
			"containerd_runc_runtime: {name: runc, type: io.containerd.runc.v2, options: {Root: /a}}", "kube_proxy_image_repo: r.example/proxy",
			"docker_log_opts: --log-driver journald", "docker_log_opts: --log-opt max-file=3",
		},
		kubespray.Ignored: {
			"download_run_once: true", "yum_repo: 'http://mirror'", "ntp_force_sync_immediately: true, ntp_enabled: true", "isolcpus_enabled: true",
			"argocd_enabled: true", "download_run_once: '{{ mine }}'",
		},
		kubespray.Moot: {
			"kubeadm_patches: {enabled: false, source_dir: /srv}", "kubeadm_patches: []", "kube_oidc_auth: 'False'", "kube_oidc_url: 'https://a'",
			"authorization_modes: '[Node, RBAC]'", "containerd_storage_dir: /var/lib/containerd/", "docker_daemon_graph: /data",
			"calico_ipip_mode: Always, kube_network_plugin: flannel", "kube_ovn_network_type: vlan, kube_network_plugin: calico",
			"flannel_vxlan_vni: 7, kube_network_plugin: cni", "metallb_namespace: lb", "nodelocaldns_ip: 169.254.0.1, enable_nodelocaldns: false",
			"skydns_server: '{{ kube_service_subnets | ipaddr(3) }}'", "kube_cert_dir: '{{ kube_config_dir }}/ssl'", "loadbalancer_apiserver_port: 6443",
			"containerd_runc_runtime: {name: runc, type: io.containerd.runc.v2, options: {Root: ''}}", "authorization_modes: [RBAC, Node]",
			"kube_proxy_image_repo: r.example/kube-proxy, kube_image_repo: r.example", "kubelet_enforce_node_allocatable: pods",
			"apiserver_extra_volumes: {}", "cilium_cni_exclusive: true", "kube_pods_subnet_ipv6: 'fd00::/64'",
		},
	} {
		for _, inventory := range inventories {
			variable, _, _ := strings.Cut(inventory, ":")
			if got := fate(t, variable, "{"+inventory+"}"); got != want {
				t.Errorf("%s: got %q, want %q", inventory, got, want)
			}
		}
	}
}

// switchedOn is YAML that turns a variable's feature on.
func switchedOn(f kubespray.Foreign) string {
	if f.Feature == nil {
		return ""
	}
	name, value, _ := strings.Cut(f.Feature[0], "=")
	return name + ": " + cmp.Or(value, "true") + "\n"
}

func TestNoVariableOfKubespraysIsDroppedInSilence(t *testing.T) {
	defaults := kubespray.Defaults()
	for name, f := range foreign() {
		changed := "other"
		if on, isSwitch := defaults[name].(bool); isSwitch && f.Same == nil {
			changed = strconv.FormatBool(!on)
		}
		got := fate(t, name, switchedOn(f)+name+": "+changed)
		if got == kubespray.Moot || got == kubespray.Ignored && f.Reason == "" || f.Fate == kubespray.Stops && got != f.Fate {
			t.Errorf("%s, changed: got %q, for the reason %q", name, got, f.Reason)
		}
		usual, _ := json.Marshal(defaults[name])
		if len(f.Same) > 0 {
			usual = []byte(strconv.Quote(strings.Replace(f.Same[0], "JINJA", "{{ a }}", 1)))
		}
		if got := fate(t, name, "kube_network_plugin: flannel\n"+name+": "+string(usual)); got != kubespray.Moot {
			t.Errorf("%s at %s: got %q", name, usual, got)
		}
	}
}

func TestEveryNameInKubespraysListHasAFate(t *testing.T) {
	text, err := os.ReadFile("../../../../shared/reference/kubespray-variables.txt")
	if err != nil {
		t.Skip("the list of Kubespray's names is not beside this checkout")
	}
	for line := range strings.Lines(string(text)) {
		if name := strings.TrimSpace(line); !strings.HasPrefix(name, "#") && !isKnown(name) {
			t.Errorf("%s is neither honoured nor judged", name)
		}
	}
}

func TestTheVariablesThatPublicInventoriesUseAreHonoured(t *testing.T) {
	for name := range strings.FieldsSeq(`calico_vxlan_mode calico_ipip_mode peers calico_mtu calico_pool_blocksize calico_ip_auto_method
		cilium_tunnel_mode cilium_kube_proxy_replacement cilium_encryption_enabled cilium_enable_hubble cilium_l2announcements
		enable_network_policy cluster_addons metrics_server_enabled metallb_enabled metallb_config cert_manager_enabled helm_enabled
		local_path_provisioner_enabled enable_nodelocaldns upstream_dns_servers searchdomains coredns_external_zones resolvconf_mode
		kube_proxy_mode apiserver_extra_volumes controller_manager_extra_volumes scheduler_extra_volumes additional_sysctl`) {
		if _, judged := foreign()[name]; judged || !slices.Contains(ownNames(), name) {
			t.Errorf("%s is not", name)
		}
	}
}

func TestEachRuleNamesAVariable(t *testing.T) {
	for _, rule := range kubespray.Rules {
		for word := range strings.FieldsSeq(rule.Variables) {
			glob, _, _ := strings.Cut(word, "=")
			if !slices.ContainsFunc(slices.Collect(maps.Values(foreign())), func(f kubespray.Foreign) bool {
				matches, _ := path.Match(glob, f.Name)
				return matches && f.Verdict == rule.Verdict
			}) {
				t.Errorf("%s decides nothing", word)
			}
		}
	}
}

func TestASitesOwnNamesAreNeverRefusedAndANearMissIsNamed(t *testing.T) {
	loaded := accepted(t, input(t, "{cpu_cores: 4, cpu_type: host, cpu_sockets: 1, rack: r1, dns_server: a, kube_vesion: 1.33.1, helm_enabeld: true, KUBE_VERSION: 1}", ""))
	want := []string{
		"KUBE_VERSION: is not read; did you mean kube_version?", "helm_enabeld: is not read; did you mean helm_enabled?",
		"kube_vesion: is not read; did you mean kube_version?",
	}
	if got := fmt.Sprint(loaded.Cluster.Misspelt); got != "[helm_enabled kube_version]" {
		t.Errorf("these count as misspelt: %s", got)
	}
	if slices.Sort(loaded.Warnings); !slices.Equal(loaded.Warnings, want) || len(loaded.NotHonoured) > 0 {
		t.Errorf("got %q and %v", loaded.Warnings, loaded.NotHonoured)
	}
}
