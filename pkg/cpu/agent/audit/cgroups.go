package audit

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/cgroup"
	"pinion/pkg/kubernetes/engine"
)

// containerCgroup matches the cgroup that each engine gives a container, under both cgroup drivers.
// A monitor's PREFIX-conmon-ID.scope holds a host process, and does not match.
var containerCgroup = func() *regexp.Regexp {
	prefixes := "libpod-|nerdctl-|kata_|.*:"
	for _, d := range engine.All {
		prefixes += "|" + d.Traits().ScopePrefix
	}
	return regexp.MustCompile(`^(?:` + prefixes + `)?([0-9a-f]{64})(?:\.scope)?$`)
}()

// running is a container that has processes.
type running struct {
	id string
	// cgroup is its path below a hierarchy's root.
	cgroup string
	// cpus is what the kernel enforces, whatever the engine believes.
	cpus cpulist.Set
}

// cgroups finds containers in the cgroup file system.
type cgroups struct {
	cgroup.FS
	proc string
}

func openCgroups(root string) cgroups {
	return cgroups{FS: cgroup.Open(root), proc: filepath.Join(root, "/proc")}
}

// read gives "" for a file that is missing, as those of a process that has just ended are.
func read(elements ...string) string {
	data, _ := os.ReadFile(filepath.Join(elements...))
	return strings.TrimSpace(string(data))
}

// containers finds every running container below a cgroup, in a pod or not.
func (c cgroups) containers(group string) []running {
	var found []running
	for _, child := range c.Children(group) {
		if match := containerCgroup.FindStringSubmatch(filepath.Base(child)); match == nil {
			found = append(found, c.containers(child)...)
		} else if cpus := c.occupied(child); !cpus.IsEmpty() {
			found = append(found, running{id: match[1], cgroup: child, cpus: cpus})
		}
	}
	return found
}

// occupied returns the CPUs open to the processes in and below a cgroup. crun keeps them one level down.
func (c cgroups) occupied(group string) cpulist.Set {
	var cpus cpulist.Set
	if slices.ContainsFunc(c.Processes(group), c.isWorkload) {
		cpus = c.CPUs(group)
	}
	for _, child := range c.Children(group) {
		cpus = cpus.Union(c.occupied(child))
	}
	return cpus
}

// isWorkload is false for the runtime itself, which enters a new cgroup before it sets the cpuset there and runs
// nothing of the container's until it has. On a busy node that takes seconds.
func (c cgroups) isWorkload(pid string) bool {
	name := read(c.proc, pid, "comm")
	return name != "crun" && !strings.HasPrefix(name, "runc:[")
}
