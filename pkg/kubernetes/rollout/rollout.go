// Package rollout waits for workloads to run their newest pods, and gives a failing pod's own words.
package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubectl/pkg/polymorphichelpers"
	deploymentutil "k8s.io/kubectl/pkg/util/deployment"

	"pinion/pkg/base/tree"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
)

// ErrNodeDown says that no new pod is at fault.
var ErrNodeDown = errors.New("a node that is down holds the rest up")

// steady is how long pods must stay ready. One with no probe is ready for a moment even if it exits at once.
const steady = 3 * time.Second

// Wait is for Deployments, DaemonSets and StatefulSets.
type Wait struct {
	What string
	// Timeout grows with the nodes of a DaemonSet, which are done one at a time.
	Timeout time.Duration
	// OneIsEnough is content with a DaemonSet that runs somewhere.
	OneIsEnough bool
}

// For returns early when a new pod keeps exiting.
func (w Wait) For(ctx context.Context, c *apiclient.Client, workloads ...*unstructured.Unstructured) error {
	if len(workloads) == 0 {
		return nil
	}
	if slices.ContainsFunc(workloads, func(o *unstructured.Unstructured) bool { return o.GetKind() == "DaemonSet" }) && !w.OneIsEnough {
		nodes, err := c.Nodes(ctx)
		if err != nil {
			return err
		}
		w.Timeout += time.Duration(len(nodes)) * 30 * time.Second
	}
	var readySince time.Time
	var last error
	err := wait.For(ctx, w.What, w.Timeout, func(ctx context.Context) error {
		var states []error
		for _, workload := range workloads {
			states = append(states, w.state(ctx, c, workload))
		}
		if state := errors.Join(states...); state != nil {
			if readySince = (time.Time{}); ctx.Err() == nil {
				last = state
			}
			return state
		}
		if readySince = cmp.Or(readySince, time.Now()); time.Since(readySince) < steady {
			return errors.New("they have only just started")
		}
		return nil
	})
	if err != nil && errors.Is(last, ErrNodeDown) && !errors.Is(err, ErrNodeDown) {
		return errors.Join(err, ErrNodeDown)
	}
	return err
}

func (w Wait) state(ctx context.Context, c *apiclient.Client, wanted *unstructured.Unstructured) error {
	live, err := c.Get(ctx, wanted)
	if live == nil {
		return cmp.Or(err, fmt.Errorf("%s is gone", apiclient.Describe(wanted)))
	}
	if seen, _, _ := unstructured.NestedInt64(live.Object, "status", "observedGeneration"); seen < live.GetGeneration() {
		return fmt.Errorf("%s has not been seen by its controller", apiclient.Describe(live))
	}
	newest, older, err := podsOf(ctx, c, live)
	if err != nil {
		return err
	}
	unready := slices.DeleteFunc(slices.Clone(newest), func(pod *corev1.Pod) bool { return apiclient.PodReady(pod) == nil })
	isDaemonSet := live.GetKind() == "DaemonSet"
	lenient := w.OneIsEnough && isDaemonSet
	if lenient && len(unready) < len(newest) {
		return nil
	}
	if exiting := slices.DeleteFunc(slices.Clone(unready), func(pod *corev1.Pod) bool { return !KeepsExiting(pod) }); len(exiting) > 0 && (!lenient || len(exiting) == len(newest)) {
		return wait.Fatal(Trouble(ctx, c, exiting[0]))
	}
	if tree.At(live.Object, "spec", "updateStrategy", "type") == "OnDelete" {
		return nil // Its pods are the operator's to replace.
	}
	viewer, err := polymorphichelpers.StatusViewerFor(live.GroupVersionKind().GroupKind())
	if err != nil {
		return wait.Fatal(err)
	}
	progress, done, err := viewer.Status(live, 0)
	switch {
	case done:
		return nil
	case isDaemonSet && len(newest)+len(older) > 0:
		return daemonSetState(ctx, c, live, unready, older)
	case len(unready) > 0:
		return Trouble(ctx, c, unready[0])
	}
	return cmp.Or(err, refusal(ctx, c, live), errors.New(strings.TrimSpace(progress)))
}

