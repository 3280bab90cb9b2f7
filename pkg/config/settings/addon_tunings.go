package settings

import "cmp"

// MetricsServer holds metrics-server's variables.
type MetricsServer struct {
	MetricsInsecureTLS    *bool             `json:"metrics_server_kubelet_insecure_tls,omitzero" to:"-" doc:"Do not verify kubelets' certificates. Unset, it is true, since those are self-signed."`
	MetricsAddressTypes   string            `json:"metrics_server_kubelet_preferred_address_types,omitzero" to:"metrics-server-flags:kubelet-preferred-address-types" format:"commas" doc:"Which of a Node's addresses it dials."`
	MetricsResolution     *Duration         `json:"metrics_server_metric_resolution,omitzero" to:"metrics-server-flags:metric-resolution" doc:"How often it does."`
	MetricsPort           *int              `json:"metrics_server_container_port,omitzero" to:"metrics-server:containerPort" min:"1" max:"65535" doc:"The port that it serves on. Unset, it is 10250, or 4443 on the host's network."`
	MetricsHostNetwork    bool              `json:"metrics_server_host_network,omitzero" to:"metrics-server:hostNetwork/enabled" doc:"Run it on the host's network."`
	MetricsReplicas       *int              `json:"metrics_server_replicas,omitzero" to:"metrics-server:replicas" min:"1" doc:"The number of its pods."`
	MetricsNodeSelector   map[string]string `json:"metrics_server_nodeselector,omitzero" to:"metrics-server:nodeSelector" doc:"Their nodes."`
	MetricsAffinity       map[string]any    `json:"metrics_server_extra_affinity,omitzero" to:"metrics-server:affinity" doc:"Their affinity."`
	MetricsTolerations    []any             `json:"metrics_server_extra_tolerations,omitzero" to:"-" doc:"Their tolerations, beside that of the control planes' taint."`
	MetricsCPURequests    string            `json:"metrics_server_requests_cpu,omitzero" to:"metrics-server:resources/requests/cpu" format:"quantity" doc:"The CPU that each asks for."`
	MetricsMemoryRequests string            `json:"metrics_server_requests_memory,omitzero" to:"metrics-server:resources/requests/memory" format:"quantity" doc:"The memory that it asks for."`
	MetricsCPULimit       string            `json:"metrics_server_limits_cpu,omitzero" to:"metrics-server:resources/limits/cpu" format:"quantity" doc:"Its limit of CPU."`
	MetricsMemoryLimit    string            `json:"metrics_server_limits_memory,omitzero" to:"metrics-server:resources/limits/memory" format:"quantity" doc:"Its limit of memory."`
	MetricsExtraValues    map[string]any    `json:"metrics_server_extra_values,omitzero" to:"-" secret:"true" doc:"More values for the chart, which win over all others."`
}

// CertManager holds cert-manager's variables.
type CertManager struct {
	CertManagerNamespace    string            `json:"cert_manager_namespace,omitzero" to:"-" format:"namespace" doc:"Its namespace. Unset, it is cert-manager. It cannot change while cert-manager is installed."`
	CertManagerElection     string            `json:"cert_manager_leader_election_namespace,omitzero" to:"cert-manager:global/leaderElection/namespace" format:"namespace" doc:"The namespace of its leases."`
	CertManagerTolerations  []any             `json:"cert_manager_tolerations,omitzero" to:"cert-manager:tolerations cert-manager:webhook/tolerations cert-manager:cainjector/tolerations" doc:"The tolerations of its pods."`
	CertManagerAffinity     map[string]any    `json:"cert_manager_affinity,omitzero" to:"cert-manager:affinity cert-manager:webhook/affinity cert-manager:cainjector/affinity" doc:"Their affinity."`
	CertManagerNodeSelector map[string]string `json:"cert_manager_nodeselector,omitzero" to:"cert-manager:nodeSelector cert-manager:webhook/nodeSelector cert-manager:cainjector/nodeSelector" doc:"Their nodes."`
	CertManagerArgs         []string          `json:"cert_manager_controller_extra_args,omitzero" to:"cert-manager:extraArgs" doc:"More flags for its controller."`
	CertManagerDNSPolicy    string            `json:"cert_manager_dns_policy,omitzero" to:"cert-manager:podDnsPolicy" choices:"ClusterFirst,ClusterFirstWithHostNet,Default,None" doc:"The controller's dnsPolicy."`
	CertManagerDNSConfig    map[string]any    `json:"cert_manager_dns_config,omitzero" to:"cert-manager:podDnsConfig" doc:"Its dnsConfig."`
	CertManagerHTTPProxy    string            `json:"cert_manager_http_proxy,omitzero" to:"cert-manager:http_proxy" format:"proxy" secret:"url" doc:"Its proxy for HTTP. Unset, it is http_proxy."`
	CertManagerHTTPSProxy   string            `json:"cert_manager_https_proxy,omitzero" to:"cert-manager:https_proxy" format:"proxy" secret:"url" doc:"Its proxy for HTTPS. Unset, it is https_proxy."`
	CertManagerNoProxy      string            `json:"cert_manager_no_proxy,omitzero" to:"cert-manager:no_proxy" format:"commas" doc:"What it reaches directly. Unset, it is no_proxy."`
	CertManagerTrustedCA    string            `json:"cert_manager_trusted_internal_ca,omitzero" to:"-" format:"multiline" doc:"The PEM text of an authority that it trusts, as for your own ACME server."`
	CertManagerExtraValues  map[string]any    `json:"cert_manager_extra_values,omitzero" to:"-" secret:"true" doc:"More values for the chart, which win over all others."`
}

// LocalPath holds the local-path provisioner's variables.
type LocalPath struct {
	LocalPathNamespace     string         `json:"local_path_provisioner_namespace,omitzero" to:"-" format:"namespace" doc:"Its namespace. Unset, it is local-path-storage. It cannot change while the provisioner is installed."`
	LocalPathClass         string         `json:"local_path_provisioner_storage_class,omitzero" to:"-" format:"name" doc:"The name of its StorageClass. Unset, it is local-path."`
	LocalPathIsDefault     *bool          `json:"local_path_provisioner_is_default_storageclass,omitzero" to:"-" doc:"Make that the default class. Unset, it is true."`
	LocalPathReclaimPolicy string         `json:"local_path_provisioner_reclaim_policy,omitzero" to:"-" choices:"Delete,Retain" doc:"What becomes of a volume when its claim is deleted. Unset, it is Delete. It cannot change while the provisioner is installed."`
	LocalPathRoot          string         `json:"local_path_provisioner_claim_root,omitzero" to:"-" format:"path" doc:"The directory of new volumes. Unset, it is /opt/local-path-provisioner."`
	LocalPathDebug         bool           `json:"local_path_provisioner_debug,omitzero" to:"-" doc:"Log more."`
	LocalPathResources     map[string]any `json:"local_path_provisioner_resources,omitzero" to:"-" doc:"The requests and limits of its pod."`
	LocalPathExtraValues   Patches        `json:"local_path_provisioner_extra_values,omitzero" to:"-" secret:"true" doc:"Patches to the manifest, by KIND/NAME."`
}

// LocalPathSpace is its namespace.
func (l LocalPath) LocalPathSpace() string { return cmp.Or(l.LocalPathNamespace, "local-path-storage") }
