package cniconf

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/hashicorp/go-version"
)

// networkName is the one that stock Multus uses. Engines key their cached results by it,
// so pods from before a takeover are still torn down properly.
const networkName = "multus-cni-network"

var (
	firstListOnly = version.Must(version.NewVersion("1.0.0"))
	firstStatus   = version.Must(version.NewVersion("1.1.0"))
)

// Awaiting holds the default network's place in a live config that lets no pod start.
var Awaiting = Config{"cniVersion": "0.3.1", "name": "awaiting-the-default-network", "type": "loopback"}

// Live describes the config that puts Multus in front of a default network.
type Live struct {
	// Plugin is ThinPlugin or ThickPlugin.
	Plugin string
	// Options are Multus's own keys, such as kubeconfig and namespaceIsolation.
	Options Config
	Default Config
}

// Render returns the live config. Its cniVersion is the default network's own: with a higher one
// the engine sends commands that the default network does not know.
func (l Live) Render() (File, error) {
	// A config with no version means 0.1.0, whose results Multus converts.
	cniVersion, err := version.NewVersion(cmp.Or(l.Default.Version(), "0.3.1"))
	if err != nil {
		return File{}, fmt.Errorf("read the default network's cniVersion: %w", err)
	}
	if l.Plugin == ThickPlugin && cniVersion.GreaterThanOrEqual(firstStatus) {
		// The daemon refuses STATUS and GC before 4.3, and the engine would call the node not ready.
		cniVersion = firstListOnly
	}

	plugin := Config{}
	maps.Copy(plugin, l.Options)
	plugin["type"] = l.Plugin
	// The default network is embedded: naming it in clusterNetwork warns on every pod,
	// and giving its path there strips its keys on DEL, which leaks addresses.
	plugin["delegates"] = []any{l.Default}
	if capabilities := l.Default.Capabilities(); len(capabilities) > 0 {
		plugin["capabilities"] = capabilities
	}

	name, top := LiveConf, plugin
	if cniVersion.GreaterThanOrEqual(firstListOnly) {
		name, top = LiveList, Config{"plugins": []any{plugin}}
	}
	top["name"], top["cniVersion"] = networkName, cniVersion.Original()
	data, err := json.MarshalIndent(top, "", "  ")
	if err != nil {
		return File{}, fmt.Errorf("encode %s: %w", name, err)
	}
	return NewFile(name, append(data, '\n')), nil
}

// Standby returns a copy of a Multus config under the standby's name.
func Standby(f File) File {
	_, isList := f.Config["plugins"]
	f.Name = StandbyConf
	if isList {
		f.Name = StandbyList
	}
	return f
}
