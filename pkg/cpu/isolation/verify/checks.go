package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
)

// WorkqueueMask holds the CPUs that may run the kernel's unbound work.
const WorkqueueMask = "/sys/devices/virtual/workqueue/cpumask"

const (
	advisory = true
	required = false
)

type machine struct{ root string }

// cores notices a CPU that went offline or came online, and a change of SMT in the firmware that renumbered the threads.
func (m machine) cores(plan cpuplan.Plan) Check {
	planned := plan.Cores()
	check := Check{Name: "cores", Want: fmt.Sprintf("%d cores on CPUs %s", len(planned), planned.CPUs())}
	online, err := topology.ReadList(m.root, topology.CPUDir+"/online")
	if err != nil || !online.Equal(planned.CPUs()) {
		check.Got = "CPUs " + show(online, err)
		return check
	}
	// The agent runs this every few seconds, so it reads one file for each core and not the whole topology.
	for _, core := range planned {
		siblings, err := topology.ReadList(m.root, fmt.Sprintf("%s/cpu%d/topology/thread_siblings_list", topology.CPUDir, core.CPUs.First()))
		if siblings = siblings.Intersection(online); err != nil || !siblings.Equal(core.CPUs) {
			check.Got = fmt.Sprintf("a core with threads %s in place of %s", show(siblings, err), core.CPUs)
			return check
		}
	}
	check.Got = check.Want
	check.OK = true
	return check
}

// managedIRQ has only the command line to go by: the kernel shows this kind of isolation nowhere else.
func (m machine) managedIRQ(plan cpuplan.Plan) Check {
	cpus, err := m.isolCPUs("managed_irq")
	return exactly("isolcpus", plan.Exclusive.CPUs(), cpus, err)
}

func (m machine) domain(want Want) Check {
	var unbalanced cpulist.Set
	if want.Domain {
		unbalanced = want.Plan.Exclusive.CPUs()
	}
	cpus, err := m.optionalList("isolated")
	return exactly("domain", unbalanced, cpus, err)
}

func (m machine) tickless(plan cpuplan.Plan) Check {
	cpus, err := m.optionalList("nohz_full")
	return exactly("nohz_full", plan.Exclusive.CPUs(), cpus, err)
}

func (m machine) adopted(plan cpuplan.Plan) Check {
	found, err := Isolated(m.root)
	want := plan.Exclusive.CPUs()
	return Check{Name: "isolated", Want: "at least " + show(want, nil), Got: show(found.CPUs, err), OK: err == nil && want.IsSubsetOf(found.CPUs)}
}

func (m machine) irqAffinity(plan cpuplan.Plan, isAdvisory bool) Check {
	cpus, err := m.mask("/proc/irq/default_smp_affinity")
	return offPools("irqaffinity", plan, cpus, err, isAdvisory)
}

func (m machine) workqueues(plan cpuplan.Plan) Check {
	cpus, err := m.mask(WorkqueueMask)
	return offPools("workqueues", plan, cpus, err, advisory)
}

func (m machine) initAffinity(plan cpuplan.Plan, isAdvisory bool) Check {
	var cpus cpulist.Set
	status, err := os.ReadFile(filepath.Join(m.root, "/proc/1/status"))
	if err == nil {
		_, list, _ := strings.Cut(string(status), "Cpus_allowed_list:")
		list, _, _ = strings.Cut(list, "\n")
		cpus, err = cpulist.Parse(list)
	}
	return offPools("systemd", plan, cpus, err, isAdvisory)
}

func exactly(name string, want, got cpulist.Set, err error) Check {
	return Check{Name: name, Want: show(want, nil), Got: show(got, err), OK: err == nil && got.Equal(want)}
}

// offPools does not ask for a subset of housekeeping, because masks also hold CPUs that are possible but offline.
func offPools(name string, plan cpuplan.Plan, got cpulist.Set, err error, isAdvisory bool) Check {
	pools := plan.Exclusive.CPUs().Union(plan.Shared.CPUs())
	return Check{
		Name: name, Advisory: isAdvisory, OK: err == nil && !got.IsEmpty() && !got.Overlaps(pools),
		Want: "within " + plan.Housekeeping.CPUs().String(), Got: show(got, err),
	}
}

func show(cpus cpulist.Set, err error) string {
	switch {
	case err != nil:
		return err.Error()
	case cpus.IsEmpty():
		return "none"
	}
	return cpus.String()
}

func (m machine) mask(path string) (cpulist.Set, error) {
	data, err := os.ReadFile(filepath.Join(m.root, path))
	if err != nil {
		return cpulist.Set{}, err
	}
	return cpulist.ParseMask(string(data))
}

// optionalList reads a list that a kernel built without the feature does not have.
func (m machine) optionalList(name string) (cpulist.Set, error) {
	cpus, err := topology.ReadList(m.root, topology.CPUDir+"/"+name)
	if errors.Is(err, fs.ErrNotExist) {
		return cpulist.Set{}, nil
	}
	return cpus, err
}

// isolCPUs returns the CPUs of the running isolcpus arguments that have the flag. Like the kernel, it drops an
// argument that is malformed or names a CPU beyond the last possible one.
func (m machine) isolCPUs(flag string) (cpulist.Set, error) {
	line, err := kernelargs.Running(m.root)
	if err != nil {
		return cpulist.Set{}, err
	}
	possible, err := topology.ReadList(m.root, topology.CPUDir+"/possible")
	if err != nil {
		return cpulist.Set{}, err
	}
	var cpus cpulist.Set
	for _, arg := range line.WithKeys("isolcpus") {
		_, value := kernelargs.Split(arg)
		isol, err := kernelargs.ParseIsolCPUs(value, possible.Last())
		if err == nil && isol.Has(flag) && isol.CPUs.IsSubsetOf(possible) {
			cpus = cpus.Union(isol.CPUs)
		}
	}
	return cpus, nil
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
	m := machine{root}
	domain, domainErr := m.optionalList("isolated")
	tickless, ticklessErr := m.optionalList("nohz_full")
	managed, managedErr := m.isolCPUs("managed_irq")
	return Isolation{CPUs: domain.Union(tickless, managed), Domain: domain}, errors.Join(domainErr, ticklessErr, managedErr)
}
