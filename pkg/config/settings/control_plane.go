package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/base/names"
)

// ControlPlaneTuning holds the tunings of the API server, the controller manager and the scheduler.
type ControlPlaneTuning struct {
	NodePortRange            string    `json:"kube_apiserver_node_port_range,omitzero" to:"kube-apiserver:service-node-port-range" format:"ports" doc:"The ports that a NodePort Service may have."`
	NotReadyToleration       *int      `json:"kube_apiserver_pod_eviction_not_ready_timeout_seconds,omitzero" to:"kube-apiserver:default-not-ready-toleration-seconds" min:"0" doc:"How long a new pod stays on a Node that is not ready."`
	UnreachableToleration    *int      `json:"kube_apiserver_pod_eviction_unreachable_timeout_seconds,omitzero" to:"kube-apiserver:default-unreachable-toleration-seconds" min:"0" doc:"How long it stays on one that is silent."`
	RequestTimeout           *Duration `json:"kube_apiserver_request_timeout,omitzero" to:"kube-apiserver:request-timeout" doc:"The longest that a request may take."`
	CompactionInterval       *Duration `json:"kube_apiserver_etcd_compaction_interval,omitzero" to:"kube-apiserver:etcd-compaction-interval" doc:"How often the API server compacts etcd."`
	ServiceAccountLookup     *bool     `json:"kube_apiserver_service_account_lookup,omitzero" to:"kube-apiserver:service-account-lookup" doc:"Check that a token's ServiceAccount still exists."`
	AggregatorRouting        *bool     `json:"kube_api_aggregator_routing,omitzero" to:"kube-apiserver:enable-aggregator-routing" doc:"Dial an extension API server's pods, and not its Service."`
	RuntimeConfig            []string  `json:"kube_api_runtime_config,omitzero" to:"kube-apiserver:runtime-config" doc:"APIs to turn on or off, each as group/version=true or false."`
	KubeletAddressTypes      string    `json:"kubelet_preferred_address_types,omitzero" to:"kube-apiserver:kubelet-preferred-address-types" format:"commas" doc:"Which of a Node's addresses the API server dials, in order."`
	EventTTL                 *Duration `json:"event_ttl_duration,omitzero" to:"kube-apiserver:event-ttl" doc:"How long Events are kept."`
	AuditLogMaxAge           *int      `json:"audit_log_maxage,omitzero" to:"kube-apiserver:audit-log-maxage" min:"0" doc:"The days for which old audit logs are kept. Unset, it is 30."`
	AuditLogMaxBackups       *int      `json:"audit_log_maxbackups,omitzero" to:"kube-apiserver:audit-log-maxbackup" min:"0" doc:"How many of them are kept. Unset, it is 10."`
	AuditLogMaxSize          *int      `json:"audit_log_maxsize,omitzero" to:"kube-apiserver:audit-log-maxsize" min:"0" doc:"The megabytes at which a new one is begun. Unset, it is 100."`
	APIServerFeatureGates    []string  `json:"kube_apiserver_feature_gates,omitzero" to:"kube-apiserver:feature-gates" format:"gate" doc:"The API server's feature gates, in place of kube_feature_gates."`
	APIServerVolumes         []Volume  `json:"apiserver_extra_volumes,omitzero" to:"-" doc:"The host's files and directories to mount into the API server: a list of name, hostPath, mountPath, pathType and readOnly, which is true unless set."`
	Profiling                *bool     `json:"kube_profiling,omitzero" to:"kube-apiserver:profiling kube-controller-manager:profiling kube-scheduler:profiling" doc:"Serve /debug/pprof."`
	NodeMonitorGracePeriod   *Duration `json:"kube_controller_node_monitor_grace_period,omitzero" to:"kube-controller-manager:node-monitor-grace-period" doc:"How long a Node may be silent before it counts as down."`
	NodeMonitorPeriod        *Duration `json:"kube_controller_node_monitor_period,omitzero" to:"kube-controller-manager:node-monitor-period" doc:"How often that is judged."`
	TerminatedPodGCThreshold *int      `json:"kube_controller_terminated_pod_gc_threshold,omitzero" to:"kube-controller-manager:terminated-pod-gc-threshold" doc:"How many finished pods are kept."`
	ControllerBindAddress    string    `json:"kube_controller_manager_bind_address,omitzero" to:"kube-controller-manager:bind-address" format:"ip" doc:"The address of the controller manager's metrics. Unset, it is 127.0.0.1."`
	ControllerLeaseDuration  *Duration `json:"kube_controller_manager_leader_elect_lease_duration,omitzero" to:"kube-controller-manager:leader-elect-lease-duration" doc:"How long another controller manager waits for a silent leader."`
	ControllerRenewDeadline  *Duration `json:"kube_controller_manager_leader_elect_renew_deadline,omitzero" to:"kube-controller-manager:leader-elect-renew-deadline" doc:"How long the leader tries to renew its lease."`
	ControllerFeatureGates   []string  `json:"kube_controller_feature_gates,omitzero" to:"kube-controller-manager:feature-gates" format:"gate" doc:"Its feature gates, in place of kube_feature_gates."`
	ControllerVolumes        []Volume  `json:"controller_manager_extra_volumes,omitzero" to:"-" doc:"Its mounts, as in apiserver_extra_volumes."`
	SchedulerBindAddress     string    `json:"kube_scheduler_bind_address,omitzero" to:"kube-scheduler:bind-address" format:"ip" doc:"The address of the scheduler's metrics. Unset, it is 127.0.0.1."`
	SchedulerLeaseDuration   *Duration `json:"kube_scheduler_leader_elect_lease_duration,omitzero" to:"kube-scheduler:leader-elect-lease-duration" doc:"How long another scheduler waits for a silent leader."`
	SchedulerRenewDeadline   *Duration `json:"kube_scheduler_leader_elect_renew_deadline,omitzero" to:"kube-scheduler:leader-elect-renew-deadline" doc:"How long the leader tries to renew its lease."`
	SchedulerFeatureGates    []string  `json:"kube_scheduler_feature_gates,omitzero" to:"kube-scheduler:feature-gates" format:"gate" doc:"Its feature gates, in place of kube_feature_gates."`
	SchedulerVolumes         []Volume  `json:"scheduler_extra_volumes,omitzero" to:"-" doc:"Its mounts, as in apiserver_extra_volumes."`
}

