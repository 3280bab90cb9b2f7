package verify

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
)

// WorkqueueMask holds the CPUs that may run the kernel's unbound work.
const WorkqueueMask = "/sys/devices/virtual/workqueue/cpumask"

const defaultIRQMask = "/proc/irq/default_smp_affinity"

const (
	advisory = true
	required = false
)

// machine is the host under root, and the plan that it should follow.
type machine struct {
	root string
	plan cpuplan.Plan
}

// reading is the CPUs that the kernel shows in one place, or why they cannot be read.
type reading struct {
	cpus cpulist.Set
	err  error
}

func read(cpus cpulist.Set, err error) reading { return reading{cpus, err} }

func (r reading) String() string {
	if r.err != nil {
		return r.err.Error()
	}
	return cmp.Or(r.cpus.String(), "none")
}

func outcome(name string, ok, isAdvisory bool, want, got any) agentreport.Check {
	check := agentreport.Check{Name: name, OK: ok, Advisory: isAdvisory}
	if !ok {
		check.Detail = fmt.Sprintf("want %s, got %s", want, got)
	}
	return check
}

// cores notices a CPU that went offline or came online, and a change of SMT in the firmware that renumbered the threads.
func (m machine) cores() agentreport.Check {
	planned := m.plan.Cores()
	want := fmt.Sprintf("%d cores on CPUs %s", len(planned), planned.CPUs())
	online, err := topology.ReadList(m.root, topology.CPUDir+"/online")
	if err != nil || !online.Equal(planned.CPUs()) {
		return outcome("cores", false, required, want, "CPUs "+read(online, err).String())
	}
	// The agent runs this every few seconds, so it reads one file for each core and not the whole topology.
	for _, core := range planned {
		siblings, err := topology.ReadList(m.root, fmt.Sprintf("%s/cpu%d/topology/thread_siblings_list", topology.CPUDir, core.CPUs.First()))
		if siblings = siblings.Intersection(online); err != nil || !siblings.Equal(core.CPUs) {
			got := fmt.Sprintf("a core with threads %s in place of %s", read(siblings, err), core.CPUs)
			return outcome("cores", false, required, want, got)
		}
	}
	return agentreport.Check{Name: "cores", OK: true}
}

func (m machine) adopted() agentreport.Check {
	found, err := Isolated(m.root)
	want := m.plan.Exclusive.CPUs()
	ok := err == nil && want.IsSubsetOf(found.CPUs)
	return outcome("isolated", ok, required, "at least "+read(want, nil).String(), read(found.CPUs, err))
}

func exactly(name string, want cpulist.Set, got reading) agentreport.Check {
	return outcome(name, got.err == nil && got.cpus.Equal(want), required, read(want, nil), got)
}

// offPools does not ask for a subset of housekeeping, because masks also hold CPUs that are possible but offline.
func (m machine) offPools(name string, got reading, isAdvisory bool) agentreport.Check {
	ok := got.err == nil && !got.cpus.IsEmpty() && !got.cpus.Overlaps(m.plan.Isolated())
	return outcome(name, ok, isAdvisory, "within "+m.plan.Housekeeping.CPUs().String(), got)
}

func (m machine) initAffinity() reading {
	status, err := os.ReadFile(filepath.Join(m.root, "/proc/1/status"))
	if err != nil {
		return reading{err: err}
	}
	_, list, _ := strings.Cut(string(status), "Cpus_allowed_list:")
	list, _, _ = strings.Cut(list, "\n")
	return read(cpulist.Parse(list))
}

func (m machine) mask(path string) reading {
	data, err := os.ReadFile(filepath.Join(m.root, path))
	if err != nil {
		return reading{err: err}
	}
	return read(cpulist.ParseMask(string(data)))
}

func (m machine) list(name string) reading {
	return read(topology.ReadOptionalList(m.root, topology.CPUDir+"/"+name))
}

// managedIRQ has only the command line to go by: the kernel shows this kind of isolation nowhere else. Like the kernel,
// it drops an argument that is malformed or names a CPU beyond the last possible one.
func (m machine) managedIRQ() (found reading) {
	line, err := kernelargs.Running(m.root)
	if err != nil {
		return reading{err: err}
	}
	possible, err := topology.ReadList(m.root, topology.CPUDir+"/possible")
	if err != nil {
		return reading{err: err}
	}
	for _, arg := range line.WithKeys("isolcpus") {
		_, value := kernelargs.Split(arg)
		isol, err := kernelargs.ParseIsolCPUs(value, possible.Last())
		if err == nil && isol.Has("managed_irq") && isol.CPUs.IsSubsetOf(possible) {
			found.cpus = found.cpus.Union(isol.CPUs)
		}
	}
	return found
}

// Isolation is what a running kernel isolates.
type Isolation struct {
	// CPUs are isolated in any way: from load balancing, from the tick or from managed interrupts.
	CPUs cpulist.Set
	// Domain are those outside load balancing.
	Domain cpulist.Set
}

// Isolated returns what the kernel under root isolates, whoever asked for it.
func Isolated(root string) (Isolation, error) {
	m := machine{root: root}
	domain, tickless, managed := m.list("isolated"), m.list("nohz_full"), m.managedIRQ()
	found := Isolation{CPUs: domain.cpus.Union(tickless.cpus, managed.cpus), Domain: domain.cpus}
	return found, errors.Join(domain.err, tickless.err, managed.err)
}
