package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/cli/cpumap"
	"pinion/pkg/cli/screen"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/tuning/knob"
	"pinion/pkg/cpu/tuning/profile"
)

// cpuPlanReport is what `pinion cpu plan` prints.
type cpuPlanReport struct {
	request       cpuplan.Request
	plan          cpuplan.Plan
	loadBalancing bool
	tuning        string
	// kept are the running kernel's arguments, where its isolated cores are the plan.
	kept kernelargs.Line
}

// adopt asks for the whole cores that the running kernel isolates, if there are any.
func (r *cpuPlanReport) adopt(root string, machine topology.Topology) error {
	isolated, err := verify.Isolated(root)
	cores := machine.Cores.Within(isolated.CPUs)
	if err != nil || len(cores) == 0 {
		return err
	}
	running, err := kernelargs.Running(root)
	r.request.Exclusive, r.request.Tickless = cpuplan.Size{CPUs: cores.CPUs().String()}, false
	r.kept, r.loadBalancing = running.WithKeys(kernelargs.IsolationKeys...), isolated.Domain.IsEmpty()
	return err
}

func (r cpuPlanReport) kernelArgs() kernelargs.Line {
	if r.kept != nil {
		return slices.Concat(r.kept, profile.Args(r.tuning))
	}
	return slices.Concat(r.plan.KernelArgs(!r.loadBalancing), profile.Args(r.tuning))
}

func (r cpuPlanReport) knobs() []knob.Knob { return profile.Knobs(r.tuning, "", r.plan) }

// affinity is empty unless the arguments leave systemd's affinity to its configuration.
func (r cpuPlanReport) affinity() string {
	if r.kept != nil {
		return ""
	}
	return r.kernelArgs().AffinityForConfig().String()
}

func (r cpuPlanReport) groupVars() []string {
	vars := []string{"cpu_isolation_enabled: true"}
	if exclusive := r.request.Exclusive; r.kept == nil {
		vars = append(vars, fmt.Sprintf("cpu_isolation_exclusive_%s: %s", exclusive.Unit(), exclusive))
	}
	if shared := r.request.Shared; len(r.plan.Shared) > 0 {
		vars = append(vars, fmt.Sprintf("cpu_isolation_shared_%s: %s", shared.Unit(), shared))
	}
	if r.request.Layout == cpuplan.Spread {
		vars = append(vars, "cpu_isolation_layout: "+cpuplan.Spread)
	}
	if !r.loadBalancing {
		vars = append(vars, "cpu_isolation_load_balancing: false")
	}
	if r.tuning != profile.None {
		vars = append(vars, "cpu_tuning_profile: "+r.tuning)
	}
	return vars
}

func (r cpuPlanReport) writeJSON(w io.Writer) error {
	return screen.WriteJSON(w, struct {
		Housekeeping cpulist.Set `json:"housekeeping"`
		Shared       cpulist.Set `json:"shared"`
		Exclusive    cpulist.Set `json:"exclusive"`
		KernelArgs   []string    `json:"kernel_args"`
		Affinity     string      `json:"systemd_cpu_affinity,omitempty"`
		Tuning       []knob.Knob `json:"tuning,omitempty"`
	}{r.plan.Housekeeping.CPUs(), r.plan.Shared.CPUs(), r.plan.Exclusive.CPUs(), append([]string{}, r.kernelArgs()...), r.affinity(), r.knobs()})
}

func (r cpuPlanReport) text(style screen.Style) string {
	drawing, title := cpumap.Draw(r.plan, style, cpulist.Set{}, nil), "Kernel arguments"
	switch {
	case len(r.plan.Exclusive)+len(r.plan.Shared) == 0:
		return drawing + "\nNo core is isolated. Ask for some with --exclusive-cores N.\n"
	case r.kept != nil:
		title += ", kept as this kernel has them"
	}
	args := strings.Join(r.kernelArgs(), "\n  ")
	if cpus := r.affinity(); cpus != "" {
		args += "\n\nsystemd's configuration:\n  CPUAffinity=" + cpus
	}
	if r.tuning != profile.None {
		args += "\n\nSet on the running kernel, where it has them:"
	}
	for _, k := range r.knobs() {
		if args += "\n  " + k.Name() + " = " + k.Value; k.Since != "" {
			args += " (from Linux " + k.Since + ")"
		}
	}
	return fmt.Sprintf("%s\n%s:\n  %s\n\ngroup_vars:\n%s\n", drawing, title, args, strings.Join(r.groupVars(), "\n"))
}
