// Package tuning is the host feature that gives an isolated node its latency profile.
package tuning

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/tuning/knob"
	"pinion/pkg/cpu/tuning/profile"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/feature"
)

const owner = "cpu-tuning"

// Feature is tuning, on the pools of the Isolation that was applied before it.
type Feature struct{ Isolation *isolation.Feature }

func argsOf(s *settings.Host) kernelargs.Line {
	if !s.CPUIsolationEnabled || s.CPUIsolationMethod != verify.MethodKernel {
		return nil
	}
	// The operator's own value of an argument wins.
	return slices.DeleteFunc(profile.Args(s.CPUTuningProfile), func(arg string) bool {
		return len(kernelargs.Line(s.CPUIsolationExtraKernelArgs).WithKeys(kernelargs.Key(arg))) > 0
	})
}

func request(s *settings.Host) bootloader.Request {
	return bootloader.Request{Owner: owner, Args: argsOf(s), Replace: s.CPUIsolationReplaceExisting}
}

// Check returns what keeps the profile's arguments out of the boot entries.
func (Feature) Check(p feature.Pass) (problems problem.List) {
	if len(argsOf(p.Settings)) == 0 {
		return nil
	}
	_, err := bootloader.ApplyToRunning(p.Host.DryRun(), request(p.Settings))
	if manual, is := errors.AsType[*bootloader.ManualError](err); is {
		problems.Add("cpu_tuning_profile", manual.Fix(), "%s", manual.Reason())
	} else if err != nil {
		problems.Add("cpu_tuning_profile", "take those arguments away, or set cpu_isolation_replace_existing", "needs %s, but %v", argsOf(p.Settings), err)
	}
	return problems
}

// Apply sets at once what the running kernel takes, and asks for the arguments.
func (f Feature) Apply(p feature.Pass) (result feature.Result, err error) {
	h, s, iso := p.Host.As(owner), p.Settings, f.Isolation.Status
	owned, retired, err := bootloader.Owned(h, owner)
	if err != nil {
		return result, err
	}
	if len(argsOf(s))+len(owned)+len(retired) > 0 {
		result.KernelArgs = new(request(s))
	}
	switch {
	case !iso.Enabled || !s.IsTuned():
		return result, set(h, profile.Wanted{})
	case iso.Waits():
		// The knobs name the pools, so they wait with them.
		return result, nil
	}
	return result, set(h, wanted(h, s, iso.Plan))
}

// wanted leaves out the knobs that the inventory or tuned sets.
func wanted(h *host.Host, s *settings.Host, plan cpuplan.Plan) profile.Wanted {
	theirs, left := tunedKnobs(h), []string(nil)
	others := func(k knob.Knob) bool {
		if value, sets := theirs.find(k); sets {
			if value != k.Value {
				left = append(left, k.Name())
			}
			return true
		}
		return slices.ContainsFunc(s.AdditionalSysctl, func(own settings.Sysctl) bool { return own.Path() == k.Path })
	}
	w := profile.Wanted{Version: profile.Version, Args: argsOf(s), Knobs: slices.DeleteFunc(profile.Knobs(s.CPUTuningProfile, s.CPUTuningPower, plan), others)}
	if s.CPUTuningPower == profile.Held {
		w.WhileHeld = map[int][]knob.Knob{}
		for _, cpu := range plan.Exclusive.CPUs().List() {
			w.WhileHeld[cpu] = slices.DeleteFunc(profile.Awake(cpulist.Of(cpu)), others)
		}
	}
	if left != nil {
		h.Log.Warn("tuned sets %s otherwise, so the tuning profile leaves that to it; `tuned-adm off` ends this", problem.Some(left))
	}
	return w
}

// set writes the agent's file first, so that the agent does not set again what is taken back here.
func set(h *host.Host, w profile.Wanted) (err error) {
	if w.Version == 0 {
		_, err = h.Undo()
	} else {
		data, _ := json.MarshalIndent(w, "", " ") // It holds only texts.
		_, err = h.WriteFile(profile.Path, append(data, '\n'), 0o644)
	}
	if err != nil {
		return err
	}
	kernel := &knob.Kernel{Root: h.Root}
	if w.WhileHeld == nil {
		if _, err := w.Follow(kernel, h.Log, cpulist.Set{}); err != nil {
			return err
		}
	}
	steered := h.Text(profile.Steering)
	outcome, err := w.Set(kernel, h.Log, true)
	err = errors.Join(err, followSteering(h, steered))
	if outcome.Lacking != nil {
		h.Log.Warn("the tuning profile leaves out what this kernel lacks: %s", strings.Join(byKind(outcome.Lacking), ", "))
	}
	if outcome.Differing != nil {
		h.Log.Warn("the tuning profile is not whole: %s", strings.Join(byKind(outcome.Differing), "; "))
	}
	return err
}

// followSteering gives the kernel's present default to the queues that took an earlier one when their interface was made.
func followSteering(h *host.Host, earlier string) (err error) {
	now := h.Text(profile.Steering)
	if now == earlier || strings.Trim(earlier, "0,") == "" {
		return nil
	}
	for _, link := range h.List("/sys/class/net", "*") {
		for _, queue := range h.List(link+"/queues", "rx-*") {
			if h.Text(queue+"/rps_cpus") == earlier {
				err = errors.Join(err, h.EditKernelValue(queue+"/rps_cpus", now))
			}
		}
	}
	return err
}

// byKind names once what is the same on each CPU.
func byKind(lines []string) []string {
	kinds := make([]string, len(lines))
	for i, line := range lines {
		kinds[i] = cpuNumber.ReplaceAllString(line, "${1}N")
	}
	return ordered.Unique(kinds)
}

var cpuNumber = regexp.MustCompile(`(/cpu|ksoftirqd/|ktimers/)[0-9]+`)

// Remove puts every value back, and takes the arguments out of the boot entries.
func (Feature) Remove(h *host.Host) error {
	boot, err := bootloader.Apply(h, bootloader.Request{Owner: owner})
	if boot.RebootRequired {
		h.Log.Warn("the kernel keeps its tuning arguments until the host is rebooted")
	}
	return errors.Join(err, set(h.As(owner), profile.Wanted{}))
}
