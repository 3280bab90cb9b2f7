package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/demand"
)

func inMode(n *clusterview.Node, mode string) bool {
	return n != nil && n.Report != nil && n.Report.Mode == mode
}

// eachKubeletMode visits the nodes in that mode with the sum of their pods' ordinary requests, and the pods that ask the most.
func (e *exam) eachKubeletMode(visit func(n *clusterview.Node, millis int64, largest string)) {
	asking := map[string][]*clusterview.Pod{}
	for _, pod := range e.Pods {
		if n := e.Node(pod.Node); pod.Demand.OrdinaryMillis > 0 && inMode(n, config.ModeKubelet) && n.Report.HasShim() {
			asking[pod.Node] = append(asking[pod.Node], pod)
		}
	}
	for _, n := range e.Nodes {
		pods := asking[n.Name]
		slices.SortStableFunc(pods, func(a, b *clusterview.Pod) int { return cmp.Compare(b.Demand.OrdinaryMillis, a.Demand.OrdinaryMillis) })
		var millis int64
		var named []string
		for _, pod := range pods {
			millis, named = millis+pod.Demand.OrdinaryMillis, append(named, fmt.Sprintf("%s (%dm)", pod, pod.Demand.OrdinaryMillis))
		}
		if millis > 0 {
			visit(n, millis, problem.Some(named))
		}
	}
}

const keepOthersOff = "Move those pods to other nodes, and keep them off with cpu_pinning_taint: true"

func (e *exam) housekeepingFull() {
	e.eachKubeletMode(func(n *clusterview.Node, millis int64, largest string) {
		if cpus := n.Report.Plan.Housekeeping.CPUs(); millis > 1000*int64(cpus.Size()) {
			e.add(Finding{
				Node: n.Name, Evidence: fmt.Sprintf("Ordinary pods request %dm of cpu, and share the housekeeping CPUs %s, which the scheduler does not know: %s.", millis, cpus, largest),
				Fix: keepOthersOff + ", or lower cpu_isolation_exclusive_cores.",
			})
		}
	})
}

func (e *exam) stranded() {
	e.eachKubeletMode(func(n *clusterview.Node, millis int64, largest string) {
		free := n.Report.Free().Size()
		if stranded := demand.Stranded(millis, free); stranded > 0 && !e.faults[fault{"housekeeping-full", n.Name}] {
			e.add(Finding{
				Severity: Warning, Node: n.Name,
				Evidence: fmt.Sprintf("The scheduler cannot give out %d of the %d free exclusive CPUs, because ordinary pods request %dm of cpu: %s.", stranded, free, millis, largest),
				Fix:      keepOthersOff + ", or have them request no cpu.",
			})
		}
	})
}

// notPinned covers a pod that waits too, where the cluster has exclusive cores that only the agent gives out.
func (e *exam) notPinned() {
	idle := slices.ContainsFunc(e.Nodes, func(n *clusterview.Node) bool { return inMode(n, config.ModeAgent) && len(n.Report.Plan.Exclusive) > 0 })
	eachPod(func(e *exam, pod *clusterview.Pod) {
		evidence := pod.Demand.Unpinned()
		switch {
		case evidence == "":
			return
		case idle && strings.Contains(pod.Unschedulable, "Insufficient cpu"):
			evidence += " The scheduler finds no node with that much cpu."
		case !inMode(e.Node(pod.Node), config.ModeAgent):
			return
		}
		e.add(Finding{Severity: Warning, Node: pod.Node, Pod: pod.String(), Evidence: evidence, Fix: demand.BothWays})
	})(e)
}
