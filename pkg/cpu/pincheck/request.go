package pincheck

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
)

// reportLag is the longest that an agent takes to report a container that has started.
const reportLag = 30 * time.Second

// Request is what one running container asks of one pool.
type Request struct {
	agentreport.Workload
	Resource string
	Amount   int64
	started  time.Time
}

// Requests returns what a pod's running containers ask of the pools. It leaves out a pod that is being deleted, and the
// init containers that run to completion, of which kubelet tells the agent nothing.
func Requests(pod *corev1.Pod) (requests []Request) {
	if pod.DeletionTimestamp != nil {
		return nil
	}
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	add := func(container, resource string, amount int64) {
		if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == container && s.State.Running != nil }); i >= 0 && amount > 0 {
			who := agentreport.Workload{Namespace: pod.Namespace, Pod: pod.Name, Container: container}
			requests = append(requests, Request{who, resource, amount, statuses[i].State.Running.StartedAt.Time})
		}
	}
	for i, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if i < len(pod.Spec.InitContainers) && (c.RestartPolicy == nil || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways) {
			continue
		}
		for _, resource := range config.Resources {
			amount := c.Resources.Limits[corev1.ResourceName(resource)]
			add(c.Name, resource, amount.Value())
		}
	}
	for _, whole := range Demand(pod).Whole {
		add(whole.Container, string(corev1.ResourceCPU), whole.CPUs)
	}
	return requests
}

// Unmet says how the container lacks what it asks for, in words that follow its name, or is "". r is the report of its
// node, or nil where there is no agent.
func (q Request) Unmet(r *agentreport.Report) string {
	asks := fmt.Sprintf("asks for %d of %s", q.Amount, q.Resource)
	r = cmp.Or(r, &agentreport.Report{})
	switch _, offered := r.Offered[q.Resource]; {
	case q.Resource == string(corev1.ResourceCPU):
		if r.Mode != config.ModeKubelet {
			return ""
		}
	case q.Resource == config.CMKResource && r.Mode != config.ModeAgent:
		// The cores may be a real CMK's.
		return ""
	case !offered || r.Mode != config.ModeAgent:
		return asks + ", which the node does not have"
	}
	if r.Unaudited != "" || time.Since(q.started) < reportLag {
		return ""
	}
	pool := map[bool]string{true: agentreport.Shared, false: agentreport.Exclusive}[q.Resource == names.SharedPool]
	i := slices.IndexFunc(r.Holders, func(h agentreport.Holder) bool { return h.Workload == q.Workload && h.Pool == pool })
	if i < 0 {
		return asks + ", and kubelet gave it none"
	}
	have := len(r.Plan.Exclusive.Touching(r.Holders[i].CPUs))
	if r.Mode == config.ModeKubelet {
		have = r.Holders[i].CPUs.Size()
	}
	if pool == agentreport.Exclusive && int64(have) != q.Amount {
		return fmt.Sprintf("%s, and kubelet gave it %d", asks, have)
	}
	return ""
}
