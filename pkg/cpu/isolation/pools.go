package isolation

import (
	"errors"
	"fmt"
	"strconv"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/host"
)

// Planned returns the isolation that the settings ask of the host, and changes nothing.
// Its error is a problem.List. With isolation off it returns the zero value.
func Planned(h *host.Host, s *settings.Host) (verify.Want, error) {
	if !s.CPUIsolationEnabled {
		return verify.Want{}, nil
	}
	want, problems := planPools(h, s)
	return want, problems.On(s.Name).Err()
}

func planPools(h *host.Host, s *settings.Host) (want verify.Want, problems problem.List) {
	machine, err := topology.Read(h.Root)
	if err != nil {
		problems.Add("cpu_isolation_enabled", "mount /sys on the host", "the CPU topology cannot be read: %v", err)
		return want, problems
	}
	want.Method = s.CPUIsolationMethod
	kernel := want.Method == verify.MethodKernel
	if kernel && kernelargs.Line(s.CPUIsolationExtraKernelArgs).Has("nosmt") {
		machine = machine.WithoutSMT()
	}
	request := cpuplan.Request{
		Exclusive: sizeOf(s.CPUIsolationExclusiveCores, s.CPUIsolationExclusiveCPUs),
		Shared:    sizeOf(s.CPUIsolationSharedCores, s.CPUIsolationSharedCPUs),
		Layout:    s.CPUIsolationLayout,
	}
	if request.FirstNode, problems = nearNode(h, s.CPUIsolationNear, machine); problems != nil {
		return want, problems
	}
	isolated, err := verify.Isolated(h.Root)
	if want.Adopted = !s.CPUIsolationExclusiveCores.IsSet() && s.CPUIsolationExclusiveCPUs == ""; want.Adopted {
		if request.Exclusive, problems = adopt(h, machine, request.Shared, isolated, err); problems != nil {
			return want, problems
		}
	}
	request.Tickless = kernel && !want.Adopted
	if want.Plan, err = cpuplan.New(machine, request); err != nil {
		return want, explain(err)
	}
	if want.Domain = !s.CPUIsolationLoadBalancing; !request.Tickless {
		// The kernel keeps the arguments that it has, so the pools must suit them. Pinion's own are on their way out.
		if owned, retired, _ := ownIsolation(h); !want.Adopted && len(owned)+len(retired) > 0 {
			isolated.Domain = cpulist.Set{}
		}
		want.Domain = isolated.Domain.Overlaps(want.Plan.Exclusive.CPUs())
		problems = checkDomain(h, s, want.Plan, isolated.Domain)
	}
	return want, problems
}

func sizeOf(count settings.Count, list settings.CPUList) cpuplan.Size {
	return cpuplan.Size{CPUs: string(list), PerNode: count.PerNode, Cores: count.Sum()}
}

func explain(err error) (problems problem.List) {
	var refusals cpuplan.Refusals
	if !errors.As(err, &refusals) {
		problems.Add("cpu_isolation_enabled", "", "%v", err)
	}
	for _, r := range refusals {
		prefix := "cpu_isolation_" + r.Pool + "_"
		fix := fmt.Sprintf("the nearest request that works is %s%s: %s", prefix, r.Nearest.Unit(), r.Nearest)
		problems.Add(prefix+r.Asked.Unit(), fix, "%s", r.Reason)
	}
	return problems
}

// adopt makes the exclusive pool of the whole cores that the running kernel isolates, less those listed as shared.
func adopt(h *host.Host, machine topology.Topology, shared cpuplan.Size, isolated verify.Isolation, err error) (size cpuplan.Size, problems problem.List) {
	const variable, fix = "cpu_isolation_exclusive_cores", "set it to a number of cores (0 for a shared pool alone), or set cpu_isolation_exclusive_cpus"
	whole := machine.Cores.Within(isolated.CPUs)
	halves := isolated.CPUs.Intersection(machine.Cores.CPUs()).Difference(whole.CPUs())
	switch {
	case err != nil:
		problems.Add(variable, fix, "is not set, and what the running kernel isolates cannot be read: %v", err)
	case len(whole) == 0 && halves.IsEmpty():
		problems.Add(variable, fix, "is not set, and the running kernel isolates no CPUs to use in its place")
	case len(whole) == 0:
		problems.Add(variable, fix, "is not set, and the running kernel isolates no whole core, only the threads %s", halves)
	case !halves.IsEmpty():
		h.Log.Warn("the kernel isolates CPUs %s without their sibling threads, so their cores stay in housekeeping", halves)
	}
	// The planner reports a list that does not parse.
	listed, _ := cpulist.ParseFor(shared.CPUs, machine.Cores.CPUs().Last())
	return cpuplan.Size{CPUs: whole.Outside(listed).CPUs().String()}, problems
}

func checkDomain(h *host.Host, s *settings.Host, plan cpuplan.Plan, domain cpulist.Set) (problems problem.List) {
	if cpus := domain.Intersection(plan.Shared.CPUs()); !cpus.IsEmpty() {
		problems.Add("cpu_isolation_shared_"+sizeOf(s.CPUIsolationSharedCores, s.CPUIsolationSharedCPUs).Unit(),
			"choose shared cores outside "+domain.String(),
			"takes CPUs %s, which the running kernel keeps out of load balancing, so that containers would pile up on one of them", cpus)
	}
	if cpus := domain.Intersection(plan.Exclusive.CPUs()); !cpus.IsEmpty() && s.CPUIsolationLoadBalancing {
		h.Log.Warn("the running kernel keeps CPUs %s out of load balancing (isolcpus with domain, or with no flags): "+
			"a container's threads stay on one CPU unless it pins each. If that is meant, set cpu_isolation_load_balancing: false", cpus)
	}
	return problems
}

// nearNode returns the NUMA node of an interface's device. Bonds, bridges and VLANs lead to theirs through lower_ links.
func nearNode(h *host.Host, name string, machine topology.Topology) (first *int, problems problem.List) {
	if name == "" {
		return nil, nil
	}
	dir := "/sys/class/net/" + name
	if !h.Exists(dir) {
		problems.Add("cpu_isolation_near", "name an interface that `ip link` lists; one bound to vfio-pci has none, so give a count for each NUMA node instead",
			"the host has no interface %s", name)
		return nil, problems
	}
	nodes := ordered.Unique(deviceNodes(h, dir, 0))
	switch {
	case len(machine.Cores.Nodes()) == 1:
		return nil, nil
	case len(nodes) == 0 || len(machine.Cores.OnNode(nodes[0])) == 0:
		problems.Add("cpu_isolation_near", "name a physical interface, or give cpu_isolation_exclusive_cores a count for each NUMA node",
			"the kernel puts %s on no NUMA node that has CPUs", name)
		return nil, problems
	case len(nodes) > 1:
		h.Log.Warn("cpu_isolation_near: %s has devices on NUMA nodes %v; the pools start on node %d", name, nodes, nodes[0])
	}
	return &nodes[0], nil
}

func deviceNodes(h *host.Host, dir string, depth int) []int {
	// A virtio interface's PCI device is one level further up.
	for _, file := range []string{"/device/numa_node", "/device/../numa_node"} {
		if node, err := strconv.Atoi(h.Text(dir + file)); err == nil && node >= 0 {
			return []int{node}
		}
	}
	const kernelMaxNesting = 8
	var nodes []int
	for _, lower := range h.List(dir, "lower_*") {
		if depth < kernelMaxNesting {
			nodes = append(nodes, deviceNodes(h, lower, depth+1)...)
		}
	}
	return nodes
}
