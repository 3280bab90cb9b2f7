package clusterops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
)

// EachPod visits the pods on these nodes that have not ended.
func EachPod(ctx context.Context, c *apiclient.Client, nodes []string, visit func(*corev1.Pod)) error {
	opts := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	if len(nodes) == 1 {
		opts.FieldSelector += ",spec.nodeName=" + nodes[0]
	}
	wanted := sets.New(nodes...)
	return c.EachPod(ctx, opts, func(pod *corev1.Pod) {
		if wanted.Has(pod.Spec.NodeName) {
			visit(pod)
		}
	})
}

// unserved returns a resource that the pod asks for and its host gives to nobody, or "".
func (m Member) unserved(pod *corev1.Pod) string { return asksFor(pod, m.Status.Unserved) }

// asksFor returns the first of these resources that the pod asks for, or "".
func asksFor(pod *corev1.Pod, resources []string) string {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, resource := range resources {
			if amount := container.Resources.Limits[corev1.ResourceName(resource)]; !amount.IsZero() {
				return resource
			}
		}
	}
	return ""
}

// stopUnserved ends the pods that ask for a pool which their node lacks. kubelet runs such a pod, on ordinary CPUs, when
// no device plugin knows the resource. The scheduler places none there, but a restore brings back those of earlier pools.
func (members Members) stopUnserved(ctx context.Context, c *apiclient.Client, batch bool) error {
	members = maps.Clone(members)
	maps.DeleteFunc(members, func(_ string, m Member) bool { return len(m.Status.Unserved) == 0 })
	var pods []*corev1.Pod
	// Only one node's pods can be asked for. So a drain's batch goes node by node, or each batch would list the whole cluster.
	perList := max(len(members), 1)
	if batch {
		perList = 1
	}
	for nodes := range slices.Chunk(slices.Sorted(maps.Keys(members)), perList) {
		if err := EachPod(ctx, c, nodes, func(pod *corev1.Pod) {
			if pod.DeletionTimestamp == nil && members[pod.Spec.NodeName].unserved(pod) != "" {
				pods = append(pods, pod)
			}
		}); err != nil {
			return err
		}
	}
	var faults []error
	for _, pod := range pods {
		faults = append(faults, members[pod.Spec.NodeName].stop(ctx, c, pod))
	}
	return errors.Join(faults...)
}

func (m Member) stop(ctx context.Context, c *apiclient.Client, pod *corev1.Pod) error {
	name, pods := pod.Namespace+"/"+pod.Name, c.CoreV1().Pods(pod.Namespace)
	why := fmt.Sprintf("the pod %s asks for %s, which %s does not have", name, m.unserved(pod), pod.Spec.NodeName)
	switch {
	case slices.Contains(m.Status.Kept, string(pod.UID)):
		c.Log.Warn("%s any more: it goes on running, but other pods can now use its CPUs", why)
		return nil
	case pod.Annotations[corev1.MirrorPodAnnotationKey] != "":
		c.Log.Warn("%s: it is a static pod, so change its manifest on that node", why)
		return nil
	case metav1.GetControllerOfNoCopy(pod) == nil:
		// Nothing would make it again, so it fails and stays, as a pod does that kubelet refuses.
		c.Log.Warn("%s: it is stopped, and stays as a failed pod because no controller owns it", why)
		return c.Log.Do("stop the pod "+name, func() error {
			_, err := pods.Patch(ctx, pod.Name, types.MergePatchType, []byte(`{"spec":{"activeDeadlineSeconds":1}}`), metav1.PatchOptions{})
			if err != nil && !apierrors.IsNotFound(err) {
				return fmt.Errorf("%s, and it cannot be stopped: %w. Fix: delete it", why, err)
			}
			return nil
		})
	}
	c.Log.Warn("%s: it is evicted, to be scheduled afresh", why)
	return c.Log.Do("evict the pod "+name, func() error {
		err := wait.For(ctx, "the eviction of "+name, time.Minute, func(ctx context.Context) error {
			err := pods.EvictV1(ctx, &policyv1.Eviction{
				ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
				DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
			})
			if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
				return nil
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w. Fix: loosen its disruption budget, or delete it", why, err)
		}
		return nil
	})
}
