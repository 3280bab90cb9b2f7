package clusterops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/defaultnet"
)

// AwaitServing waits until each member that Pinion has cordoned runs the present kube-proxy and default network.
// With checksDNS it returns those on which a lookup must then work, which are none while no pod of DNS is ready anywhere.
func (members Members) AwaitServing(ctx context.Context, c *apiclient.Client, checksDNS bool) (lookUp []string, err error) {
	nodes, err := members.fetch(ctx, c)
	if err != nil || c.Log.Check {
		return nil, err
	}
	maps.DeleteFunc(nodes, func(_ string, node *corev1.Node) bool { return node.Annotations[names.CordonAnnotation] == "" })
	cordoned := slices.Sorted(maps.Keys(nodes))
	for _, name := range cordoned {
		m := members[name]
		network := defaultnet.Named(m.Settings.KubeNetworkPlugin)
		if err := wait.For(ctx, "kube-proxy and the default network on "+name, 10*time.Minute, func(ctx context.Context) error {
			return errors.Join(m.runsCurrent(ctx, c, name, system, "kube-proxy"), m.runsCurrent(ctx, c, name, network.Namespace, network.DaemonSet))
		}); err != nil {
			return nil, err
		}
	}
	if !checksDNS || len(cordoned) == 0 || !dnsIsUp(ctx, c) {
		return nil, ctx.Err()
	}
	return cordoned, nil
}

// runsCurrent replaces an older pod at once, since the node is drained, and the DaemonSet's own turn may be far off or
// stuck behind a node that is down.
func (m Member) runsCurrent(ctx context.Context, c *apiclient.Client, node, namespace, name string) error {
	if name == "" {
		return nil
	}
	set, err := c.AppsV1().DaemonSets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return apiclient.IgnoreNotFound(err)
	} else if set.Status.ObservedGeneration < set.Generation {
		return fmt.Errorf("%s has not been seen by its controller", name)
	}
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(set.Spec.Selector), FieldSelector: "spec.nodeName=" + node}
	pods, err := apiclient.List[corev1.Pod](ctx, c.CoreV1().Pods(namespace).List, options)
	if err != nil {
		return err
	}
	status := set.Status
	if len(pods) == 0 && status.NumberReady < status.DesiredNumberScheduled {
		return fmt.Errorf("%s has no pod there", name)
	}
	replaces := !m.Status.Adopted && set.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType && status.UpdatedNumberScheduled < status.DesiredNumberScheduled
	for _, pod := range pods {
		if replaces && pod.DeletionTimestamp == nil && pod.Labels[apiclient.TemplateGenerationLabel] != apiclient.TemplateGeneration(set) {
			err := c.Log.Do("replace "+pod.Name, func() error { return c.CoreV1().Pods(namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{}) })
			return errors.Join(fmt.Errorf("%s is of an older version", pod.Name), err)
		}
		if err := apiclient.PodReady(pod); err != nil {
			return err
		}
	}
	return nil
}

// dnsIsUp gives the cluster's DNS a minute. Pods that no other node can run need the cordoned ones open first.
func dnsIsUp(ctx context.Context, c *apiclient.Client) (up bool) {
	err := wait.For(ctx, "a pod of the cluster's DNS", stalled, func(ctx context.Context) error {
		pods, err := apiclient.List[corev1.Pod](ctx, c.CoreV1().Pods(system).List, metav1.ListOptions{LabelSelector: dnsPods})
		for _, pod := range pods {
			trouble := apiclient.PodReady(pod)
			if up = trouble == nil; up {
				return nil
			} else if !unschedulable(pod) {
				err = trouble
			}
		}
		return err
	})
	if err != nil {
		c.Log.Warn("no lookup was tried before the uncordon: %v", err)
	}
	return up
}
