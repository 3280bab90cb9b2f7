package settings

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/config/kubespray"
)

// withValues gives hosts values of their own.
func withValues(in Input, values map[string]map[string]any) Input {
	for name, own := range values {
		in.Hosts[name] = HostVars{Values: own}
	}
	return in
}

func TestAControlPlanesVariableIsReadOnTheControlPlanes(t *testing.T) {
	loaded := accepted(t, withValues(input(t, "", ""), map[string]map[string]any{
		"cp1": {"event_ttl_duration": "4h", "kubernetes_audit": true}, "w1": {"event_ttl_duration": "9h", "kube_profiling": true}}))
	if got := fmt.Sprint(loaded.Cluster.EventTTL, loaded.Hosts["w1"].EventTTL, loaded.Hosts["w1"].KubernetesAudit, loaded.Cluster.Profiling); got != "4h0m0s 4h0m0s true <nil>" {
		t.Errorf("got %s", got)
	}
	if loaded.NotHonoured["kube_profiling"] != kubespray.Ignored {
		t.Errorf("a variable that only a worker has draws %q", loaded.Warnings)
	}
}

func TestOnlyEtcdsHostsMustAgreeOnIt(t *testing.T) {
	in := withValues(input(t, "", ""), map[string]map[string]any{"cp1": {}, "cp2": {"etcd_deployment_type": "host"}, "cp3": {}})
	in.Groups[groupControlPlane], in.Groups[groupEtcd] = []string{"cp1", "cp2", "cp3"}, []string{"cp2"}
	if got := accepted(t, in).Cluster.EtcdDeploymentType; got != "host" {
		t.Errorf("got %s", got)
	}
	in.Groups[groupEtcd] = in.Groups[groupControlPlane]
	if _, problems := Load(in); !strings.Contains(fmt.Sprint(problems), "etcd_deployment_type: hosts must agree") {
		t.Errorf("got %v", problems)
	}
}

// Kubespray takes these, so a cluster that it built from them must stay adoptable.
func TestATuningThatPinionCannotApplyOnlyStopsABuild(t *testing.T) {
	differing := withValues(input(t, "", ""), map[string]map[string]any{"w1": {"flannel_vxlan_port": "4789"}})
	usesFacts := input(t, "", "")
	usesFacts.Hosts["w1"] = HostVars{Errors: map[string]string{"kubelet_bind_address": "'ansible_eth0' is undefined"}}
	for variable, in := range map[string]Input{"flannel_vxlan_port": differing, "kubelet_bind_address": usesFacts} {
		loaded := accepted(t, in)
		if stops := loaded.Hosts["w1"].AdoptOnly; len(stops) != 1 || loaded.Verdict() != "Verdict: can adopt only, because of "+variable+"." {
			t.Errorf("%s: got %v and %q", variable, stops, loaded.Verdict())
		}
	}
}

func TestABadTuningIsRefused(t *testing.T) {
	for _, inventory := range []string{
		"kube_apiserver_node_port_range: 40000-20000", "kube_proxy_metrics_bind_address: 'http://a'", "kube_scheduler_bind_address: all",
		"etcd_election_timeout: 400\netcd_heartbeat_interval: 100", "etcd_listen_metrics_urls: 0.0.0.0:2381", "flannel_interface_regexp: '('",
		"apiserver_extra_volumes: [{name: a, hostPath: /a}]", "scheduler_extra_volumes: [{name: kubeconfig, hostPath: /a, mountPath: /a}]",
		"apiserver_extra_volumes: [{name: a, hostPath: /a, mountPath: /m}, {name: b, hostPath: /b, mountPath: /m}]",
		"additional_sysctl: [{name: net.ipv4.ip_forward, value: 0}]", "additional_sysctl: [{name: net/../../etc/x, value: 0}]",
		"additional_sysctl: [{name: vm.swappiness}]", "additional_sysctl: [{name: vm.a, value: 1}, {name: vm/a, value: 2}]",
		"kubelet_image_gc_low_threshold: 90", "kubelet_shutdown_grace_period_critical_pods: 2m", "kube_proxy_exclude_cidrs: [192.0.2.1]",
		"containerd_additional_runtimes: [{name: runc, type: a}]", "containerd_insecure_registries: {'../a': 'http://a'}",
	} {
		variable, _, _ := strings.Cut(inventory, ":")
		if got := fate(t, variable, inventory); got != refused {
			t.Errorf("%s: got %q", inventory, got)
		}
	}
}

func TestOneOfAPairTakesAValueThatSuitsTheOther(t *testing.T) {
	for inventory, want := range map[string]string{
		"etcd_heartbeat_interval: 250":                     "map[election-timeout:5000 heartbeat-interval:250] map[]",
		"etcd_election_timeout: 400":                       "map[election-timeout:400 heartbeat-interval:20] map[]",
		"kubelet_shutdown_grace_period_critical_pods: 20s": "map[] map[shutdownGracePeriod:1m0s shutdownGracePeriodCriticalPods:20s]",
	} {
		if h := accepted(t, input(t, inventory, "")).Hosts["cp1"]; fmt.Sprint(h.TunedFlags("etcd"), h.Tuned("kubelet")) != want {
			t.Errorf("%s: got %v and %v", inventory, h.TunedFlags("etcd"), h.Tuned("kubelet"))
		}
	}
}

func TestAnotherEnginesTuningIsNotTheHosts(t *testing.T) {
	h := accepted(t, input(t, "{container_manager: containerd, docker_log_opts: --bad, enable_cdi: true}", "")).Hosts["w1"]
	if !slices.Equal(h.Tunings(), []string{"enable_cdi"}) || h.AdoptOnly != nil {
		t.Errorf("got %v and %v", h.Tunings(), h.AdoptOnly)
	}
}

func TestAFlagFindsTheCertificatesThatKubesprayKeepsElsewhere(t *testing.T) {
	h := accepted(t, input(t, `
kube_kubeadm_apiserver_extra_args: {service-account-key-file: /etc/kubernetes/ssl/sa.pub, oidc-ca-file: /etc/kubernetes/ssl/oidc/ca.pem}
apiserver_extra_volumes: [{name: oidc, hostPath: /srv/oidc, mountPath: /etc/kubernetes/ssl/oidc}]`, "")).Hosts["cp1"]
	if got := fmt.Sprint(h.APIServerExtraArgs); got != "map[oidc-ca-file:/etc/kubernetes/ssl/oidc/ca.pem service-account-key-file:/etc/kubernetes/pki/sa.pub]" {
		t.Errorf("got %s", got)
	}
}

func TestTuningsAsKubespraysUsersWriteThem(t *testing.T) {
	h := accepted(t, input(t, `
kube_proxy_nodeport_addresses: "[192.0.2.0/24, 198.51.100.0/24]"
kube_proxy_nodeport_addresses_cidr: 192.0.2.0/24, 198.51.100.0/24
flannel_interface_regexp: '10\\.0\\.\\d+'
additional_sysctl: [{name: vm.swappiness, value: 0, state: present}]`, "")).Hosts["cp1"]
	if got := fmt.Sprintf("%q %s %s", h.KubeProxyNodePortAddresses, h.FlannelInterfaceRegexp, h.AdditionalSysctl[0].Value); got != `["192.0.2.0/24" "198.51.100.0/24"] 10\.0\.\d+ 0` {
		t.Errorf("got %s", got)
	}
}
