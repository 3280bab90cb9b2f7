package isolation

import (
	"strings"
	"testing"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/feature"
)

// interleaved is a host with the even CPUs on one socket and the odd ones on the other.
func interleaved(t *testing.T, cores, exclusive int) *machine {
	var server topology.Topology
	for i := range cores {
		server.Cores = append(server.Cores, topology.Core{CPUs: cpulist.Of(i, i+cores), Node: i % 2, Socket: i % 2, Cache: i % 2})
	}
	m := newMachineOf(t, server)
	m.settings.CPUIsolationExclusiveCores = settings.CountOf(exclusive)
	return m
}

func TestInterleavedCPUsFitTheCommandLine(t *testing.T) {
	m := interleaved(t, 128, 60)
	m.want(m.apply(feature.Rebooting), "configured reboot pending")
	const exclusive = "2-120:1/2,130-248:1/2"
	if want := "ro isolcpus=managed_irq," + exclusive + " nohz_full=" + exclusive + " rcu_nocbs=" + exclusive + " irqaffinity=0-1,3-119:1/2,121-129,131-247:1/2,249-255"; m.Options() != want {
		t.Errorf("the entry has %s", m.Options())
	}
	m.Boot()
	m.want(m.apply(feature.Drained), "configured running")

	// Without systemd's file the arguments are not enough, and another boot is due.
	m.Remove(affinityConfig)
	m.Boot()
	m.want(m.apply(feature.Rebooting), "configured reboot pending")
	m.Boot()
	m.want(m.apply(feature.Drained), "configured running")

	m.settings.CPUIsolationExclusiveCores = settings.CountOf(1)
	m.apply(feature.Rebooting)
	m.wantIn(bootEntry, "systemd.cpu_affinity=0-1,3-129,131-255")
	m.wantNoFile(affinityConfig)
}

func TestANewSpellingNeedsNoRebootOrDrain(t *testing.T) {
	m := interleaved(t, 96, 44)
	want, err := Planned(m.host(true), &m.settings)
	if err != nil {
		t.Fatal(err)
	}
	exclusive, housekeeping := want.Plan.Exclusive.CPUs().String(), want.Plan.Housekeeping.CPUs().String()
	plain := kernelargs.Line{"isolcpus=managed_irq," + exclusive, "nohz_full=" + exclusive, "rcu_nocbs=" + exclusive, "irqaffinity=" + housekeeping, "systemd.cpu_affinity=" + housekeeping}
	m.bootAsReleased(plain, state{Pools: want.Plan})
	m.want(m.apply(feature.Busy), "configured running")
	if !kernelargs.Parse(m.Options())[1:].Same(plain) || !strings.Contains(m.Options(), ":1/2") {
		t.Errorf("the entry has %s", m.Options())
	}
	m.Boot()
	m.want(m.apply(feature.Busy), "configured running")
}

// bootAsReleased leaves the host running with what an earlier release stored.
func (m *machine) bootAsReleased(args kernelargs.Line, stored state) {
	h := m.host(false)
	if _, err := bootloader.Apply(h, bootloader.Request{Owner: bootloader.OwnerIsolation, Args: args}); err != nil {
		m.Fatal(err)
	}
	if err := h.SaveState(owner, stored); err != nil {
		m.Fatal(err)
	}
	m.Boot()
}
