package defaultnet

import (
	"strings"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
)

const managerFile = "/etc/NetworkManager/conf.d/pinion.conf"

// managerConfig is no unit. Its record says which text NetworkManager has read.
var managerConfig = host.Service{Unit: "network-manager-config", Inputs: []string{managerFile}}

// KeepManagerOff tells NetworkManager to leave the cluster's links alone, from which it would take addresses and routes.
func KeepManagerOff(h *host.Host, s settings.Cluster) error {
	if !h.Exists("/etc/NetworkManager/NetworkManager.conf") {
		return nil
	}
	links := append([]string{"kube-ipvs0", "nodelocaldns"}, Named(s.KubeNetworkPlugin).Links...)
	text := "# Written by Pinion.\n[keyfile]\nunmanaged-devices+=interface-name:" + strings.Join(links, ";interface-name:") + "\n"
	if _, err := h.As("network-manager").WriteFile(managerFile, []byte(text), 0o644); err != nil {
		return err
	}
	if stale, err := h.Stale(managerConfig); err != nil || !stale {
		return err
	}
	if h.Unit("NetworkManager.service").Active {
		if err := h.Run("nmcli", "general", "reload", "conf"); err != nil {
			return err
		}
	}
	return h.MarkFresh(managerConfig)
}
