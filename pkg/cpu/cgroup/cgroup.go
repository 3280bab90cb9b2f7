// Package cgroup reads and sets the CPUs and the CPU quota of a node's cgroups, of either version.
//
// The shim uses it for every container, so it imports nothing that is slow to start.
package cgroup

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/cpulist"
)

// FS is one node's cgroup file system. Its methods name a cgroup by its path below a hierarchy's root.
type FS struct {
	root, cpuset, cpu string
	unified           bool
}

// Open returns the cgroups of the node whose files are under root.
func Open(root string) FS {
	mount := filepath.Join(root, "/sys/fs/cgroup")
	if _, err := os.Stat(filepath.Join(mount, "cgroup.controllers")); err == nil {
		return FS{root: root, cpuset: mount, cpu: mount, unified: true}
	}
	return FS{root: root, cpuset: filepath.Join(mount, "cpuset"), cpu: filepath.Join(mount, "cpu")}
}

// read gives "" for a file that is missing, as those of a container that has just ended are.
func read(elements ...string) string {
	data, _ := os.ReadFile(filepath.Join(elements...))
	return strings.TrimSpace(string(data))
}

// Children returns the cgroups directly below one.
func (fs FS) Children(cgroup string) []string {
	entries, _ := os.ReadDir(filepath.Join(fs.cpuset, cgroup))
	var children []string
	for _, entry := range entries {
		if entry.IsDir() {
			children = append(children, path.Join(cgroup, entry.Name()))
		}
	}
	return children
}

// Occupied returns the CPUs open to the processes in and below a cgroup. crun keeps them one level down.
func (fs FS) Occupied(cgroup string) (cpus cpulist.Set) {
	if slices.ContainsFunc(strings.Fields(read(fs.cpuset, cgroup, "cgroup.procs")), fs.isWorkload) {
		cpus = fs.CPUs(cgroup)
	}
	for _, child := range fs.Children(cgroup) {
		cpus = cpus.Union(fs.Occupied(child))
	}
	return cpus
}

// isWorkload is false for the runtime itself, which enters a new cgroup before it sets the cpuset there and runs
// nothing of the container's until it has. On a busy node that takes seconds.
func (fs FS) isWorkload(pid string) bool {
	name := read(fs.root, "/proc", pid, "comm")
	return name != "crun" && !strings.HasPrefix(name, "runc:[")
}

// CPUs returns what the kernel enforces. It looks upwards, because on v2 a cgroup without the controller has its parent's.
func (fs FS) CPUs(cgroup string) cpulist.Set {
	file := "cpuset.effective_cpus"
	if fs.unified {
		file = "cpuset.cpus.effective"
	}
	for ; ; cgroup = path.Dir(cgroup) {
		if list := read(fs.cpuset, cgroup, file); list != "" || cgroup == "/" {
			cpus, _ := cpulist.Parse(list) // The kernel writes nothing that does not parse.
			return cpus
		}
	}
}

// Quota returns a cgroup's CPU limit in thousandths of a CPU, or 0 for none.
func (fs FS) Quota(cgroup string) (millis int64) {
	var quota, period string
	if fs.unified {
		quota, period, _ = strings.Cut(read(fs.cpu, cgroup, "cpu.max"), " ")
	} else {
		quota, period = read(fs.cpu, cgroup, "cpu.cfs_quota_us"), read(fs.cpu, cgroup, "cpu.cfs_period_us")
	}
	q, _ := strconv.ParseInt(quota, 10, 64)
	p, _ := strconv.ParseInt(period, 10, 64)
	if q <= 0 || p <= 0 {
		return 0
	}
	return q * 1000 / p
}

// InKubernetes reports whether a cgroup, or a container's cgroupsPath, is in kubelet's tree.
func InKubernetes(cgroup string) bool { return strings.Contains(cgroup, "kubepods") }

// IsPod reports whether a cgroup is one pod's, which kubelet names podUID or kubepods-QOS-podUID.slice.
func IsPod(cgroup string) bool {
	name := path.Base(cgroup)
	return InKubernetes(cgroup) && (strings.HasPrefix(name, "pod") || strings.Contains(name, "-pod"))
}

// IsGuaranteed reports whether it is a Guaranteed pod's. The other classes have a cgroup of their own above their pods'.
func IsGuaranteed(cgroup string) bool {
	return IsPod(cgroup) && strings.HasSuffix(strings.TrimSuffix(path.Dir(cgroup), ".slice"), "kubepods")
}

// Parent returns the cgroup above a container, given the cgroupsPath of its OCI config. For systemd that is
// SLICE:PREFIX:ID, and each dash in a slice's name marks a slice above it.
func Parent(cgroupsPath string) string {
	slice, _, forSystemd := strings.Cut(cgroupsPath, ".slice:")
	if !forSystemd {
		return path.Dir(path.Join("/", cgroupsPath))
	}
	parent, words := "/", strings.Split(slice, "-")
	for i := range words {
		parent = path.Join(parent, strings.Join(words[:i+1], "-")+".slice")
	}
	return parent
}
