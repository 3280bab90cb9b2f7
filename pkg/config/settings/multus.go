package settings

import (
	"fmt"
	"path"
	"regexp"

	"github.com/hashicorp/go-version"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/config/networkspec"
)

// Multus holds Multus and the secondary networks.
type Multus struct {
	KubeNetworkPluginMultus  bool                  `json:"kube_network_plugin_multus" default:"true" doc:"Run Multus. false removes Pinion's Multus and leaves any other alone."`
	MultusMode               string                `json:"multus_mode" default:"thin" choices:"thin,thick" doc:"thin runs as a CNI binary, and thick as a daemon."`
	MultusNamespaceIsolation *bool                 `json:"multus_namespace_isolation" doc:"Let pods use only their own namespace's networks and the shared ones. Unset, it is on in a new cluster, and one that has a Multus keeps what it has."`
	MultusGlobalNamespaces   []string              `json:"multus_global_namespaces" format:"namespace" doc:"The namespaces all of whose networks are shared."`
	MultusTimeout            Duration              `json:"multus_timeout" default:"300s" doc:"The deadline of each wait: for Multus's pods, the default network's config and the canaries."`
	MultusNetworks           []networkspec.Network `json:"multus_networks" doc:"Secondary networks."`

	WhereaboutsReconcileSchedule string `json:"whereabouts_reconcile_schedule" default:"'*/15 * * * *'" doc:"When the whereabouts addresses of pods that vanished are freed, in cron's five fields."`
}

// MultusHost holds Multus's settings that may differ between hosts or engines.
type MultusHost struct {
	MultusCNIVersion         string         `json:"multus_cni_version" scope:"engine" doc:"Only checked: Multus always takes the default network's cniVersion, with a warning if this differs."`
	MultusDefaultNetworkFile string         `json:"multus_default_network_file" doc:"The name of the default network's file in the CNI config directory. Unset, it is the config of kube_network_plugin."`
	MultusLogLevel           string         `json:"multus_log_level" default:"error" choices:"panic,error,verbose,debug" doc:"How much Multus logs."`
	MultusConfFile           string         `json:"multus_conf_file" default:"auto" scope:"engine" doc:"auto, or a Multus config on the host whose keys are added to the live config."`
	MultusCNIConfDirHost     string         `json:"multus_cni_conf_dir_host" scope:"engine" format:"path" doc:"The host's CNI config directory. It must be the engine's, which is the default."`
	MultusCNIBinDirHost      string         `json:"multus_cni_bin_dir_host" scope:"engine" format:"path" doc:"Which of the engine's CNI plugin directories gets Multus."`
	MultusCNIRunDirHost      string         `json:"multus_cni_run_dir_host" default:"/run" scope:"engine" format:"path" doc:"The host's run directory, which the pod mounts if the engine needs that."`
	MultusCNIBinDir          string         `json:"multus_cni_bin_dir" scope:"engine" format:"path" doc:"Where the Multus pod mounts the plugin directory. Unset, it is /host/opt/cni/bin."`
	MultusCNIRunDir          string         `json:"multus_cni_run_dir" scope:"engine" format:"path" doc:"Where the Multus pod mounts the run directory. Unset, it is /host/run."`
	MultusCNIConfDir         string         `json:"multus_cni_conf_dir" scope:"engine" format:"path" doc:"No effect: the Multus pod does not mount the config directory."`
	MultusKubeconfigFileHost string         `json:"multus_kubeconfig_file_host" scope:"engine" format:"path" doc:"No effect: the kubeconfig is in the Multus pod's own directory."`
	MultusDaemonSetPatch     map[string]any `json:"multus_daemonset_patch" scope:"engine" doc:"A strategic merge patch for the engine's DaemonSet."`
}

var (
	// oldestMultus is the first release that refreshes its token and has the flags that the DaemonSet passes.
	oldestMultus = version.Must(version.NewVersion("4.1.0"))
	cronSchedule = regexp.MustCompile(`^[0-9A-Za-z*/,?-]+( +[0-9A-Za-z*/,?-]+){4}$`)
)

func (h *Host) validateMultus(r *report) {
	if !h.KubeNetworkPluginMultus {
		if len(h.MultusNetworks) > 0 {
			r.warn("multus_networks", "has no effect while kube_network_plugin_multus is false")
		}
		return
	}
	if v, err := version.NewVersion(h.MultusVersion); err == nil && v.Core().LessThan(oldestMultus) {
		r.refuse("multus_version", fmt.Sprintf("is %s, and Pinion needs Multus %s or later", h.MultusVersion, oldestMultus), "remove it to get the pinned version")
	}
	if h.MultusConfFile != "auto" && !path.IsAbs(h.MultusConfFile) {
		r.refuse("multus_conf_file", fmt.Sprintf("is %q", h.MultusConfFile), "use auto, or the absolute path of a file on the host")
	}
	if file := h.MultusDefaultNetworkFile; file != "" && (path.Base(file) != file || !cniconf.IsConfigName(file)) {
		r.refuse("multus_default_network_file", fmt.Sprintf("is %q", file), "give a config's name with no directory, such as 10-calico.conflist")
	}
	if h.MultusTimeout.Duration == 0 {
		r.refuse("multus_timeout", "is zero, so no pod could start in time", "give it seconds, such as 300")
	}
	if !cronSchedule.MatchString(h.WhereaboutsReconcileSchedule) {
		r.refuse("whereabouts_reconcile_schedule", fmt.Sprintf("is %q", h.WhereaboutsReconcileSchedule), "give cron's five fields, such as '*/15 * * * *'")
	}
	if h.MultusKubeconfigFileHost != "" {
		r.warn("multus_kubeconfig_file_host", "has no effect: Multus's kubeconfig is under /var/lib/pinion/multus")
	}
	if len(h.MultusGlobalNamespaces) > 0 && h.MultusNamespaceIsolation != nil && !*h.MultusNamespaceIsolation {
		r.warn("multus_global_namespaces", "has no effect while multus_namespace_isolation is false")
	}
	r.refusals = append(r.refusals, networkspec.Validate(h.MultusNetworks, h.ranges())...)
}
