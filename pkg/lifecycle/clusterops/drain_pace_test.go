package clusterops

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/kubectl/pkg/drain"

	"pinion/pkg/base/change"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/kubernetes/apiclient"
)

func TestADrainWaitsUntilServicesCanFollow(t *testing.T) {
	const never = time.Hour
	for name, tc := range map[string]struct {
		// leads and rolled are the times from which the controller manager is at work, and kube-proxy is current.
		leads, rolled, want time.Duration
		warns               bool
	}{
		"a calm cluster":                {leads: -never, rolled: -never},
		"a restarted manager":           {leads: 20 * time.Second, rolled: -never, want: 20 * time.Second},
		"and the rollout that it holds": {leads: 40 * time.Second, rolled: 70 * time.Second, want: 70 * time.Second},
		"a rollout that has stopped":    {leads: 10 * time.Second, rolled: never, want: 70 * time.Second},
		"one that stopped long ago":     {leads: -never, rolled: never},
		"no manager":                    {leads: never, rolled: never, want: time.Minute, warns: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server, start := fake.NewClientset(), time.Now()
				server.PrependReactor("get", "leases", func(clienttesting.Action) (bool, runtime.Object, error) {
					acquired, renewed := metav1.NewMicroTime(start.Add(tc.leads)), metav1.NowMicro()
					if time.Since(start) < tc.leads {
						renewed = metav1.NewMicroTime(start.Add(-10 * time.Second))
					}
					return true, &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{AcquireTime: &acquired, RenewTime: &renewed}}, nil
				})
				server.PrependReactor("get", "daemonsets", func(clienttesting.Action) (bool, runtime.Object, error) {
					status := appsv1.DaemonSetStatus{DesiredNumberScheduled: 3, UpdatedNumberScheduled: 3, NumberAvailable: 3}
					if time.Since(start) < tc.rolled {
						status.UpdatedNumberScheduled = 1
					}
					return true, &appsv1.DaemonSet{Status: status}, nil
				})
				err := awaitServices(t.Context(), &apiclient.Client{Interface: server})
				if waited := time.Since(start); waited < tc.want || waited > tc.want+time.Second || (err != nil) != tc.warns {
					t.Errorf("it waited %s: %v", waited, err)
				}
			})
		})
	}
}

func dnsPodOn(name, node string) *corev1.Pod {
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}
	if node == "" {
		condition = corev1.PodCondition{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable}
	}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: name, Labels: map[string]string{"k8s-app": "kube-dns"}},
		Spec: corev1.PodSpec{NodeName: node}, Status: corev1.PodStatus{Conditions: []corev1.PodCondition{condition}}}
}

func TestOneOfCoreDNSsPodsMovesFirst(t *testing.T) {
	for name, tc := range map[string]struct {
		// second is the node of the second pod, and next that of the first one's replacement.
		second, next string
		evictions    int
	}{"both on the node": {"w1", "w2", 1}, "no other node": {"w1", "", 1}, "one elsewhere": {"w2", "", 0}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server, start, evictions := fake.NewClientset(dnsPodOn("a", "w1"), dnsPodOn("b", tc.second)), time.Now(), 0
				server.Resources = []*metav1.APIResourceList{{GroupVersion: "v1"}}
				server.PrependReactor("create", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
					evictions++
					time.AfterFunc(5*time.Second, func() { _ = server.Tracker().Add(dnsPodOn("c", tc.next)) })
					return true, nil, nil
				})
				err := Drain{Node: "w1"}.spareDNS(t.Context(), &apiclient.Client{Interface: server}, &drain.Helper{Client: server, Ctx: t.Context()}, func() bool { return true })
				if waited := time.Since(start).Truncate(time.Second); err != nil || evictions != tc.evictions || waited != time.Duration(evictions)*5*time.Second {
					t.Errorf("it evicted %d and waited %s: %v", evictions, waited, err)
				}
			})
		})
	}
}

func TestAnUncordonBeforeTheFirstEvictionSavesCoreDNSsPodsToo(t *testing.T) {
	d := Drain{Node: "w1", Reason: "test", Controls: settingstest.Load(t, nil).Run}
	synctest.Test(t, func(t *testing.T) {
		open := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: d.Node}}
		open.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		server := fake.NewClientset(open, dnsPodOn("a", d.Node), dnsPodOn("b", d.Node))
		server.Resources = []*metav1.APIResourceList{{GroupVersion: "v1"}}
		// The operator uncordons the node while the drain waits for the controller manager.
		server.PrependReactor("get", "leases", func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, &coordinationv1.Lease{}, server.Tracker().Update(corev1.SchemeGroupVersion.WithResource("nodes"), open, "")
		})
		server.PrependReactor("create", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
			t.Error("a pod was evicted")
			return true, nil, nil
		})
		if _, err := d.Run(t.Context(), &apiclient.Client{Interface: server, Log: &change.Log{}}); err == nil || !strings.Contains(err.Error(), "called off") {
			t.Errorf("the drain was not called off: %v", err)
		}
	})
}
