package kubelet

import (
	"fmt"
	"testing"

	"gotest.tools/v3/golden"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host/hosttest"
)

func TestAWorkersOwnKeysReachItsConfig(t *testing.T) {
	in := settingstest.Input(t, map[string]any{"kubelet_node_config_extra_args": map[string]any{"podPidsLimit": 77}})
	in.Hosts["w1"], in.HostCount, in.Groups["kube_node"] = in.Hosts[settingstest.Name], 2, []string{"w1"}
	loaded, refusals := settings.Load(in)
	worker, controlPlane := Config(loaded.Hosts["w1"], testNode), Config(loaded.Hosts[settingstest.Name], testNode)
	if len(refusals) > 0 || !same(worker["podPidsLimit"], 77) || controlPlane["podPidsLimit"] != nil {
		t.Errorf("the worker has %v, and the control plane %v (%v)", worker, controlPlane, refusals)
	}
}

// A change to one of these files restarts every node's kubelet at the next run.
func TestKubeletsFiles(t *testing.T) {
	for name, variables := range map[string]map[string]any{
		"defaults": nil,
		"every-variable": {
			"kube_override_hostname": "first", "kubelet_custom_flags": []string{"--v=4"}, "kubelet_max_pods": 60,
			"kubelet_fail_swap_on": false, "kubelet_fail_cgroup_v1": false,
			"kube_feature_gates": []string{"A=true"}, "kubelet_feature_gates": []string{"B=true", "C=false"},
			"kubelet_cpu_manager_policy": "static", "kubelet_cpu_manager_policy_options": map[string]any{"full-pcpus-only": "true"},
			"kubelet_topology_manager_policy": "restricted", "kubelet_topology_manager_scope": "pod",
			"kube_cpu_reserved": "100m", "kube_memory_reserved": "200Mi", "kube_ephemeral_storage_reserved": "3Gi", "kube_pid_reserved": "400",
			"system_cpu_reserved": "500m", "system_memory_reserved": "600Mi", "system_ephemeral_storage_reserved": "7Gi", "system_pid_reserved": "800",
			"eviction_hard":             map[string]any{"memory.available": "90Mi"},
			"kubelet_config_extra_args": map[string]any{"maxOpenFiles": 2000000, "evictionHard": map[string]any{"nodefs.available": "5%"}},
		},
		"every-tuning": {
			"kubelet_bind_address": "192.0.2.1", "kube_read_only_port": 2, "kube_log_level": 3, "kube_resolv_conf": "/etc/4.conf",
			"kubelet_pod_pids_limit": 5, "kubelet_status_update_frequency": 6, "kubelet_event_record_qps": 7, "kubelet_logfiles_max_nr": 8,
			"kubelet_logfiles_max_size": "9Mi", "kubelet_image_gc_high_threshold": 11, "kubelet_image_gc_low_threshold": 10,
			"kubelet_max_parallel_image_pulls": 12, "kubelet_shutdown_grace_period": "14s", "kubelet_shutdown_grace_period_critical_pods": "13s",
			"kubelet_streaming_connection_idle_timeout": "15m", "kubelet_make_iptables_util_chains": false, "kubelet_swap_behavior": "limitedswap",
			"kubelet_config_extra_args": map[string]any{"logging": map[string]any{"format": "json"}},
		},
		"control-plane-variables": {
			"kube_feature_gates":       []string{"A=true"},
			"kube_master_cpu_reserved": "110m", "kube_master_memory_reserved": "220Mi",
			"kube_master_ephemeral_storage_reserved": "33Gi", "kube_master_pid_reserved": "440",
			"system_master_cpu_reserved": "550m", "system_master_memory_reserved": "660Mi",
			"system_master_ephemeral_storage_reserved": "77Gi", "system_master_pid_reserved": "880",
		},
	} {
		h := hosttest.New(t, nil)
		if _, err := Configure(h, settingstest.Host(t, variables), testNode, true); err != nil {
			t.Fatal(err)
		}
		files := hosttest.Files(t, h)
		golden.Assert(t, "==> "+unitFile+"\n"+files[unitFile]+"\n==> "+ownDropIn+"\n"+files[ownDropIn], name+".txt")
	}
}

func TestWhatOnlyALaterKubeletIsTold(t *testing.T) {
	for version, want := range map[string]string{"1.34.3": "false <nil>", "1.35.4": "true <nil>", "1.36.3": "true map[ExtendWebSocketsToKubelet:false]"} {
		config := Config(settingstest.Host(t, map[string]any{"kube_version": version}), Node{NoWebSockets: true})
		if got := fmt.Sprint(config["failCgroupV1"], " ", config["featureGates"]); got != want {
			t.Errorf("%s: got %s", version, got)
		}
	}
}
