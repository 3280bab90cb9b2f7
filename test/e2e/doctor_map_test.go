//go:build lab || vm

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/base/cpulist"
	"pinion/test/labtest"
)

var doctorCell = regexp.MustCompile(`([HSE])\[([0-9,-]+)\](\*?)`)

// doctorCheckMap compares the map as it is drawn with the kernel's own account. The pod must hold all the node's cores
// that are held, in the containers named by pinned, and have one more container that holds none.
func doctorCheckMap(t *testing.T, c *labtest.Cluster, node, namespace, pod, unpinned string, pinned ...string) {
	t.Helper()
	labtest.Eventually(t, 2*doctorWait, "the map to show the pod's containers alone", func() error {
		s := doctorStatus(t, c, node).Nodes[0]
		if s.CPUs == nil || len(s.CPUs.Holders) != len(pinned) || s.CPUs.Holders[0].Namespace != namespace {
			return fmt.Errorf("it has %+v", s.CPUs)
		}
		return nil
	})
	page, _ := doctorRun(t, c, "status", node)
	t.Log("\n" + page)
	parse := func(list string) cpulist.Set {
		cpus, err := cpulist.Parse(list)
		if err != nil {
			t.Fatal(err)
		}
		return cpus
	}
	var drawn []string
	var starred, housekeeping, held cpulist.Set
	for _, section := range strings.Split(page, "NUMA node ")[1:] {
		numa, _, _ := strings.Cut(section, ":")
		for _, cell := range doctorCell.FindAllStringSubmatch(section, -1) {
			drawn = append(drawn, "node"+numa+" "+cell[2])
			if cell[3] == "*" {
				starred = starred.Union(parse(cell[2]))
			} else if cell[1] == "H" {
				housekeeping = housekeeping.Union(parse(cell[2]))
			}
		}
	}
	const cores = `cd /sys/devices/system/node; for cpu in node[0-9]*/cpu[0-9]*; do echo "${cpu%%/*} $(cat $cpu/topology/thread_siblings_list)"; done | LC_ALL=C sort -u`
	if slices.Sort(drawn); strings.Join(drawn, "\n") != strings.TrimSpace(c.SSH(t, node, cores)) {
		t.Errorf("the map has the cores %q, and sysfs has:\n%s", drawn, c.SSH(t, node, cores))
	}
	for _, container := range pinned {
		cpus := doctorRealCPUs(t, c, namespace, pod, container)
		held = held.Union(parse(cpus))
		if !regexp.MustCompile(fmt.Sprintf(`(?m)^\* %s +%s/%s/%s$`, cpus, namespace, pod, container)).MatchString(page) {
			t.Errorf("container %s runs on CPUs %s, which the map does not give it", container, cpus)
		}
	}
	if !starred.Equal(held) {
		t.Errorf("the map marks CPUs %s as held, and the containers run on %s", starred, held)
	}
	if cpus := doctorRealCPUs(t, c, namespace, pod, unpinned); cpus != housekeeping.String() {
		t.Errorf("a container with no cores runs on CPUs %s, and the map's housekeeping is %s", cpus, housekeeping)
	}
}
