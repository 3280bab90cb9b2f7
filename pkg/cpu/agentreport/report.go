// Package agentreport defines what the pinning agent publishes on its Node, and what pinion status and doctor read.
//
// A report holds no time and no counter, so that it is written only when something has changed.
package agentreport

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
)

const (
	// Version is the report's format. Adding a field does not change it.
	Version = 1
	// Annotation is the Node annotation that holds the report as JSON.
	Annotation = "pinion.io/cpu-report"
	// Condition is the Node condition that is True while a check fails or an intruder runs.
	Condition = "CPUIsolationBroken"
	// CheckRuntime names the check that the engine starts every container through the shim.
	CheckRuntime = "runtime-shim"
	// CheckPools names the check that the pool file can be read and is the one that the agent offers.
	CheckPools = "pool-file"
	// CheckInterrupts names the check that no device interrupt is delivered to a pool.
	CheckInterrupts = "interrupts"
	// CheckTuning names the check that the kernel has the tuning profile's arguments and values.
	CheckTuning = "tuning"
	// CheckKubelet names the check that kubelet's CPU manager policy fits the mode.
	CheckKubelet = "kubelet-policy"
)

// The pools that a container can hold.
const (
	Shared    = "shared"
	Exclusive = "exclusive"
)

// Report is one node's CPUs as its agent sees them.
type Report struct {
	Version int `json:"version"`
	// Mode is cpu_pinning_mode: agent, kubelet or none.
	Mode string `json:"mode"`
	// Method is cpu_isolation_method: kernel or cpuset.
	Method string `json:"method"`
	// Resource is the name under which exclusive cores are offered. It is empty outside agent mode.
	Resource string `json:"resource,omitempty"`
	// Plan holds every online core, by pool, with its threads and NUMA node.
	Plan cpuplan.Plan `json:"plan"`

	// Offered is what the Node's allocatable should show. Where it shows none of that, the agent is down.
	Offered map[string]int `json:"offered,omitempty"`
	Holders []Holder       `json:"holders,omitempty"`
	// Checks that are not advisory must pass for the node to have its label and to offer anything.
	Checks    []Check     `json:"checks"`
	Intruders []Intruder  `json:"intruders,omitempty"`
	Displaced []Displaced `json:"displaced,omitempty"`
	Throttled []Throttled `json:"throttled,omitempty"`
	Warnings  []Warning   `json:"warnings,omitempty"`
	Split     []Split     `json:"split,omitempty"`
	// Stranded counts the free exclusive CPUs that ordinary requests keep from the scheduler, in kubelet mode.
	Stranded int `json:"stranded,omitempty"`
	// Unaudited says why the agent cannot see the containers. While it is set, what the report says of them is old.
	Unaudited string `json:"unaudited,omitempty"`
}

// Workload names a pod, or one of its containers.
type Workload struct {
	Namespace string `json:"namespace,omitempty"`
	Pod       string `json:"pod,omitempty"`
	Container string `json:"container,omitempty"`
}

// String returns namespace/pod/container, without the parts that are empty.
func (w Workload) String() string {
	return strings.Trim(w.Namespace+"/"+w.Pod+"/"+w.Container, "/")
}

// Holder is a container to which kubelet gave CPUs. One that asked for both pools is listed once for each.
type Holder struct {
	Workload
	Pool string      `json:"pool"`
	CPUs cpulist.Set `json:"cpus"`
}

// Check is one condition of isolation.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Advisory marks a check whose failure costs some jitter but leaves the pools usable.
	Advisory bool `json:"advisory,omitempty"`
	// Detail says what was seen, for a check that fails.
	Detail string `json:"detail,omitempty"`
}

// Intruder is a container whose cpuset holds exclusive CPUs that kubelet did not give it. Outside Kubernetes it has
// no Workload.
type Intruder struct {
	Workload
	// ID is the start of the engine's container id.
	ID string `json:"id"`
	// CPUs are the exclusive CPUs that it can run on and should not.
	CPUs cpulist.Set `json:"cpus"`
	// Unconfined is set where it can run on housekeeping too, as one does that was started without the shim.
	Unconfined bool `json:"unconfined,omitempty"`
}

// String names the intruder.
func (i Intruder) String() string {
	if i.Pod == "" {
		return "container " + i.ID
	}
	return i.Workload.String()
}

// Displaced is a holder whose cpuset lacks some of the CPUs that kubelet gave it.
type Displaced struct {
	Holder
	// On is where it runs.
	On cpulist.Set `json:"on"`
}

