package clusterview_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/clusterview/clustertest"
)

func TestRequestsGrowByThePageAlone(t *testing.T) {
	c := clustertest.Sound(t, "thin")
	for i := range 600 {
		c.AddNode(fmt.Sprint("n", i), names.Containerd)
	}
	for name, test := range map[string]struct {
		scope clusterview.Scope
		want  string
		nodes int
	}{
		"the table": {clusterview.Scope{}, "daemonsets deployments deployments nodes nodes pods pods pods pods statefulsets", 604},
		"one node":  {clusterview.Scope{Node: "n599"}, "daemonsets nodes pods", 1},
		"doctor": {clusterview.Scope{Everything: true},
			strings.Repeat("configmaps ", 5) + "daemonsets deployments deployments leases network-attachment-definitions nodes nodes pods pods statefulsets", 604},
	} {
		server := c.Serve(t)
		s := server.Take(test.scope)
		if got := strings.Join(server.Requests(), " "); got != test.want {
			t.Errorf("%s asks for %s", name, got)
		}
		if len(s.Nodes) != test.nodes || slices.ContainsFunc(s.Nodes, func(n *clusterview.Node) bool { return len(n.Multus) != 1 }) {
			t.Errorf("%s has %d nodes, or one without its Multus pod", name, len(s.Nodes))
		}
	}
}

func TestNodesAreInNaturalOrder(t *testing.T) {
	want := []string{"10.0.0.9", "10.0.0.10", "r2-w1", "r10-w1", "w", "w01", "w1", "w2", "w10", "w10a", "wa"}
	c := &clustertest.Cluster{}
	for _, name := range slices.Backward(want) {
		c.AddNode(name, names.Containerd)
	}
	var got []string
	for _, node := range c.Serve(t).Take(clusterview.Scope{}).Nodes {
		got = append(got, node.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPodsThatHaveEndedAreLeftOut(t *testing.T) {
	c := clustertest.Sound(t, "thin")
	c.Pod("router").Status.Phase = corev1.PodSucceeded
	c.Pod("containerd-w1").Status.Phase = corev1.PodFailed
	if s := c.Serve(t).Take(clusterview.Scope{Node: "w1"}); len(s.Pods)+len(s.Nodes[0].Multus) != 0 {
		t.Errorf("got %v", s.Pods)
	}
}
