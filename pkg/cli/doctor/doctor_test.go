package doctor

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/cli/screen"
	"pinion/pkg/lifecycle/plan"
)

func TestSoundClusters(t *testing.T) {
	run(t, []scenario{
		{name: "thin", spoil: func(cluster) {}},
		{name: "thick", thick: true, spoil: func(cluster) {}},
		{name: "plain kubeadm", spoil: func(c cluster) { c.untouched(); c.Pods, c.Networks = nil, nil }},
		{name: "another's thick Multus", spoil: func(c cluster) { c.untouched(); c.other("kube-multus-ds", nil, "cp1", "w1", "w2", "w3") }},
		{name: "an operator's cordon", spoil: func(c cluster) { c.Node("w1").Spec.Unschedulable = true }},
	})
}

func TestNodes(t *testing.T) {
	cordon := func(lock *plan.Holder) func(cluster) {
		return func(c cluster) {
			node := c.Node("w1")
			node.Spec.Unschedulable, c.Lock = true, lock
			node.Annotations[names.CordonAnnotation], node.Annotations[names.PendingAnnotation] = "reboot", "reboot"
		}
	}
	alive := plan.Holder{Controller: thisMachine, PID: os.Getpid(), Birth: plan.Birth(os.Getpid()), Playbook: "reboot.yml"}
	dead, elsewhere, removal := alive, alive, plan.Holder{Controller: thisMachine, Birth: "1", Playbook: "remove-node.yml"}
	dead.Birth, elsewhere.Controller = "1", "laptop"
	run(t, []scenario{
		{name: "down", want: "node-not-ready node w1; -isolation-unbacked,agent-down,isolation-broken,intruder,cores-missing,throttled,jitter,pinning-risk,shared-core,numa-split,tuning w1", says: "stopped posting", spoil: func(c cluster) {
			c.Node("w1").Status.Conditions[0] = corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, Message: "Kubelet stopped posting node status."}
			crash(c.Pod("containerd-w1"))
		}},
		{name: "not Ready for want of Multus", want: "node-not-ready node cp1; multus-not-ready pod kube-system/kube-multus-containerd-cp1 on cp1", spoil: func(c cluster) {
			c.Node("cp1").Status.Conditions[0] = corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Message: "network not ready: NetworkReady=false"}
			crash(c.Pod("containerd-cp1"))
		}},
		{name: "cordoned by a run that failed", spoil: cordon(nil), want: "left-cordoned node w1", says: "for: reboot|cluster.yml --limit w1"},
		{name: "cordoned by a run that died", spoil: cordon(&dead), want: "left-cordoned node w1", says: "has died|reboot.yml --limit w1"},
		{name: "cordoned by a run that took arguments", spoil: cordon(&removal), want: "left-cordoned node w1", says: "remove-node.yml|the same arguments"},
		{name: "cordoned by a run elsewhere", spoil: cordon(&elsewhere), want: "left-cordoned node w1", says: "on laptop|force_unlock"},
		{name: "cordoned by a live run", spoil: cordon(&alive), want: "?run-lock lease kube-system/pinion-run", says: "It is alive"},
		{name: "startup taint", want: "join-unfinished node w2", spoil: func(c cluster) { c.Node("w2").Spec.Taints = []corev1.Taint{{Key: names.StartupTaint}} }},
		{name: "pending", want: "reboot-pending node w3; ?change-pending node w3", says: "pending: reboot to end CPU isolation.|reboot.yml --limit w3|playbook upgrade-cluster.yml", spoil: func(c cluster) {
			c.Node("w3").Annotations[names.PendingAnnotation] = "reboot to end CPU isolation\nKubernetes 1.35 (run upgrade-cluster.yml)"
		}},
		{name: "a wrong label, with the wrong Multus behind it", want: "engine-label node w3", says: "uses crio 1.34.11|container-engine=docker", spoil: func(c cluster) {
			c.Node("w3").Labels[names.EngineLabel] = names.Docker
			c.removePod("crio-w3")
			c.Pods = append(c.Pods, clustertest.PodOf(c.DaemonSets[2], "w3"))
		}},
		{name: "a wrong label of Kubespray's", want: "engine-label node w3", says: "kubectl label --overwrite node w3 kubespray.io/container_manager=crio", spoil: func(c cluster) {
			c.untouched()
			c.Node("w3").Labels[names.KubesprayEngineLabel] = "cri-o"
		}},
	})
}

func TestWhatCannotBeReadIsNotChecked(t *testing.T) {
	refuse := func(resource string, code int) func(cluster) { return func(c cluster) { c.Refuse[resource] = code } }
	const needMultus = "-default-network,multus-missing,multus-duplicate,multus-propagation,multus-host-pid,cni-version,multus-not-ready,cilium-exclusive,dns,addon"
	run(t, []scenario{
		{name: "DaemonSets", spoil: refuse("daemonsets", http.StatusForbidden), want: needMultus, says: "reading daemonsets|viewer-role.yaml"},
		{name: "pods", spoil: refuse("pods", http.StatusForbidden),
			want: strings.Replace(needMultus, ",dns", ",address-family,dns", 1) + ",annotation-invalid,network-invalid,network-missing,device-not-requested,sandbox-failing,attachment-missing,cores-missing,housekeeping-full,cpus-stranded,not-pinned,no-free-cores"},
		{name: "networks", spoil: refuse("network-attachment-definitions", http.StatusInternalServerError), want: "-network-invalid,network-missing,device-not-requested"},
		{name: "ConfigMaps", spoil: refuse("configmaps", http.StatusForbidden), want: "-cni-version,cilium-exclusive"},
		{name: "the lock", spoil: refuse("leases", http.StatusForbidden), want: "-run-lock"},
		{name: "events", spoil: func(c cluster) { c.stick("x"); c.Refuse["events"] = http.StatusForbidden }, want: "-sandbox-failing"},
	})
}

func TestPodsAreCheckedWithoutTheRightToNodes(t *testing.T) {
	c := clustertest.Sound(t, "thin")
	c.Refuse["nodes"], c.Networks = http.StatusForbidden, nil
	if r := examine(c, t); len(r.Findings) != 1 || r.Findings[0].Check != "network-missing" || len(r.NotChecked) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestOneFaultOnManyPodsLeavesRoomForOthers(t *testing.T) {
	c := clustertest.Sound(t, "thin")
	for i := range 100 {
		c.Pods = append(c.Pods, clustertest.Pod("net", fmt.Sprint("p", i), "w1", "gone"))
	}
	clustertest.Offer(c.Node("w2"), names.ExclusiveCores, 4, 0)
	for all, want := range map[bool]int{false: 6, true: 101} {
		p := &screen.Page{Style: screen.Style{Width: 80}}
		examine(c, t).Write(p, all)
		text := p.String()
		if strings.Count(text, "FAULT") != want || strings.Contains(text, "95 more of network-missing") == all || !strings.Contains(text, "\n101 faults in 4 nodes and 105 pods.") {
			t.Errorf("with all=%t:\n%s", all, text)
		}
	}
}

func TestEveryCheckIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range checks {
		if !strings.Contains(string(manual), "| `"+c.name+"` |") {
			t.Errorf("docs/troubleshooting.md has no row for %s", c.name)
		}
	}
}