// daemonSetState leaves out the nodes that are down.
func daemonSetState(ctx context.Context, c *apiclient.Client, set *unstructured.Unstructured, unready, older []*corev1.Pod) error {
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return err
	}
	down := map[string]bool{}
	for _, node := range nodes {
		notReady := apiclient.NodeReady(node)
		down[node.Name] = notReady != nil && !apiclient.LacksNetwork(notReady) || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
	}
	isUp := func(pod *corev1.Pod) bool { return !down[apiclient.NodeOf(pod)] }
	if i := slices.IndexFunc(unready, isUp); i >= 0 {
		return Trouble(ctx, c, unready[i])
	}
	heldUp := slices.ContainsFunc(slices.Concat(unready, older), func(pod *corev1.Pod) bool { return !isUp(pod) })
	switch behind := slices.ContainsFunc(older, isUp); {
	case heldUp && behind:
		return ErrNodeDown
	case heldUp:
		return nil
	}
	return fmt.Errorf("%s is still replacing its pods", apiclient.Describe(set))
}

// podsOf tells the pods of a workload's present template from its others.
func podsOf(ctx context.Context, c *apiclient.Client, workload *unstructured.Unstructured) (newest, older []*corev1.Pod, err error) {
	owner, label, value := metav1.Object(workload), apiclient.TemplateGenerationLabel, apiclient.TemplateGeneration(workload)
	// The three kinds agree in the fields that are read here.
	var typed appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(workload.Object, &typed); err != nil {
		return nil, nil, err
	}
	switch workload.GetKind() {
	case "StatefulSet":
		label, value = appsv1.StatefulSetRevisionLabel, tree.Text(tree.Table(workload.Object, "status"), "updateRevision")
	case "Deployment":
		_, _, set, err := deploymentutil.GetAllReplicaSets(&typed, c.AppsV1())
		if err != nil || set == nil {
			return nil, nil, err
		}
		owner, label, value = set, appsv1.DefaultDeploymentUniqueLabelKey, set.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	}
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(typed.Spec.Selector)}
	err = apiclient.Each(ctx, c.CoreV1().Pods(workload.GetNamespace()).List, options, func(pod *corev1.Pod) error {
		switch {
		case !metav1.IsControlledBy(pod, owner):
		case pod.Labels[label] == value && pod.DeletionTimestamp == nil:
			newest = append(newest, pod)
		default:
			older = append(older, pod)
		}
		return nil
	})
	return newest, older, err
}

// refusal is why a workload has no pod to ask, as under a quota or Pod Security.
func refusal(ctx context.Context, c *apiclient.Client, workload *unstructured.Unstructured) error {
	events, _ := apiclient.List[corev1.Event](ctx, c.CoreV1().Events(workload.GetNamespace()).List, metav1.ListOptions{FieldSelector: "reason=FailedCreate"})
	for _, event := range slices.Backward(events) {
		if strings.HasPrefix(event.InvolvedObject.Name, workload.GetName()) {
			return fmt.Errorf("%s: %s", apiclient.Describe(workload), event.Message)
		}
	}
	return nil
}

func statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

func exiting(s corev1.ContainerStatus) bool { return s.RestartCount > 1 && !s.Ready }

// KeepsExiting reports whether one of a pod's containers does.
func KeepsExiting(pod *corev1.Pod) bool { return slices.ContainsFunc(statuses(pod), exiting) }

// CannotStart reports whether kubelet has a reason not to start one.
func CannotStart(pod *corev1.Pod) bool {
	return slices.ContainsFunc(statuses(pod), func(s corev1.ContainerStatus) bool {
		return s.State.Waiting != nil && s.State.Waiting.Reason != "PodInitializing" && s.State.Waiting.Reason != "ContainerCreating"
	})
}

// LogEnd returns the last lines of the container that has failed, as far as they can be read.
func LogEnd(ctx context.Context, c *apiclient.Client, pod *corev1.Pod) string {
	for _, s := range statuses(pod) {
		if ended := cmp.Or(s.State.Terminated, s.LastTerminationState.Terminated); ended != nil && !s.Ready {
			options := &corev1.PodLogOptions{Container: s.Name, TailLines: new(int64(5)), Previous: s.State.Running != nil}
			log, err := c.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
			if text := strings.TrimSpace(string(log)); err == nil && text != "" {
				return text
			}
			return strings.TrimSpace(fmt.Sprintf("(nothing) %s exited with status %d: %s %s", s.Name, ended.ExitCode, ended.Reason, ended.Message))
		}
	}
	return ""
}

// Trouble says why a pod is not ready.
func Trouble(ctx context.Context, c *apiclient.Client, pod *corev1.Pod) error {
	err := fmt.Errorf("the pod %s/%w", pod.Namespace, cmp.Or(apiclient.PodReady(pod), errors.New(pod.Name)))
	if KeepsExiting(pod) {
		err = fmt.Errorf("the pod %s/%s keeps exiting", pod.Namespace, pod.Name)
	}
	if log := LogEnd(ctx, c, pod); log != "" {
		return fmt.Errorf("%w\nits log on %s ends:\n%s", err, pod.Spec.NodeName, log)
	}
	return err
}
