package audit

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/cpulist"
)

// containerCgroup matches the cgroup that each engine gives a container, under both cgroup drivers.
// CRI-O's crio-conmon-ID.scope holds a host process, and does not match.
var containerCgroup = regexp.MustCompile(`^(?:cri-containerd-|crio-|docker-|libpod-|nerdctl-|.*:)?([0-9a-f]{64})(?:\.scope)?$`)

// running is a container that has processes.
type running struct {
	id string
	// cgroup is its path below a hierarchy's root.
	cgroup string
	// cpus is what the kernel enforces, whatever the engine believes.
	cpus cpulist.Set
}

// cgroups reads the cgroup file system, of either version.
type cgroups struct {
	cpuset, cpu, proc string
	unified           bool
}

func openCgroups(root string) cgroups {
	mount, proc := filepath.Join(root, "/sys/fs/cgroup"), filepath.Join(root, "/proc")
	if _, err := os.Stat(filepath.Join(mount, "cgroup.controllers")); err == nil {
		return cgroups{cpuset: mount, cpu: mount, proc: proc, unified: true}
	}
	return cgroups{cpuset: filepath.Join(mount, "cpuset"), cpu: filepath.Join(mount, "cpu"), proc: proc}
}

// read gives "" for a file that is missing, as those of a container that has just ended are.
func read(elements ...string) string {
	data, _ := os.ReadFile(filepath.Join(elements...))
	return strings.TrimSpace(string(data))
}

func (c cgroups) children(cgroup string) []string {
	entries, _ := os.ReadDir(filepath.Join(c.cpuset, cgroup))
	var children []string
	for _, entry := range entries {
		if entry.IsDir() {
			children = append(children, filepath.Join(cgroup, entry.Name()))
		}
	}
	return children
}

// containers finds every running container below cgroup, in a pod or not.
func (c cgroups) containers(cgroup string) []running {
	var found []running
	for _, child := range c.children(cgroup) {
		if match := containerCgroup.FindStringSubmatch(filepath.Base(child)); match == nil {
			found = append(found, c.containers(child)...)
		} else if cpus := c.occupied(child); !cpus.IsEmpty() {
			found = append(found, running{id: match[1], cgroup: child, cpus: cpus})
		}
	}
	return found
}

// occupied returns the CPUs open to the processes in and below cgroup. crun keeps them one level down.
func (c cgroups) occupied(cgroup string) cpulist.Set {
	var cpus cpulist.Set
	if slices.ContainsFunc(strings.Fields(read(c.cpuset, cgroup, "cgroup.procs")), c.isWorkload) {
		cpus = c.effective(cgroup)
	}
	for _, child := range c.children(cgroup) {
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

// effective looks upwards, because on cgroup v2 a cgroup without the controller has its parent's CPUs.
func (c cgroups) effective(cgroup string) cpulist.Set {
	file := "cpuset.effective_cpus"
	if c.unified {
		file = "cpuset.cpus.effective"
	}
	for ; ; cgroup = filepath.Dir(cgroup) {
		if list := read(c.cpuset, cgroup, file); list != "" || cgroup == "/" {
			cpus, _ := cpulist.Parse(list) // The kernel writes nothing that does not parse.
			return cpus
		}
	}
}

// quota returns a cgroup's CPU limit in thousandths, or 0 for none, and whether the limit has ever stopped it.
func (c cgroups) quota(cgroup string) (millis int64, throttled bool) {
	quota, period := read(c.cpu, cgroup, "cpu.cfs_quota_us"), read(c.cpu, cgroup, "cpu.cfs_period_us")
	if c.unified {
		quota, period, _ = strings.Cut(read(c.cpu, cgroup, "cpu.max"), " ")
	}
	q, _ := strconv.ParseInt(quota, 10, 64)
	p, _ := strconv.ParseInt(period, 10, 64)
	if q <= 0 || p <= 0 {
		return 0, false
	}
	_, count, _ := strings.Cut(read(c.cpu, cgroup, "cpu.stat"), "nr_throttled ")
	return q * 1000 / p, count != "" && count[0] != '0'
}
