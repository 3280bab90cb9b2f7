package former

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/kubernetes/apiclient"
)

func TestAWorkloadAndItsConfigAreDescribedByTheirSettings(t *testing.T) {
	objects, err := apiclient.Decode([]byte(`---
apiVersion: v1
kind: ConfigMap
metadata: {name: config}
data: {backend: "vxlan ", cni: '{"name": "net", "plugins": [{"type": "main", "mtu": __MTU__}]}'}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node}
spec:
  template:
    spec:
      hostAliases: [{ip: 192.0.2.1, hostnames: [db]}]
      containers:
        - image: example.org:5000/node:v3.30.6
          args: [--iface=eth1]
          resources: {limits: {memory: 500M}}
          env: [{name: A, value: b}, {name: BACKEND, valueFrom: {configMapKeyRef: {name: config, key: backend}}}, {name: IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]
`))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		"map[cni:map[main:map[mtu:__MTU__ type:main] name:net] data:map[backend:vxlan]]",
		"map[env:map[A:b BACKEND:vxlan ] extras:map[hostAliases/192.0.2.1:[db]] flags:map[iface:eth1] pod:map[containers:1 hostNetwork:false nodeSelector:<nil> replicas:<nil> version:3.30.6] " +
			"references:map[IP:status.hostIP] resources:map[limits:map[memory:500M]]]",
	} {
		if got, err := describe(objects[i], objects); err != nil || fmt.Sprint(got) != want {
			t.Errorf("got %v (%v), want %s", got, err, want)
		}
	}
}

func TestWhatWasAddedToAPodOrARoleIsNamed(t *testing.T) {
	before := Extras(corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"checksum/config": "1", "mine": "2"}},
		Spec: corev1.PodSpec{Tolerations: []corev1.Toleration{{Key: "both"}, {Key: "edge"}}}})
	maps.Copy(before, Grants([]rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"secrets"}}}))
	after := Extras(corev1.PodTemplateSpec{Spec: corev1.PodSpec{Tolerations: []corev1.Toleration{{Key: "both"}, {Key: "new"}}}})
	want := "[lost p/annotations/mine: 2 -> unset changed p/rules/secrets: granted -> unset lost p/tolerations/edge: present -> unset]"
	if got := strings.Join(strings.Fields(fmt.Sprint(CompareExtras("p", before, after))), " "); got != want {
		t.Error(got)
	}
}
