//go:build lifecycle

package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"pinion/test/labtest"
)

// tunings has every kind of tuning, and each key of kubelet and kube-proxy, since those two drop a wrong key in silence.
var tunings = labtest.Vars{
	"kube_apiserver_node_port_range": "20000-40000", "kube_apiserver_pod_eviction_not_ready_timeout_seconds": 61,
	"kube_apiserver_pod_eviction_unreachable_timeout_seconds": 62, "kube_apiserver_request_timeout": "2m", "kube_apiserver_etcd_compaction_interval": "6m",
	"kube_apiserver_service_account_lookup": true, "kube_api_aggregator_routing": true, "kube_api_runtime_config": []string{"api/beta=true"},
	"kubelet_preferred_address_types": "InternalIP,Hostname", "event_ttl_duration": "4h", "kube_profiling": false,
	"audit_log_maxage": 1, "audit_log_maxbackups": 2, "audit_log_maxsize": 3, "kube_apiserver_feature_gates": []string{"APIResponseCompression=false"},
	"apiserver_extra_volumes":                   []labtest.Vars{{"name": "mine", "hostPath": "/srv/mine", "mountPath": "/mine", "pathType": "DirectoryOrCreate"}},
	"scheduler_extra_volumes":                   []labtest.Vars{{"name": "mine", "hostPath": "/etc/hostname", "mountPath": "/mine"}},
	"kube_controller_node_monitor_grace_period": "45s", "kube_controller_node_monitor_period": "4s", "kube_controller_terminated_pod_gc_threshold": 50,
	"kube_controller_manager_bind_address": "0.0.0.0", "kube_controller_manager_leader_elect_lease_duration": "16s",
	"kube_controller_manager_leader_elect_renew_deadline": "11s", "kube_scheduler_bind_address": "::",
	"kube_scheduler_leader_elect_lease_duration": "16s", "kube_scheduler_leader_elect_renew_deadline": "11s",

	"etcd_heartbeat_interval": 250, "etcd_compaction_retention": 8, "etcd_snapshot_count": 20000, "etcd_max_request_bytes": 2000000,
	"etcd_log_level": "warn", "etcd_metrics": "extensive", "etcd_metrics_port": 2381,

	"kube_proxy_metrics_bind_address": "0.0.0.0:10249", "kube_proxy_healthz_bind_address": "0.0.0.0:10266", "kube_proxy_bind_address": "0.0.0.0",
	"kube_proxy_enable_profiling": true, "kube_proxy_nodeport_addresses": []string{"10.0.0.0/8"}, "kube_proxy_masquerade_all": true,
	"kube_proxy_masquerade_bit": 13, "kube_proxy_sync_period": "31s", "kube_proxy_min_sync_period": "2s", "kube_proxy_config_sync_period": "16m",
	"kube_proxy_scheduler": "lc", "kube_proxy_exclude_cidrs": []string{"198.18.0.0/24"}, "kube_proxy_tcp_timeout": "901s",
	"kube_proxy_tcp_fin_timeout": "121s", "kube_proxy_udp_timeout": "301s", "kube_proxy_conntrack_min": 131073, "kube_proxy_client_qps": 6,
	"kube_proxy_client_burst": 11, "kube_proxy_oom_score_adj": 7,

	"kubelet_bind_address": "{{ ansible_host }}", "kube_read_only_port": 10255, "kube_log_level": 1, "kubelet_pod_pids_limit": 4096,
	"kubelet_status_update_frequency": "9s", "kubelet_event_record_qps": 51, "kubelet_logfiles_max_nr": 6, "kubelet_logfiles_max_size": "11Mi",
	"kubelet_image_gc_high_threshold": 100, "kubelet_image_gc_low_threshold": 99, "kubelet_max_parallel_image_pulls": 3,
	"kubelet_shutdown_grace_period_critical_pods": "21s", "kubelet_streaming_connection_idle_timeout": "7m",
	"kubelet_make_iptables_util_chains": true, "kubelet_swap_behavior": "NoSwap",

	"containerd_debug_level": "warn", "containerd_debug_format": "json", "containerd_metrics_address": "127.0.0.1:1338",
	"containerd_metrics_grpc_histogram": true, "containerd_grpc_max_recv_message_size": 20000000, "containerd_grpc_max_send_message_size": 20000000,
	"containerd_max_container_log_line_size": 4321, "containerd_enable_unprivileged_ports": false, "containerd_enable_unprivileged_icmp": false,
	"containerd_disable_apparmor": true, "containerd_disable_hugetlb_controller": true, "enable_cdi": false,
	"containerd_image_pull_progress_timeout": "7m", "containerd_discard_unpacked_layers": true,
	"containerd_additional_runtimes": []labtest.Vars{{"name": "other", "type": "io.containerd.runc.v2"}},
	"docker_log_opts":                "--log-opt max-size=50m --log-opt max-file=5",

	"flannel_vxlan_port": 4789, "flannel_interface_regexp": "^eth0$", "flannel_memory_limit": "500M",
	"additional_sysctl": []labtest.Vars{{"name": "net.ipv4.tcp_keepalive_time", "value": 601}},
}

