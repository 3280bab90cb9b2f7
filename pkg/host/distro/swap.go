package distro

import (
	"pinion/pkg/base/names"
	"pinion/pkg/host"
)

// swapTarget is what turns on the swap of fstab, of zram and of a partition's type at boot.
const swapTarget = names.UnitDir + "/swap.target"

// KeepSwapOff makes swap stay off after a reboot, or lets it come back. A host on which someone only ran swapoff
// passes every check, and then boots a kubelet that refuses to start.
func KeepSwapOff(h *host.Host, off bool) (err error) {
	if h = h.As("kernel"); off {
		_, err = h.Symlink(swapTarget, "/dev/null")
	} else {
		_, err = h.Restore(swapTarget)
	}
	return err
}
