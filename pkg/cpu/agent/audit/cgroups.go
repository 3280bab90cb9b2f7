package audit

import (
	"path/filepath"
	"regexp"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/cgroup"
	"pinion/pkg/kubernetes/engine/readers"
)

// containerCgroup matches the cgroup that each engine gives a container, under both cgroup drivers.
// A monitor's PREFIX-conmon-ID.scope holds a host process, and does not match.
var containerCgroup = func() *regexp.Regexp {
	prefixes := "libpod-|nerdctl-|kata_|.*:"
	for _, d := range readers.All {
		prefixes += "|" + d.ScopePrefix()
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

// containersBelow finds every running container below a cgroup, in a pod or not.
func containersBelow(fs cgroup.FS, group string) []running {
	var found []running
	for _, child := range fs.Children(group) {
		if match := containerCgroup.FindStringSubmatch(filepath.Base(child)); match == nil {
			found = append(found, containersBelow(fs, child)...)
		} else if cpus := fs.Occupied(child); !cpus.IsEmpty() {
			found = append(found, running{id: match[1], cgroup: child, cpus: cpus})
		}
	}
	return found
}