// tuningsOnANode has commands that show what runs, and what each prints only under those tunings.
var tuningsOnANode = map[string][]string{
	"cat /proc/sys/net/ipv4/tcp_keepalive_time": {"601"},
	"ip -d link show flannel.1":                 {"dstport 4789"},
	tuningsGet + "10249 /configz": {`"MetricsBindAddress":"0.0.0.0:10249"`, `"EnableProfiling":true`, `"NodePortAddresses":["10.0.0.0/8"]`,
		`"HealthzBindAddress":"0.0.0.0:10266"`, `"MasqueradeAll":true`, `"MasqueradeBit":13`, `"SyncPeriod":"31s"`, `"MinSyncPeriod":"2s"`,
		`"ConfigSyncPeriod":"16m0s"`, `"Scheduler":"lc"`, `"ExcludeCIDRs":["198.18.0.0/24"]`, `"TCPTimeout":"15m1s"`, `"TCPFinTimeout":"2m1s"`,
		`"UDPTimeout":"5m1s"`, `"Min":131073`, `"QPS":6`, `"Burst":11`, `"OOMScoreAdj":7`},
	"kubelet": {`"readOnlyPort":10255`, `"verbosity":1`, `"podPidsLimit":4096`, `"nodeStatusUpdateFrequency":"9s"`, `"eventRecordQPS":51`,
		`"containerLogMaxFiles":6`, `"containerLogMaxSize":"11Mi"`, `"imageGCLowThresholdPercent":99`, `"maxParallelImagePulls":3`,
		`"shutdownGracePeriod":"1m0s"`, `"shutdownGracePeriodCriticalPods":"21s"`, `"streamingConnectionIdleTimeout":"7m0s"`, `"swapBehavior":"NoSwap"`},
}

var tuningsOnAControlPlane = map[string][]string{
	`tr '\0' ' ' < /proc/$(pidof kube-apiserver)/cmdline`:          {"--service-node-port-range=20000-40000", "--event-ttl=4h0m0s"},
	`tr '\0' ' ' < /proc/$(pidof kube-controller-manager)/cmdline`: {"--terminated-pod-gc-threshold=50"},
	`tr '\0' ' ' < /proc/$(pidof etcd)/cmdline`:                    {"--election-timeout=5000", "--metrics=extensive"},
	"cat /proc/$(pidof kube-apiserver)/mountinfo":                  {"/mine ro"},
	"cat /proc/$(pidof kube-scheduler)/mountinfo":                  {"/mine ro"},
	tuningsGet + "2381 /metrics":                                   {"etcd_server_has_leader 1"},
	"crictl info":                                                  {`"maxContainerLogLineSize": 4321`, `"other"`, `"enableCDI": false`},
}

// tuningsGet fetches a port and a path from the node's own address.
const tuningsGet = `get() { bash -c 'exec 3<>/dev/tcp/ADDRESS/$0 && printf "GET $1 HTTP/1.0\r\n\r\n" >&3 && cat <&3' "$@"; }; get `

// requireTuned looks at what runs on each node, and wants all the tunings there or none.
func requireTuned(t *testing.T, c *labtest.Cluster, want bool) {
	t.Helper()
	for _, node := range c.Nodes() {
		commands := maps.Clone(tuningsOnANode)
		if strings.HasPrefix(node, "cp") {
			maps.Copy(commands, tuningsOnAControlPlane)
		} else {
			commands[`id=$(docker create --pull never `+c.Image+`) && docker inspect --format '{{.HostConfig.LogConfig}}' $id && docker rm $id`] = []string{"max-size:50m"}
		}
		for command, texts := range commands {
			labtest.Eventually(t, time.Minute, node+": "+command, func() error {
				out, err := c.TrySSH(node, strings.ReplaceAll(command, "ADDRESS", labtest.Address(t, node)))
				if command == "kubelet" {
					out, err = c.TryKubectl("get", "--raw", "/api/v1/nodes/"+node+"/proxy/configz")
				}
				// Without the tunings, nothing listens on the node's address.
				if err != nil && (want || !strings.HasPrefix(command, tuningsGet)) {
					return err
				}
				for _, text := range texts {
					if strings.Contains(strings.ToLower(out), strings.ToLower(text)) != want {
						return fmt.Errorf("the presence of %s is not %v in:\n%.6000s", text, want, out)
					}
				}
				return nil
			})
		}
	}
}

func TestTuningsReachANewCluster(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "cp2")
	c.SetGroup("kube_node", "cp2")
	c.SetVars("all", tunings)
	c.MustPlaybook(t, "cluster.yml", "--check")
	c.MustPlaybook(t, "cluster.yml")
	requireTuned(t, c, true)
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)

	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := c.SSH(t, "cp1", "cat /proc/sys/net/ipv4/tcp_keepalive_time; ls /etc/sysctl.d"); strings.Contains(left, "601") || strings.Contains(left, "pinion") {
		t.Errorf("the reset left %s", left)
	}
}

func TestTuningsWaitForAnUpgradeOfTheFirstReleasesCluster(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w1")
	c.SetHostVars("w1", labtest.Vars{"container_manager": "docker"})
	plain := maps.Clone(c.Inventory.GroupVars["all"])
	c.SetVars("all", tunings)
	c.At(t, labtest.FirstRelease).MustPlaybook(t, "cluster.yml")
	c.SSH(t, "w1", "docker pull "+c.Image)

	scenarioStep(t, "cluster.yml names them and applies none", func(t *testing.T) {
		c.MustPlaybook(t, "cluster.yml").RequireText(t, "kube_apiserver_node_port_range", "docker_log_opts", "(run upgrade-cluster.yml)")
		requireTuned(t, c, false)
	})
	scenarioStep(t, "upgrade-cluster.yml applies them", func(t *testing.T) {
		c.MustPlaybook(t, "upgrade-cluster.yml")
		requireTuned(t, c, true)
		rerun := c.Playbook(t, "cluster.yml")
		if rerun.RequireUnchanged(t); strings.Contains(rerun.Output, "upgrade-cluster.yml") {
			t.Errorf("something is still pending:\n%s", rerun.Output)
		}
	})
	scenarioStep(t, "they go when they leave the inventory", func(t *testing.T) {
		c.Inventory.GroupVars["all"] = plain
		c.MustPlaybook(t, "cluster.yml")
		requireTuned(t, c, false)
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
}
