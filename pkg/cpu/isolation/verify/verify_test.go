package verify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
)

const (
	nohzFull = topology.CPUDir + "/nohz_full"
	isolated = topology.CPUDir + "/isolated"
	irqMask  = "/proc/irq/default_smp_affinity"
	initFile = "/proc/1/status"

	controllers = "/sys/fs/cgroup/cgroup.controllers"
	machines    = "/sys/fs/cgroup/machine.slice/cpuset.cpus.effective"
)

// isolatedHost has cores (0,2) and (1,3), and a kernel that isolates the second as Pinion asks.
func isolatedHost(t *testing.T, changes map[string]string) (string, Want) {
	root, machine := t.TempDir(), topologytest.Server(1, 2, 2)
	topologytest.WriteSysfs(t, root, machine)
	topologytest.WriteFiles(t, root, map[string]string{
		"/proc/cmdline": "ro isolcpus=managed_irq,1,3 nohz_full=1,3", nohzFull: "1,3", isolated: "",
		irqMask: "00000000,000000f5", WorkqueueMask: "5", initFile: "Name:\tsystemd\nCpus_allowed_list:\t0,2\nMems_allowed_list:\t0",
	})
	topologytest.WriteFiles(t, root, changes)
	return root, Want{Method: MethodKernel, Plan: cpuplan.Plan{Housekeeping: machine.Cores[:1], Exclusive: machine.Cores[1:]}}
}

func failures(report Report) string {
	var names []string
	for _, check := range report {
		if !check.OK {
			names = append(names, check.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestEachCheckCanFail(t *testing.T) {
	siblings := func(cpu string) string { return topology.CPUDir + "/cpu" + cpu + "/topology/thread_siblings_list" }
	for _, c := range []struct {
		changes map[string]string
		failed  string
		usable  bool
	}{
		{nil, "", true},
		// node_exporter 3152: the file holds spaces and "(null)". The command line alone would pass.
		{map[string]string{nohzFull: "          (null)"}, "nohz_full", false},
		{map[string]string{"/proc/cmdline": "ro nohz_full=1,3"}, "isolcpus", false},
		{map[string]string{isolated: "1,3"}, "domain", false},
		{map[string]string{irqMask: "f"}, "irqaffinity", false},
		{map[string]string{initFile: "Cpus_allowed_list:\t0-3"}, "systemd", false},
		{map[string]string{initFile: "Name:\tsystemd"}, "systemd", false},
		{map[string]string{topology.CPUDir + "/online": "0-2"}, "cores", false},
		{map[string]string{siblings("0"): "0-1", siblings("1"): "0-1", siblings("2"): "2-3", siblings("3"): "2-3"}, "cores", false},
		{map[string]string{WorkqueueMask: "f"}, "workqueues", true},
		{map[string]string{controllers: "cpuset", machines: "0,2"}, "", true},
		{map[string]string{controllers: "cpuset", machines: "0-3"}, "slices", true},
		{map[string]string{"/proc/irq/9/eth0/.keep": "", "/proc/irq/9/effective_affinity_list": "2"}, "", true},
		{map[string]string{"/proc/irq/9/eth0/.keep": "", "/proc/irq/9/effective_affinity_list": "3"}, "interrupts", true},
	} {
		if report := Run(isolatedHost(t, c.changes)); failures(report) != c.failed || report.OK() != c.usable {
			t.Errorf("%v: %q failed and the error is %v; want %q", c.changes, failures(report), report.Err(), c.failed)
		}
	}
}

func TestWhatEachMethodNeedsOfAPlainKernel(t *testing.T) {
	root, want := isolatedHost(t, map[string]string{"/proc/cmdline": "ro", irqMask: "f", initFile: "Cpus_allowed_list:\t0-3"})
	if err := os.Remove(filepath.Join(root, nohzFull)); err != nil {
		t.Fatal(err)
	}
	adopted, cpuset, unknown := want, want, want
	adopted.Adopted, cpuset.Method, unknown.Method = true, MethodCpuset, "magic"
	if Run(root, want).OK() || Run(root, adopted).OK() || Run(root, unknown).OK() || !Run(root, cpuset).OK() {
		t.Error("only the cpuset method may pass on a kernel that isolates nothing")
	}
	topologytest.WriteFiles(t, root, map[string]string{isolated: "1,3"})
	if err := Run(root, adopted).Err(); err != nil {
		t.Errorf("a hand-written isolcpus is not enough: %v", err)
	}
}

func TestAFailedCheckSaysWhatItSaw(t *testing.T) {
	report := Run(isolatedHost(t, map[string]string{nohzFull: "", isolated: "1", irqMask: "f", topology.CPUDir + "/online": "0-2"}))
	const want = "the host is not isolated as planned (cores: want 2 cores on CPUs 0-3, got CPUs 0-2; domain: want none, got 1; " +
		"nohz_full: want 1,3, got none; irqaffinity: want within 0,2, got 0-3)"
	if err := report.Err(); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
