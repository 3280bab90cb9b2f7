package isolation

import (
	"errors"
	"maps"
	"slices"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/kubelet"
)

// A host can lose power at any time, so its boot entries and its other files must describe the same plan. A change that
// needs a reboot therefore writes nothing until the node is drained and about to have it, and its pods are ended. Then
// stage writes isolation's files, pinning writes its own, and a later step writes the boot entries. These cannot be one
// write. A boot between the first and the last has the kernel that runs now and offers no cores, and a rerun carries on.

// nextBoot is a plan that the files hold and the kernel has yet to be seen running.
type nextBoot struct {
	Args kernelargs.Line `json:"args,omitempty"`
	// BootID is the boot in which it was staged.
	BootID string `json:"boot_id"`
}

// stage writes all that the next boot needs of isolation, but for the boot entries.
func stage(h *host.Host, s *settings.Host, d desired, last state, begin func(state) error) error {
	last.Pools, last.Pages, last.Next = d.Plan, last.pagesWith(d), &nextBoot{d.args, h.BootID()}
	if err := begin(last); err != nil {
		return err
	}
	return errors.Join(forgetAssignments(h, true), writeFiles(h, d), reservePools(h, s, d.Plan))
}

// forgetAssignments says whether the next boot clears what kubelet has recorded of the CPUs and hugepages.
func forgetAssignments(h *host.Host, forget bool) error {
	if h = h.As(owner + "-next-boot"); forget {
		return writeTemplate(h, "/etc/tmpfiles.d/pinion-next-boot.conf", "next-boot.conf", kubelet.Find(h).RootDir())
	}
	_, err := h.Undo()
	return err
}

// pagesWith returns the old counters and the new: until the new are set, both are Pinion's to free.
func (last state) pagesWith(d desired) map[string]int {
	both := maps.Clone(d.afterBoot)
	maps.Copy(both, last.Pages)
	return both
}

// hold keeps the next boot on the plan that the host's files have, and reports whether that is the desired one.
func hold(h *host.Host, s *settings.Host, d desired, last state) (configured bool, err error) {
	owned, retired, err := bootloader.Owned(h, bootloader.OwnerIsolation)
	if err != nil {
		return false, err
	}
	if last.Next == nil && len(retired) > 0 && len(last.Pools.Housekeeping) > 0 {
		// The entries are ahead of the plan in force, as the first release left them while a reboot was pending.
		booted := running(h).Kernel()
		inForce := desired{args: booted.Without(slices.Concat(owned, retired).Missing(booted)), afterBoot: last.Pages}
		inForce.Plan = last.Pools
		if err := writeFiles(h, inForce); err != nil {
			return false, err
		}
		_, err := setBootArgs(h, s, inForce.args)
		return false, err
	}
	if len(owned) == 0 {
		owned = last.ByHand
	}
	if !last.Pools.Equal(d.Plan) || !owned.Same(d.args) {
		return false, nil
	}
	// The arguments are the same, but someone may have taken them out of the entries.
	_, err = setBootArgs(h, s, d.args)
	return true, err
}
