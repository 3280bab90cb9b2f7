//go:build vm

package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/lab"
	"pinion/pkg/names"
	"pinion/pkg/report"
	"pinion/test/labtest"
)

// pinningInGuest needs the guest with the exclusive cores 2-3 on NUMA node 0 and 4-5 and 6-7 on node 1, 2M hugepages
// on both nodes, local memory and the single-numa-node policy.
func pinningInGuest(t *testing.T, c *labtest.Cluster) {
	n := newPinningNode(t, c, lab.GuestName)
	if n.exclusive.String() != "2-7" {
		t.Fatalf("the exclusive pool is %s; with one NUMA node in it, these checks could not fail", n.exclusive)
	}
	n.installProbe(t)
	n.SSH(t, n.name, "systemd-run --unit=pinprobe --collect "+pinningProbe+" device")
	defer n.SSH(t, n.name, "systemctl stop pinprobe")
	step := func(name string, run func(*testing.T)) {
		t.Run(name, run)
		n.kubectl(t, "delete", "pods", "--all")
	}
	// CPU-Pooler 29.
	step("two containers of one pod get different cores", func(t *testing.T) {
		n.apply(t, pinningPod("two", n.spec(n.pinned("a"), n.pinned("b"))))
		a, b := n.log(t, "two", "a", 1), n.log(t, "two", "b", 1)
		// The first takes the lone core of node 0, which leaves node 1 whole for as long as possible.
		if t.Logf("a has %s and b has %s", a, b); a != "2-3" || b != "4-5" && b != "6-7" {
			t.Error("want 2-3 and a core of node 1")
		}
		n.waitForReport(t, "the real cpusets", func(r *report.Report, _ corev1.Node) bool {
			return len(r.Holders) == 2 && r.Holders[0].CPUs.String() == a && r.Holders[1].CPUs.String() == b && r.Intruders == nil
		})
		n.wantPromise(t, 2)
	})
	step("two cores stay in one NUMA node", func(t *testing.T) {
		n.applyExample(t, "dpdk-pod.yaml")
		got := n.log(t, "dpdk", "poller", 4)
		if t.Log(got); !strings.HasPrefix(got, "Cpus_allowed_list:\t4-7\nMems_allowed_list:\t1\nlcores 4-7\n") || !strings.Contains(got, "hugetlbfs") {
			t.Error("want CPUs 4-7, the memory of node 1 and a hugepage mount")
		}
	})
	step("cores and hugepages follow a device", func(t *testing.T) {
		container := n.container("c", names.ExclusiveCores, "1", "example.com/nic", "1", "hugepages-2Mi", "2Mi", "memory", "128Mi")
		n.apply(t, pinningPod("nic", n.withProbe(container, pinningProbe+" hugepage; "+pinningFirstAct)))
		got := n.log(t, "nic", "c", 2)
		page, cpus, _ := strings.Cut(got, "\n")
		if t.Log(got); !strings.Contains(page, " N1=1 ") || cpus != "4-5" && cpus != "6-7" {
			t.Error("want a hugepage and a core on node 1")
		}
	})
}

// pinningSharedInGuest needs the guest with a shared pool and one exclusive core, which may be held.
func pinningSharedInGuest(t *testing.T, c *labtest.Cluster) {
	n := newPinningNode(t, c, lab.GuestName)
	for _, pod := range []string{"a", "b"} {
		n.apply(t, pinningPod(pod, n.spec(n.container("c", names.SharedPool, "1"))))
	}
	r := n.waitForReport(t, "two holders of the shared pool", func(r *report.Report, _ corev1.Node) bool {
		holders := 0
		for _, holder := range r.Holders {
			if holder.Pool == report.Shared && holder.Namespace == n.namespace {
				holders++
			}
		}
		return holders == 2
	})
	t.Logf("the shared pool is %s", r.Plan.Shared.CPUs())
	n.wantFirstAct(t, "a", "c", r.Plan.Shared.CPUs())
	n.wantFirstAct(t, "b", "c", r.Plan.Shared.CPUs())
}
