//go:build lab

package e2e

import (
	"slices"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/internal/lab/fault"
	"pinion/test/labtest"
)

func TestScaleAndReset(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w1")
	c.SSH(t, "w1", `apt-get update -qq && apt-get install -qq -y --no-install-recommends iptables >/dev/null 2>&1 &&
		iptables -A INPUT -p tcp --dport 9999 -j DROP && for chain in CNI-ADMIN KUBE-ALLOW; do iptables -N $chain && iptables -A INPUT -j $chain; done &&
		mkdir -p /opt/cni/bin && echo mine > /opt/cni/bin/my-plugin`)
	bare := map[string][]string{"cp1": resetState(t, c, "cp1"), "w1": resetState(t, c, "w1")}
	requireBare := func(t *testing.T, nodes ...string) {
		t.Helper()
		for _, node := range nodes {
			resetRequireBare(t, c, node, bare[node])
		}
	}
	multusPods := func() string {
		return c.Kubectl(t, "get", "pods", "-n", "kube-system", "-l", "app=multus", "--field-selector", "spec.nodeName!=w2", "-o", "jsonpath={.items[*].metadata.uid}")
	}

	t.Run("reset undoes an install that stopped halfway", func(t *testing.T) {
		c.SetFault(t, fault.Fault{Target: "registry", Mode: "404"})
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "registry_host", "cannot pull")
		c.ClearFaults(t)
		clusterRequireRefusal(t, c.Playbook(t, "reset.yml"), "Nothing was changed")
		c.SSH(t, "w1", "test -x /usr/local/bin/kubelet")
		c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
		requireBare(t, "cp1", "w1")
	})

	c.MustPlaybook(t, "cluster.yml")
	before := multusPods()

	t.Run("scale adds the first Docker worker", func(t *testing.T) {
		c.Apply(t, clusterBridge+"---"+clusterWorkload(c, "w2"), "-n", "default")
		c.AddNodes(t, "w2")
		bare["w2"] = resetState(t, c, "w2")
		c.MustPlaybook(t, "scale.yml", "--limit", "w2")
		clusterRequireEngine(t, c, "w2", "docker")
		clusterCheckWorkload(t, c, "default", "w2")
		if sets := clusterMultus(t, c); len(sets) != 2 || sets["kube-multus-docker"].Status.NumberReady != 1 {
			t.Errorf("the DaemonSets are %v", sets)
		}
		if after := multusPods(); after != before || len(strings.Fields(after)) != 2 {
			t.Errorf("the other Multus pods were %s and are %s", before, after)
		}
	})

	t.Run("scale reports another node's engine and leaves it", func(t *testing.T) {
		c.SetGroup(lab.DockerGroup, "w1", "w2")
		defer c.SetGroup(lab.DockerGroup, "w2")
		result := c.Playbook(t, "scale.yml")
		result.RequireUnchanged(t)
		if !strings.Contains(result.Output, "migrate-engine.yml") {
			t.Errorf("no word of the mismatch:\n%s", result.Output)
		}
	})

	t.Run("removing it removes its DaemonSet", func(t *testing.T) {
		c.MustPlaybook(t, "remove-node.yml", "-e", "node=w2 skip_confirmation=true")
		if nodes := strings.Fields(c.Kubectl(t, "get", "nodes", "-o", "name")); !slices.Equal(nodes, []string{"node/cp1", "node/w1"}) {
			t.Errorf("the nodes are %v", nodes)
		}
		if sets := clusterMultus(t, c); len(sets) != 1 || multusPods() != before {
			t.Errorf("the DaemonSets are %v", sets)
		}
		requireBare(t, "w2")
	})
	c.RemoveHost("w2")

	t.Run("reset leaves the bare hosts, and cluster.yml builds again", func(t *testing.T) {
		c.Apply(t, clusterWorkload(c, "w1"), "-n", "default")
		clusterCheckWorkload(t, c, "default", "w1")
		c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes").RequireText(t, "w1 keeps: /opt/cni/bin/my-plugin; the firewall chains CNI-ADMIN, KUBE-ALLOW")
		requireBare(t, "cp1", "w1")
		c.Playbook(t, "reset.yml", "-e", "reset_confirmation=yes").RequireUnchanged(t)
		c.MustPlaybook(t, "cluster.yml")
		c.Apply(t, clusterBridge+"---"+clusterWorkload(c, "w1"), "-n", "default")
		clusterCheckWorkload(t, c, "default", "w1")
	})
}
