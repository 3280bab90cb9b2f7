package clusterops

import (
	"cmp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/lifecycle/facts"
)

func TestARunStopsThePodsThatAskForAPoolWhichTheirNodeLacks(t *testing.T) {
	pod := func(name, node string, asks corev1.ResourceName) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: name, UID: types.UID(name), OwnerReferences: []metav1.OwnerReference{{Controller: new(true)}}},
			Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{
				Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{asks: resource.MustParse("1")}},
			}}},
		}
	}
	bare, static := pod("bare", "w1", names.ExclusiveCores), pod("static", "w1", names.ExclusiveCores)
	bare.OwnerReferences, static.Annotations = nil, map[string]string{corev1.MirrorPodAnnotationKey: "x"}
	members := Members{"w1": {Status: facts.Status{Report: feature.Report{Unserved: []string{names.ExclusiveCores}, Kept: []string{"kept"}}}}}
	for check, want := range map[bool]string{true: "", false: "patch bare, evict restored"} {
		server := fake.NewClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "w1"}}, bare, static, pod("restored", "w1", names.ExclusiveCores),
			pod("kept", "w1", names.ExclusiveCores), pod("shared", "w1", names.SharedPool), pod("elsewhere", "w2", names.ExclusiveCores))
		var writes []string
		server.PrependReactor("*", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
			switch action := action.(type) {
			case clienttesting.PatchAction:
				writes = append(writes, "patch "+action.GetName())
			case clienttesting.CreateAction:
				writes = append(writes, "evict "+action.GetObject().(*policyv1.Eviction).Name)
				return true, nil, nil
			}
			return false, nil, nil
		})
		log := &change.Log{Check: check}
		if err := Release(t.Context(), &apiclient.Client{Interface: server, Log: log}, members, false); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(writes, ", "); got != want || len(log.Entries()) != 2 || len(log.Warnings()) != 4 {
			t.Errorf("wrote %q, want %q; changes %v; warnings %q", got, want, log.Entries(), log.Warnings())
		}
	}
}

func TestADrainsBatchReadsOnlyItsOwnPods(t *testing.T) {
	lacking := Member{Status: facts.Status{Report: feature.Report{Unserved: []string{names.ExclusiveCores}}}}
	for name, tc := range map[string]struct {
		members  Members
		uncordon bool
		want     string
	}{
		"a run":                       {Members{"w1": lacking, "w2": lacking}, false, "all"},
		"a batch":                     {Members{"w1": lacking, "w2": lacking, "w3": {}}, true, "w1 w2"},
		"nodes that wait for a drain": {Members{"w1": {}, "w2": {}}, false, ""},
	} {
		server := fake.NewClientset()
		if err := Release(t.Context(), &apiclient.Client{Interface: server, Log: &change.Log{Check: true}}, tc.members, tc.uncordon); err != nil {
			t.Fatal(err)
		}
		var lists []string
		for _, action := range server.Actions() {
			if action.GetResource().Resource != "pods" {
				continue
			}
			node, _ := action.(clienttesting.ListAction).GetListRestrictions().Fields.RequiresExactMatch("spec.nodeName")
			lists = append(lists, cmp.Or(node, "all"))
		}
		if got := strings.Join(lists, " "); got != tc.want {
			t.Errorf("%s lists the pods of %q, want %q", name, got, tc.want)
		}
	}
}
