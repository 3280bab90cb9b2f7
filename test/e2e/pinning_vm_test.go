//go:build vm

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab"
	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agentreport"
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
		n.kubectl(t, "delete", "deployments,pods", "--all", "--cascade=foreground")
	}
	// CPU-Pooler 29.
	step("two containers of one pod get different cores", func(t *testing.T) {
		n.apply(t, pinningPod("two", n.spec(n.pinned("a"), n.pinned("b"))))
		a, b := n.log(t, "two", "a", 1), n.log(t, "two", "b", 1)
		// The first takes the lone core of node 0, which leaves node 1 whole for as long as possible.
		if t.Logf("a has %s and b has %s", a, b); a != "2-3" || b != "4-5" && b != "6-7" {
			t.Error("want 2-3 and a core of node 1")
		}
		n.waitForReport(t, "the real cpusets", func(r *agentreport.Report, _ corev1.Node) bool {
			return len(r.Holders) == 2 && r.Holders[0].CPUs.String() == a && r.Holders[1].CPUs.String() == b && r.Intruders == nil
		})
		n.wantPromise(t, 2)
	})
	step("two cores stay in one NUMA node", func(t *testing.T) {
		n.applyExample(t, "dpdk-pod.yaml")
		got := n.log(t, "deploy/dpdk", "poller", 4)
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
	r := n.waitForReport(t, "two holders of the shared pool", func(r *agentreport.Report, _ corev1.Node) bool {
		holders := 0
		for _, holder := range r.Holders {
			if holder.Pool == agentreport.Shared && holder.Namespace == n.namespace {
				holders++
			}
		}
		return holders == 2
	})
	t.Logf("the shared pool is %s", r.Plan.Shared.CPUs())
	n.wantFirstAct(t, "a", "c", r.Plan.Shared.CPUs())
	n.wantFirstAct(t, "b", "c", r.Plan.Shared.CPUs())
}

// pinningHostWorkInGuest needs the guest with the kernel method and pools. It takes about twenty seconds.
func pinningHostWorkInGuest(t *testing.T, c *labtest.Cluster) {
	n := &pinningNode{Cluster: c, name: lab.GuestName}
	n.readPools(t)
	t.Run("an interrupt that is put on an exclusive core is moved off", func(t *testing.T) {
		// The network card's, which every SSH command raises.
		irq := n.SSH(t, n.name, `awk -F: '/virtio[0-9]+-input/ {print $1+0; exit}' /proc/interrupts`)
		if irq == "" {
			t.Fatalf("the network card has no interrupt of its own:\n%s", n.SSH(t, n.name, "cat /proc/interrupts"))
		}
		n.SSH(t, n.name, fmt.Sprintf("echo %d >/proc/irq/%s/smp_affinity_list", n.exclusive.First(), irq))
		labtest.Eventually(t, time.Minute, "interrupt "+irq+" to be back on housekeeping", func() error {
			got := n.SSH(t, n.name, "cd /proc/irq/"+irq+"; cat smp_affinity_list effective_affinity_list | paste -sd,")
			if cpus, err := cpulist.Parse(got); err != nil || !cpus.IsSubsetOf(n.housekeeping) {
				return fmt.Errorf("it is on %s", got)
			}
			return nil
		})
		t.Logf("those that cannot move: %q", n.waitForReport(t, "the check of interrupts, with the cores on offer", func(r *agentreport.Report, _ corev1.Node) bool {
			checked := slices.ContainsFunc(r.Checks, func(c agentreport.Check) bool { return c.Name == agentreport.CheckInterrupts })
			return checked && r.Offered[r.Resource] == len(r.Plan.Exclusive) && !strings.Contains(r.Interrupts(), "-input")
		}).Interrupts())
	})
	t.Run("no host slice can reach the pools", func(t *testing.T) {
		for _, slice := range []string{"system", "user", "machine"} {
			got := n.SSH(t, n.name, "systemd-run --quiet --scope --slice="+slice+".slice taskset -c 0-7 awk '/^Cpus_allowed_list/ {print $2}' /proc/self/status")
			if got != n.housekeeping.String() {
				t.Errorf("a process in %s.slice that asks for every CPU gets %s", slice, got)
			}
		}
	})
}
