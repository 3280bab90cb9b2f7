// Package verify proves from /sys and /proc that a host is isolated as planned. It changes nothing and runs nothing.
package verify

import (
	"fmt"
	"strings"

	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/isolation/interrupts"
)

// The values of cpu_isolation_method, and of the label pinion.io/cpu-isolation.
const (
	MethodKernel = "kernel"
	MethodCpuset = "cpuset"
)

// Want is the isolation that a host should have.
type Want struct {
	// Method is MethodKernel or MethodCpuset.
	Method string       `json:"method"`
	Plan   cpuplan.Plan `json:"plan"`
	// Domain says that the exclusive cores are outside the scheduler's load balancing.
	Domain bool `json:"domain,omitempty"`
	// Adopted says that the kernel's arguments are someone else's, so any kind of isolation of the exclusive cores will do.
	Adopted bool `json:"adopted,omitempty"`
}

// Check is one comparison of the host with the plan.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Advisory marks a check whose failure costs some jitter but leaves the pools usable.
	Advisory bool   `json:"advisory,omitempty"`
	Want     string `json:"want"`
	Got      string `json:"got"`
}

func (c Check) String() string { return fmt.Sprintf("%s: want %s, got %s", c.Name, c.Want, c.Got) }

// Report is every check of one host, in a fixed order.
type Report []Check

// OK reports whether the host may offer its pools: every check that is not advisory passed.
func (r Report) OK() bool { return r.Err() == nil }

// Err names the checks that keep the host from offering its pools, or is nil.
func (r Report) Err() error {
	var failed []string
	for _, check := range r {
		if !check.OK && !check.Advisory {
			failed = append(failed, check.String())
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("the host is not isolated as planned (%s)", strings.Join(failed, "; "))
}

// Run checks the host under root, which is "/" for this machine. A file that cannot be read fails its check.
func Run(root string, want Want) Report {
	m := machine{root}
	report := Report{m.cores(want.Plan)}
	switch {
	case want.Method == MethodCpuset:
		report = append(report, m.initAffinity(want.Plan, advisory))
	case want.Method != MethodKernel:
		return Report{{Name: "method", Want: MethodKernel + " or " + MethodCpuset, Got: fmt.Sprintf("%q", want.Method)}}
	case want.Adopted:
		report = append(report, m.adopted(want.Plan), m.irqAffinity(want.Plan, advisory), m.initAffinity(want.Plan, advisory))
	default:
		report = append(report, m.managedIRQ(want.Plan), m.domain(want), m.tickless(want.Plan),
			m.irqAffinity(want.Plan, required), m.initAffinity(want.Plan, required))
	}
	report = append(report, m.workqueues(want.Plan))
	if HasCpusets(root) {
		report = append(report, m.hostSlices(want.Plan))
	}
	if interrupts.Own(root) {
		report = append(report, m.interrupts(want.Plan))
	}
	return report
}