// EtcdTuning holds the tunings of etcd.
type EtcdTuning struct {
	EtcdHeartbeatInterval   *int   `json:"etcd_heartbeat_interval,omitzero" to:"etcd:heartbeat-interval" min:"1" doc:"The milliseconds between a leader's heartbeats. With only etcd_election_timeout set, it is a twentieth of that."`
	EtcdElectionTimeout     *int   `json:"etcd_election_timeout,omitzero" to:"etcd:election-timeout" min:"20" max:"50000" doc:"The milliseconds without one before an election. With only etcd_heartbeat_interval set, it is 5000."`
	EtcdCompactionRetention string `json:"etcd_compaction_retention,omitzero" to:"etcd:auto-compaction-retention" format:"word" doc:"The hours of history that etcd keeps."`
	EtcdSnapshotCount       *int   `json:"etcd_snapshot_count,omitzero" to:"etcd:snapshot-count" min:"1" doc:"The writes between its own snapshots."`
	EtcdMaxRequestBytes     *int   `json:"etcd_max_request_bytes,omitzero" to:"etcd:max-request-bytes" min:"1" doc:"The largest request."`
	EtcdLogLevel            string `json:"etcd_log_level,omitzero" to:"etcd:log-level" choices:"debug,info,warn,error,panic,fatal" doc:"How much it logs."`
	EtcdMetrics             string `json:"etcd_metrics,omitzero" to:"etcd:metrics" choices:"basic,extensive" doc:"How much it measures."`
	EtcdMetricsPort         *int   `json:"etcd_metrics_port,omitzero" to:"-" min:"1" max:"65535" doc:"Also serve its metrics on this port of the node's address, without TLS."`
}

