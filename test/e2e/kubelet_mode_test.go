//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agentreport"
	"pinion/test/labtest"
)

// TestVendorsPods runs pods that were not written for Pinion on every engine, first in agent mode and then in kubelet mode.
func TestVendorsPods(t *testing.T) {
	c := labtest.Shared(t)
	c.Spoil(t)
	nodes := pinningNodes(t, c)
	for _, n := range nodes {
		n.readPools(t)
	}
	// On two cores, a whole cpu of housekeeping is left only once Pinion's own pods request none.
	c.SetHostVars(nodes[0].name, labtest.Vars{"cpu_pinning_mode": "kubelet"})
	c.MustPlaybook(t, "cluster.yml")
	t.Run("agent mode says that it pins nothing", nodes[1].agentModeSpeaks)

	c.SetVars(lab.IsolatedGroup, labtest.Vars{"cpu_pinning_mode": "kubelet"})
	c.SetHostVars(nodes[0].name, labtest.Vars{"node_labels": labtest.Vars{"example.com/role": "du"}})
	c.MustPlaybook(t, "cluster.yml", "--extra-vars=serial=3")
	t.Run("the example", nodes[0].vendorsExample)
	if pinningEach(t, "ordinary pods keep off a free CPU", nodes, (*pinningNode).startOrdinary) {
		pinningEach(t, "a Guaranteed pod comes and goes", nodes, (*pinningNode).guaranteedComesAndGoes)
		t.Run("a request strands a CPU", nodes[0].requestStrands)
	}
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}

func (n *pinningNode) agentModeSpeaks(t *testing.T) {
	n.apply(t, pinningPod("waits", n.spec(n.guaranteed("du", fmt.Sprint(n.housekeeping.Size()+1)))))
	n.kubectl(t, "wait", "pod/waits", "--for=jsonpath={.status.conditions[0].reason}=Unschedulable")
	n.Run(t, labtest.Binary(t, "pinion"), "doctor").RequireText(t, "not-pinned", n.namespace+"/waits", "cpu_pinning_mode: kubelet", names.ExclusiveCores)
	n.kubectl(t, "delete", "pod", "waits")

	n.apply(t, pinningPod("du", n.spec(n.guaranteed("du", "1"))))
	defer n.kubectl(t, "delete", "pod", "du")
	n.wantFirstAct(t, "du", "du", n.housekeeping)
	labtest.Eventually(t, time.Minute, "an Event that names both ways", func() error {
		got := n.kubectl(t, "get", "events", "--field-selector=reason=NotPinned,involvedObject.name=du")
		if !strings.Contains(got, "cpu_pinning_mode: kubelet") || !strings.Contains(got, names.ExclusiveCores) {
			return fmt.Errorf("got %q", got)
		}
		return nil
	})
}

func (n *pinningNode) vendorsExample(t *testing.T) {
	n.applyExample(t, "vendor-pod.yaml")
	if got, want := n.log(t, "deploy/vendor", "du", 1), fmt.Sprintf("Cpus_allowed_list:\t%d", n.exclusive.First()); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	n.wantOnlyHolders(t, 1)
	status := n.Run(t, labtest.Binary(t, "pinion"), "status", n.name)
	t.Log(status.Output)
	status.RequireText(t, "pinning mode kubelet", n.namespace+"/vendor-")
	n.kubectl(t, "delete", "deployment", "vendor", "--cascade=foreground")
}

func (n *pinningNode) startOrdinary(t *testing.T) {
	n.apply(t, pinningPod("before", n.spec(n.container("c"))))
	n.wantFirstAct(t, "before", "c", n.housekeeping)
	n.wantOnlyHolders(t, 0)
}

func (n *pinningNode) guaranteedComesAndGoes(t *testing.T) {
	n.SSH(t, n.name, "systemctl stop pinion-agent")
	n.apply(t, pinningPod("du", n.spec(n.guaranteed("du", "1"))))
	held := n.firstAct(t, "du", "du", 1)
	if got := n.quotas(t, "du"); got != "max max" {
		t.Errorf("the container and its pod have the quotas %s", got)
	}
	n.apply(t, pinningPod("during", n.spec(n.container("c"))))
	n.wantFirstAct(t, "during", "c", n.housekeeping)

	// kubelet sends every container its cpuset when it starts, and an ordinary one again whenever the free CPUs are others.
	const reconciled = 12 * time.Second
	n.SSH(t, n.name, "systemctl restart kubelet pinion-agent")
	time.Sleep(reconciled)
	n.wantOnlyHolders(t, 1)
	if got := strings.TrimSpace(n.Exec(t, n.namespace, "du", "awk '/^Cpus_allowed_list/ {print $2}' /proc/self/status")); got != held.String() {
		t.Errorf("after kubelet's restart it has the CPUs %s", got)
	}
	n.kubectl(t, "delete", "pod", "du")
	time.Sleep(reconciled)
	n.wantOnlyHolders(t, 0)
}

func (n *pinningNode) requestStrands(t *testing.T) {
	n.apply(t, pinningPod("small", n.spec(n.guaranteed("c", "100m"))))
	n.wantFirstAct(t, "small", "c", n.housekeeping)
	n.kubectl(t, "patch", "pod", "small", "--subresource=resize", `--patch={"spec":{"containers":[{"name":"c","resources":{"requests":{"cpu":"200m"},"limits":{"cpu":"200m"}}}]}}`)
	n.waitForReport(t, "a stranded CPU", func(r *agentreport.Report, _ corev1.Node) bool { return r.Stranded == 1 })
	n.wantOnlyHolders(t, 0)
	n.Run(t, labtest.Binary(t, "pinion"), "doctor").RequireText(t, "cpus-stranded", n.namespace+"/small")
	n.MustPlaybook(t, "verify.yml").RequireText(t, "(cpuset, kubelet), but for exclusive CPUs that ordinary requests strand: 1")
	n.kubectl(t, "delete", "pod", "small")
}
