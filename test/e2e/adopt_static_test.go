//go:build lifecycle

package e2e

import (
	"testing"

	"pinion/internal/lab"
	"pinion/test/labtest"
)

// TestAdoptANodeWithTheStaticPolicy starts from kubelet's own pinning, which lets ordinary pods onto every free CPU.
func TestAdoptANodeWithTheStaticPolicy(t *testing.T) {
	c := adoptBuild(t, "cp1", "w1")
	c.SSH(t, "w1", `printf '%s\n' 'cpuManagerPolicy: static' 'reservedSystemCPUs: "0"' 'cpuManagerPolicyOptions: {full-pcpus-only: "true"}' >>/etc/kubernetes/kubelet-config.yaml
systemctl stop kubelet; rm /var/lib/kubelet/cpu_manager_state; systemctl start kubelet`)
	c.SetGroup(lab.IsolatedGroup, "w1")
	n := pinningNodes(t, c)[0]
	n.apply(t, pinningWorkload("Deployment", "ordinary", n.spec(n.container("c"))))
	before := n.readyPod(t, "ordinary", nil)
	unconfined := n.log(t, before.Name, "c", 1)

	c.Playbook(t, "cluster.yml", `--extra-vars={"kubelet_cpu_manager_policy_options": {"strict-cpu-reservation": "true"}}`).RequireText(t,
		"would put ordinary pods on the exclusive CPUs")
	c.MustPlaybook(t, "cluster.yml")
	n.readPools(t)
	after := n.readyPod(t, "ordinary", nil)
	if n.wantFirstAct(t, after.Name, "c", n.housekeeping); after.UID == before.UID || unconfined == n.housekeeping.String() {
		t.Errorf("%s had the CPUs %s, and the node now runs %s", before.Name, unconfined, after.Name)
	}
	labtest.Result{Output: c.Kubectl(t, "get", "--raw", "/api/v1/nodes/w1/proxy/configz")}.RequireText(t, `"full-pcpus-only":"true"`)
	n.apply(t, pinningPod("du", n.spec(n.guaranteed("c", "1"))))
	n.firstAct(t, "du", "c", 1)
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}
