package kubeadm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"gotest.tools/v3/golden"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/staticpod"
)

// everyVariable sets each variable that reaches kubeadm's configuration.
var everyVariable = map[string]any{
	"cluster_name": "site.example", "dns_domain": "svc.example", "kube_apiserver_port": 7443, "kube_override_hostname": "first",
	"kube_pods_subnet": "10.8.0.0/16", "kube_service_addresses": "10.9.0.0/20", "kube_network_node_prefix": 26,
	"kube_encrypt_secret_data": true, "kubernetes_audit": true, "kube_feature_gates": []string{"A=true", "B=false"},
	"kube_kubeadm_apiserver_extra_args":  map[string]any{"audit-log-maxage": "7", "oidc-username-prefix": "a: #b"},
	"kube_kubeadm_controller_extra_args": map[string]any{"feature-gates": "C=true"},
	"kube_kubeadm_scheduler_extra_args":  map[string]any{"v": "4"},
	"kubeadm_ignore_preflight_errors":    []string{"NumCPU"}, "kubelet_fail_cgroup_v1": false,
	"etcd_data_dir": "/srv/etcd", "etcd_quota_backend_bytes": 4 << 30, "etcd_image_tag": "3.6.7-0",
	"kube_image_repo": "mirror.example/k8s", "coredns_image_repo": "mirror.example/dns/coredns", "coredns_image_tag": "v1.12.9",
	"kube_proxy_mode": "ipvs", "kube_proxy_strict_arp": true, "kube_proxy_conntrack_max_per_core": 0,
	"kube_proxy_conntrack_tcp_close_wait_timeout": "0s", "kube_proxy_conntrack_tcp_established_timeout": "2h",
}

func nodeWith(t *testing.T, variables map[string]any) Node {
	t.Helper()
	return Node{Settings: settingstest.Host(t, variables), IP: "192.0.2.1", CRISocket: "unix:///run/engine.sock",
		Cluster: Cluster{Endpoint: "127.0.0.1:6444", SANs: []string{"127.0.0.1", "API.example.org"}, CertDir: PKIDir}}
}

func requireGolden(t *testing.T, name string, text []byte) {
	t.Helper()
	golden.Assert(t, string(text), name+".yaml")
}

// A change to one of these files reaches every cluster at its next run, and may restart its control plane.
func TestKubeadmsConfigForEachMinorVersion(t *testing.T) {
	for minor := catalog.OldestMinor; minor <= catalog.NewestMinor; minor++ {
		n := nodeWith(t, map[string]any{"kube_version": fmt.Sprintf("1.%d.0", minor)})
		requireGolden(t, fmt.Sprint("init-1.", minor), n.initConfig())
	}
}

func TestEachVariableReachesKubeadmsConfig(t *testing.T) {
	requireGolden(t, "init-every-variable", nodeWith(t, everyVariable).initConfig())
	n := nodeWith(t, map[string]any{"kube_proxy_remove": true, "kubeadm_ignore_preflight_errors": []string{"NumCPU", "All"}})
	n.Settings.Worker = false
	requireGolden(t, "init-without-kube-proxy", n.initConfig())
}

func TestAnyTextSurvivesKubeadmsConfig(t *testing.T) {
	for _, text := range []string{"\xff\xfe", "a\x00b", "\x1b[0m", "a\n---\nb: c\n", "!!int"} {
		var got argument
		if err := yaml.Unmarshal(documents(argument{Name: "v", Value: text}), &got); err != nil || got.Value != text {
			t.Errorf("%q came back as %q (%v)", text, got.Value, err)
		}
	}
}

func TestKubeadmsConfigWithBothFamiliesAndAnEtcdService(t *testing.T) {
	n := nodeWith(t, map[string]any{"kube_version": "1.34.0", "enable_dual_stack_networks": true,
		"kube_pods_subnet_ipv6": "FD00:8:0::/56", "kube_service_addresses_ipv6": "fd00:9::/112", "kube_network_node_prefix_ipv6": 64})
	n.Cluster.EtcdServers = []string{"https://192.0.2.21:2379", "https://[2001:db8::22]:2379"}
	requireGolden(t, "init-dual-stack-etcd-service", n.initConfig())

	h := hosttest.New(t, map[string]string{configFile: string(n.initConfig()),
		staticpod.Path(staticpod.APIServer): "spec:\n  containers:\n  - command:\n    - --etcd-servers=https://192.0.2.21:2379\n    - --v=1\n"})
	n.Cluster.EtcdServers = []string{"https://[2001:db8::22]:2379", "https://192.0.2.23:2379"}
	if changed, err := PointAtEtcd(h, n.Cluster.EtcdServers); !changed || err != nil || !slices.Equal(EtcdServers(h), n.Cluster.EtcdServers) {
		t.Errorf("the API server has %v (%v)", EtcdServers(h), err)
	}
	if got := h.Text(configFile) + "\n"; got != string(n.initConfig()) {
		t.Errorf("the next run would rewrite:\n%s", got)
	}
}

func TestKubeadmsConfigForAJoin(t *testing.T) {
	for name, controlPlane := range map[string]bool{"join-control-plane": true, "join-worker": false} {
		n := nodeWith(t, nil)
		n.Settings.ControlPlane, n.Settings.Worker = controlPlane, !controlPlane
		requireGolden(t, name, n.joinConfig("/run/discovery.conf", "abcdef.0123456789abcdef"))
	}
}

func TestAnUpgradeStoresTheNewSettingsUnderTheOldVersion(t *testing.T) {
	h, uploaded := hosttest.New(t, nil), []byte{}
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if strings.Contains(strings.Join(c.Argv, " "), "upload-config") {
			uploaded = c.Stdin
		}
		return "kubernetesVersion: v1.33.4", nil
	}
	if _, err := uploadForUpgrade(h, nodeWith(t, map[string]any{"kube_version": "1.34.3"})); err != nil {
		t.Fatal(err)
	}
	requireGolden(t, "upgrade-upload", uploaded)
}

func TestKubeadmSkipsItsCheckOfTheSystemOnlyWhereThatRefusesCgroupV1(t *testing.T) {
	for version, want := range map[string]bool{"1.34.3": false, "1.35.4": true} {
		n := nodeWith(t, map[string]any{"kube_version": version, "kubelet_fail_cgroup_v1": false})
		skips := func() bool { return slices.Contains(n.ignored(), "SystemVerification") }
		onV2 := skips()
		if n.CgroupV1 = true; onV2 || skips() != want {
			t.Errorf("%s: on v2 %t, and on v1 %t", version, onV2, skips())
		}
	}
}
