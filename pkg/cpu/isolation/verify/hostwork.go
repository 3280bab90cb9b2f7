package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/cgroup"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/isolation/interrupts"
)

// hostSlices hold the host's services, its logins, and the containers and virtual machines of Podman and libvirt.
var hostSlices = []string{"system.slice", "user.slice", "machine.slice"}

// HasCpusets reports whether systemd can confine the units of the host under root, which takes cgroup v2.
func HasCpusets(root string) bool {
	controllers, _ := os.ReadFile(filepath.Join(root, "/sys/fs/cgroup/cgroup.controllers")) // cgroup v1 has no such file.
	return slices.Contains(strings.Fields(string(controllers)), "cpuset")
}

func (m machine) hostSlices(plan cpuplan.Plan) Check {
	cgroups, housekeeping := cgroup.Open(m.root), plan.Housekeeping.CPUs()
	var loose []string
	for _, group := range cgroups.Children("/") {
		if name := filepath.Base(group); slices.Contains(hostSlices, name) && !cgroups.CPUs(group).IsSubsetOf(housekeeping) {
			loose = append(loose, fmt.Sprintf("%s on %s", name, cgroups.CPUs(group)))
		}
	}
	return noneOf("slices", "within "+housekeeping.String(), loose)
}

// interrupts is advisory, because every NVMe drive has a queue for each CPU, whose interrupt the kernel lets nobody move.
func (m machine) interrupts(plan cpuplan.Plan) Check {
	var stuck []string
	for _, irq := range interrupts.OnPools(m.root, plan) {
		stuck = append(stuck, irq.String())
	}
	return noneOf(agentreport.CheckInterrupts, "within "+plan.Housekeeping.CPUs().String(), stuck)
}

// noneOf names only the first few, since the check goes into a Node's annotation.
func noneOf(name, want string, found []string) Check {
	const most = 8
	if len(found) == 0 {
		return Check{Name: name, Advisory: advisory, OK: true, Want: want, Got: want}
	}
	if len(found) > most {
		found = append(found[:most:most], fmt.Sprintf("and %d more", len(found)-most))
	}
	return Check{Name: name, Advisory: advisory, Want: want, Got: strings.Join(found, ", ")}
}
