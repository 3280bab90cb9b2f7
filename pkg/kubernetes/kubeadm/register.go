package kubeadm

import (
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

// flannelSubnet tells flannel's CNI plugin the node's pod subnet.
const flannelSubnet = "/run/flannel/subnet.env"

// Register has a node's kubelet create its Node again, which it does only at its start.
func Register(h *host.Host) error {
	// The new Node may get another pod subnet, which the old bridge would refuse.
	if h.Exists(flannelSubnet) && h.Exists("/sys/class/net/cni0") {
		if err := h.Run("ip", "link", "delete", "cni0"); err != nil {
			return err
		}
	}
	if _, err := h.Delete(flannelSubnet); err != nil {
		return err
	}
	if err := h.Run("systemctl", "restart", kubelet.Unit); err != nil || !staticpod.ReadEvenIfStopped(h, staticpod.APIServer).Exists() {
		return err
	}
	return runPhase(h, "mark-control-plane")
}
