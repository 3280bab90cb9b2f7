//go:build lifecycle

package e2e

import (
	"strings"
	"testing"
)

func TestAdoptKubespraysOwnCluster(t *testing.T) {
	k := newKubespray(t, "cp1", "w1")
	k.play(t)
	adoptAwaitOld(t, k.Cluster, adoptOld, "multus")
	b := newMultusBench(t, k.Cluster)
	workloads := b.start(t, "extra@eth1", "w1")
	before := b.adoptSnapshot(t)
	b.churn(t, k.Nodes(), func() {
		result := k.MustPlaybook(t, "cluster.yml")
		result.RequireText(t, `"kube_network_plugin_multus":false`)
		t.Log(result.Output[strings.LastIndex(result.Output, "PLAY [Finish"):])
	})
	b.requireAdopted(t, before, workloads)
	k.MustPlaybook(t, "verify.yml")
}
