package isolation

import (
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/kubernetes/feature"
)

func TestCheckNamesTheHostTheVariableAndTheFix(t *testing.T) {
	pages := func(size string, count settings.Count) func(*machine) {
		return func(m *machine) { m.settings.CPUIsolationHugepages = map[string]settings.Count{size: count} }
	}
	adopt := func(line string) func(*machine) {
		return func(m *machine) {
			m.settings.CPUIsolationExclusiveCores = settings.Count{}
			m.BootWith(line)
		}
	}
	for name, c := range map[string]struct {
		arrange        func(*machine)
		variable, want string
	}{
		"too many cores": {func(m *machine) { m.settings.CPUIsolationExclusiveCores = settings.CountOf(3) },
			"cpu_isolation_exclusive_cores", "Fix: the nearest request that works is cpu_isolation_exclusive_cores: 2"},
		"half a core": {func(m *machine) { m.settings.CPUIsolationSharedCPUs = "3" },
			"cpu_isolation_shared_cpus", `cpu_isolation_shared_cpus: "3,7"`},
		"nothing to adopt":                    {adopt("ro"), "cpu_isolation_exclusive_cores", "the running kernel isolates no CPUs"},
		"only half to adopt":                  {adopt("isolcpus=3"), "cpu_isolation_exclusive_cores", "no whole core, only the threads 3"},
		"an isolcpus that the kernel dropped": {adopt("isolcpus=managed_irq,3,7-9"), "cpu_isolation_exclusive_cores", "isolates no CPUs"},
		"adopting what the next boot ends": {func(m *machine) {
			m.apply(feature.Rebooting)
			m.Boot()
			m.settings.CPUIsolationExclusiveCores = settings.CountOf(2)
			m.apply(feature.Rebooting)
			m.settings.CPUIsolationExclusiveCores = settings.Count{}
		}, "cpu_isolation_exclusive_cores", "change with the next reboot"},
		"a shared pool without balancing": {func(m *machine) {
			adopt("isolcpus=1,3,5,7")(m)
			m.settings.CPUIsolationSharedCPUs = "1,5"
		}, "cpu_isolation_shared_cpus", "keeps out of load balancing"},
		"a rival": {func(m *machine) { m.Write(map[string]string{bootEntry: "linux /vmlinuz\noptions isolcpus=3"}) },
			"cpu_isolation_replace_existing", "isolcpus=3 (from " + bootEntry + ")"},
		"no bootloader":                 {func(m *machine) { m.Remove("/boot") }, "cpu_isolation_method", "run again: " + oneCore},
		"a bootloader that is not used": {func(m *machine) { m.BootWith("ro") }, "cpu_isolation_method", "run again: " + oneCore},
		"no tickless kernel":            {func(m *machine) { m.Remove(topology.CPUDir + "/nohz_full") }, "cpu_isolation_method", "CONFIG_NO_HZ_FULL"},
		"a changing topology": {func(m *machine) { m.settings.CPUIsolationExtraKernelArgs = []string{"nosmt=force"} },
			"cpu_isolation_extra_kernel_args", "reboot first"},
		"no such interface": {func(m *machine) { m.settings.CPUIsolationNear = "ens9" }, "cpu_isolation_near", "no interface ens9"},
		"a virtual interface": {func(m *machine) {
			m.Write(map[string]string{"/sys/class/net/lo/mtu": "65536"})
			m.settings.CPUIsolationNear = "lo"
		}, "cpu_isolation_near", "on no NUMA node"},
		"no such page size":     {pages("32M", settings.CountOf(1)), pagesVariable, "use a size that it has: 1G, 2M"},
		"all memory":            {pages("1G", settings.CountOf(8)), pagesVariable, "at most 7 pages of 1G"},
		"all of a node":         {pages("2M", settings.Count{PerNode: map[int]int{1: 3000}}), pagesVariable, "do not fit on NUMA node 1"},
		"pages on no such node": {pages("2M", settings.Count{PerNode: map[int]int{2: 1}}), pagesVariable, "no NUMA node 2"},
		"nothing left for pods": {func(m *machine) { m.settings.KubeCPUReserved = "5.5" }, "system_cpu_reserved", "reserves 6000m"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			c.arrange(m)
			problems := new(Feature).Check(feature.Pass{Host: m.host(false), Settings: &m.settings})
			if len(problems) != 1 || !strings.HasPrefix(problems.Error(), "w1: "+c.variable+": ") || !strings.Contains(problems.Error(), c.want) || problems[0].Fix == "" {
				t.Fatalf("got %v; want %q", problems, c.want)
			}
			if _, err := alone().apply(feature.Pass{Host: m.host(false), Settings: &m.settings, Window: feature.Rebooting}); err == nil || m.log.Changed() {
				t.Errorf("Apply gave %v and changed %v", err, m.log.Entries())
			}
		})
	}
}
