package clusterops

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"pinion/pkg/base/names"
	"pinion/pkg/base/parallel"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
)

// Members are hosts by Node name.
type Members map[string]Member

// fewNodes is the most that are read one by one, so that a rollout's batch costs the same in any fleet.
const fewNodes = 50

// fetch reads the members' Nodes: a few by their names, and more with one paged list.
func (members Members) fetch(ctx context.Context, c *apiclient.Client) (map[string]*corev1.Node, error) {
	selectors := []string{""}
	if len(members) <= fewNodes {
		selectors = nil
		for name := range members {
			selectors = append(selectors, "metadata.name="+name)
		}
	}
	nodes := map[string]*corev1.Node{}
	for _, selector := range selectors {
		if err := apiclient.Each(ctx, c.CoreV1().Nodes().List, metav1.ListOptions{FieldSelector: selector}, func(node *corev1.Node) error {
			if _, ok := members[node.Name]; ok {
				nodes[node.Name] = node
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

// Label brings the members' labels and taints to their settings, and writes only the Nodes that differ.
func Label(ctx context.Context, c *apiclient.Client, members Members) error {
	var nodes map[string]*corev1.Node
	err := wait.For(ctx, "the nodes to register", 2*time.Minute, func(ctx context.Context) (err error) {
		if nodes, err = members.fetch(ctx, c); err != nil || c.Log.Check {
			return err
		}
		missing := slices.DeleteFunc(slices.Sorted(maps.Keys(members)), func(name string) bool { return nodes[name] != nil })
		if len(missing) > 0 {
			return fmt.Errorf("no Node is named %s; see journalctl -u kubelet there", problem.Some(missing))
		}
		return nil
	})
	if err != nil {
		return err
	}
	// A Node that refuses its labels must not keep them from the others.
	apply := func(_ context.Context, node *corev1.Node) error { return members[node.Name].apply(ctx, c, node) }
	return parallel.Each(ctx, 16, slices.Collect(maps.Values(nodes)), apply)
}

func (m Member) apply(ctx context.Context, c *apiclient.Client, node *corev1.Node) error {
	if err := edit(ctx, c, node, func(node *corev1.Node) {
		for _, warning := range m.label(node) {
			c.Log.Warn("%s", warning)
		}
	}); err != nil {
		return err
	}
	// kubelet sets a withdrawn resource to zero, and never removes it.
	return edit(ctx, c, node, func(node *corev1.Node) {
		for _, name := range m.Status.StaleResources {
			delete(node.Status.Capacity, corev1.ResourceName(name))
			delete(node.Status.Allocatable, corev1.ResourceName(name))
		}
		node.Status.Conditions = slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return slices.Contains(m.Status.StaleConditions, string(c.Type))
		})
	}, "status")
}

// edit patches what change alters, and leaves node as the server then has it.
func edit(ctx context.Context, c *apiclient.Client, node *corev1.Node, change func(*corev1.Node), subresource ...string) error {
	conflicted := false
	return apiclient.RetryOnConflict(func() error {
		if conflicted {
			fresh, err := c.CoreV1().Nodes().Get(ctx, node.Name, metav1.GetOptions{})
			if err != nil {
				return fmt.Errorf("reading the Node %s: %w", node.Name, err)
			}
			*node = *fresh
		}
		wanted := node.DeepCopy()
		if wanted.Labels == nil {
			wanted.Labels = map[string]string{}
		}
		if wanted.Annotations == nil {
			wanted.Annotations = map[string]string{}
		}
		change(wanted)
		if outline(wanted) == outline(node) {
			return nil
		}
		if !conflicted {
			c.Log.Diff("Node "+node.Name, outline(node), outline(wanted))
		}
		if c.Log.Check {
			return nil
		}
		// Taints are replaced as a whole, so the patch carries the version that it was made from.
		base := node.DeepCopy()
		base.ResourceVersion = ""
		before, _ := json.Marshal(base) // API objects always encode.
		after, _ := json.Marshal(wanted)
		patch, err := strategicpatch.CreateTwoWayMergePatch(before, after, corev1.Node{})
		if err != nil {
			return err
		}
		fresh, err := c.CoreV1().Nodes().Patch(ctx, node.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: names.FieldManager}, subresource...)
		if conflicted = apierrors.IsConflict(err); err != nil {
			return fmt.Errorf("changing the Node %s: %w", node.Name, err)
		}
		*node = *fresh
		return nil
	})
}

// outline is the part of a Node that Pinion changes, as text for a diff.
func outline(node *corev1.Node) string {
	lines := []string{fmt.Sprint("unschedulable ", node.Spec.Unschedulable)}
	for key, value := range node.Labels {
		lines = append(lines, "label "+key+"="+value)
	}
	for key, value := range node.Annotations {
		lines = append(lines, "annotation "+key+"="+value)
	}
	for _, taint := range node.Spec.Taints {
		lines = append(lines, "taint "+taint.ToString())
	}
	for name := range node.Status.Capacity {
		lines = append(lines, "resource "+string(name))
	}
	for _, condition := range node.Status.Conditions {
		lines = append(lines, "condition "+string(condition.Type))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n") + "\n"
}

// Delete removes a Node, if there is one.
func Delete(ctx context.Context, c *apiclient.Client, name string) error {
	if nodes, err := (Members{name: {}}).fetch(ctx, c); len(nodes) == 0 {
		return err
	}
	return c.Log.Do("delete Node "+name, func() error {
		return apiclient.IgnoreNotFound(c.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}))
	})
}
