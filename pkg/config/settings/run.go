package settings

import (
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Run holds the controls of one run. Every host must agree on them.
type Run struct {
	// CustomCNIManifestsText is the content of each of custom_cni_manifests, in order.
	CustomCNIManifestsText []string `json:"custom_cni_manifests_text"`
	// Started is when the settings were read, by the controller's clock.
	Started time.Time `json:"started"`
	// Inventory lists every node, also those outside --limit.
	Inventory Inventory `json:"inventory"`

	KubeconfigLocalhost bool   `json:"kubeconfig_localhost" doc:"Copy the admin kubeconfig to artifacts_dir on the controller."`
	ArtifactsDir        string `json:"artifacts_dir" doc:"A directory on the controller. Unset, it is artifacts beside the inventory."`
	SettingsFile        string `json:"settings_file" doc:"Where to write the normalised settings as JSON, without secrets."`
	SettingsFileAddons  bool   `json:"settings_file_addons" doc:"Also write the add-ons and their values there, with any secrets in them. pinion bundle needs those."`
	ClusterID           string `json:"cluster_id" format:"word" doc:"The cluster that the run is for, such as ca-0123456789ab. Unset, it is that of the saved kubeconfig, or else of most control planes."`
	ForceUnlock         bool   `json:"force_unlock" doc:"Take the cluster's lock from another run."`

	DrainNodes               bool     `json:"drain_nodes" default:"true" doc:"Drain a node before a disruptive change."`
	DrainGracePeriod         int      `json:"drain_grace_period" default:"-1" min:"-1" doc:"Seconds that each pod gets to stop. -1 gives each its own terminationGracePeriodSeconds."`
	DrainTimeout             Duration `json:"drain_timeout" default:"360s" doc:"The deadline of one attempt to drain."`
	DrainRetries             int      `json:"drain_retries" default:"3" min:"0" doc:"Further attempts after a failed drain."`
	DrainRetryDelaySeconds   int      `json:"drain_retry_delay_seconds" default:"10" min:"0" doc:"The pause between attempts."`
	DrainRecoveryTimeout     Duration `json:"drain_recovery_timeout" default:"300s" doc:"How long the workloads that a drain took pods from may need to be as available as before. 0 does not wait for them."`
	DrainChecksDNS           bool     `json:"drain_checks_dns" default:"true" doc:"Uncordon a node only once the cluster's DNS answers its host. Turn it off where a policy lets only pods ask."`
	DrainPodSelector         string   `json:"drain_pod_selector" doc:"Drain only the pods that match this label selector."`
	DrainFallbackEnabled     bool     `json:"drain_fallback_enabled" doc:"After a failed drain, delete the pods in spite of their disruption budgets."`
	DrainFallbackGracePeriod int      `json:"drain_fallback_grace_period" default:"-1" min:"-1" doc:"drain_grace_period for the fallback."`
	DrainFallbackTimeout     Duration `json:"drain_fallback_timeout" default:"360s" doc:"drain_timeout for the fallback."`
	DrainFallbackRetries     int      `json:"drain_fallback_retries" min:"0" doc:"drain_retries for the fallback."`
	RebootTimeout            Duration `json:"reboot_timeout" default:"900s" doc:"How long a host may take to come back."`

	UpgradeNodeConfirm                   bool `json:"upgrade_node_confirm" doc:"Ask before each node's upgrade."`
	UpgradeNodePauseSeconds              int  `json:"upgrade_node_pause_seconds" min:"0" doc:"Wait before each node's upgrade."`
	UpgradeNodePostUpgradeConfirm        bool `json:"upgrade_node_post_upgrade_confirm" doc:"Ask before an upgraded node is uncordoned."`
	UpgradeNodePostUpgradePauseSeconds   int  `json:"upgrade_node_post_upgrade_pause_seconds" min:"0" doc:"Wait before an upgraded node is uncordoned."`
	UpgradeNodeAlwaysCordon              bool `json:"upgrade_node_always_cordon" doc:"Drain also a node that is not Ready. One that is already cordoned is always drained."`
	UpgradeNodeUncordonAfterDrainFailure bool `json:"upgrade_node_uncordon_after_drain_failure" default:"true" doc:"Uncordon a node whose drain failed."`
	UpgradeNodeFailIfDrainFails          bool `json:"upgrade_node_fail_if_drain_fails" default:"true" doc:"Stop when a drain fails."`

	PreDrainHooks    []string `json:"pre_drain_hooks" doc:"Task files to run on each node before its drain. A relative path starts at the inventory's directory."`
	PostUpgradeHooks []string `json:"post_upgrade_hooks" doc:"Task files to run on each changed node before it is uncordoned."`

	TakeoverDrop []string `json:"takeover_drop" doc:"The live settings that takeover.yml may lose, as it names them. A name may have *."`

	Node                   string `json:"node" format:"commas" doc:"The hosts that remove-node.yml removes, as an Ansible pattern."`
	ResetNodes             bool   `json:"reset_nodes" default:"true" doc:"Reset a removed host. Set it to false for a dead one."`
	AllowUngracefulRemoval bool   `json:"allow_ungraceful_removal" doc:"Remove a node even if its drain fails."`
	SkipConfirmation       bool   `json:"skip_confirmation" doc:"Do not ask before removing or resetting."`
	ResetConfirmation      bool   `json:"reset_confirmation" doc:"yes answers reset.yml's question."`
	BackupDir              string `json:"backup_dir" doc:"Where backups go on the controller. Unset, it is backups in artifacts_dir."`
	BackupFile             string `json:"backup_file" doc:"The backup to restore, or a snapshot of backup_schedule, on the controller."`
	BackupKeysFile         string `json:"backup_keys_file" doc:"A backup whose keys go with that snapshot. Unset, restore.yml takes a control plane's."`
}

// Inventory names the cluster's hosts by role, in inventory order.
type Inventory struct {
	ControlPlanes []string `json:"control_planes"`
	// Workers are the members of kube_node, which may include control planes.
	Workers []string `json:"workers"`
	// Nodes are the control planes, then the other workers.
	Nodes []string `json:"nodes"`
	// ControlPlanesOutsideRun are the control planes that --limit leaves out.
	ControlPlanesOutsideRun []string `json:"control_planes_outside_run"`
	// Etcd is that group, and EtcdOnly has those of it that are no nodes.
	Etcd     []string `json:"etcd"`
	EtcdOnly []string `json:"etcd_only"`
	// FirstBehindBastion is the host whose connection opens the login that the others share.
	FirstBehindBastion []string `json:"first_behind_bastion,omitempty"`
}

// Hosts are the nodes, then etcd's own hosts.
func (inv Inventory) Hosts() []string { return slices.Concat(inv.Nodes, inv.EtcdOnly) }

// KubeconfigFile is where kubeconfig_localhost puts the administrator's kubeconfig.
func (run *Run) KubeconfigFile() string { return filepath.Join(run.ArtifactsDir, "admin.conf") }

func (run *Run) validate(r *report) {
	if run.RebootTimeout.Duration == 0 {
		r.refuse("reboot_timeout", "is zero, so no host could come back in time", "give it seconds, such as 900")
	}
	if _, err := labels.Parse(run.DrainPodSelector); err != nil {
		r.refuse("drain_pod_selector", "is no label selector: "+err.Error(), "write it as for kubectl --selector, such as app!=db")
	}
	for variable, deadline := range map[string]Duration{"drain_timeout": run.DrainTimeout, "drain_fallback_timeout": run.DrainFallbackTimeout} {
		if deadline.Duration == 0 {
			r.refuse(variable, "is zero, so a drain could wait for ever", "give it a long time instead, such as 24h")
		}
	}
}
