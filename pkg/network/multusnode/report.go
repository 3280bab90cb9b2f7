package multusnode

import (
	"slices"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
)

// Survey is what the hosts need to know of the cluster.
type Survey struct {
	// Foreign names a Multus that another manager owns. Pinion then runs none.
	Foreign string `json:"foreign,omitempty"`
	// Replaceable is true while a DaemonSet that Pinion takes over from exists.
	Replaceable bool `json:"replaceable,omitempty"`
	// Built is true where Pinion built the cluster, and so chose its default network.
	Built bool `json:"built,omitempty"`
	// Isolated is true where pods may use only their own namespace's networks and the shared ones.
	Isolated bool `json:"isolated,omitempty"`
}

// Others reports whether any Multus but Pinion's is installed.
func (s Survey) Others() bool { return s.Foreign != "" || s.Replaceable }

// Report is one host's Multus. The host fills it in, and the cluster side adds what is still to do.
type Report struct {
	Node   string `json:"node"`
	Engine string `json:"engine"`
	Paths  Paths  `json:"paths"`
	Pod    Pod    `json:"pod"`
	// Networks names the declared networks that the host has.
	Networks []string `json:"networks,omitempty"`
	// Digest covers the settings that shape the live config.
	Digest string `json:"digest,omitempty"`
	// Unsettled is true when the host has changed, or has a takeover or a removal to finish.
	Unsettled bool `json:"unsettled,omitempty"`
	// Damaged is true when the host lacks a file that the Multus pod writes as it starts.
	Damaged bool `json:"damaged,omitempty"`
	// LacksWhereabouts is true when the host lacks a file that the whereabouts pod writes as it starts.
	LacksWhereabouts bool `json:"lacks_whereabouts,omitempty"`
	// Leaving is true when Pinion's Multus is being taken off the host.
	Leaving bool `json:"leaving,omitempty"`
	// Network is the default network, once the live config is in front of it.
	Network *Network `json:"network,omitempty"`

	// NeedsLastSteps is true when the node needs those after the rollout: its canary, or the removal of the pod's files.
	NeedsLastSteps bool `json:"needs_last_steps,omitempty"`
	// Mode is that of the node's DaemonSet.
	Mode string `json:"mode,omitempty"`
	// NetworkDue is false when the operator is to install the default network after the run.
	NetworkDue bool `json:"network_due,omitempty"`
	// Fault is why the node failed a step on the cluster side. The host's next step reports it, so the others go on.
	Fault string `json:"fault,omitempty"`
}

// Pod holds the settings of an engine's DaemonSet. Empty values mean the defaults.
type Pod struct {
	BinMount   string         `json:"bin_mount,omitempty"`
	RunMount   string         `json:"run_mount,omitempty"`
	HostRunDir string         `json:"host_run_dir,omitempty"`
	Patch      map[string]any `json:"patch,omitempty"`
}

// Describe returns what the cluster side needs to know of a host, and changes nothing.
func Describe(h *host.Host, s settings.Host, e engine.Info) Report {
	r := Report{Node: s.NodeName(), Engine: e.Name, Paths: pathsOf(h, s, e)}
	r.Pod = Pod{BinMount: s.MultusCNIBinDir, RunMount: s.MultusCNIRunDir, HostRunDir: s.MultusCNIRunDirHost, Patch: s.MultusDaemonSetPatch}
	r.LacksWhereabouts = slices.ContainsFunc(whereaboutsFiles(r.Paths), func(file string) bool { return !h.Exists(file) })
	for _, n := range s.Networks() {
		if s.KubeNetworkPluginMultus {
			r.Networks = append(r.Networks, n.Name)
		}
	}
	return r
}

// Network is the default network behind the live config.
type Network struct {
	File       string `json:"file"`
	CNIVersion string `json:"cni_version"`
}
