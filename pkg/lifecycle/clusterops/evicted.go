package clusterops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
)

// Evicted has, by NAMESPACE/KIND/NAME, how many pods each controller had available before a drain took some.
// It is kept on the Node, so that a run which is cut short leaves the wait to the next.
type Evicted map[string]int

func evictedFrom(node *corev1.Node) Evicted {
	found := Evicted{}
	_ = json.Unmarshal([]byte(node.Annotations[names.EvictedAnnotation]), &found) // Without it there is nothing to wait for.
	return found
}

func (e Evicted) noteOn(node *corev1.Node) {
	if len(e) == 0 {
		delete(node.Annotations, names.EvictedAnnotation)
		return
	}
	text, _ := json.Marshal(e) // It holds only text and numbers.
	node.Annotations[names.EvictedAnnotation] = string(text)
}

// add counts the available pods of the controllers of these. An earlier, higher count stays.
func (e Evicted) add(ctx context.Context, c *apiclient.Client, pods []*corev1.Pod) error {
	seen := map[string]bool{}
	for _, pod := range pods {
		// A Job's pods are meant to end.
		if key := controllerOf(pod); key != "" && !seen[key] && metav1.GetControllerOf(pod).Kind != "Job" {
			now, err := readWorkload(ctx, c, key)
			if err != nil {
				return err
			}
			if seen[key] = true; now.available > e[key] {
				e[key] = now.available
			}
		}
	}
	return nil
}

func controllerOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOf(pod); owner != nil {
		return pod.Namespace + "/" + owner.Kind + "/" + owner.Name
	}
	return ""
}

// workload is how one controller's pods stand.
type workload struct {
	// wanted is the number of replicas or, of a kind that has none to read, that of its pods.
	available, wanted int
	// homeless counts the pods for which no node has room, and trouble is what holds any one up.
	homeless int
	trouble  error
}

// readWorkload counts the pods themselves too, since a controller's status lags behind an eviction.
func readWorkload(ctx context.Context, c *apiclient.Client, key string) (w workload, err error) {
	namespace, object, _ := strings.Cut(key, "/")
	var replicas *int32
	var reported int32
	var selector *metav1.LabelSelector
	switch kind, name, _ := strings.Cut(object, "/"); kind {
	case "ReplicaSet":
		var set *appsv1.ReplicaSet
		if set, err = c.AppsV1().ReplicaSets(namespace).Get(ctx, name, metav1.GetOptions{}); err == nil {
			replicas, reported, selector = set.Spec.Replicas, set.Status.AvailableReplicas, set.Spec.Selector
		}
	case "StatefulSet":
		var set *appsv1.StatefulSet
		if set, err = c.AppsV1().StatefulSets(namespace).Get(ctx, name, metav1.GetOptions{}); err == nil {
			replicas, reported, selector = set.Spec.Replicas, set.Status.AvailableReplicas, set.Spec.Selector
		}
	}
	if err := apiclient.IgnoreNotFound(err); err != nil {
		return w, err
	}
	var options metav1.ListOptions
	if selector != nil {
		options.LabelSelector = metav1.FormatLabelSelector(selector)
	}
	err = apiclient.Each(ctx, c.CoreV1().Pods(namespace).List, options, func(pod *corev1.Pod) error {
		if controllerOf(pod) != key || ended(pod) {
			return nil
		}
		w.wanted++
		if trouble := apiclient.PodReady(pod); trouble == nil {
			w.available++
		} else if w.trouble = trouble; unschedulable(pod) {
			w.homeless++
		}
		return nil
	})
	if replicas != nil {
		w.wanted, w.available = int(*replicas), min(w.available, int(reported))
	}
	return w, err
}

func ended(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func unschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable })
}

// await waits until each controller is as available as before, on any node. Where the drained node stays closed, it
// passes over the pods that fit nowhere else.
func (e Evicted) await(ctx context.Context, c *apiclient.Client, node string, closed bool, deadline time.Duration) error {
	if deadline == 0 {
		return nil
	}
	left := maps.Clone(e)
	return wait.For(ctx, "the pods that left "+node+" to be available", deadline, func(ctx context.Context) error {
		for _, key := range slices.Sorted(maps.Keys(left)) {
			now, err := readWorkload(ctx, c, key)
			if err != nil {
				return err
			}
			if want := min(left[key], now.wanted); now.available < want && (!closed || now.available+now.homeless < want) {
				return errors.Join(fmt.Errorf("%s has %d of %d", key, now.available, want), now.trouble)
			}
			delete(left, key)
		}
		return nil
	})
}

// AwaitEvicted holds the rollout until what the members' drains took is back. After the run's last drain, a missed
// deadline is only a warning.
func (members Members) AwaitEvicted(ctx context.Context, c *apiclient.Client, deadline time.Duration, last bool) error {
	nodes, err := members.fetch(ctx, c)
	if err != nil || c.Log.Check {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		node := nodes[name]
		if err := evictedFrom(node).await(ctx, c, name, node.Spec.Unschedulable, deadline); err != nil && last && ctx.Err() == nil {
			c.Log.Warn("%v", err)
		} else if err != nil {
			return fmt.Errorf("%w\nFix: mend that workload and run this again, or change drain_recovery_timeout; 0 goes on without it", err)
		}
		if err := edit(ctx, c, node, Evicted{}.noteOn); err != nil {
			return err
		}
	}
	return nil
}
