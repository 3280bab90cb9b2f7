package clusterops

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"pinion/pkg/base/change"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multusnode"
)

func TestARestoreKeepsTheAddressesThatRunningPodsGotSinceTheBackup(t *testing.T) {
	server := fake.NewClientset(&discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kubernetes"},
		Endpoints: []discoveryv1.Endpoint{{}}})
	server.Resources = []*metav1.APIResourceList{{GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "pods", Kind: "Pod", Namespaced: true}}}}
	server.PrependReactor("create", "services", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}, nil
	})
	stored, err := apiclient.Decode([]byte(`---
{apiVersion: whereabouts.cni.cncf.io/v1alpha1, kind: IPPool, metadata: {name: 198.18.0.0-23, namespace: kube-system},
 spec: {range: 198.18.0.0/23, allocations: {"1": {podref: a/moved}, "2": {podref: a/back}, "3": {podref: a/bare}, "4": {podref: a/renewed}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: back, namespace: a}}
---
{apiVersion: v1, kind: Pod, metadata: {name: moved, namespace: a}}`))
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq("moved swapped third fourth back bare renewed") {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name, UID: types.UID(name)}}
		if name != "bare" {
			pod.OwnerReferences = []metav1.OwnerReference{{Controller: new(true)}}
		}
		if err := server.Tracker().Add(pod); err != nil {
			t.Fatal(err)
		}
	}
	c := &apiclient.Client{Interface: server, Log: &change.Log{}, Config: &rest.Config{},
		Dynamic: dynamicfake.NewSimpleDynamicClient(runtime.NewScheme(), stored[0], stored[1], stored[2])}
	address := func(pod, uid, prefix, network string) multusnode.Address {
		return multusnode.Address{Prefix: netip.MustParsePrefix(prefix), NetworkName: network, Pod: "a/" + pod, UID: uid, Sandbox: "s", Interface: "net1"}
	}
	r := Restored{Settings: settings.Defaults().Cluster, Addresses: []multusnode.Address{
		address("moved", "moved", "198.18.1.9/23", ""), address("swapped", "", "198.18.0.1/23", ""),
		address("third", "third", "198.18.0.2/23", ""), address("fourth", "fourth", "198.18.0.3/23", ""),
		address("renewed", "another-pod", "198.18.0.5/23", ""), address("newer", "newer", "198.18.0.4/23", ""),
		address("moved", "moved", "fd00::1:0/64", "red"),
	}}
	if _, faults, err := r.Await(t.Context(), c); err != nil || len(faults) > 0 {
		t.Fatal(faults, err)
	}

	held := func(pod string) string { return "map[id:s ifname:net1 podref:a/" + pod + "]" }
	for object, want := range map[string]string{
		"ippools 198.18.0.0-23": fmt.Sprintf("map[allocations:map[1:%s 2:%s 265:%s 3:%s 4:map[podref:a/renewed]] range:198.18.0.0/23]",
			held("swapped"), held("third"), held("moved"), held("fourth")),
		"ippools red-fd00---64":                        "map[allocations:map[65536:" + held("moved") + "] range:fd00::/64]",
		"overlappingrangeipreservations 198.18.1.9":    "map[ifname:net1 podref:a/moved]",
		"overlappingrangeipreservations red-fd00--1-0": "map[ifname:net1 podref:a/moved]",
	} {
		resource, name, _ := strings.Cut(object, " ")
		live, err := c.Dynamic.Resource(schema.GroupVersionResource{Group: "whereabouts.cni.cncf.io", Version: "v1alpha1", Resource: resource}).
			Namespace("kube-system").Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			t.Errorf("%s: %v", object, err)
		} else if got := fmt.Sprint(live.Object["spec"]); got != want {
			t.Errorf("%s holds\n%s, want\n%s", object, got, want)
		}
	}
	if changes, warnings := c.Log.Entries(), c.Log.Warnings(); len(changes) != 1 || changes[0].What != "delete Pod a/back" ||
		len(warnings) != 1 || !strings.Contains(warnings[0], "gives to a/bare") {
		t.Errorf("of the pods that lost their address: %v, %q", changes, warnings)
	}
}
