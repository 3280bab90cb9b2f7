//go:build vm

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pinion/test/labtest"
)

// TestIsolationInGuest follows one node with its own kernel through the life of its isolation. A boot takes minutes
// under emulation, so the steps share one guest and each starts where the last ended.
// The guest's cores are 0-1 and 2-3 on NUMA node 0, and 4-5 and 6-7 on node 1.
func TestIsolationInGuest(t *testing.T) {
	g := &isolationGuest{Cluster: labtest.Fresh(t, "cp1", "w1", guestNode)}
	g.SetGroup("lab_isolated")
	g.originalCmdline, g.originalGRUB, g.bootID = g.cmdline(t), g.grubFiles(t), g.currentBootID(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
		// observes marks a step that leaves the guest as it found it, so that the next can run even if it fails.
		observes bool
	}{
		{"a new host reboots and joins", g.join, false},
		{"only that node is isolated", g.othersAreUntouched, true},
		{"a pod gets both threads of a core", g.podGetsACore, true},
		{"unpinned threads spread", g.threadsSpread, true},
		{"interrupts and the host's slices stay off the pools", func(t *testing.T) { pinningHostWorkInGuest(t, g.Cluster) }, true},
		{"pinning follows the NUMA nodes", func(t *testing.T) { pinningInGuest(t, g.Cluster) }, true},
		{"status draws the holders", func(t *testing.T) { doctorMapInGuest(t, g.Cluster) }, true},
		{"a power cut while a change waits leaves the node as it was", g.powerCut, false},
		{"a changed count drains and reboots once", g.changeCount, false},
		{"the shared pool is shared", func(t *testing.T) { pinningSharedInGuest(t, g.Cluster) }, true},
		{"a further run changes nothing", g.rerun, true},
		{"a boot without the arguments withdraws the cores", g.bootWithoutArguments, false},
		{"disabling restores the original", g.disable, false},
		{"a hand-written isolcpus is adopted", g.adopt, false},
	} {
		if !t.Run(step.name, step.run) && !step.observes {
			return
		}
	}
}

func (g *isolationGuest) join(t *testing.T) {
	g.SetHostVars(guestNode, labtest.Vars{
		"cpu_isolation_enabled":           true,
		"cpu_isolation_exclusive_cpus":    "2-N",
		"kubelet_topology_manager_policy": "single-numa-node",
		"cpu_isolation_hugepages":         map[string]any{"2M": map[string]int{"0": 8, "1": 16}},
		"cpu_pinning_local_memory":        true,
	})
	g.play(t, 1)
	g.wantEqual(t, "the command line", g.addedArgs(t),
		"isolcpus=managed_irq,2-7 nohz_full=2-7 rcu_nocbs=2-7 irqaffinity=0-1 systemd.cpu_affinity=0-1 hugepagesz=2M hugepages=0:8,1:16")
	g.wantKernel(t, "nohz_full=2-7 isolated= irq=03 workqueues=03 init=0-1 pages=8,16")
	g.wantNode(t, guestNode, "label=kernel exclusive=3 shared=false cpu=2 hugepages=48Mi")
}

// CMK advertised every node, isolated or not.
func (g *isolationGuest) othersAreUntouched(t *testing.T) {
	for _, node := range []string{"cp1", "w1"} {
		if got := g.describeNode(t, node); !strings.HasPrefix(got, "label= exclusive=0 shared=false") {
			t.Errorf("%s has %s", node, got)
		}
		g.wantEqual(t, node+"'s agent", g.SSH(t, node, "systemctl show --value --property=LoadState pinion-agent"), "not-found")
	}
}

func (g *isolationGuest) podGetsACore(t *testing.T) {
	namespace := g.startPinned(t, 1)
	if got := g.pinnedCPUs(t, namespace); got != "2-3" && got != "4-5" && got != "6-7" {
		t.Errorf("the pod started on CPUs %s", got)
	}
}

// CMK 266: under a plain isolcpus, all threads of a pod with two cores stayed on one CPU.
func (g *isolationGuest) threadsSpread(t *testing.T) {
	// The kernel balances at an idle CPU's pace, which an emulator on a busy machine stretches.
	const script = `for i in 1 2 3 4; do (while :; do :; done) & pids="$pids $!"; done
for try in $(seq 30); do
  sleep 2; set -- $(for pid in $pids; do cut -d' ' -f39 /proc/$pid/stat; done | sort -u); [ $# = 4 ] && break
done; echo $*; kill $pids`
	g.wantEqual(t, "the CPUs of four busy processes", g.Exec(t, g.startPinned(t, 2), "deployment/pinned", script), "4 5 6 7")
}

