package kubeadm

import "pinion/pkg/host"

// RestoreOwner has the static pods' manifests on its ledger while a restore keeps them away.
const RestoreOwner = "restore"

// Restoring reports whether a restore has stopped this control plane and not started it again.
func Restoring(h *host.Host) bool {
	stopped, _ := h.As(RestoreOwner).Owned() // The restore itself reports a damaged ledger.
	return len(stopped) > 0
}
