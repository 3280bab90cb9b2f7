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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
)

const flannelNamespace, flannelDaemonSet = "kube-flannel", "kube-flannel-ds"

// awaitFlannel waits until a changed DaemonSet has replaced its pods, one node at a time.
func awaitFlannel(ctx context.Context, c *apiclient.Client, before *appsv1.DaemonSet) error {
	patience := 2*time.Minute + time.Duration(before.Status.DesiredNumberScheduled)*30*time.Second
	return wait.For(ctx, "flannel's pods to be replaced", patience, func(ctx context.Context) error {
		set, err := c.AppsV1().DaemonSets(flannelNamespace).Get(ctx, flannelDaemonSet, metav1.GetOptions{})
		if err != nil || templateGeneration(set) == templateGeneration(before) {
			return err
		}
		status := set.Status
		if status.ObservedGeneration >= set.Generation && min(status.UpdatedNumberScheduled, status.NumberAvailable) == status.DesiredNumberScheduled {
			return nil
		}
		pods, err := newestFlannels(ctx, c, set)
		if i := slices.IndexFunc(pods, keepsExiting); i >= 0 {
			return wait.Fatal(flannelCrash(ctx, c, pods[i]))
		}
		return errors.Join(fmt.Errorf("of %d pods, %d are new and %d available; a node that is down holds the rest up",
			status.DesiredNumberScheduled, status.UpdatedNumberScheduled, status.NumberAvailable), err)
	})
}

func templateGeneration(set *appsv1.DaemonSet) string {
	return set.Annotations[appsv1.DeprecatedTemplateGeneration]
}

// flannelRuns fails if the present settings work on no node, as a run that failed or was killed may have left them.
// Where some pod runs, a fault is one node's own, and must not hold up the others.
func flannelRuns(ctx context.Context, c *apiclient.Client, set *appsv1.DaemonSet) error {
	pods, err := newestFlannels(ctx, c, set)
	if err != nil || len(pods) == 0 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !keepsExiting(pod) }) {
		return err
	}
	return flannelCrash(ctx, c, pods[0])
}

func newestFlannels(ctx context.Context, c *apiclient.Client, set *appsv1.DaemonSet) ([]*corev1.Pod, error) {
	return apiclient.List[corev1.Pod](ctx, c.CoreV1().Pods(flannelNamespace).List,
		metav1.ListOptions{LabelSelector: "app=flannel,pod-template-generation=" + templateGeneration(set)})
}

func keepsExiting(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.RestartCount > 1 && !s.Ready })
}

// flannelCrash gives flanneld's own words.
func flannelCrash(ctx context.Context, c *apiclient.Client, pod *corev1.Pod) error {
	log, _ := c.CoreV1().Pods(flannelNamespace).GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(5))}).DoRaw(ctx) // The crash is reported without it.
	return fmt.Errorf("flannel keeps exiting on %s. Fix: correct flannel_backend_type or flannel_interface, and run this again\nits log ends:\n%s",
		pod.Spec.NodeName, strings.TrimSpace(string(log)))
}
