package clusterops

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/kubernetes/apiclient"
)

// ownedPod is ready, starting or homeless.
func ownedPod(kind, state string) corev1.Pod {
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: state, OwnerReferences: []metav1.OwnerReference{{Kind: kind, Name: "web", Controller: new(true)}}}}
	pod.Status.Conditions = map[string][]corev1.PodCondition{
		"ready":    {{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		"homeless": {{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}},
	}[state]
	return pod
}

// shop has a ReplicaSet whose status stays at two, and the pods that states names at each moment.
func shop(kind string, replicas int32, states func() string, more ...runtime.Object) *apiclient.Client {
	server := fake.NewClientset(append(more, &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
		Spec: appsv1.ReplicaSetSpec{Replicas: &replicas}, Status: appsv1.ReplicaSetStatus{AvailableReplicas: 2}})...)
	server.PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		var list corev1.PodList
		for state := range strings.FieldsSeq(states()) {
			list.Items = append(list.Items, ownedPod(kind, state))
		}
		return true, &list, nil
	})
	return &apiclient.Client{Interface: server, Log: &change.Log{}}
}

func TestADrainNotesWhatWasAvailable(t *testing.T) {
	for _, c := range []struct {
		kind, states  string
		earlier, want Evicted
	}{
		{"ReplicaSet", "ready ready starting", Evicted{}, Evicted{"shop/ReplicaSet/web": 2}},
		{"ReplicaSet", "ready starting", Evicted{"shop/ReplicaSet/web": 2}, Evicted{"shop/ReplicaSet/web": 2}},
		{"ReplicaSet", "starting", Evicted{}, Evicted{}},
		{"Database", "ready ready ready", Evicted{}, Evicted{"shop/Database/web": 3}},
		{"Job", "ready", Evicted{}, Evicted{}},
	} {
		err := c.earlier.add(t.Context(), shop(c.kind, 3, func() string { return c.states }), []*corev1.Pod{new(ownedPod(c.kind, "ready")), {}})
		if diff := cmp.Diff(c.want, c.earlier); diff != "" || err != nil {
			t.Errorf("%s with %s: %v\n%s", c.kind, c.states, err, diff)
		}
	}
}

func TestARolloutWaitsForWhatItEvicted(t *testing.T) {
	const never, deadline = time.Hour, 5 * time.Minute
	for name, tc := range map[string]struct {
		kind, states    string
		replicas        int32
		vars            map[string]any
		back, want      time.Duration
		parked, last    bool
		fails, andWarns bool
	}{
		"a slow start":              {states: "ready starting", back: 40 * time.Second, want: 40 * time.Second},
		"no replacement yet":        {states: "ready", back: 20 * time.Second, want: 20 * time.Second},
		"one that never comes":      {states: "ready homeless", back: never, want: deadline, fails: true},
		"after the last drain":      {states: "ready homeless", back: never, want: deadline, last: true, andWarns: true},
		"a node that stays closed":  {states: "ready homeless", back: never, parked: true},
		"a set that has shrunk":     {states: "ready", replicas: 1, back: never},
		"a set that is gone":        {kind: "StatefulSet", back: never},
		"an operator's pods":        {kind: "Database", states: "ready starting", back: 30 * time.Second, want: 30 * time.Second},
		"that it does not make new": {kind: "Database", states: "ready", back: never},
		"another deadline":          {states: "ready", vars: map[string]any{"drain_recovery_timeout": 20}, back: never, want: 20 * time.Second, fails: true},
		"no wait":                   {states: "ready", vars: map[string]any{"drain_recovery_timeout": 0}, back: never},
	} {
		t.Run(name, func(t *testing.T) {
			timeout := settingstest.Load(t, tc.vars).Run.DrainRecoveryTimeout.Duration
			synctest.Test(t, func(t *testing.T) {
				kind, replicas, start := "ReplicaSet", int32(2), time.Now()
				if tc.kind != "" {
					kind = tc.kind
				}
				if tc.replicas != 0 {
					replicas = tc.replicas
				}
				node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "w1", Annotations: map[string]string{}}, Spec: corev1.NodeSpec{Unschedulable: tc.parked}}
				Evicted{"shop/" + kind + "/web": 2}.noteOn(node)
				c := shop(kind, replicas, func() string {
					if time.Since(start) < tc.back {
						return tc.states
					}
					return "ready ready"
				}, node)
				err := Members{"w1": {}}.AwaitEvicted(t.Context(), c, timeout, tc.last)
				if waited := time.Since(start); waited < tc.want || waited > tc.want+time.Second || (err != nil) != tc.fails || (c.Log.Warnings() != nil) != tc.andWarns {
					t.Errorf("it waited %s, and warned %q: %v", waited, c.Log.Warnings(), err)
				}
				// The next run must wait where this one has given up.
				if node, _ = c.CoreV1().Nodes().Get(t.Context(), "w1", metav1.GetOptions{}); (node.Annotations[names.EvictedAnnotation] != "") != tc.fails {
					t.Errorf("the Node has %v", node.Annotations)
				}
			})
		})
	}
}
