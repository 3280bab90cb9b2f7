package isolation

import (
	"slices"
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/kubernetes/feature"
)

const oneCore = "isolcpus=managed_irq,1,5 nohz_full=1,5 rcu_nocbs=1,5 irqaffinity=0,2-4,6-7 systemd.cpu_affinity=0,2-4,6-7"

func TestKernelMethodFromEnablingToDisabling(t *testing.T) {
	m := newMachine(t)
	m.settings.CPUIsolationHugepages = map[string]settings.Count{"1Gi": settings.CountOf(2)}
	m.settings.CPUIsolationExtraKernelArgs = []string{"iommu=pt"}
	m.want(m.apply(feature.Drained), "reboot pending")
	m.wantNoTrace()
	before := m.apply(feature.Rebooting)
	m.want(before, "configured reboot pending")
	m.wantIn(bootEntry, "options ro "+oneCore+" hugepagesz=1G hugepages=0:2 iommu=pt")

	m.Boot()
	after := m.apply(feature.Busy)
	m.want(after, "configured running")
	if !after.Plan.Equal(before.Plan) || after.Hugepages["hugepages-1Gi"] != 2<<30 || after.Summary["POOLS"] != "kernel: housekeeping 0,2-4,6-7, exclusive 1,5" {
		t.Errorf("got %+v", after)
	}
	m.wantIn(kubeletConfig, "cpu: 2500m")
	m.wantIn(verify.WorkqueueMask, "dd")
	m.wantIn(bootSettings, "w- "+verify.WorkqueueMask+" - - - - dd")
	m.wantIn(irqbalanceEnv, "IRQBALANCE_BANNED_CPULIST=1,5\nIRQBALANCE_BANNED_CPUS=22")
	if !slices.Contains(m.ran, "systemctl try-restart "+irqbalanceUnit) {
		t.Errorf("irqbalance was not restarted: %q", m.ran)
	}
	m.want(m.apply(feature.Busy), "configured running")

	m.settings.CPUIsolationExclusiveCores = settings.CountOf(2)
	m.want(m.apply(feature.Busy), "reboot pending")
	m.wantIn(kubeletConfig, "cpu: 2500m")
	m.want(m.apply(feature.Rebooting), "configured reboot pending")
	m.Boot()
	m.want(m.apply(feature.Rebooting), "configured running")
	m.wantIn(kubeletConfig, "cpu: 4500m")

	m.settings.CPUIsolationEnabled = false
	m.want(m.apply(feature.Busy), "reboot pending")
	m.wantNoTrace()
	m.Boot()
	m.want(m.apply(feature.Busy), "")
}

func TestABootWithoutTheArgumentsIsNoticed(t *testing.T) {
	m := newMachine(t)
	m.apply(feature.Rebooting)
	m.Boot()
	m.apply(feature.Rebooting)
	m.BootWith("BOOT_IMAGE=/vmlinuz ro")
	m.want(m.apply(feature.Busy), "configured reboot pending")
}

func TestAKernelThatDropsAnArgumentIsAnError(t *testing.T) {
	m := newMachine(t)
	m.apply(feature.Rebooting)
	m.Boot()
	m.Write(map[string]string{topology.CPUDir + "/nohz_full": "(null)"})
	if status, err := alone().apply(feature.Pass{Host: m.host(false), Settings: &m.settings, Window: feature.Rebooting}); err == nil || !strings.Contains(err.Error(), "nohz_full: want 1,5, got none") || status.Running {
		t.Fatalf("got %+v, %v", status, err)
	}
}

func TestCpusetMethodNeedsADrainButNoReboot(t *testing.T) {
	m := newMachine(t)
	m.settings.CPUIsolationMethod, m.settings.CPUIsolationSharedCores = verify.MethodCpuset, settings.CountOf(1)
	m.settings.CPUIsolationHugepages = map[string]settings.Count{"2M": {PerNode: map[int]int{1: 16}}}
	m.want(m.apply(feature.Busy), "running pending")
	m.wantNoFile(dropIn("system.slice"))
	m.want(m.apply(feature.Rebooting), "configured running")
	m.wantIn(cpusetOf("system.slice"), "0,2,4,6")
	m.wantIn(kubeletConfig, "cpu: 4500m")
	m.wantIn(onNode2M(1), "16")
	m.wantIn(bootSettings, "w- "+onNode2M(1)+" - - - - 16")

	m.settings.CPUIsolationHugepages = map[string]settings.Count{"2M": {PerNode: map[int]int{0: 8}}}
	m.want(m.apply(feature.Busy), "running pending")
	m.want(m.apply(feature.Rebooting), "configured running")
	if got := m.Read(onNode2M(0)) + " " + m.Read(onNode2M(1)); got != "8 0" {
		t.Errorf("the nodes have %s pages", got)
	}

	m.settings.CPUIsolationEnabled = false
	m.want(m.apply(feature.Busy), "pending")
	m.want(m.apply(feature.Rebooting), "")
	m.wantNoTrace()
	m.wantIn(cpusetOf("system.slice"), "0-7")
	m.wantIn(onNode2M(0), "0")
}

