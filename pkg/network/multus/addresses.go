package multus

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/apiclient"
)

var reservations = ipPools.GroupVersion().WithResource("overlappingrangeipreservations")

// FreeAddresses frees the whereabouts addresses whose pods are gone. It stands in for whereabouts' own reconciler,
// which frees those of a pod as soon as it is evicted, although it still runs on a node that is cut off.
func FreeAddresses(ctx context.Context, c *apiclient.Client) error {
	return apiclient.RetryOnConflict(func() error { return freeAddresses(ctx, c) })
}

func freeAddresses(ctx context.Context, c *apiclient.Client) error {
	// The addresses come first: each one's pod is then older than the list of pods.
	pools, err := listIn(ctx, c, ipPools, Namespace)
	if err != nil {
		return err
	}
	reserved, err := listIn(ctx, c, reservations, Namespace)
	if err != nil {
		return err
	}
	// A pod on no node holds no address, though a StatefulSet gives it the name of one that did.
	placed := map[string]bool{}
	if err := c.EachPod(ctx, metav1.ListOptions{}, func(pod *corev1.Pod) { placed[keyOf(pod)] = pod.Spec.NodeName != "" }); err != nil {
		return err
	}
	if silent, err := silentNodes(ctx, c); err != nil {
		return err
	} else if len(silent) > 0 {
		c.Log.Warn("%s: not Ready, and may still run pods that were deleted. No address is freed until each is back, removed, or tainted %s.",
			problem.Some(silent), corev1.TaintNodeOutOfService)
		return nil
	}
	orphaned := func(holder any) bool {
		fields, _ := holder.(map[string]any)
		pod, _ := fields["podref"].(string)
		return pod != "" && !placed[pod]
	}
	for _, pool := range pools {
		if err := freeInPool(ctx, c, pool, orphaned); err != nil {
			return err
		}
	}
	for _, r := range slices.DeleteFunc(reserved, func(r *object) bool { return !orphaned(r.Object["spec"]) }) {
		err := c.Log.Do("delete "+apiclient.Describe(r), func() error {
			// The address may have gone to another pod since.
			return c.Dynamic.Resource(reservations).Namespace(Namespace).Delete(ctx, r.GetName(), *metav1.NewRVDeletionPrecondition(r.GetResourceVersion()))
		})
		if apiclient.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// silentNodes may run pods that the API server has forgotten, since a pod with no grace period is deleted without
// its kubelet's word. An address does not say which node it is on.
func silentNodes(ctx context.Context, c *apiclient.Client) ([]string, error) {
	nodes, err := c.Nodes(ctx)
	return namesOf(slices.DeleteFunc(nodes, func(n *corev1.Node) bool {
		return apiclient.NodeReady(n) == nil || slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeOutOfService })
	})), err
}

func freeInPool(ctx context.Context, c *apiclient.Client, pool *object, orphaned func(any) bool) error {
	field, _, _ := unstructured.NestedFieldNoCopy(pool.Object, "spec", "allocations")
	allocations, _ := field.(map[string]any)
	held := len(allocations)
	if maps.DeleteFunc(allocations, func(_ string, holder any) bool { return orphaned(holder) }); len(allocations) == held {
		return nil
	}
	return c.Log.Do(fmt.Sprintf("free %d addresses of %s", held-len(allocations), apiclient.Describe(pool)), func() error {
		_, err := c.Dynamic.Resource(ipPools).Namespace(Namespace).Update(ctx, pool, metav1.UpdateOptions{})
		return err
	})
}
