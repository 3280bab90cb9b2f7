package clusterops

import (
	"testing"

	"pinion/pkg/lifecycle/plan"
)

func TestCheckModeEndsWithAPlanForEachGroupOfLikeHosts(t *testing.T) {
	drained := func(node string) []string {
		return []string{"/etc/b", "/etc/a", "/etc/d", "/etc/c", "restart kubelet.service", "run systemctl restart containerd.service", "Node " + node,
			"drain " + node + drainedFor + "new CPU pools", "run ip link set " + node, "run systemd-run --on-active=1 systemctl reboot"}
	}
	p := plan.Plan{Hosts: []string{"cp1", "w1", "w2", "w3"}, JoinWorkers: []string{"w3"}, NodeNames: map[string]string{"w1": "n1", "w2": "n2"}}
	const want = `
Plan for cp1:
  nothing

Plan for w1, w2:
  changes /etc/a, /etc/b, /etc/c and 1 more
  takes other steps: 1
  restarts containerd, kubelet
  is drained for new CPU pools
  reboots

Plan for w3:
  becomes a node

Plan for the cluster:
  changes DaemonSet kube-system/x
`
	if got := Forecast(p, map[string][]string{"w1": drained("n1"), "w2": drained("n2")}, []string{"DaemonSet kube-system/x"}); got != want {
		t.Error(got)
	}
}
