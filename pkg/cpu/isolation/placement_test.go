package isolation

import (
	"testing"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/kubernetes/feature"
)

func (m *machine) askPages(size string, count settings.Count) {
	m.settings.CPUIsolationHugepages = map[string]settings.Count{size: count}
}

func TestOnANewNodeATotalOfPagesFollowsThePools(t *testing.T) {
	for name, c := range map[string]struct {
		cores          map[int]int
		total          int
		method, kernel string
		want, warning  string
	}{
		"one NUMA node":             {map[int]int{0: 2}, 8, verify.MethodKernel, "6.12.0", "8 0", ""},
		"the other":                 {map[int]int{1: 1}, 8, verify.MethodKernel, "6.12.0", "0 8", ""},
		"both":                      {map[int]int{0: 3, 1: 1}, 9, verify.MethodKernel, "6.12.0", "7 2", ""},
		"no argument for each node": {map[int]int{0: 2}, 8, verify.MethodKernel, "5.14.0", "8 0", ""},
		"the cpuset method":         {map[int]int{1: 2}, 8, verify.MethodCpuset, "6.12.0", "0 8", ""},
		"more than the node holds":  {map[int]int{0: 2}, 2000, verify.MethodKernel, "6.12.0", "1000 1000", "do not fit"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachineOf(t, topologytest.Server(2, 4, 1))
			m.Write(map[string]string{"/proc/sys/kernel/osrelease": c.kernel})
			m.settings.CPUIsolationMethod, m.settings.CPUIsolationExclusiveCores = c.method, settings.Count{PerNode: c.cores}
			m.askPages("2M", settings.CountOf(c.total))
			m.apply(feature.Rebooting)
			m.Boot()
			m.want(m.apply(feature.Drained), "configured running")
			if got := m.Pages("2M"); got != c.want || (len(m.log.Warnings()) > 0) != (c.warning != "") {
				t.Errorf("the nodes have %s pages, with the warnings %q; want %s", got, m.log.Warnings(), c.want)
			}
			m.wantWarning(c.warning)
		})
	}
}

func TestPagesThatANodeHasStayWhereTheyAre(t *testing.T) {
	const pages = " hugepagesz=1G hugepages=2"
	for name, arrange := range map[string]func(*machine, state){
		"Pinion's": func(m *machine, stored state) { m.bootAsReleased(kernelargs.Parse(oneCore+pages), stored) },
		"the host's own": func(m *machine, stored state) {
			m.Write(map[string]string{bootEntry: "linux /vmlinuz\noptions ro" + pages})
			m.bootAsReleased(kernelargs.Parse(oneCore), stored)
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.askPages("1G", settings.CountOf(2))
			want, err := Planned(m.host(true), &m.settings)
			if err != nil {
				t.Fatal(err)
			}
			arrange(m, state{Pools: want.Plan})
			entry := m.Options()
			m.want(m.apply(feature.Busy), "configured running")
			m.wantWarning("NUMA nodes [1] have none of the pools' cores")
			m.wantWarning("{1G: {0: 2}}")
			if m.Options() != entry {
				t.Errorf("the entry went from %s to %s", entry, m.Options())
			}
		})
	}
}

func TestPagesThatArePutAwayFromThePoolsAreReported(t *testing.T) {
	m := newMachine(t)
	m.askPages("2M", settings.Count{PerNode: map[int]int{1: 8}})
	if problems := new(Feature).Check(feature.Pass{Host: m.host(true), Settings: &m.settings}); problems != nil {
		t.Fatal(problems)
	}
	m.wantWarning("no pages of 2M are on the pools' NUMA nodes [0]")
}
