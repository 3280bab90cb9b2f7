package settings

// Multus holds Multus and the secondary networks.
type Multus struct {
	KubeNetworkPluginMultus  bool             `json:"kube_network_plugin_multus" default:"true" scope:"cluster" doc:"Run Multus."`
	MultusMode               string           `json:"multus_mode" default:"thin" scope:"cluster" choices:"thin,thick" doc:"thin runs as a CNI binary, and thick as a daemon."`
	MultusCNIVersion         string           `json:"multus_cni_version" scope:"engine" doc:"Only checked: Multus always takes the default network's cniVersion, with a warning if this differs."`
	MultusNamespaceIsolation bool             `json:"multus_namespace_isolation" scope:"cluster" doc:"Let pods use only the networks of their own namespace and of default."`
	MultusConfFile           string           `json:"multus_conf_file" default:"auto" scope:"engine" doc:"auto builds Multus's config from the default network's."`
	MultusCNIConfDirHost     string           `json:"multus_cni_conf_dir_host" scope:"engine" format:"path" doc:"The host's CNI config directory. Unset, it is the engine's."`
	MultusCNIBinDirHost      string           `json:"multus_cni_bin_dir_host" scope:"engine" format:"path" doc:"The host's CNI plugin directory. Unset, it is the engine's."`
	MultusCNIRunDirHost      string           `json:"multus_cni_run_dir_host" default:"/run" scope:"engine" format:"path" doc:"The host's run directory."`
	MultusCNIConfDir         string           `json:"multus_cni_conf_dir" scope:"engine" format:"path" doc:"Where the Multus pod mounts the config directory."`
	MultusCNIBinDir          string           `json:"multus_cni_bin_dir" scope:"engine" format:"path" doc:"Where the Multus pod mounts the plugin directory."`
	MultusCNIRunDir          string           `json:"multus_cni_run_dir" scope:"engine" format:"path" doc:"Where the Multus pod mounts the run directory."`
	MultusKubeconfigFileHost string           `json:"multus_kubeconfig_file_host" scope:"engine" format:"path" doc:"Multus's kubeconfig on the host."`
	MultusDaemonSetPatch     map[string]any   `json:"multus_daemonset_patch" scope:"engine" doc:"Merged over the engine's rendered DaemonSet."`
	MultusNetworks           []map[string]any `json:"multus_networks" scope:"cluster" doc:"Secondary networks."`
}

func (h *Host) validateMultus(r *report) {
	if !h.KubeNetworkPluginMultus && len(h.MultusNetworks) > 0 {
		r.warn("multus_networks", "has no effect while kube_network_plugin_multus is false")
	}
}
