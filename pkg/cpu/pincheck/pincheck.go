// Package pincheck compares a node's CPU pinning, as its agent has measured it, with what the inventory asks for.
package pincheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
)

const rerun, agentLog = "run cluster.yml", "see `journalctl -u pinion-agent` on the node"

// Node returns what is wrong with one node's pinning, given what its running containers ask for. The agent reads the
// containers' real cpusets, and the Node's allocatable shows whether the agent is still running.
func Node(s settings.Host, node *corev1.Node, requests []Request) (problems problem.List) {
	label, text := node.Labels[names.IsolationLabel], node.Annotations[agentreport.Annotation]
	switch {
	case !s.CPUIsolationEnabled && label != "":
		problems.Add("cpu_isolation_enabled", rerun, "is false, but the Node has the label %s", names.IsolationLabel)
		return problems
	case !s.CPUIsolationEnabled:
		return containers(nil, requests)
	case text == "":
		problems.Add("cpu_isolation_enabled", rerun, "is true, but no agent has reported on the Node%s", pending(node))
		return problems
	}
	r, err := agentreport.Parse(text)
	if err != nil {
		problems.Add("", rerun, "%v", err)
		return problems
	}
	if r.Mode != s.CPUPinningMode || r.Method != s.CPUIsolationMethod {
		problems.Add("", rerun, "the inventory has method %s and mode %s, but the node runs %s and %s%s",
			s.CPUIsolationMethod, s.CPUPinningMode, r.Method, r.Mode, pending(node))
	}
	if r.Mode == config.ModeKubelet && !r.HasShim() {
		problems.Add("", rerun, "ordinary pods can run on the exclusive CPUs%s", pending(node))
	}
	for _, check := range r.Failed() {
		problems.Add("", "run `pinion doctor`", "CPU isolation fails the check %s: %s%s", check.Name, check.Detail, pending(node))
	}
	if r.Verified() && label != r.Method {
		problems.Add("", agentLog, "CPU isolation is in force, but the label %s is %q", names.IsolationLabel, label)
	}
	for _, resource := range slices.Sorted(maps.Keys(r.Offered)) {
		if have := node.Status.Allocatable[corev1.ResourceName(resource)]; have.Value() != int64(r.Offered[resource]) {
			problems.Add("", agentLog, "the agent offered %d %s, but the Node has %d", r.Offered[resource], resource, have.Value())
		}
	}
	return append(problems, containers(r, requests)...)
}

// containers takes nil for the report of a node that has no agent.
func containers(r *agentreport.Report, requests []Request) (problems problem.List) {
	for _, request := range requests {
		if fault := request.Unmet(r); fault != "" {
			problems.Add("", "delete the pod, so that it is scheduled afresh", "%s %s", request.Workload, fault)
		}
	}
	if r == nil {
		return problems
	}
	if r.Unaudited != "" {
		problems.Add("", agentLog, "the agent cannot see where containers run: %s", r.Unaudited)
	}
	for _, intruder := range r.Intruders {
		problems.Add("", "recreate it", "%s can run on the exclusive CPUs %s, which it was not given", intruder, intruder.CPUs)
	}
	for _, holder := range r.Displaced {
		problems.Add("", "recreate it, with a runtime that runc or crun starts", "%s %s", holder.Workload, holder.Fault())
	}
	for _, holder := range r.Throttled {
		problems.Add("", agentLog, "%s holds CPUs %s under a CPU limit of %dm", holder.Workload, holder.CPUs, holder.LimitMillis)
	}
	return problems
}

// Caveat returns what a node that passes still has on its pools, or "".
func Caveat(node *corev1.Node) string {
	r, err := agentreport.Parse(node.Annotations[agentreport.Annotation])
	if err != nil {
		return ""
	}
	var caveats []string
	if r.Interrupts() != "" {
		caveats = append(caveats, "interrupts that cannot move: "+r.Interrupts())
	}
	if fault := r.Fault(agentreport.CheckTuning); fault != "" {
		caveats = append(caveats, "its tuning: "+fault)
	}
	if r.Stranded > 0 {
		caveats = append(caveats, fmt.Sprintf("exclusive CPUs that ordinary requests strand: %d", r.Stranded))
	}
	for _, core := range r.SharedCores() {
		caveats = append(caveats, "siblings: "+core.String())
	}
	for _, pod := range r.Split {
		caveats = append(caveats, fmt.Sprintf("a pod on several NUMA nodes: %s has %s", pod.Workload, pod.Where()))
	}
	return strings.Join(caveats, "; ")
}

func pending(node *corev1.Node) string {
	if text := node.Annotations[names.PendingAnnotation]; text != "" {
		return " (pending: " + text + ")"
	}
	return ""
}
