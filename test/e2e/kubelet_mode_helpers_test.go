//go:build lab || vm || lifecycle || drills

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/agentreport"
)

// guaranteed returns a container as a vendor writes one.
func (n *pinningNode) guaranteed(name, cpu string, more ...string) pinningObject {
	return n.container(name, append([]string{"cpu", cpu, "memory", "64Mi"}, more...)...)
}

// firstAct returns the CPUs on which a container started, which must be so many of the exclusive ones.
func (n *pinningNode) firstAct(t *testing.T, pod, container string, size int) cpulist.Set {
	t.Helper()
	got := n.log(t, pod, container, 1)
	cpus, err := cpulist.Parse(got)
	if t.Logf("%s: %s/%s started on CPUs %s", n.name, pod, container, got); err != nil || cpus.Size() != size || !cpus.IsSubsetOf(n.exclusive) {
		t.Errorf("want %d of %s", size, n.exclusive)
	}
	return cpus
}

// wantOnlyHolders asks the kernel that so many containers are on the exclusive CPUs and all others on housekeeping. The agent must agree.
func (n *pinningNode) wantOnlyHolders(t *testing.T, holders int) {
	t.Helper()
	n.waitForReport(t, "a sound report of the holders", func(r *agentreport.Report, node corev1.Node) bool {
		return r.Mode == "kubelet" && r.HasShim() && len(r.Holders) == holders && r.Throttled == nil && r.Displaced == nil && pinningCondition(node) == "False"
	})
	cpusets, count := n.cpusets(t), 0
	for id, cpus := range cpusets {
		if cpus.IsSubsetOf(n.exclusive) {
			count++
		} else if !cpus.Equal(n.housekeeping) {
			t.Errorf("container %.12s on %s runs on CPUs %s", id, n.name, cpus)
		}
	}
	if count != holders || len(cpusets) <= 2 {
		t.Errorf("%d of %s's %d containers are on exclusive CPUs, want %d", count, n.name, len(cpusets), holders)
	}
}
