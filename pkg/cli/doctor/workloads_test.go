package doctor

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview/clustertest"
)

// crashing adds a pod with these labels on cp1, and returns what selects it.
func (c cluster) crashing(labels map[string]string) *metav1.LabelSelector {
	pod := clustertest.Pod("kube-system", "part", "cp1")
	pod.Labels = labels
	crash(pod)
	c.Pods = append(c.Pods, pod)
	return &metav1.LabelSelector{MatchLabels: labels}
}

func TestTheNetworkDNSAndAddons(t *testing.T) {
	deployment := func(key, value string, ready int32) func(cluster) {
		return func(c cluster) {
			labels := map[string]string{key: value}
			c.Deployments = append(c.Deployments, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "parts", Labels: labels},
				Spec: appsv1.DeploymentSpec{Replicas: new(int32(2)), Selector: c.crashing(labels)}, Status: appsv1.DeploymentStatus{ReadyReplicas: ready}})
		}
	}
	run(t, []scenario{
		{name: "no DNS", spoil: deployment("k8s-app", "kube-dns", 0), want: "dns pod kube-system/part on cp1", says: "0 of 2|CrashLoopBackOff"},
		{name: "half of an add-on", spoil: deployment(names.AddonLabel, "web", 1), want: "?addon pod kube-system/part on cp1", says: "web has 1 of 2"},
		{name: "the operator's own workload", spoil: deployment("app", "web", 0)},
		{name: "an add-on with no pods", want: "addon Deployment kube-system/parts", says: "describe deployment parts", spoil: func(c cluster) {
			deployment(names.AddonLabel, "web", 0)(c)
			c.removePod("part")
		}},
		{name: "not Ready for want of Calico", want: "default-network pod kube-system/part on cp1", says: "calico has 3 of 4", spoil: func(c cluster) {
			c.Node("cp1").Status.Conditions[0] = corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Message: "network not ready: NetworkReady=false"}
			c.DaemonSets = append(c.DaemonSets, &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "calico-node"},
				Spec: appsv1.DaemonSetSpec{Selector: c.crashing(map[string]string{"k8s-app": "calico-node"})}, Status: appsv1.DaemonSetStatus{NumberReady: 3, DesiredNumberScheduled: 4}})
		}},
	})
}