// Volume is a path of the host that a control plane component can see.
type Volume struct {
	Name      string `json:"name" format:"name"`
	HostPath  string `json:"hostPath" format:"path"`
	MountPath string `json:"mountPath" format:"path"`
	PathType  string `json:"pathType,omitempty" choices:"Directory,DirectoryOrCreate,File,FileOrCreate,Socket,CharDevice,BlockDevice"`
	// ReadOnly is nil until validation, which reads Kubespray's older Writable into it.
	ReadOnly *bool `json:"readOnly"`
	Writable bool  `json:"writable,omitempty"`
}

func (c *Cluster) validateComponents(r *report) {
	for _, component := range []struct {
		variable string
		volumes  []Volume
		flags    map[string]string
	}{
		{"apiserver_extra_volumes", c.APIServerVolumes, c.APIServerExtraArgs},
		{"controller_manager_extra_volumes", c.ControllerVolumes, c.ControllerExtraArgs},
		{"scheduler_extra_volumes", c.SchedulerVolumes, c.SchedulerExtraArgs},
	} {
		c.validateVolumes(component.variable, component.volumes, r)
		useKubeadmsCertificates(component.flags, component.volumes)
	}
	ca := map[string]string{"": c.OIDCCAFile}
	useKubeadmsCertificates(ca, c.APIServerVolumes)
	c.OIDCCAFile = ca[""]
	// etcd's own default for one of these may not go with Kubespray's for the other.
	switch beat, election := c.EtcdHeartbeatInterval, c.EtcdElectionTimeout; {
	case beat == nil && election == nil:
	case beat == nil:
		c.EtcdHeartbeatInterval = new(*election / 20)
	case *cmp.Or(election, new(5000)) < 5**beat:
		r.refuse("etcd_election_timeout", "must be at least five times etcd_heartbeat_interval", fmt.Sprintf("set it to %d", 10**beat))
	case election == nil:
		c.EtcdElectionTimeout = new(5000)
	}
}

func (c *Cluster) validateVolumes(variable string, volumes []Volume, r *report) {
	taken := []string{"pinion", "k8s-certs", "kubeconfig"}
	if c.KubernetesAudit {
		taken = append(taken, "audit-log")
	}
	if c.OIDCCAFile != "" {
		taken = append(taken, "oidc-ca")
	}
	for i, v := range volumes {
		if v.Name == "" || v.HostPath == "" || v.MountPath == "" {
			r.refuse(variable, fmt.Sprintf("item %d is incomplete", i+1), "give it a name, a hostPath and a mountPath")
		} else if slices.Contains(taken, v.Name) || strings.Contains(v.Name, ".") || len(v.Name) > 63 {
			r.refuse(variable, "no further volume can be named "+v.Name, "give it a name of its own, of up to 63 letters, digits and dashes")
		} else if slices.Contains(taken, v.MountPath) {
			r.refuse(variable, "two volumes are mounted at "+v.MountPath, "remove one")
		}
		taken, volumes[i].ReadOnly = append(taken, v.Name, v.MountPath), cmp.Or(v.ReadOnly, new(!v.Writable))
	}
}

// useKubeadmsCertificates points a flag at where the certificates are, if it names Kubespray's kube_cert_dir and no
// volume puts anything there.
func useKubeadmsCertificates(flags map[string]string, volumes []Volume) {
	for name, value := range flags {
		mounted := slices.ContainsFunc(volumes, func(v Volume) bool { return strings.HasPrefix(value+"/", v.MountPath+"/") })
		if file, ok := strings.CutPrefix(value, names.KubesprayCertDir+"/"); ok && !mounted {
			flags[name] = "/etc/kubernetes/pki/" + file
		}
	}
}
