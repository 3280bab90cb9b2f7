package isolation

import (
	"errors"
	"fmt"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubelet"
)

// owner names the ledger, the state file and the kubelet overlay.
const owner = "cpu-isolation"

// state is what the running host was last set to.
type state struct {
	// Pools is the plan that the host's files hold. It is in force unless Next is set.
	Pools cpuplan.Plan `json:"pools"`
	// Pages are the hugepage counters that Pinion has set while the host ran.
	Pages map[string]int `json:"pages,omitempty"`
	// Workqueues is their mask from before Pinion.
	Workqueues cpulist.Set `json:"workqueues"`
	// ByHand are the arguments that the operator added for Pinion, to a bootloader that it does not edit.
	ByHand kernelargs.Line `json:"by_hand,omitempty"`
	Next   *nextBoot       `json:"next,omitempty"`
}

// Apply isolates the host as the settings ask, or takes isolation back. What the window does not allow is left unwritten.
func (f *Feature) Apply(p feature.Pass) (_ feature.Result, err error) {
	f.Status, err = f.apply(p)
	f.Status.Summary = map[string]string{"POOLS": f.Status.pools()}
	return f.Status.Result, err
}

func (f *Feature) apply(p feature.Pass) (Status, error) {
	h, s, window := p.Host.As(owner), p.Settings, p.Window
	var last state
	known, err := h.LoadState(owner, &last)
	if err != nil {
		return Status{}, err
	}
	if !s.CPUIsolationEnabled {
		return disable(h, last, known, window != feature.Busy)
	}
	d, problems := prepare(h, s)
	if problems != nil {
		return Status{}, problems
	}
	status := Status{Enabled: true, Want: d.Want}
	if !known {
		// A kernel that does not show the mask has none to restore.
		last.Workqueues, _ = cpulist.ParseMask(h.Text(verify.WorkqueueMask))
	}
	boot, err := setBootArgs(h.DryRun(), s, d.args)
	if err != nil {
		return status, err
	}
	if !bootloader.Editable(boot.Bootloader) {
		last.ByHand = d.args
	}
	report := verify.Run(h.Root, d.Want)
	status.Running = report.OK()
	status.NeedsReboot = boot.RebootRequired || !status.Running && bootedWithoutAffinity(h, d, last)
	pages := pageChanges(h, d.counters, last.Pages)
	// A change goes on record first, so that a rerun finishes it.
	begin := func(record state) error {
		if err := h.SaveState(owner, record); err != nil || last.Pools.Equal(d.Plan) {
			return err
		}
		return f.BeforeNewPools(p, d.Want)
	}
	switch {
	case status.NeedsReboot:
		status.Pending = []string{"reboot for CPU isolation"}
		// Any drain will do to finish what an interrupted run began to stage.
		if window == feature.Rebooting || window == feature.Drained && last.Next != nil && last.Next.Args.Same(d.args) {
			status.ReadyForReboot, status.KernelArgs = true, new(bootRequest(s, d.args))
			return status, stage(h, s, d, last, begin)
		}
	case !status.Running:
		return status, fmt.Errorf("the kernel has its arguments, but %w; `dmesg` says which it dropped", report.Err())
	case window == feature.Busy && !last.Pools.Equal(d.Plan):
		status.Pending = []string{"new CPU pools"}
	case window == feature.Busy && len(pages) > 0:
		status.Pending = []string{"hugepages"}
	default:
		status.ReadyForReboot, status.Hugepages = true, map[string]int64{}
		for _, r := range d.pages {
			status.Hugepages[r.Size.Resource()] = r.Bytes()
		}
		return status, enforce(h, s, d, last, pages, begin)
	}
	configured, err := hold(h, s, d, last)
	status.ReadyForReboot = configured && (status.NeedsReboot || len(pages) == 0)
	return status, err
}

// enforce brings the files and the running host to a plan that the kernel runs.
func enforce(h *host.Host, s *settings.Host, d desired, last state, pages map[string]int, begin func(state) error) error {
	last.Pages = last.pagesWith(d)
	if err := begin(last); err != nil {
		return err
	}
	if _, err := setBootArgs(h, s, d.args); err != nil {
		return err
	}
	if err := forgetAssignments(h, false); err != nil {
		return err
	}
	if err := writeFiles(h, d); err != nil {
		return err
	}
	if err := setPages(h, pages); err != nil {
		return err
	}
	if err := confineHost(h, d); err != nil {
		return err
	}
	if err := reservePools(h, s, d.Plan); err != nil {
		return err
	}
	last.Pools, last.Pages, last.Next = d.Plan, d.afterBoot, nil
	return h.SaveState(owner, last)
}

// Remove takes back all of isolation.
func (f *Feature) Remove(h *host.Host) error {
	status, err := f.apply(feature.Pass{Host: h, Settings: &settings.Host{}, Window: feature.Drained})
	if status.NeedsReboot {
		h.Log.Warn("the kernel keeps its isolation arguments until the host is rebooted")
	}
	return errors.Join(err, forgetAssignments(h, false))
}

// disable does not wait for the reboot: a host with none of isolation's files works under any arguments.
func disable(h *host.Host, last state, known, mayDisrupt bool) (Status, error) {
	none := bootloader.Request{Owner: bootloader.OwnerIsolation}
	boot, err := bootloader.Apply(h.DryRun(), none)
	if err == nil {
		err = forgetAssignments(h, boot.RebootRequired)
	}
	if err == nil {
		boot, err = bootloader.Apply(h, none)
	}
	var status Status
	if status.NeedsReboot = boot.RebootRequired; status.NeedsReboot {
		status.Pending = []string{"reboot to end CPU isolation"}
	}
	if err != nil || !known {
		return status, err
	}
	if len(last.ByHand) > 0 {
		h.Log.Warn("remove these kernel arguments by hand and reboot: %s", last.ByHand)
	}
	if err := releaseHost(h, last); err != nil {
		return status, err
	}
	pages := pageChanges(h, nil, last.Pages)
	if len(pages) > 0 && !mayDisrupt {
		status.Pending = append(status.Pending, "free the hugepages")
		return status, h.SaveState(owner, state{Pages: last.Pages})
	}
	if err := setPages(h, pages); err != nil {
		return status, err
	}
	return status, h.DropState(owner)
}

func releaseHost(h *host.Host, last state) error {
	for _, group := range hostGroups {
		if err := releaseGroup(h, group.unit); err != nil {
			return err
		}
	}
	if _, err := h.Undo(); err != nil {
		return err
	}
	if !last.Workqueues.IsEmpty() {
		if err := setWorkqueues(h, last.Workqueues); err != nil {
			return err
		}
	}
	// Only a plan that came into force has reached irqbalance.
	if len(last.Pools.Housekeeping) > 0 {
		if err := restartIRQBalance(h); err != nil {
			return err
		}
	}
	if err := h.DropState("services/" + irqbalanceUnit); err != nil {
		return err
	}
	_, err := kubelet.Overlay(h, owner, nil)
	return err
}
