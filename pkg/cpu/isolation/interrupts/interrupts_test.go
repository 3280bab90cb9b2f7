package interrupts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/cpu/isolation/interrupts"
	"pinion/pkg/cpu/pools/poolstest"
	"pinion/pkg/cpu/topology/topologytest"
)

// host has housekeeping on CPUs 0 and 8 of NUMA node 0, and on 4 and 12 of node 1.
func host(t *testing.T) string {
	root := t.TempDir()
	topologytest.WriteFiles(t, root, map[string]string{
		"/run/.keep": "", "/proc/irq/default_smp_affinity": "1111",
		"/proc/irq/1/smp_affinity_list": "0-15", "/proc/irq/1/i8042/.keep": "", "/proc/irq/1/effective_affinity_list": "4",
		"/proc/irq/2/smp_affinity_list": "8", "/proc/irq/2/rtc0/.keep": "",
		"/proc/irq/30/smp_affinity_list": "6", "/proc/irq/30/mlx5_comp6/.keep": "",
		"/proc/irq/31/smp_affinity_list": "1", "/proc/irq/31/mlx5_comp1/.keep": "",
		// Its driver has given it up.
		"/proc/irq/40/smp_affinity_list": "2", "/proc/irq/40/effective_affinity_list": "2",
		// The kernel manages it, and so takes no write.
		"/proc/irq/100/nvme0q3/.keep": "", "/proc/irq/100/effective_affinity_list": "3",
	})
	return root
}

func affinities(t *testing.T, root string) string {
	var lists []string
	for _, number := range []string{"1", "2", "30", "31"} {
		data, err := os.ReadFile(filepath.Join(root, "/proc/irq", number, "smp_affinity_list"))
		if err != nil {
			t.Fatal(err)
		}
		lists = append(lists, strings.TrimSpace(string(data)))
	}
	return strings.Join(lists, " ")
}

func TestInterruptsGoToTheNearestHousekeepingAndBack(t *testing.T) {
	root, plan := host(t), poolstest.Plan()
	before := affinities(t, root)
	if got := fmt.Sprint(interrupts.OnPools(root, plan)); got != "[30 (mlx5_comp6) on 6 31 (mlx5_comp1) on 1 100 (nvme0q3) on 3]" {
		t.Errorf("at first: %s", got)
	}
	for range 2 {
		if err := interrupts.Move(root, plan); err != nil {
			t.Fatal(err)
		}
		if got := affinities(t, root); got != "0,4,8,12 8 4,12 0,8" {
			t.Errorf("moved to %s", got)
		}
		if got := fmt.Sprint(interrupts.OnPools(root, plan)); got != "[100 (nvme0q3) on 3]" {
			t.Errorf("these stay: %s", got)
		}
		topologytest.WriteFiles(t, root, map[string]string{"/proc/irq/30/smp_affinity_list": "7"})
	}
	if err := interrupts.Restore(root); err != nil || affinities(t, root) != before {
		t.Errorf("restored to %s, not %s: %v", affinities(t, root), before, err)
	}
}

func TestAContainerLeavesItsMachinesInterruptsAlone(t *testing.T) {
	root := host(t)
	topologytest.WriteFiles(t, root, map[string]string{"/run/systemd/container": "lxc"})
	before := affinities(t, root)
	if err := interrupts.Move(root, poolstest.Plan()); err != nil || affinities(t, root) != before {
		t.Errorf("moved to %s: %v", affinities(t, root), err)
	}
}
