package agent

import (
	"errors"
	"slices"
	"strings"

	"pinion/pkg/base/change"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/cpu/agent/audit"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/tuning/profile"
)

// tune sets the node's profile once in each boot, keeps the held cores awake, and returns the check of both. Before the first
// audit the holders are unknown, and found is nil.
func (a *Agent) tune(found *audit.Findings) []agentreport.Check {
	w, err := profile.Load(a.host.Root)
	var faults []string
	if err == nil {
		outcome, setErr := w.Set(&a.kernel, &change.Log{}, false)
		faults, err = outcome.Differing, setErr
	}
	if err == nil && found != nil {
		held := a.config.Isolation.Plan.Exclusive.Touching(agentreport.Held(found.Holders)).CPUs()
		outcome, followErr := w.Follow(&a.kernel, &change.Log{}, held)
		faults, err = slices.Concat(faults, outcome.Differing), followErr
	}
	if missing := kernelargs.Parse(a.host.Text("/proc/cmdline")).Missing(w.Args); len(missing) > 0 {
		faults = append([]string{"the kernel was not booted with " + missing.String()}, faults...)
	}
	const most = 6
	if len(faults) > 0 {
		err = errors.Join(err, errors.New(strings.Join(faults[:min(len(faults), most)], "; ")))
	}
	if w.Version == 0 && err == nil {
		return nil
	}
	check := result(agentreport.CheckTuning, err)
	check.Advisory = true
	return []agentreport.Check{check}
}
