package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"pinion/pkg/base/decode"
	"pinion/pkg/config/catalog"
)

// Kubelet holds kubelet's settings. An empty string leaves kubelet's own default.
type Kubelet struct {
	KubeletMaxPods         int            `json:"kubelet_max_pods" default:"110" min:"1" doc:"The most pods on the node."`
	KubeletCustomFlags     []string       `json:"kubelet_custom_flags" doc:"More command-line flags, each as --name=value."`
	KubeletConfigExtraArgs map[string]any `json:"kubelet_config_extra_args" doc:"KubeletConfiguration fields, merged over Pinion's."`
	KubeletFeatureGates    []string       `json:"kubelet_feature_gates" format:"gate" doc:"Feature gates for kubelet, in place of kube_feature_gates."`
	KubeletFailSwapOn      bool           `json:"kubelet_fail_swap_on" default:"true" doc:"Turn the host's swap off. false lets kubelet run with it."`
	KubeletFailCgroupV1    bool           `json:"kubelet_fail_cgroup_v1" default:"true" doc:"false lets kubelet 1.35 and later run on cgroup v1."`

	KubeletCPUManagerPolicy        string            `json:"kubelet_cpu_manager_policy" choices:"none,static" doc:"kubelet's CPU manager policy."`
	KubeletCPUManagerPolicyOptions map[string]string `json:"kubelet_cpu_manager_policy_options" doc:"That policy's options."`
	KubeletTopologyManagerPolicy   string            `json:"kubelet_topology_manager_policy" choices:"none,best-effort,restricted,single-numa-node" doc:"The Topology Manager's policy. Unset, isolated nodes use best-effort."`
	KubeletTopologyManagerScope    string            `json:"kubelet_topology_manager_scope" choices:"container,pod" doc:"What the Topology Manager aligns."`

	KubeCPUReserved                string            `json:"kube_cpu_reserved" format:"quantity" doc:"CPU kept for Kubernetes' daemons."`
	KubeMemoryReserved             string            `json:"kube_memory_reserved" format:"quantity" doc:"Memory kept for them."`
	KubeEphemeralStorageReserved   string            `json:"kube_ephemeral_storage_reserved" format:"quantity" doc:"Disk space kept for them."`
	KubePIDReserved                string            `json:"kube_pid_reserved" format:"quantity" doc:"Process ids kept for them."`
	SystemCPUReserved              string            `json:"system_cpu_reserved" format:"quantity" doc:"CPU kept for the operating system."`
	SystemMemoryReserved           string            `json:"system_memory_reserved" format:"quantity" doc:"Memory kept for it."`
	SystemEphemeralStorageReserved string            `json:"system_ephemeral_storage_reserved" format:"quantity" doc:"Disk space kept for it."`
	SystemPIDReserved              string            `json:"system_pid_reserved" format:"quantity" doc:"Process ids kept for it."`
	EvictionHard                   map[string]string `json:"eviction_hard" doc:"Hard eviction thresholds, by signal."`
}

// KubeletTuning holds the tunings of kubelet.
type KubeletTuning struct {
	KubeletBindAddress            string    `json:"kubelet_bind_address,omitzero" to:"kubelet:address" format:"ip" doc:"The address that kubelet listens on. Unset, it is all."`
	KubeReadOnlyPort              *int      `json:"kube_read_only_port,omitzero" to:"kubelet:readOnlyPort" min:"0" max:"65535" doc:"A port on which anyone can read its pods and metrics. Unset or 0, there is none."`
	KubeLogLevel                  *int      `json:"kube_log_level,omitzero" to:"kubelet:logging/verbosity" min:"0" doc:"How much it logs."`
	KubeResolvConf                string    `json:"kube_resolv_conf,omitzero" to:"kubelet:resolvConf" format:"path" doc:"The file of the name servers that pods get from the host."`
	KubeletPodPIDsLimit           *int      `json:"kubelet_pod_pids_limit,omitzero" to:"kubelet:podPidsLimit" min:"-1" doc:"The most processes in a pod. -1 is no limit."`
	KubeletStatusUpdateFrequency  *Duration `json:"kubelet_status_update_frequency,omitzero" to:"kubelet:nodeStatusUpdateFrequency" doc:"How often it looks at its Node's status."`
	KubeletEventRecordQPS         *int      `json:"kubelet_event_record_qps,omitzero" to:"kubelet:eventRecordQPS" min:"0" doc:"The most Events that it writes a second."`
	KubeletLogfilesMaxNr          *int      `json:"kubelet_logfiles_max_nr,omitzero" to:"kubelet:containerLogMaxFiles" min:"2" doc:"How many log files a container keeps."`
	KubeletLogfilesMaxSize        string    `json:"kubelet_logfiles_max_size,omitzero" to:"kubelet:containerLogMaxSize" format:"quantity" doc:"The size of each."`
	KubeletImageGCHighThreshold   *int      `json:"kubelet_image_gc_high_threshold,omitzero" to:"kubelet:imageGCHighThresholdPercent" min:"0" max:"100" doc:"The percentage of the disk at which unused images are deleted."`
	KubeletImageGCLowThreshold    *int      `json:"kubelet_image_gc_low_threshold,omitzero" to:"kubelet:imageGCLowThresholdPercent" min:"0" max:"100" doc:"The percentage at which that ends."`
	KubeletMaxParallelImagePulls  *int      `json:"kubelet_max_parallel_image_pulls,omitzero" to:"kubelet:maxParallelImagePulls" min:"1" doc:"The most pulls at once. Unset, there is no limit."`
	KubeletShutdownGracePeriod    *Duration `json:"kubelet_shutdown_grace_period,omitzero" to:"kubelet:shutdownGracePeriod" doc:"How long a shutdown of the host waits for its pods. With only the next one set, it is 60s."`
	KubeletShutdownCriticalPods   *Duration `json:"kubelet_shutdown_grace_period_critical_pods,omitzero" to:"kubelet:shutdownGracePeriodCriticalPods" doc:"The part of that which is kept for critical pods."`
	KubeletStreamingIdleTimeout   *Duration `json:"kubelet_streaming_connection_idle_timeout,omitzero" to:"kubelet:streamingConnectionIdleTimeout" doc:"How long an idle kubectl exec stays open."`
	KubeletMakeIPTablesUtilChains *bool     `json:"kubelet_make_iptables_util_chains,omitzero" to:"kubelet:makeIPTablesUtilChains" doc:"Whether kubelet makes its own iptables chains."`
	KubeletSwapBehavior           string    `json:"kubelet_swap_behavior,omitzero" to:"kubelet:memorySwap/swapBehavior" choices:"NoSwap,LimitedSwap" doc:"Whether pods may use swap."`
}

