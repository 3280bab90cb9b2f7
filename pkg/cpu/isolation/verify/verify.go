// Package verify proves from /sys and /proc that a host is isolated as planned. It changes nothing and runs nothing.
package verify

import (
	"fmt"
	"strconv"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/agentreport"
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

// Report is every check of one host, in a fixed order.
type Report []agentreport.Check

// OK reports whether the host may offer its pools: every check that is not advisory passed.
func (r Report) OK() bool { return r.Err() == nil }

// Err names the checks that keep the host from offering its pools, or is nil.
func (r Report) Err() error {
	var failed []string
	for _, check := range r {
		if !check.OK && !check.Advisory {
			failed = append(failed, check.Name+": "+check.Detail)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("the host is not isolated as planned (%s)", strings.Join(failed, "; "))
}

// Run checks the host under root, which is "/" for this machine. A file that cannot be read fails its check.
func Run(root string, want Want) Report {
	m, exclusive := machine{root, want.Plan}, want.Plan.Exclusive.CPUs()
	report := Report{m.cores()}
	switch {
	case want.Method == MethodCpuset:
		report = append(report, m.offPools("systemd", m.initAffinity(), advisory))
	case want.Method != MethodKernel:
		return Report{outcome("method", false, required, MethodKernel+" or "+MethodCpuset, strconv.Quote(want.Method))}
	case want.Adopted:
		report = append(report, m.adopted(),
			m.offPools("irqaffinity", m.mask(defaultIRQMask), advisory),
			m.offPools("systemd", m.initAffinity(), advisory))
	default:
		var unbalanced cpulist.Set
		if want.Domain {
			unbalanced = exclusive
		}
		report = append(report,
			exactly("isolcpus", exclusive, m.managedIRQ()),
			exactly("domain", unbalanced, m.list("isolated")),
			exactly("nohz_full", exclusive, m.list("nohz_full")),
			m.offPools("irqaffinity", m.mask(defaultIRQMask), required),
			m.offPools("systemd", m.initAffinity(), required))
	}
	report = append(report, m.offPools("workqueues", m.mask(WorkqueueMask), advisory))
	if HasCpusets(root) {
		report = append(report, m.hostSlices())
	}
	if interrupts.Own(root) {
		// This is advisory, because every NVMe drive has a queue for each CPU, whose interrupt the kernel lets nobody move.
		report = append(report, m.noneLoose(agentreport.CheckInterrupts, interrupts.OnPools(root, want.Plan)))
	}
	return report
}
