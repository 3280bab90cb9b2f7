package multus

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/attachment"
)

var runningPods = metav1.ListOptions{FieldSelector: "status.phase=Running"}

// Audit returns a problem for each running pod on these nodes that asked for a network and lacks it.
func Audit(ctx context.Context, c *apiclient.Client, nodes []string) (problems problem.List, err error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	audited := sets.New(nodes...)
	err = c.EachPod(ctx, runningPods, func(pod *corev1.Pod) {
		if !audited.Has(pod.Spec.NodeName) {
			return
		}
		found := problem.Problem{Host: pod.Spec.NodeName, Fix: fmt.Sprintf("kubectl -n %s delete pod %s", pod.Namespace, pod.Name)}
		if missing, err := attachment.Missing(pod); err != nil {
			found.Message, found.Fix = fmt.Sprintf("the pod %s/%s: %v", pod.Namespace, pod.Name, err), "correct its annotation, then "+found.Fix
		} else if len(missing) > 0 {
			found.Message = fmt.Sprintf("the pod %s/%s runs without %v", pod.Namespace, pod.Name, missing)
		} else {
			return
		}
		problems = append(problems, found)
	})
	return problems, err
}

// Verify runs a canary on each of these nodes, under whichever Multus the cluster has, and checks that each has one Multus pod.
func Verify(ctx context.Context, c *apiclient.Client, nodes []string, deadline time.Duration) (problems problem.List, err error) {
	in, err := findInstalled(ctx, c)
	if err != nil {
		return nil, err
	}
	if len(in.all()) == 0 {
		return problem.List{{Variable: "kube_network_plugin_multus", Message: "is true, but the cluster has no Multus", Fix: "run cluster.yml"}}, nil
	}
	podsOn, err := in.pods(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		if pods := namesOf(slices.DeleteFunc(podsOn[node], func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })); len(pods) > 1 {
			problems = append(problems, problem.Problem{Host: node, Message: fmt.Sprintf("the node has %d Multus pods: %v", len(pods), pods), Fix: "run cluster.yml"})
		}
	}
	if c.Log.Check {
		c.Log.Warn("Check mode starts no canary pod, so the nodes' second interfaces are not verified.")
		return problems, nil
	}
	faults, err := runCanaries(ctx, c, in, nodes, deadline)
	for _, node := range slices.Sorted(maps.Keys(faults)) {
		problems = append(problems, problem.Problem{Host: node, Message: faults[node].Error()})
	}
	return problems, err
}