// Fault says what is wrong, after the holder's name.
func (d Displaced) Fault() string {
	return fmt.Sprintf("was given the %s CPUs %s, but runs on %s", d.Pool, d.CPUs, d.On)
}

// Throttled is a holder of exclusive cores under a CPU quota that the agent could not lift.
type Throttled struct {
	Workload
	CPUs cpulist.Set `json:"cpus"`
	// LimitMillis is the quota in thousandths of a CPU.
	LimitMillis int64 `json:"limitMillis"`
}

// Split is a pod whose exclusive CPUs, memory and devices are not all on one NUMA node.
type Split struct {
	Workload
	// Nodes has the NUMA nodes of each resource that kubelet has placed.
	Nodes map[string]cpulist.Set `json:"nodes"`
}

// Where lists them.
func (s Split) Where() string {
	var parts []string
	for _, resource := range slices.Sorted(maps.Keys(s.Nodes)) {
		parts = append(parts, fmt.Sprintf("%s on %s", resource, s.Nodes[resource]))
	}
	return strings.Join(parts, ", ")
}

// SharedCore is an exclusive core whose threads have several holders.
type SharedCore struct {
	CPUs    cpulist.Set `json:"cpus"`
	Holders []Workload  `json:"holders"`
}

// String names the core and its holders.
func (c SharedCore) String() string {
	var holders []string
	for _, holder := range c.Holders {
		holders = append(holders, holder.String())
	}
	return fmt.Sprintf("%s share the core %s", strings.Join(holders, " and "), c.CPUs)
}

// SharedCores returns those cores. Only kubelet mode gives out single threads.
func (r *Report) SharedCores() (shared []SharedCore) {
	for _, core := range r.Plan.Exclusive {
		c := SharedCore{CPUs: core.CPUs}
		for _, holder := range r.Holders {
			if holder.CPUs.Overlaps(core.CPUs) {
				c.Holders = append(c.Holders, holder.Workload)
			}
		}
		if len(c.Holders) > 1 {
			shared = append(shared, c)
		}
	}
	return shared
}

// Held returns the exclusive CPUs that some of these hold.
func Held(holders []Holder) (held cpulist.Set) {
	for _, holder := range holders {
		if holder.Pool == Exclusive {
			held = held.Union(holder.CPUs)
		}
	}
	return held
}

// Free returns the exclusive CPUs that nobody holds.
func (r *Report) Free() cpulist.Set { return r.Plan.Exclusive.CPUs().Difference(Held(r.Holders)) }

// FreeCores returns as many whole cores as a new pod can get, none of which is held or has an intruder.
func (r *Report) FreeCores() topology.Cores {
	cores := r.Plan.Exclusive.Within(r.Free())
	for _, intruder := range r.Intruders {
		cores = cores.Outside(intruder.CPUs)
	}
	for len(cores) > 0 && cores.CPUs().Size() > r.Free().Size()-r.Stranded {
		cores = cores[1:]
	}
	return cores
}

// HasShim reports whether the agent watches a shim, and so audits where containers run. The first release had none in kubelet mode.
func (r *Report) HasShim() bool {
	return r.Mode == "agent" || slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Name == CheckRuntime })
}

// Warning is a risk that has broken nothing yet.
type Warning struct {
	Workload
	Message string `json:"message"`
}

// Parse reads a report from its annotation.
func Parse(annotation string) (*Report, error) {
	var r Report
	if err := json.Unmarshal([]byte(annotation), &r); err != nil {
		return nil, fmt.Errorf("annotation %s: %w", Annotation, err)
	}
	if r.Version != Version {
		return nil, fmt.Errorf("annotation %s has format version %d, and this program reads %d", Annotation, r.Version, Version)
	}
	return &r, nil
}

// Failed returns the checks that keep the node from offering its pools.
func (r *Report) Failed() []Check {
	var failed []Check
	for _, check := range r.Checks {
		if !check.OK && !check.Advisory {
			failed = append(failed, check)
		}
	}
	return failed
}

// Interrupts describes those that stay on the pools, or is "".
func (r *Report) Interrupts() string { return r.Fault(CheckInterrupts) }

// Fault returns the detail of a check that fails, or "".
func (r *Report) Fault(name string) string {
	for _, check := range r.Checks {
		if check.Name == name && !check.OK {
			return check.Detail
		}
	}
	return ""
}

// Verified reports whether no check that is required fails.
func (r *Report) Verified() bool { return len(r.Failed()) == 0 }
