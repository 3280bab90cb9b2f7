package clusterops

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/kubernetes/apiclient"
)

// Forget takes Pinion's own names off a Node whose host was reset, and lifts a cordon of Pinion's.
// The labels and taints of the inventory stay: they are the operator's, and pods depend on them.
func Forget(ctx context.Context, c *apiclient.Client, node *corev1.Node) error {
	own := func(key string) bool { return strings.HasPrefix(key, "pinion.io/") }
	err := edit(ctx, c, node, func(node *corev1.Node) {
		liftCordon(node)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return own(t.Key) })
		for _, keys := range []map[string]string{node.Labels, node.Annotations} {
			maps.DeleteFunc(keys, func(key, _ string) bool { return own(key) })
		}
	})
	if err != nil {
		return err
	}
	return edit(ctx, c, node, func(node *corev1.Node) {
		for _, resources := range []corev1.ResourceList{node.Status.Capacity, node.Status.Allocatable} {
			maps.DeleteFunc(resources, func(name corev1.ResourceName, _ resource.Quantity) bool { return own(string(name)) })
		}
		node.Status.Conditions = slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == agentreport.Condition })
	}, "status")
}
