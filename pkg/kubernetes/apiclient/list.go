package apiclient

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

// Each calls visit for every item of a list, fetched 500 at a time. list is a client's List method.
func Each[T any, L runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (L, error), opts metav1.ListOptions, visit func(*T) error) error {
	pages := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) { return list(ctx, opts) })
	pages.PageBufferSize = 1
	return pages.EachListItemWithAlloc(ctx, opts, func(object runtime.Object) error {
		item, ok := any(object).(*T)
		if !ok {
			return fmt.Errorf("the list holds a %T", object)
		}
		return visit(item)
	})
}

// List returns every item of a list, fetched in pages.
func List[T any, L runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (L, error), opts metav1.ListOptions) (items []*T, err error) {
	err = Each(ctx, list, opts, func(item *T) error {
		items = append(items, item)
		return nil
	})
	return items, err
}

// Nodes returns every Node.
func (c *Client) Nodes(ctx context.Context) ([]*corev1.Node, error) {
	nodes, err := List[corev1.Node](ctx, c.CoreV1().Nodes().List, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	return nodes, nil
}

// NodeReady returns nil for a Ready node, and otherwise kubelet's reason.
func NodeReady(node *corev1.Node) error {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			if condition.Status == corev1.ConditionTrue {
				return nil
			}
			return fmt.Errorf("%s is not Ready: %s", node.Name, condition.Message)
		}
	}
	return fmt.Errorf("%s has reported no status", node.Name)
}

// LacksNetwork reports whether what NodeReady returned is the lack of a pod network.
func LacksNetwork(notReady error) bool {
	return notReady != nil && strings.Contains(notReady.Error(), "NetworkReady=false")
}

// EachPod visits the pods of every namespace that opts select.
func (c *Client) EachPod(ctx context.Context, opts metav1.ListOptions, visit func(*corev1.Pod)) error {
	if err := Each(ctx, c.CoreV1().Pods("").List, opts, func(pod *corev1.Pod) error { visit(pod); return nil }); err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	return nil
}