func (m *machine) wantNoFile(path string) {
	m.Helper()
	if text := m.Read(path); text != "" {
		m.Errorf("%s holds %s", path, text)
	}
}

func TestPoolsStayAllocatableUnlessTheAgentPins(t *testing.T) {
	m := newMachine(t)
	m.settings.CPUIsolationMethod = verify.MethodCpuset
	m.apply(feature.Rebooting)
	m.settings.CPUPinningMode = "kubelet"
	m.apply(feature.Rebooting)
	m.wantIn(kubeletConfig, "cpu: 500m")
}

func TestHugepagesForEachNodeAreArgumentsOnlyWhereTheKernelTakesThem(t *testing.T) {
	for release, path := range map[string]string{"5.16.0": bootEntry, "5.15.0-130-generic": bootSettings} {
		m := newMachine(t)
		m.Write(map[string]string{"/proc/sys/kernel/osrelease": release})
		m.settings.CPUIsolationHugepages = map[string]settings.Count{"2M": {PerNode: map[int]int{0: 4, 1: 8}}}
		m.apply(feature.Rebooting)
		m.wantIn(path, map[string]string{bootEntry: "hugepagesz=2M hugepages=0:4,1:8", bootSettings: onNode2M(1) + " - - - - 8"}[path])
	}
}

func TestWithNoPoolsSetTheKernelsIsolationIsKept(t *testing.T) {
	for line, warning := range map[string]string{
		"isolcpus=3,7":                    "keeps CPUs 3,7 out of load balancing",
		"isolcpus=managed_irq,2-3,N":      "CPUs 2 without their sibling threads",
		"nohz=on nohz_full=3,7 tuned.x=1": "",
	} {
		m := newMachine(t)
		m.Write(map[string]string{bootEntry: "linux /vmlinuz\noptions " + line})
		m.Boot()
		m.settings.CPUIsolationExclusiveCores = settings.Count{}
		status := m.apply(feature.Rebooting)
		m.want(status, "configured running")
		m.wantWarning(warning)
		if status.Plan.Exclusive.CPUs().String() != "3,7" || m.Options() != line || status.Domain != (line == "isolcpus=3,7") {
			t.Errorf("%s: got %+v and the entry %s", line, status, m.Options())
		}
	}
}

func TestPinionsOwnArgumentsAreKeptToo(t *testing.T) {
	m := newMachine(t)
	m.apply(feature.Rebooting)
	m.Boot()
	m.apply(feature.Rebooting)
	m.settings.CPUIsolationExclusiveCores = settings.Count{}
	m.want(m.apply(feature.Busy), "configured running")
	m.wantIn(bootEntry, oneCore)
}

func TestNearStartsOnTheInterfacesNode(t *testing.T) {
	m := newMachine(t)
	m.Write(map[string]string{"/sys/class/net/bond0/lower_ens1/device/numa_node": "1"})
	m.settings.CPUIsolationNear = "bond0"
	if want, err := Planned(m.host(true), &m.settings); err != nil || want.Plan.Exclusive.CPUs().String() != "3,7" {
		t.Fatalf("got %s, %v", want.Plan, err)
	}
}

// NUMA node 0 has the CPUs 0-3 and 8-11.
func TestLayoutChoosesTheNUMANodesOfThePool(t *testing.T) {
	for layout, want := range map[string]string{"packed": "nohz_full=1-2,9-10 ", "spread": "nohz_full=1,5,9,13 "} {
		m := newMachineOf(t, topologytest.Server(2, 4, 2))
		m.settings = settingstest.Host(t, map[string]any{
			"cpu_isolation_enabled": true, "cpu_isolation_exclusive_cores": 2, "cpu_isolation_layout": layout,
		})
		m.apply(feature.Rebooting)
		m.wantIn(bootEntry, want)
	}
}

func TestNoSMTIsPlannedForBeforeTheReboot(t *testing.T) {
	m := newMachine(t)
	m.settings.CPUIsolationExtraKernelArgs = []string{"nosmt"}
	before := m.apply(feature.Rebooting)
	m.Boot()
	m.Write(map[string]string{topology.CPUDir + "/online": "0-3"})
	after := m.apply(feature.Rebooting)
	if m.want(after, "configured running"); !after.Plan.Equal(before.Plan) {
		t.Errorf("planned %s, and %s after the reboot", before.Plan, after.Plan)
	}
}

func TestAHostWithoutABootloaderIsAcceptedOnceItRunsTheArguments(t *testing.T) {
	m := newMachine(t)
	m.Remove("/boot")
	m.BootWith(oneCore)
	m.want(m.apply(feature.Rebooting), "configured running")
	m.settings.CPUIsolationEnabled = false
	if err := new(Feature).Remove(m.host(false)); err != nil {
		t.Fatal(err)
	}
	m.wantWarning("remove these kernel arguments by hand and reboot: " + oneCore)
}

func TestDisabledTouchesNothing(t *testing.T) {
	m := newMachine(t)
	m.settings.CPUIsolationEnabled = false
	m.want(m.apply(feature.Rebooting), "")
	if m.wantNoTrace(); len(m.ran) > 0 {
		t.Errorf("ran %q", m.ran)
	}
}
