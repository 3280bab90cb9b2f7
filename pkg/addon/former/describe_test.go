package former

import (
	"fmt"
	"testing"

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
		"map[env:map[A:b BACKEND:vxlan ] flags:map[iface:eth1] pod:map[containers:1 hostNetwork:false nodeSelector:<nil> replicas:<nil> version:3.30.6] " +
			"references:map[IP:status.hostIP] resources:map[limits:map[memory:500M]]]",
	} {
		if got, err := describe(objects[i], objects); err != nil || fmt.Sprint(got) != want {
			t.Errorf("got %v (%v), want %s", got, err, want)
		}
	}
}
