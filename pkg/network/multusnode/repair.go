package multusnode

import (
	"encoding/json"
	"errors"
	"os"
	"path"
	"strings"

	"pinion/pkg/base/cniconf"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/network/defaultnet"
)

// standInStart is how the stand-in's text starts, where the real plugin is a binary.
const standInStart = "#!/bin/sh"

// lacksPodsFiles reports whether something is gone that the node's pod writes only when it starts.
func lacksPodsFiles(h *host.Host, paths Paths, mode string) bool {
	plugin := path.Join(paths.BinDirs[0], pluginOf(mode))
	return !h.Exists(plugin) || isStandIn(h, plugin) || mode == Thin && !h.Exists(Kubeconfig)
}

func isStandIn(h *host.Host, plugin string) bool {
	// The size comes first, since the real plugin is some 50 MB.
	info, err := os.Stat(h.Path(plugin))
	return err == nil && info.Size() < 4096 && strings.HasPrefix(h.Text(plugin), standInStart)
}

// restoreDefaultConfig puts a deleted default network's config back from the copy in the live config. Its pod writes it
// only at its start, and the live config cannot be rebuilt without it. Only a network that Pinion installs is its to mend.
func restoreDefaultConfig(h *host.Host, s settings.Host, c config, dir cniconf.Directory, st state) error {
	network := defaultnet.Named(s.KubeNetworkPlugin)
	live, _ := dir.InUse()
	if _, err := c.defaultNetwork(dir, st); !errors.Is(err, cniconf.ErrNoDefault) || network.Manifests == nil || !isOurs(live) {
		return nil
	}
	for _, delegate := range live.Config.Multus().Objects("delegates") {
		if plugins := delegate.Objects("plugins"); len(plugins) > 0 && plugins[0].Text("type") == network.Plugin {
			text, err := json.MarshalIndent(delegate, "", "  ")
			if err == nil {
				_, err = h.EditFile(path.Join(c.ConfDir, network.ConfigFile), append(text, '\n'))
			}
			return err
		}
	}
	return nil
}
