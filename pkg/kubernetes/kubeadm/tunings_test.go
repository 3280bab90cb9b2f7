package kubeadm

import (
	"strings"
	"testing"

	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/staticpod"
)

func TestEachTuningReachesKubeadmsConfig(t *testing.T) {
	volume := func(name string, more ...any) []any {
		v := map[string]any{"name": name, "hostPath": "/srv/" + name, "mountPath": "/" + name}
		for i := 0; i < len(more); i += 2 {
			v[more[i].(string)] = more[i+1]
		}
		return []any{v}
	}
	requireGolden(t, "init-every-tuning", nodeWith(t, map[string]any{
		"kubernetes_audit": true, "kube_feature_gates": []string{"All=true"}, "kube_kubeadm_scheduler_extra_args": map[string]any{"profiling": "true"},

		"kube_apiserver_node_port_range": "20000 - 40000", "kube_apiserver_request_timeout": 61, "kube_apiserver_etcd_compaction_interval": "2m",
		"kube_apiserver_pod_eviction_not_ready_timeout_seconds": 3, "kube_apiserver_pod_eviction_unreachable_timeout_seconds": "4",
		"kube_apiserver_service_account_lookup": false, "kube_api_aggregator_routing": "yes", "kube_api_runtime_config": []string{"a/v1=true", "b/v1=false"},
		"kubelet_preferred_address_types": []string{"InternalIP", "Hostname"}, "event_ttl_duration": "5h", "kube_profiling": false,
		"audit_log_maxage": 6, "audit_log_maxbackups": 0, "audit_log_maxsize": 8,
		"kube_apiserver_feature_gates": []string{"A=true"}, "apiserver_extra_volumes": volume("a"),

		"kube_controller_node_monitor_grace_period": "9s", "kube_controller_node_monitor_period": "10s", "kube_controller_terminated_pod_gc_threshold": 11,
		"kube_controller_manager_bind_address": "::", "kube_controller_manager_leader_elect_lease_duration": "12s",
		"kube_controller_manager_leader_elect_renew_deadline": "13s", "kube_controller_feature_gates": []string{"C=true"},
		"controller_manager_extra_volumes": volume("c", "writable", true),
		"kube_scheduler_bind_address":      "0.0.0.0", "kube_scheduler_leader_elect_lease_duration": "14s", "kube_scheduler_leader_elect_renew_deadline": "15s",
		"kube_scheduler_feature_gates": []string{"S=true"}, "scheduler_extra_volumes": volume("s", "readOnly", false, "pathType", "File"),

		"etcd_heartbeat_interval": 16, "etcd_election_timeout": 170, "etcd_compaction_retention": 18, "etcd_snapshot_count": 19,
		"etcd_max_request_bytes": 20000000, "etcd_log_level": "warn", "etcd_metrics": "extensive",

		"kube_proxy_bind_address": "192.0.2.21", "kube_proxy_metrics_bind_address": "0.0.0.0:22", "kube_proxy_healthz_bind_address": "0.0.0.0:23",
		"kube_proxy_enable_profiling": true, "kube_proxy_nodeport_addresses": "[10.24.0.0/16]", "kube_proxy_masquerade_all": true,
		"kube_proxy_masquerade_bit": 25, "kube_proxy_sync_period": 26, "kube_proxy_min_sync_period": "27s", "kube_proxy_config_sync_period": "28m",
		"kube_proxy_scheduler": "lc", "kube_proxy_exclude_cidrs": []string{"10.29.0.0/16"}, "kube_proxy_tcp_timeout": "30s",
		"kube_proxy_tcp_fin_timeout": "31s", "kube_proxy_udp_timeout": "32s", "kube_proxy_conntrack_min": 33, "kube_proxy_conntrack_max_per_core": 0,
		"kube_proxy_client_qps": 34, "kube_proxy_client_burst": 35, "kube_proxy_oom_score_adj": -36, "kube_proxy_feature_gates": []string{"P=true"},
	}).initConfig())

	older := nodeWith(t, map[string]any{"kube_proxy_nodeport_addresses_cidr": "10.37.0.0/16"}).initConfig()
	if !strings.Contains(string(older), "nodePortAddresses:\n  - 10.37.0.0/16") {
		t.Errorf("got\n%s", older)
	}
}

func TestMountsFollowAnInventoryThatHasSetThem(t *testing.T) {
	const name = staticpod.APIServer
	mounting := func(hostPath, readOnly string) string {
		return podText("api:v1", name) + "    volumeMounts: [{name: a, mountPath: /a, readOnly: " + readOnly + "}]\n" +
			"  volumes: [{name: a, hostPath: {path: " + hostPath + "}}]\n"
	}
	h := hosttest.New(t, map[string]string{staticpod.Path(name): mounting("/srv/a", "true")})
	for rendered, drifted := range map[string]bool{
		mounting("/srv/a", "true"): false, mounting("/srv/b", "true"): true, mounting("/srv/a", "false"): true, podText("api:v1", name): true,
	} {
		if got := testNode().newManifest(h, name, rendered, []string{"apiserver_extra_volumes"}); (got != "") != drifted {
			t.Errorf("drifted is not %v for:\n%s", drifted, rendered)
		}
	}
}

func TestEtcdsFlagsFollowTheTuningsThatWereEverSet(t *testing.T) {
	const probed = "--listen-metrics-urls=http://127.0.0.1:2381"
	etcd := func(flags ...string) string { return podText("etcd:3", append([]string{"etcd"}, flags...)...) }
	live := etcd(probed, "--log-level=debug", "--metrics=extensive")
	for _, c := range []struct {
		variables map[string]any
		onceSet   string
		want      string
	}{
		{nil, "", live},
		{nil, "etcd_log_level", etcd(probed, "--metrics=extensive")},
		{map[string]any{"etcd_metrics_port": 2381}, "", etcd(probed+",http://192.0.2.1:2381", "--log-level=debug", "--metrics=extensive")},
		{map[string]any{"etcd_metrics_port": 9}, "", strings.Replace(live, probed, probed+",http://127.0.0.1:9,http://192.0.2.1:9", 1)},
		{map[string]any{"etcd_listen_metrics_urls": "http://0.0.0.0:2381"}, "", strings.Replace(live, "127.0.0.1", "0.0.0.0", 1)},
	} {
		n := nodeWith(t, c.variables)
		if got := n.editEtcd(live, etcd(probed), append(n.Settings.Tunings(), c.onceSet)); got != c.want {
			t.Errorf("%v: got\n%s\nwant\n%s", c.variables, got, c.want)
		}
	}
}
