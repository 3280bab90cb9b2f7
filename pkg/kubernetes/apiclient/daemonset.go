package apiclient

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TemplateGenerationLabel holds, on a DaemonSet's pod, the TemplateGeneration that the pod was made from.
const TemplateGenerationLabel = "pod-template-generation"

// TemplateGeneration counts the changes to a DaemonSet's template.
func TemplateGeneration(set metav1.Object) string {
	return set.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
}

// Portable is a DaemonSet as kubectl could apply it again.
func Portable(ds *appsv1.DaemonSet) *appsv1.DaemonSet {
	annotations := maps.Clone(ds.Annotations)
	delete(annotations, appsv1.DeprecatedTemplateGeneration)
	return &appsv1.DaemonSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
		ObjectMeta: metav1.ObjectMeta{Name: ds.Name, Namespace: ds.Namespace, Labels: ds.Labels, Annotations: annotations},
		Spec:       ds.Spec,
	}
}

// NodeOf returns the node that a DaemonSet's pod is for, also before it is scheduled.
func NodeOf(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil ||
		affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

// PodReady returns nil for a ready pod, and otherwise what holds it up.
func PodReady(pod *corev1.Pod) error {
	switch {
	case pod == nil:
		return errors.New("it has no pod there")
	case pod.DeletionTimestamp != nil:
		return fmt.Errorf("%s is terminating", pod.Name)
	}
	why := string(pod.Status.Phase)
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return nil
		}
		if condition.Type == corev1.PodScheduled && condition.Status != corev1.ConditionTrue {
			why = "not scheduled: " + condition.Message
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil {
			why = strings.TrimSpace("in " + waiting.Reason + " " + waiting.Message)
			if last := status.LastTerminationState.Terminated; last != nil && last.Message != "" {
				why += "; its log ends: " + strings.TrimSpace(last.Message)
			}
			break
		}
	}
	return fmt.Errorf("%s is %s", pod.Name, why)
}
