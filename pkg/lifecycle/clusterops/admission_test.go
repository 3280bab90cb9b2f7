package clusterops

import (
	"fmt"
	"regexp"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/apiserver"
)

func TestWorkloadsThatANewAdmissionSettingWouldRejectAreListed(t *testing.T) {
	spec := corev1.PodSpec{HostNetwork: true, NodeSelector: map[string]string{"rack": "b"}, Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: "zone"}}}}}
	pod := func(namespace, name, kind, owner string) *corev1.Pod {
		p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"pod-template-hash": "7f"}}, Spec: spec}
		if kind != "" {
			p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: owner, Controller: new(true)}}
		}
		return p
	}
	job := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "nightly"}}
	job.Spec.JobTemplate.Spec.Template.Spec.HostPID = true
	c := &apiclient.Client{Interface: fake.NewClientset(job,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "kube-system"}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "cnf", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "privileged"},
			Annotations: map[string]string{"scheduler.alpha.kubernetes.io/node-selector": "rack=a"}}},
		pod("shop", "web-1", "ReplicaSet", "web-7f"), pod("shop", "web-2", "ReplicaSet", "web-7f"), pod("shop", "bare", "", ""),
		pod("cnf", "du-0", "StatefulSet", "du"), pod("kube-system", "static", "Node", "cp1"))}

	for _, row := range []struct {
		variables map[string]any
		want      string
	}{
		{map[string]any{"kube_pod_security_use_default": true}, "[CronJob shop/nightly Deployment shop/web]"},
		{map[string]any{"kube_pod_security_use_default": true, "kube_pod_security_exemptions_namespaces": "shop"}, "[]"},
		{map[string]any{"kube_apiserver_enable_admission_plugins": "PodNodeSelector"}, "[StatefulSet cnf/du]"},
		{map[string]any{"kube_apiserver_enable_admission_plugins": "LimitPodHardAntiAffinityTopology"}, "[Deployment shop/web StatefulSet cnf/du]"},
	} {
		s := settingstest.Host(t, row.variables).Cluster
		has := apiserver.For(s).Flags
		got, err := CheckAdmission(t.Context(), c, s, map[string]map[string]string{"cp1": has, "cp2": {}}, "1.34.3")
		if listed := regexp.MustCompile(`[A-Z]\w+ \w+/\w+`).FindAllString(got.Error(), -1); err != nil || fmt.Sprint(listed) != row.want {
			t.Errorf("%v: got %v (%v), want %s", row.variables, got, err, row.want)
		}
		if got, err := CheckAdmission(t.Context(), c, s, map[string]map[string]string{"cp1": has}, "1.34.3"); got != nil || err != nil {
			t.Errorf("%v is in force, and still gives %v (%v)", row.variables, got, err)
		}
	}
}
