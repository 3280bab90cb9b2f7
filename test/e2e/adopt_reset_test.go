//go:build lifecycle

package e2e

import (
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab"
	"pinion/pkg/cpu/agentreport"
	"pinion/test/labtest"
)

func TestResetOfAnAdoptedCluster(t *testing.T) {
	c := adoptBuild(t, "cp1", "w1")
	c.Apply(t, adoptRights+adoptThinDaemonSet(adoptOld, "kubernetes.io/arch: "+runtime.GOARCH))
	adoptAwaitOld(t, c, adoptOld, "multus")
	template := func(t *testing.T) string {
		return c.Kubectl(t, "--namespace=kube-system", "get", "daemonset", adoptOld, "--output=jsonpath={.spec}")
	}
	before := template(t)
	c.SetGroup(lab.IsolatedGroup, "w1")
	c.MustPlaybook(t, "cluster.yml")
	b := newMultusBench(t, c)
	if policies := c.Kubectl(t, "get", "validatingadmissionpolicies", "--output=name"); strings.Contains(policies, "networks") {
		t.Errorf("the takeover turned isolation on: %s", policies)
	}
	requireForgotten := func(t *testing.T, name string) {
		node := labtest.Get[corev1.Node](t, c, "node", name)
		node.ManagedFields = nil
		for _, mark := range []string{"pinion.io/", agentreport.Condition} {
			if _, after, found := strings.Cut(node.String(), mark); found {
				t.Errorf("%s still has %s%.60s", name, mark, after)
			}
		}
		b.requireOwner(t, adoptOld, name)
	}

	t.Run("one node", func(t *testing.T) {
		c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes", "--limit", "w1")
		requireForgotten(t, "w1")
		b.requireOwner(t, "kube-multus-containerd", "cp1")
		b.requireInterfaces(t, "w1", "cp1")
	})
	t.Run("the rest", func(t *testing.T) {
		c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
		if after := template(t); after != before {
			t.Errorf("the DaemonSet was\n%s\nand is\n%s", before, after)
		}
		c.Kubectl(t, "--namespace=kube-system", "rollout", "status", "daemonset/"+adoptOld, "--timeout=1m")
		requireForgotten(t, "cp1")
		const kinds = "daemonsets,serviceaccounts,configmaps,clusterroles,clusterrolebindings,net-attach-def"
		if left := c.Kubectl(t, "get", kinds, "--all-namespaces", "--selector=app.kubernetes.io/managed-by=pinion", "--output=name"); left != "" {
			t.Errorf("the cluster still has:\n%s", left)
		}
		b.requireInterfaces(t, "w1", "cp1")
	})
}
