package clusterops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/netdriver"
)

// networkRollout applies a default network's manifests, and follows its DaemonSet.
type networkRollout struct {
	c *apiclient.Client
	netdriver.Driver
}

func (r networkRollout) run(ctx context.Context, manifests []byte) error {
	before, getErr := r.daemonSet(ctx)
	switch changed, err := r.c.ApplyAll(ctx, manifests); {
	case err != nil || r.c.Log.Check || apierrors.IsNotFound(getErr):
		return err // A new network is proven as each node is released.
	case getErr != nil:
		return getErr
	case changed:
		return r.await(ctx, before)
	case before.Status.NumberAvailable < before.Status.DesiredNumberScheduled:
		return wait.For(ctx, r.Name+" to run", 2*time.Minute, func(ctx context.Context) error { return r.runsSomewhere(ctx, before) })
	}
	return nil
}

func (r networkRollout) daemonSet(ctx context.Context) (*appsv1.DaemonSet, error) {
	return r.c.AppsV1().DaemonSets(r.Namespace).Get(ctx, r.DaemonSet, metav1.GetOptions{})
}

// await waits until a changed DaemonSet has replaced its pods, one node at a time.
func (r networkRollout) await(ctx context.Context, before *appsv1.DaemonSet) error {
	patience := 2*time.Minute + time.Duration(before.Status.DesiredNumberScheduled)*30*time.Second
	return wait.For(ctx, r.Name+"'s pods to be replaced", patience, func(ctx context.Context) error {
		set, err := r.daemonSet(ctx)
		if err != nil || templateGeneration(set) == templateGeneration(before) {
			return err
		}
		status := set.Status
		if status.ObservedGeneration >= set.Generation && min(status.UpdatedNumberScheduled, status.NumberAvailable) == status.DesiredNumberScheduled {
			return nil
		}
		pods, err := r.newestPods(ctx, set)
		if i := slices.IndexFunc(pods, keepsExiting); i >= 0 {
			return wait.Fatal(r.crash(ctx, pods[i]))
		}
		return errors.Join(fmt.Errorf("of %d pods, %d are new and %d available; a node that is down holds the rest up",
			status.DesiredNumberScheduled, status.UpdatedNumberScheduled, status.NumberAvailable), err)
	})
}

func templateGeneration(set *appsv1.DaemonSet) string {
	return set.Annotations[appsv1.DeprecatedTemplateGeneration]
}

// runsSomewhere fails if the present settings work on no node.
// Where some pod runs, a fault is one node's own, and must not hold up the others.
func (r networkRollout) runsSomewhere(ctx context.Context, set *appsv1.DaemonSet) error {
	pods, err := r.newestPods(ctx, set)
	if err != nil || len(pods) == 0 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !keepsExiting(pod) }) {
		return err
	}
	return r.crash(ctx, pods[0])
}

func (r networkRollout) newestPods(ctx context.Context, set *appsv1.DaemonSet) ([]*corev1.Pod, error) {
	selector := metav1.FormatLabelSelector(set.Spec.Selector) + ",pod-template-generation=" + templateGeneration(set)
	return apiclient.List[corev1.Pod](ctx, r.c.CoreV1().Pods(r.Namespace).List, metav1.ListOptions{LabelSelector: selector})
}

func keepsExiting(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.RestartCount > 1 && !s.Ready })
}

// crash gives the pod's own words, if its log can be read.
func (r networkRollout) crash(ctx context.Context, pod *corev1.Pod) error {
	log, _ := r.c.CoreV1().Pods(r.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(5))}).DoRaw(ctx)
	return fmt.Errorf("%s keeps exiting on %s. Fix: correct %s, and run this again\nits log ends:\n%s",
		r.Name, pod.Spec.NodeName, r.Variables, strings.TrimSpace(string(log)))
}
