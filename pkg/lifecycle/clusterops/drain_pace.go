package clusterops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/drain"

	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
)

const (
	system, dnsPods = metav1.NamespaceSystem, "k8s-app=kube-dns"
	// stalled is how long a drain waits for something that does not move.
	stalled = time.Minute
)

// awaitServices holds a drain back until Services can follow it. With no controller manager at work, or while a node's
// kube-proxy is being replaced, requests would go on to the pods that have left.
func awaitServices(ctx context.Context, c *apiclient.Client) error {
	since, err := awaitControllers(ctx, c)
	if err != nil {
		return err
	}
	return wait.For(ctx, "kube-proxy and CoreDNS to be replaced", 30*time.Minute, func(ctx context.Context) error {
		if set, err := c.AppsV1().DaemonSets(system).Get(ctx, "kube-proxy", metav1.GetOptions{}); err == nil {
			done, all := min(set.Status.UpdatedNumberScheduled, set.Status.NumberAvailable), set.Status.DesiredNumberScheduled
			if (set.Status.ObservedGeneration < set.Generation || done < all) && moves(ctx, c, "k8s-app=kube-proxy", since) {
				return fmt.Errorf("kube-proxy is current on %d of %d nodes", done, all)
			}
		}
		if dns, err := c.AppsV1().Deployments(system).Get(ctx, "coredns", metav1.GetOptions{}); err == nil {
			done, all := min(dns.Status.UpdatedReplicas, dns.Status.AvailableReplicas), dns.Status.Replicas
			if (dns.Status.ObservedGeneration < dns.Generation || done < all) && moves(ctx, c, dnsPods, since) {
				return fmt.Errorf("%d of CoreDNS's %d pods are current", done, all)
			}
		}
		return nil
	})
}

// awaitControllers returns the time from which the controller manager has led. One that has restarted waits for its own old lease.
func awaitControllers(ctx context.Context, c *apiclient.Client) (since time.Time, err error) {
	var first *metav1.MicroTime
	err = wait.For(ctx, "the controller manager", stalled, func(ctx context.Context) error {
		lease, err := c.CoordinationV1().Leases(system).Get(ctx, "kube-controller-manager", metav1.GetOptions{})
		if err != nil || lease.Spec.RenewTime == nil || lease.Spec.AcquireTime == nil {
			return apiclient.IgnoreNotFound(err)
		}
		renewed := lease.Spec.RenewTime
		if first == nil {
			first = renewed
		}
		// Its clock may be another host's, so a renewal that is seen counts too.
		if time.Since(renewed.Time).Abs() > 3*time.Second && renewed.Equal(first) {
			return errors.New("none holds the lease")
		}
		since = lease.Spec.AcquireTime.Time
		return nil
	})
	return since, err
}

// moves is false of a rollout that is stuck, as behind a node that is down.
func moves(ctx context.Context, c *apiclient.Client, selector string, since time.Time) bool {
	if time.Since(since) < stalled {
		return true
	}
	pods, err := apiclient.List[corev1.Pod](ctx, c.CoreV1().Pods(system).List, metav1.ListOptions{LabelSelector: selector})
	return err != nil || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return time.Since(pod.CreationTimestamp.Time) < stalled || pod.DeletionTimestamp != nil && time.Since(pod.DeletionTimestamp.Time) < stalled/2
	})
}

// spareDNS moves one of CoreDNS's pods ahead of the rest, where the node has all that answer.
func (d Drain) spareDNS(ctx context.Context, c *apiclient.Client, helper *drain.Helper, cordoned func() bool) error {
	list := func(ctx context.Context) (here, elsewhere, homeless []*corev1.Pod, err error) {
		selector := strings.TrimSuffix(dnsPods+","+helper.PodSelector, ",")
		pods, err := apiclient.List[corev1.Pod](ctx, c.CoreV1().Pods(system).List, metav1.ListOptions{LabelSelector: selector})
		for _, pod := range pods {
			switch ready := apiclient.PodReady(pod) == nil; {
			case ready && pod.Spec.NodeName == d.Node:
				here = append(here, pod)
			case ready:
				elsewhere = append(elsewhere, pod)
			case unschedulable(pod):
				homeless = append(homeless, pod)
			}
		}
		return here, elsewhere, homeless, err
	}
	here, elsewhere, _, err := list(ctx)
	if err != nil || len(here) < 2 || elsewhere != nil || !d.takes(here[0]) || !cordoned() {
		return err
	}
	version, err := drain.CheckEvictionSupport(c)
	if err == nil {
		err = helper.EvictPod(*here[0], version)
	}
	if err != nil {
		return err
	}
	return wait.For(ctx, "CoreDNS to answer on another node", stalled, func(ctx context.Context) error {
		if _, elsewhere, homeless, _ := list(ctx); elsewhere == nil && homeless == nil { // The next look may succeed.
			return errors.New("no pod of it is ready there")
		}
		return nil
	})
}
