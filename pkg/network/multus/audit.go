package multus

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/attachment"
)

func eachRunningPod(ctx context.Context, c *apiclient.Client, visit func(*corev1.Pod)) error {
	err := apiclient.Each(ctx, c.CoreV1().Pods("").List, metav1.ListOptions{FieldSelector: "status.phase=Running"}, func(pod *corev1.Pod) error {
		visit(pod)
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	return nil
}

// Audit returns a problem for each running pod on these nodes that asked for a network and lacks it.
func Audit(ctx context.Context, c *apiclient.Client, nodes []string) (problems problem.List, err error) {
	if len(nodes) == 0 {
		return nil, nil
	}
	audited := map[string]bool{}
	for _, node := range nodes {
		audited[node] = true
	}
	err = eachRunningPod(ctx, c, func(pod *corev1.Pod) {
		if !audited[pod.Spec.NodeName] {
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
	podsOn := map[string][]string{}
	for _, ds := range in.all() {
		pods, err := podsOf(ctx, c, ds)
		if err != nil {
			return nil, err
		}
		for node, pod := range pods {
			if pod.DeletionTimestamp == nil {
				podsOn[node] = append(podsOn[node], pod.Name)
			}
		}
	}
	for _, node := range nodes {
		if pods := podsOn[node]; len(pods) > 1 {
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
