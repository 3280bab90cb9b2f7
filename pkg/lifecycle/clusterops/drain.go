package clusterops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/feature"
)

// Drain is one node's drain under the run's controls.
type Drain struct {
	Node, Reason string
	Controls     settings.Run
	// Removal says that the node is leaving, and Dead that nothing on it will confirm a pod's end.
	Removal, Dead bool
	// Preview only finds the losses.
	Preview bool
	// Only, unless it is nil, leaves all other pods running.
	Only *feature.Users
}

func (d Drain) takes(pod *corev1.Pod) bool {
	return d.Only == nil || asksFor(pod, d.Only.Resources) != "" && !slices.Contains(d.Only.Spared, pod.Namespace+"/"+pod.Name)
}

// Losses are what a drain deletes for good, as NAMESPACE/NAME.
type Losses struct {
	Pods     []string `json:"lost_pods" doc:"The pods that no controller will make again."`
	EmptyDir []string `json:"lost_empty_dirs" doc:"The pods whose emptyDir data goes."`
}

func (l Losses) String() string {
	var parts []string
	if len(l.Pods) > 0 {
		parts = append(parts, "the pods that no controller owns ("+strings.Join(l.Pods, ", ")+")")
	}
	if len(l.EmptyDir) > 0 {
		parts = append(parts, "the emptyDir data of "+strings.Join(l.EmptyDir, ", "))
	}
	return strings.Join(parts, ", and ")
}

// pods lists those that the drain takes. A node that leaves loses all its pods, whatever the drain takes.
func (d Drain) pods(ctx context.Context, c *apiclient.Client) (taken []*corev1.Pod, err error) {
	options := metav1.ListOptions{FieldSelector: "spec.nodeName=" + d.Node}
	if !d.Removal {
		options.LabelSelector = d.Controls.DrainPodSelector
	}
	err = c.EachPod(ctx, options, func(pod *corev1.Pod) {
		owner := metav1.GetControllerOf(pod)
		if _, static := pod.Annotations[corev1.MirrorPodAnnotationKey]; !static && !ended(pod) && d.takes(pod) && (owner == nil || owner.Kind != "DaemonSet") {
			taken = append(taken, pod)
		}
	})
	return taken, err
}

func lossesOf(pods []*corev1.Pod) Losses {
	lost := Losses{Pods: []string{}, EmptyDir: []string{}}
	for _, pod := range pods {
		name := pod.Namespace + "/" + pod.Name
		if metav1.GetControllerOf(pod) == nil {
			lost.Pods = append(lost.Pods, name)
		}
		if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
			lost.EmptyDir = append(lost.EmptyDir, name)
		}
	}
	return lost
}

// liftCordon leaves an operator's own cordon in place.
func liftCordon(node *corev1.Node) {
	if node.Annotations[names.CordonAnnotation] != "" {
		node.Spec.Unschedulable = false
		delete(node.Annotations, names.CordonAnnotation)
	}
}

// Run cordons the node and evicts its pods, honouring disruption budgets. The Node records that the cordon is Pinion's.
func (d Drain) Run(ctx context.Context, c *apiclient.Client) (lost Losses, err error) {
	nodes, err := Members{d.Node: {}}.fetch(ctx, c)
	node := nodes[d.Node]
	if node == nil {
		if err == nil && !d.Removal && !c.Log.Check {
			err = fmt.Errorf("no Node is named %s", d.Node)
		}
		return lost, err
	}
	down := d.Dead || apiclient.NodeReady(node) != nil
	evicts := d.Controls.DrainNodes && (!down || d.Removal || d.Controls.UpgradeNodeAlwaysCordon)
	var pods []*corev1.Pod
	if evicts || d.Removal {
		pods, err = d.pods(ctx, c)
		if lost = lossesOf(pods); lost.String() != "" {
			c.Log.Warn("the drain of %s deletes for good %s", d.Node, lost)
		}
	}
	if err != nil || d.Preview {
		return lost, err
	}
	evicted := evictedFrom(node)
	if evicts && !down && !c.Log.Check {
		if err := evicted.add(ctx, c, pods); err != nil {
			return lost, err
		}
	}
	if err := d.empty(ctx, c, node, evicted, evicts, down); err != nil || !d.Removal || c.Log.Check {
		return lost, err
	}
	// The operator has agreed to the loss of this node, so what stays away is no reason to keep it.
	if err := evicted.await(ctx, c, d.Node, true, d.Controls.DrainRecoveryTimeout.Duration); err != nil {
		c.Log.Warn("%v", err)
	}
	return lost, ctx.Err()
}

func (d Drain) empty(ctx context.Context, c *apiclient.Client, node *corev1.Node, evicted Evicted, evicts, down bool) error {
	if err := edit(ctx, c, node, func(node *corev1.Node) {
		if evicted.noteOn(node); !node.Spec.Unschedulable {
			node.Spec.Unschedulable, node.Annotations[names.CordonAnnotation] = true, d.Reason
		}
	}); err != nil || !evicts {
		return err
	}
	ctx, callOff := context.WithCancelCause(ctx)
	defer callOff(nil)
	failure := c.Log.Do("drain "+d.Node+drainedFor+d.Reason, func() error { return d.evict(ctx, callOff, c, down) })
	if ctx.Err() != nil {
		return fmt.Errorf("the drain of %s was called off: %w", d.Node, context.Cause(ctx))
	} else if failure == nil {
		return nil
	}
	failure = fmt.Errorf("draining %s: %w", d.Node, failure)
	if d.Removal && d.Controls.AllowUngracefulRemoval || !d.Removal && !d.Controls.UpgradeNodeFailIfDrainFails {
		c.Log.Warn("%v", failure)
		return nil
	}
	if d.Controls.UpgradeNodeUncordonAfterDrainFailure {
		return errors.Join(failure, edit(ctx, c, node, func(node *corev1.Node) { liftCordon(node); Evicted{}.noteOn(node) }))
	}
	return failure
}
