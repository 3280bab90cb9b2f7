package settings

// Kubelet holds kubelet's settings. An empty string leaves kubelet's own default.
type Kubelet struct {
	KubeletMaxPods         int            `json:"kubelet_max_pods" default:"110" min:"1" doc:"The most pods on the node."`
	KubeletCustomFlags     []string       `json:"kubelet_custom_flags" doc:"More command-line flags, each as --name=value."`
	KubeletConfigExtraArgs map[string]any `json:"kubelet_config_extra_args" doc:"KubeletConfiguration fields, merged over Pinion's."`
	KubeletFeatureGates    []string       `json:"kubelet_feature_gates" format:"gate" doc:"Feature gates for kubelet, in place of kube_feature_gates."`
	KubeletFailSwapOn      bool           `json:"kubelet_fail_swap_on" default:"true" doc:"false lets kubelet run with swap."`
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
