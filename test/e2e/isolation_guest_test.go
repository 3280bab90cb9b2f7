//go:build vm

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/test/labtest"
)

const (
	guestNode = "vm1"
	// guestPatience is generous, because the guest is emulated.
	guestPatience = 5 * time.Minute
	// guestFastBoot are the arguments of its usual boots that save time under emulation.
	guestFastBoot = "quiet mitigations=off"
)

// isolationGuest is a cluster with the guest, and what the guest was like before Pinion.
type isolationGuest struct {
	*labtest.Cluster
	originalCmdline, originalGRUB string
	// bootID is that of the last boot that the test knows of.
	bootID string
}

func (*isolationGuest) wantEqual(t *testing.T, what, got, want string) {
	t.Helper()
	if t.Logf("%s: %s", what, got); got != want {
		t.Errorf("%s: want %s", what, want)
	}
}

func (g *isolationGuest) cmdline(t *testing.T) string {
	return g.SSH(t, guestNode, "cat /proc/cmdline")
}

func (g *isolationGuest) currentBootID(t *testing.T) string {
	return g.SSH(t, guestNode, "cat /proc/sys/kernel/random/boot_id")
}

func (g *isolationGuest) grubFiles(t *testing.T) string {
	return g.SSH(t, guestNode, "find /etc/default/grub* /boot/grub/grub.cfg -type f | sort | xargs cat | sha256sum")
}

// addedArgs returns the arguments that the original command line lacks, and wants the original ones in their order.
func (g *isolationGuest) addedArgs(t *testing.T) string {
	t.Helper()
	original := strings.Fields(g.originalCmdline)
	added := slices.DeleteFunc(strings.Fields(g.cmdline(t)), func(arg string) bool {
		if len(original) == 0 || arg != original[0] {
			return false
		}
		original = original[1:]
		return true
	})
	if len(original) > 0 {
		t.Errorf("the command line has lost %q", original)
	}
	return strings.Join(added, " ")
}

// play runs cluster.yml, and wants the guest to have rebooted so many times by its own journal.
func (g *isolationGuest) play(t *testing.T, reboots int) labtest.Result {
	t.Helper()
	result := g.MustPlaybook(t, "cluster.yml")
	later := g.SSH(t, guestNode, "journalctl --list-boots --quiet | sed '0,/"+strings.ReplaceAll(g.bootID, "-", "")+"/d' | wc -l")
	bootID := g.currentBootID(t)
	if later != strconv.Itoa(reboots) || (bootID != g.bootID) != (reboots > 0) {
		t.Fatalf("the guest rebooted %s times, from %s to %s; want %d:\n%s", later, g.bootID, bootID, reboots, result.Output)
	}
	g.bootID = bootID
	if node := labtest.Get[corev1.Node](t, g.Cluster, "node", guestNode); node.Spec.Unschedulable {
		t.Error("the guest is left cordoned")
	}
	return result
}

// waitForKubelet waits until the Node's status is from the present boot.
func (g *isolationGuest) waitForKubelet(t *testing.T) {
	t.Helper()
	g.bootID = g.currentBootID(t)
	g.Kubectl(t, "wait", "node/"+guestNode, "--for=jsonpath={.status.nodeInfo.bootID}="+g.bootID, "--timeout="+guestPatience.String())
}

// wantKernel reads the kernel's own files, and not through Pinion's code.
func (g *isolationGuest) wantKernel(t *testing.T, want string) {
	t.Helper()
	const script = `cd /sys/devices
echo nohz_full=$(grep -v null system/cpu/nohz_full) isolated=$(cat system/cpu/isolated) irq=$(cat /proc/irq/default_smp_affinity) \
	workqueues=$(cat virtual/workqueue/cpumask) init=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/1/status) \
	pages=$(cat system/node/node[01]/hugepages/hugepages-2048kB/nr_hugepages | paste -sd,)`
	g.wantEqual(t, "the kernel", g.SSH(t, guestNode, script), want)
}

func (g *isolationGuest) describeNode(t *testing.T, name string) string {
	node := labtest.Get[corev1.Node](t, g.Cluster, "node", name)
	offered := node.Status.Allocatable
	exclusive, shared, pages := offered[names.ExclusiveCores], offered[names.SharedPool], offered["hugepages-2Mi"]
	return fmt.Sprintf("label=%s exclusive=%d shared=%t cpu=%s hugepages=%s", node.Labels[names.IsolationLabel], exclusive.Value(), !shared.IsZero(), offered.Cpu(), &pages)
}

func (g *isolationGuest) wantNode(t *testing.T, name, want string) {
	t.Helper()
	labtest.Eventually(t, guestPatience, name+" to offer "+want, func() error {
		if got := g.describeNode(t, name); got != want {
			return fmt.Errorf("it offers %s", got)
		}
		return nil
	})
	t.Logf("%s offers %s", name, want)
}

// startPinned starts a Deployment whose first act is to log its CPUs, and returns its namespace.
func (g *isolationGuest) startPinned(t *testing.T, cores int) string {
	t.Helper()
	namespace := g.Namespace(t)
	g.Apply(t, fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: pinned}
spec:
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: %s
          command: [sh, -c, "grep Cpus_allowed_list /proc/self/status | cut -f2; exec sleep 1d"]
          resources: {limits: {%s: %d}}
`, g.Image, names.ExclusiveCores, cores), "--namespace="+namespace)
	g.pinnedCPUs(t, namespace)
	return namespace
}

func (g *isolationGuest) pinnedCPUs(t *testing.T, namespace string) (cpus string) {
	t.Helper()
	g.Kubectl(t, "--namespace="+namespace, "rollout", "status", "deployment/pinned", "--timeout="+guestPatience.String())
	labtest.Eventually(t, guestPatience, "the pod's first line", func() (err error) {
		if cpus, err = g.TryKubectl("--namespace="+namespace, "logs", "deployment/pinned"); err == nil && cpus == "" {
			err = fmt.Errorf("the log in %s is empty", namespace)
		}
		return err
	})
	t.Logf("the pod started on CPUs %s", cpus)
	return cpus
}

func (g *isolationGuest) podNames(t *testing.T, namespace string) string {
	return g.Kubectl(t, "--namespace="+namespace, "get", "pods", "--output=name")
}
