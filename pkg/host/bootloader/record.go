package bootloader

import (
	"maps"
	"slices"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/host"
)

const stateName = "kernel-args"

// record is what Pinion has done to the boot arguments. It is stored before each change.
type record struct {
	// Sets holds each owner's arguments.
	Sets map[string]kernelargs.Line `json:"sets,omitempty"`
	// Edits holds the changes to lines that are edited in place, by the line's name. A line has two while one replaces the other.
	Edits map[string][]edit `json:"edits,omitempty"`
	// Replaced are the rival arguments that the operator allowed Pinion to replace.
	Replaced kernelargs.Line `json:"replaced,omitempty"`
	// TunedProfile is the profile that Pinion turned off.
	TunedProfile string `json:"tuned_profile,omitempty"`
	// Stale says that grub.cfg has yet to be generated from the edited files.
	Stale bool `json:"stale,omitempty"`
	// Retired are each owner's former arguments that the kernel of BootID still runs with.
	Retired map[string]kernelargs.Line `json:"retired,omitempty"`
	BootID  string                     `json:"boot_id,omitempty"`

	// clashes are the host's arguments that stand in the way of each owner's.
	clashes map[string]kernelargs.Line
}

func loadRecord(h *host.Host) (*record, error) {
	rec := &record{Sets: map[string]kernelargs.Line{}, Edits: map[string][]edit{}, Retired: map[string]kernelargs.Line{}, clashes: map[string]kernelargs.Line{}}
	if _, err := h.LoadState(stateName, rec); err != nil {
		return nil, err
	}
	if bootID := h.BootID(); bootID != rec.BootID {
		rec.BootID = bootID
		clear(rec.Retired)
	}
	return rec, nil
}

func (r *record) save(h *host.Host) error {
	if len(r.Sets)+len(r.Edits)+len(r.Retired) == 0 && r.TunedProfile == "" && !r.Stale {
		return h.DropState(stateName)
	}
	return h.SaveState(stateName, r)
}

// set gives an owner new arguments, and remembers which of its old ones only a reboot gets rid of.
func (r *record) set(owner string, args, running kernelargs.Line) {
	old, retired := r.Sets[owner], r.Retired[owner]
	gone := args.Missing(slices.Concat(retired, retired.Missing(old)))
	r.Sets[owner], r.Retired[owner] = args, gone.Without(running.Missing(gone))
	if len(args) == 0 {
		delete(r.Sets, owner)
	}
	if len(r.Retired[owner]) == 0 {
		delete(r.Retired, owner)
	}
}

// wish joins the owners' arguments. Where they contradict each other, the CPU plan's win.
func (r *record) wish() wish {
	plan := wishOf(OwnerIsolation, r.Sets[OwnerIsolation])
	var sets []kernelargs.Line
	var others, clashes kernelargs.Line
	for _, owner := range slices.Sorted(maps.Keys(r.Sets)) {
		if owner != OwnerIsolation {
			args := r.Sets[owner].Without(plan.rivals(r.Sets[owner]))
			sets, others, clashes = append(sets, args), append(others, others.Missing(args)...), append(clashes, r.clashes[owner]...)
		}
	}
	plan.sets, plan.clashes = append(sets, plan.args), append(clashes, r.clashes[OwnerIsolation]...)
	plan.args = slices.Concat(plan.args.Missing(others), plan.args)
	return plan
}