func (g *isolationGuest) powerCut(t *testing.T) {
	namespace := g.startPinned(t, 1)
	pod, booted := g.podNames(t, namespace), g.cmdline(t)
	g.SetHostVars(guestNode, labtest.Vars{
		"cpu_isolation_exclusive_cpus": nil, "cpu_isolation_exclusive_cores": 1, "cpu_isolation_shared_cores": 1,
		"cpu_isolation_hugepages": map[string]any{"2M": 8},
	})
	g.play(t, 0).RequireText(t, "reboot for CPU isolation")
	g.wantNode(t, guestNode, "label=kernel exclusive=3 shared=false cpu=2 hugepages=48Mi")
	g.wantEqual(t, "the pod while the reboot is pending", g.podNames(t, namespace), pod)
	doctorWants(t, g.Cluster, "reboot-pending vm1")

	// What the run wrote must be on the disk, or the power cut would hide it.
	g.SSH(t, guestNode, "sync")
	g.Stop(t, guestNode)
	g.Start(t, guestNode)
	g.waitForKubelet(t)
	g.wantEqual(t, "the command line", g.cmdline(t), booted)
	g.wantKernel(t, "nohz_full=2-7 isolated= irq=03 workqueues=03 init=0-1 pages=8,16")
	g.wantNode(t, guestNode, "label=kernel exclusive=3 shared=false cpu=2 hugepages=48Mi")
	labtest.Eventually(t, guestPatience, "a pinned pod to run on an exclusive core", func() error {
		got, err := g.TryKubectl("--namespace="+namespace, "exec", "deployment/pinned", "--", "grep", "Cpus_allowed_list", "/proc/1/status")
		if cpus := strings.TrimPrefix(got, "Cpus_allowed_list:\t"); err == nil && cpus != "2-3" && cpus != "4-5" && cpus != "6-7" {
			err = fmt.Errorf("it has %s", got)
		}
		return err
	})
}

func (g *isolationGuest) changeCount(t *testing.T) {
	namespace := g.startPinned(t, 1)
	pod := g.podNames(t, namespace)
	g.SetHostVars(guestNode, labtest.Vars{"cpu_isolation_reboot": "rolling"})
	g.play(t, 1)
	g.wantEqual(t, "the command line", g.addedArgs(t),
		"isolcpus=managed_irq,2-3 nohz_full=2-3 rcu_nocbs=2-3 irqaffinity=0-1,4-5 systemd.cpu_affinity=0-1,4-5 hugepagesz=2M hugepages=0:4,1:4")
	g.wantKernel(t, "nohz_full=2-3 isolated= irq=33 workqueues=33 init=0-1,4-5 pages=4,4")
	g.wantNode(t, guestNode, "label=kernel exclusive=1 shared=true cpu=4 hugepages=16Mi")
	g.wantEqual(t, "the new pod's CPUs", g.pinnedCPUs(t, namespace), "2-3")
	if pods := g.podNames(t, namespace); strings.Contains(pods, pod) {
		t.Errorf("%s was not drained: %s", pod, pods)
	}
}

func (g *isolationGuest) rerun(t *testing.T) { g.play(t, 0).RequireUnchanged(t) }

func (g *isolationGuest) bootWithoutArguments(t *testing.T) {
	g.RebootWithKernelArgs(t, guestFastBoot)
	g.waitForKubelet(t)
	g.wantNode(t, guestNode, "label= exclusive=0 shared=false cpu=4 hugepages=0")
	doctorWants(t, g.Cluster, "isolation-broken vm1")
	// The next ordinary boot has the arguments again, and needs no playbook.
	g.Reboot(t, guestNode)
	g.waitForKubelet(t)
	g.wantNode(t, guestNode, "label=kernel exclusive=1 shared=true cpu=4 hugepages=16Mi")
}

func (g *isolationGuest) disable(t *testing.T) {
	g.SetHostVars(guestNode, labtest.Vars{"cpu_isolation_enabled": false})
	g.play(t, 1)
	g.wantEqual(t, "the command line", g.cmdline(t), g.originalCmdline)
	g.wantEqual(t, "GRUB's files", g.grubFiles(t), g.originalGRUB)
	g.wantKernel(t, "nohz_full= isolated= irq=ff workqueues=ff init=0-7 pages=0,0")
	g.wantNode(t, guestNode, "label= exclusive=0 shared=false cpu=8 hugepages=0")
	if capacity := g.Kubectl(t, "get", "node", guestNode, "--output=jsonpath={.status.capacity}"); strings.Contains(capacity, "pinion.io") {
		t.Errorf("the capacity is still %s", capacity)
	}
}

func (g *isolationGuest) adopt(t *testing.T) {
	g.RebootWithKernelArgs(t, guestFastBoot+" isolcpus=6-7")
	g.waitForKubelet(t)
	g.SetHostVars(guestNode, labtest.Vars{"cpu_isolation_enabled": true, "cpu_isolation_exclusive_cores": nil, "cpu_isolation_shared_cores": nil})
	g.play(t, 0).RequireText(t, "keeps CPUs 6-7 out of load balancing")
	g.wantEqual(t, "GRUB's files", g.grubFiles(t), g.originalGRUB)
	g.wantNode(t, guestNode, "label=kernel exclusive=1 shared=false cpu=6 hugepages=16Mi")
	g.wantEqual(t, "the pod's CPUs", g.pinnedCPUs(t, g.startPinned(t, 1)), "6-7")

	// Without Pinion's arguments, as with the cpuset method, cgroups confine the host and pages are reserved at run time.
	const groups = "cd /sys/fs/cgroup; cat init.scope/cpuset.cpus.effective system.slice/cpuset.cpus.effective user.slice/cpuset.cpus.effective | xargs"
	g.wantEqual(t, "the host's cpusets", g.SSH(t, guestNode, groups), "0-5 0-5 0-5")
	g.SetHostVars(guestNode, labtest.Vars{"cpu_isolation_enabled": false})
	g.play(t, 0)
	g.wantNode(t, guestNode, "label= exclusive=0 shared=false cpu=8 hugepages=0")
	g.wantEqual(t, "the host's cpusets after disabling", g.SSH(t, guestNode, "cat /sys/fs/cgroup/system.slice/cpuset.cpus.effective 2>/dev/null || echo 0-7"), "0-7")
}
