package audit

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"pinion/pkg/base/change"
	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/cgroup"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/inspect"
	"pinion/pkg/kubernetes/engine/readers"
)

// beyondShim reports whether a sandbox's runtime handler is one that the shim cannot stand in front of, such as Kata.
func (a *Auditor) beyondShim(ctx context.Context, handler string) bool {
	if readers.Named(a.config.Engine.Name).IsDefault(handler) {
		return false
	}
	runcLike, err := readers.Named(a.config.Engine.Name).Handlers(host.New(ctx, a.root, &change.Log{Check: true}), a.config.Engine)
	return err == nil && !slices.ContainsFunc(runcLike, func(h inspect.Handler) bool { return h.Name == handler })
}

// confineStrangers moves to housekeeping the containers that the shim never sees, and notes their new CPUs.
// One that will not move goes on to be judged as an intruder.
func (a *Auditor) confineStrangers(ctx context.Context, fs cgroup.FS, containers []running) (err error) {
	plan := a.config.Isolation.Plan
	pools := plan.Isolated()
	for i, c := range containers {
		// A pod's container that is off housekeeping has been pinned, whatever its handler is called.
		stranger := !cgroup.InKubernetes(c.cgroup) || a.known[c.id].beyondShim && c.cpus.Overlaps(plan.Housekeeping.CPUs())
		if !stranger || !c.cpus.Overlaps(pools) {
			continue
		}
		if failure := fs.Confine(ctx, c.cgroup, plan.Housekeeping.CPUs()); failure != nil {
			err = errors.Join(err, fmt.Errorf("move %s to housekeeping: %w", c.cgroup, failure))
		}
		containers[i].cpus = fs.Occupied(c.cgroup)
	}
	return err
}

// liftQuotas removes a holder's CPU limit and its pod's, and notes one that stays. The shim does so as the container
// starts or is resized. This is for one that started under an earlier shim, and for a limit that was set since.
func (f *Findings) liftQuotas(ctx context.Context, fs cgroup.FS, c running, who agentreport.Workload, granted cpulist.Set) (err error) {
	if granted.IsEmpty() {
		return nil
	}
	groups := []string{c.cgroup}
	if pod := path.Dir(c.cgroup); cgroup.IsPod(pod) {
		groups = append(groups, pod)
	}
	var limits []int64
	for _, group := range groups {
		if failure := fs.LiftQuota(ctx, group); failure != nil {
			err = errors.Join(err, fmt.Errorf("lift the CPU limit of %s: %w", who, failure))
		}
		if millis := fs.Quota(group); millis > 0 {
			limits = append(limits, millis)
		}
	}
	if len(limits) > 0 {
		f.Throttled = append(f.Throttled, agentreport.Throttled{Workload: who, CPUs: granted, LimitMillis: slices.Min(limits)})
	}
	return err
}
