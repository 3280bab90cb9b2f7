package clusterops

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"pinion/pkg/kubernetes/apiclient"
)

func TestFlannelSettingsThatWorkNowhereFailEveryRun(t *testing.T) {
	set := func(generation string) *appsv1.DaemonSet {
		return &appsv1.DaemonSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: flannelNamespace, Name: flannelDaemonSet, Annotations: map[string]string{appsv1.DeprecatedTemplateGeneration: generation}},
			Status:     appsv1.DaemonSetStatus{DesiredNumberScheduled: 2, UpdatedNumberScheduled: 1, NumberAvailable: 1},
		}
	}
	pod := func(node, generation string, ready bool) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: flannelNamespace, Name: node, Labels: map[string]string{"app": "flannel", "pod-template-generation": generation}},
			Spec:       corev1.PodSpec{NodeName: node},
			Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{RestartCount: 2, Ready: ready}}},
		}
	}
	stuck := &apiclient.Client{Interface: fake.NewClientset(set("2"), pod("w1", "1", true), pod("w2", "2", false))}
	for run, err := range map[string]error{"the run that changed it": awaitFlannel(t.Context(), stuck, set("1")), "a rerun": flannelRuns(t.Context(), stuck, set("2"))} {
		if err == nil || !strings.Contains(err.Error(), "flannel keeps exiting on w2") {
			t.Errorf("%s: got %v", run, err)
		}
	}
	oneBadNode := &apiclient.Client{Interface: fake.NewClientset(pod("w1", "2", true), pod("w2", "2", false))}
	if err := flannelRuns(t.Context(), oneBadNode, set("2")); err != nil {
		t.Errorf("one node's fault holds up the run: %v", err)
	}
}
