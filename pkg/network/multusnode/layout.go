// Package multusnode is Multus's side on a host. It keeps the live 00-multus config, which the Multus pod never touches:
// stock Multus deletes its config on every restart, and pods then start without their extra interfaces and with no error.
//
// The pod works in a directory of its own, one for each mode. The unused config that it writes there once it is ready
// marks it as ready, and the live config follows the newest marker. So a node changes mode exactly when its pod does.
package multusnode

import (
	"pinion/pkg/base/cniconf"
	"pinion/pkg/base/names"
)

// Feature is Multus's part in a host's setup.
type Feature struct{}

// Multus's modes.
const (
	Thin  = "thin"
	Thick = "thick"
)

// Host paths that the DaemonSet and the live config must agree on.
const (
	// Dir holds the pods' own directories.
	Dir = names.StateDir + "/multus"
	// Kubeconfig is where the thin pod keeps its token fresh.
	Kubeconfig = Dir + "/" + Thin + "/multus.d/multus.kubeconfig"
	// RunDir is the parent of SocketDir, which the daemon deletes and creates when it starts.
	RunDir = "/run/multus"
	// SocketDir differs from stock Multus's, whose daemon removes its socket when a takeover stops it.
	SocketDir = RunDir + "/pinion"
	// DeviceInfoDir is where device plugins describe their devices.
	DeviceInfoDir = "/run/k8s.cni.cncf.io"
	// CacheDir holds what Multus needs to tear a pod down, in either mode.
	CacheDir = "/var/lib/cni/multus"
	// WhereaboutsDir is fixed in the whereabouts binary, whatever directory the engine reads.
	WhereaboutsDir = "/etc/cni/net.d/whereabouts.d"
	// WhereaboutsMarker is a file there which tells Pinion's whereabouts from the operator's.
	WhereaboutsMarker = "installed-by-pinion"
	// ClusterProgram is pinion-cluster on a control plane, for whereabouts' CronJob.
	ClusterProgram = "/usr/local/libexec/pinion/pinion-cluster"
	// CanaryBridge has no address and no port but a canary's.
	CanaryBridge = "pinion-canary"

	// DefaultBinDir and DefaultNetnsDir are what engines use unless told otherwise.
	DefaultBinDir   = "/opt/cni/bin"
	DefaultNetnsDir = "/run/netns"
)

const (
	configFile   = names.ConfigDir + "/multus.json"
	configFormat = 1
	program      = "/usr/local/libexec/pinion/pinion-node"
	tmpfilesFile = "/etc/tmpfiles.d/pinion-multus.conf"
	pathUnit     = "pinion-multus.path"
	syncUnit     = "pinion-multus.service"
	recheckUnit  = "pinion-multus-recheck.service"
	stateName    = "multus"

	// watcherOwner has what goes when Multus is turned off, and lastingOwner what stays until a reset.
	watcherOwner = "multus"
	lastingOwner = "cni-directories"
	// whereaboutsOwner outlasts Pinion's Multus where another goes on using whereabouts.
	whereaboutsOwner = "whereabouts"
)

// PodDir is the directory of a mode's pod.
func PodDir(mode string) string { return Dir + "/" + mode }

func readyMarker(mode string) string { return PodDir(mode) + "/" + cniconf.LiveConf }

func pluginOf(mode string) string {
	if mode == Thick {
		return cniconf.ThickPlugin
	}
	return cniconf.ThinPlugin
}

// Paths are the engine's directories, which decide the DaemonSet's mounts.
type Paths struct {
	// BinDirs are searched for plugins. Multus goes in the first.
	BinDirs  []string `json:"bin_dirs"`
	NetnsDir string   `json:"netns_dir"`
}

// DefaultPaths are the directories of an engine that nobody has configured otherwise.
func DefaultPaths() Paths { return Paths{BinDirs: []string{DefaultBinDir}, NetnsDir: DefaultNetnsDir} }