func (h *Host) validateKubelet(vars HostVars, r *report) {
	if vars.Values["kube_resolv_conf"] == "" {
		r.cannotBuild("kube_resolv_conf", "pods without the host's name servers", `remove it, and put resolvConf: "" in kubelet_config_extra_args`)
	}
	if h.KubeletShutdownCriticalPods != nil {
		h.KubeletShutdownGracePeriod = cmp.Or(h.KubeletShutdownGracePeriod, &Duration{time.Minute})
		if h.KubeletShutdownCriticalPods.Duration > h.KubeletShutdownGracePeriod.Duration {
			r.refuse("kubelet_shutdown_grace_period_critical_pods", "is longer than kubelet_shutdown_grace_period, of which it is a part", "raise that one")
		}
	}
	if high, low := *cmp.Or(h.KubeletImageGCHighThreshold, new(85)), *cmp.Or(h.KubeletImageGCLowThreshold, new(80)); low >= high {
		r.refuse("kubelet_image_gc_low_threshold", fmt.Sprintf("%d is not below kubelet_image_gc_high_threshold, %d", low, high), "set both, with this one lower")
	}
	h.KubeletCustomFlags = splitFlags(h.KubeletCustomFlags, r)
	h.unify(&h.KubeletCPUManagerPolicy, "kubelet_cpu_manager_policy", "cpu-manager-policy", "cpuManagerPolicy", r)
	h.unify(&h.KubeletTopologyManagerPolicy, "kubelet_topology_manager_policy", "topology-manager-policy", "topologyManagerPolicy", r)
	h.unify(&h.KubeletTopologyManagerScope, "kubelet_topology_manager_scope", "topology-manager-scope", "topologyManagerScope", r)

	pinned := h.CPUIsolationEnabled && h.CPUPinningMode != "none"
	if h.KubeletCPUManagerPolicy == "static" && !pinned && !h.reservesCPU() {
		// kubelet does not start with this policy and nothing reserved. The amount is Kubespray's default.
		h.KubeCPUReserved = "100m"
	}
}

// RefusesCgroupV1 reports whether kubelet is to fail on such a host. Only upstream's versions from 1.35 do.
func (h Host) RefusesCgroupV1() bool {
	return h.KubeletFailCgroupV1 && catalog.Minor(h.KubeVersion) >= 35
}

func (h *Host) reservesCPU() bool {
	flag := slices.ContainsFunc(h.KubeletCustomFlags, func(flag string) bool {
		return strings.HasPrefix(flag, "--reserved-cpus=") || (strings.Contains(flag, "-reserved=") && strings.Contains(flag, "cpu="))
	})
	return flag || h.KubeCPUReserved != "" || h.SystemCPUReserved != "" || h.KubeletConfigExtraArgs["reservedSystemCPUs"] != nil
}

// splitFlags gives one --name=value an item, also for items like "--name value" or several flags in one.
func splitFlags(items []string, r *report) (flags []string) {
	for _, item := range items {
		words, err := shellquote.Split(item)
		for _, word := range words {
			switch last := len(flags) - 1; {
			case strings.HasPrefix(word, "--"):
				flags = append(flags, word)
			case last >= 0 && !strings.Contains(flags[last], "="):
				flags[last] += "=" + word
			default:
				words = nil
			}
		}
		if err != nil || words == nil {
			r.refuse("kubelet_custom_flags", decode.Show(item, false)+" is not a flag", "write each as --name=value")
		}
	}
	for _, flag := range flags {
		// kubelet's unit splits its flags at spaces and gives quotes a meaning.
		name, _, _ := strings.Cut(flag, "=")
		if !flagName.MatchString(name) || strings.ContainsAny(flag, " \"'`$\\") {
			r.refuse("kubelet_custom_flags", decode.Show(flag, false)+" cannot be passed to kubelet as it is",
				"remove spaces, quotes, $ and backslashes, or use kubelet_config_extra_args")
		}
	}
	return flags
}

// unify reads a setting that has three spellings into its variable.
func (h *Host) unify(value *string, variable, flag, key string, r *report) {
	source := variable
	take := func(from, text string) {
		if *value != "" && *value != text {
			r.refuse(from, fmt.Sprintf("sets %s to %s, but %s says %s", flag, text, source, *value), "keep only "+variable)
		}
		source, *value = from, cmp.Or(*value, text)
	}
	if text, _ := decode.Scalar(h.KubeletConfigExtraArgs[key]); text != "" {
		take("kubelet_config_extra_args", text)
	}
	for _, item := range h.KubeletCustomFlags {
		if text, ok := strings.CutPrefix(item, "--"+flag+"="); ok {
			take("kubelet_custom_flags", text)
		}
	}
}
