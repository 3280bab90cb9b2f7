package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/base/problem"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/cgroup"
)

// hostSlices hold the host's services, its logins, and the containers and virtual machines of Podman and libvirt.
var hostSlices = []string{"system.slice", "user.slice", "machine.slice"}

// HasCpusets reports whether systemd can confine the units of the host under root, which takes cgroup v2.
func HasCpusets(root string) bool {
	controllers, _ := os.ReadFile(filepath.Join(root, "/sys/fs/cgroup/cgroup.controllers")) // cgroup v1 has no such file.
	return slices.Contains(strings.Fields(string(controllers)), "cpuset")
}

func (m machine) hostSlices() agentreport.Check {
	cgroups, housekeeping := cgroup.Open(m.root), m.plan.Housekeeping.CPUs()
	var loose []string
	for _, group := range cgroups.Children("/") {
		if name := filepath.Base(group); slices.Contains(hostSlices, name) && !cgroups.CPUs(group).IsSubsetOf(housekeeping) {
			loose = append(loose, fmt.Sprintf("%s on %s", name, cgroups.CPUs(group)))
		}
	}
	return m.noneLoose("slices", loose)
}

// noneLoose names only the first few, since the check goes into a Node's annotation.
func (m machine) noneLoose(name string, loose []string) agentreport.Check {
	return outcome(name, len(loose) == 0, advisory, "within "+m.plan.Housekeeping.CPUs().String(), problem.Some(loose))
}
