package clusterops

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"pinion/pkg/base/change"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/kubernetes/apiclient"
)

// The clock is synctest's, so each time is exact and no test waits.
func TestEachControlShapesTheDrain(t *testing.T) {
	type vars = map[string]any
	const four = "evict@0s evict@10s evict@20s evict@30s"
	for name, tc := range map[string]struct {
		vars vars
		// pod is what the node's pod does: it goes, or else it refuses to be evicted, refuses anything, or lingers.
		// For one that is "saved", an operator uncordons the node at the first refusal, and then takes the budget away.
		pod           string
		down, removal bool
		want          string
	}{
		"the defaults":       {want: "evict@0s cordoned"},
		"no drain":           {vars: vars{"drain_nodes": false}, want: "cordoned"},
		"another's selector": {vars: vars{"drain_pod_selector": "app=other"}, want: "cordoned"},
		"a grace period":     {vars: vars{"drain_grace_period": 7}, want: "evict/7@0s cordoned"},
		"a failure":          {pod: "budget", want: four + " failed@30s"},
		"retries":            {vars: vars{"drain_retries": 1, "drain_retry_delay_seconds": 3}, pod: "budget", want: "evict@0s evict@3s failed@3s"},
		"a timeout":          {vars: vars{"drain_retries": 0, "drain_timeout": "45s"}, pod: "lingers", want: "evict@0s failed@45s"},
		"the fallback": {vars: vars{"drain_fallback_enabled": true, "drain_fallback_grace_period": 2}, pod: "budget",
			want: four + " delete/2@30s cordoned"},
		"the fallback's retries": {vars: vars{"drain_retries": 0, "drain_fallback_enabled": true, "drain_fallback_retries": 1}, pod: "refuses",
			want: "evict@0s delete@0s delete@10s failed@10s"},
		"the fallback's timeout": {vars: vars{"drain_retries": 0, "drain_fallback_enabled": true, "drain_fallback_timeout": "20s"}, pod: "lingers",
			want: "evict@0s delete@6m0s failed@6m20s"},
		"a cordon that stays":     {vars: vars{"upgrade_node_uncordon_after_drain_failure": false}, pod: "budget", want: four + " failed@30s cordoned"},
		"a failure that is borne": {vars: vars{"upgrade_node_fail_if_drain_fails": false}, pod: "budget", want: four + " cordoned"},
		"but not in a removal":    {vars: vars{"upgrade_node_fail_if_drain_fails": false}, pod: "budget", removal: true, want: four + " failed@30s"},
		"an ungraceful removal":   {vars: vars{"allow_ungraceful_removal": true}, pod: "budget", removal: true, want: four + " cordoned"},
		"but not an upgrade":      {vars: vars{"allow_ungraceful_removal": true}, pod: "budget", want: four + " failed@30s"},
		"an uncordon":             {vars: vars{"drain_fallback_enabled": true, "upgrade_node_fail_if_drain_fails": false}, pod: "saved", want: "evict@0s failed@1s"},
		"a node that is down":     {down: true, want: "cordoned"},
		"and drained anyway":      {vars: vars{"upgrade_node_always_cordon": true}, down: true, want: "evict/1@0s cordoned"},
	} {
		t.Run(name, func(t *testing.T) {
			d := Drain{Node: "w1", Reason: "test", Removal: tc.removal, Controls: settingstest.Load(t, tc.vars).Run}
			synctest.Test(t, func(t *testing.T) {
				if got := drainStory(t, d, tc.pod, tc.down); got != tc.want {
					t.Errorf("got %q, want %q", got, tc.want)
				}
			})
		})
	}
}

// drainStory returns each request to end the pod, with its grace period and its time, and then the outcome.
func drainStory(t *testing.T, d Drain, behaviour string, down bool) string {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: d.Node}}
	if !down {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	}
	server := fake.NewClientset(node, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "p"}, Spec: corev1.PodSpec{NodeName: d.Node}})
	server.Resources = []*metav1.APIResourceList{{GroupVersion: "v1",
		APIResources: []metav1.APIResource{{Name: "pods/eviction", Kind: "Eviction", Group: "policy", Version: "v1"}}}}
	var story []string
	start := time.Now()
	end := func(verb string, grace *int64) (bool, runtime.Object, error) {
		refused := behaviour == "refuses" || behaviour == "budget" && verb == "evict"
		if grace != nil {
			verb += fmt.Sprint("/", *grace)
		}
		if story = append(story, fmt.Sprint(verb, "@", time.Since(start))); refused {
			return true, nil, apierrors.NewInternalError(errors.New("refused"))
		} else if behaviour == "saved" && len(story) == 1 {
			return true, nil, cmp.Or[error](server.Tracker().Update(corev1.SchemeGroupVersion.WithResource("nodes"), node, ""), apierrors.NewTooManyRequests("a budget", 0))
		} else if behaviour == "lingers" {
			return true, nil, nil
		}
		return true, nil, server.Tracker().Delete(corev1.SchemeGroupVersion.WithResource("pods"), "a", "p")
	}
	server.PrependReactor("create", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return end("evict", action.(clienttesting.CreateAction).GetObject().(*policyv1.Eviction).DeleteOptions.GracePeriodSeconds)
	})
	server.PrependReactor("delete", "pods", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return end("delete", action.(clienttesting.DeleteAction).GetDeleteOptions().GracePeriodSeconds)
	})
	if _, err := d.Run(t.Context(), &apiclient.Client{Interface: server, Log: &change.Log{}}); err != nil {
		story = append(story, fmt.Sprint("failed@", time.Since(start)))
	}
	if node, err := server.CoreV1().Nodes().Get(t.Context(), d.Node, metav1.GetOptions{}); err != nil {
		t.Fatal(err)
	} else if node.Spec.Unschedulable {
		story = append(story, "cordoned")
	}
	return strings.Join(story, " ")
}
