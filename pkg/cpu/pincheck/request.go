package pincheck

import (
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
	add := func(c *corev1.Container, statuses []corev1.ContainerStatus) {
		for _, resource := range config.Resources {
			amount := c.Resources.Limits[corev1.ResourceName(resource)]
			if amount.IsZero() {
				continue
			}
			if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == c.Name && s.State.Running != nil }); i >= 0 {
				who := agentreport.Workload{Namespace: pod.Namespace, Pod: pod.Name, Container: c.Name}
				requests = append(requests, Request{who, resource, amount.Value(), statuses[i].State.Running.StartedAt.Time})
			}
		}
	}
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			add(c, pod.Status.InitContainerStatuses)
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i], pod.Status.ContainerStatuses)
	}
	return requests
}

// Unmet says how the container lacks what it asks for, in words that follow its name, or is "". r is the report of its
// node, or nil where there is no agent.
func (q Request) Unmet(r *agentreport.Report) string {
	asks := fmt.Sprintf("asks for %d of %s", q.Amount, q.Resource)
	if r == nil || r.Mode != config.ModeAgent {
		if q.Resource == config.CMKResource {
			// The cores may be a real CMK's.
			return ""
		}
		return asks + ", which the node does not have"
	}
	if _, offered := r.Offered[q.Resource]; !offered {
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
	if have := len(r.Plan.Exclusive.Touching(r.Holders[i].CPUs)); pool == agentreport.Exclusive && int64(have) != q.Amount {
		return fmt.Sprintf("%s, and kubelet gave it %d", asks, have)
	}
	return ""
}
