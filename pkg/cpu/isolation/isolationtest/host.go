// Package isolationtest makes a host that can be isolated and booted, as a file tree.
// The guest test in test/e2e checks against a real kernel what Boot imitates.
package isolationtest

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/hugepages"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
)

// The host's boot entry and kubelet's config.
const (
	BootEntry     = "/boot/loader/entries/linux.conf"
	KubeletConfig = "/var/lib/kubelet/config.yaml"
)

// Host is a joined node with two NUMA nodes of 4 GiB.
type Host struct {
	*testing.T
	Root string
}

// New makes the host and boots it.
func New(t *testing.T, machine topology.Topology) Host {
	h := Host{t, t.TempDir()}
	topologytest.WriteSysfs(t, h.Root, machine)
	h.Write(map[string]string{
		BootEntry:                                 "linux /vmlinuz\noptions ro",
		KubeletConfig:                             "systemReserved:\n  cpu: 500m",
		"/etc/kubernetes/kubelet.conf":            "",
		"/proc/sys/kernel/osrelease":              "6.12.0",
		"/proc/meminfo":                           "MemTotal: 8388608 kB",
		"/sys/devices/system/node/node0/meminfo":  "Node 0 MemTotal: 4194304 kB",
		"/sys/devices/system/node/node1/meminfo":  "Node 1 MemTotal: 4194304 kB",
		"/sys/fs/cgroup/cgroup.controllers":       "cpuset cpu",
		"/sys/fs/cgroup/system.slice/cpuset.cpus": "",
	})
	h.Boot()
	return h
}

// Write writes files by path.
func (h Host) Write(files map[string]string) { topologytest.WriteFiles(h, h.Root, files) }

// Read returns a file's text, or "".
func (h Host) Read(path string) string {
	data, _ := os.ReadFile(filepath.Join(h.Root, path))
	return strings.TrimSpace(string(data))
}

// Remove removes a file or a directory.
func (h Host) Remove(path string) {
	if err := os.RemoveAll(filepath.Join(h.Root, path)); err != nil {
		h.Fatal(err)
	}
}

// Options returns the boot entry's arguments.
func (h Host) Options() string {
	_, options, _ := strings.Cut(h.Read(BootEntry), "options ")
	return options
}

// Counter is the file that holds a NUMA node's pages of a size, such as 2M.
func Counter(size string, node int) string {
	parsed, _ := hugepages.ParseSize(size)
	return parsed.Counter(node)
}

// Pages returns each NUMA node's pages of a size, as in "4 0".
func (h Host) Pages(size string) string {
	return h.Read(Counter(size, 0)) + " " + h.Read(Counter(size, 1))
}

// Boot starts the boot entry.
func (h Host) Boot() { h.BootWith("BOOT_IMAGE=/vmlinuz " + h.Options()) }

// BootWith does to /proc and /sys what the kernel and systemd would, with that command line and the host's files.
func (h Host) BootWith(line string) {
	all, _ := cpulist.Parse(h.Read(topology.CPUDir + "/possible"))
	files := map[string]string{
		"/proc/cmdline": line, "/proc/sys/kernel/random/boot_id": rand.Text(),
		"/proc/irq/default_smp_affinity": all.Mask(), verify.WorkqueueMask: all.Mask(),
		topology.CPUDir + "/nohz_full": "        (null)", topology.CPUDir + "/isolated": "",
	}
	affinity, pages := all.String(), map[string]string{"2M": "0", "1G": "0"}
	for _, setting := range h.lines("/etc/systemd/system.conf.d") {
		if cpus, ok := strings.CutPrefix(setting, "CPUAffinity="); ok {
			affinity = cpus
		}
	}
	for _, setting := range kernelargs.Parse(line).Settings() {
		key, value := kernelargs.Split(setting[len(setting)-1])
		cpus, _ := cpulist.Parse(value)
		switch isol, _ := kernelargs.ParseIsolCPUs(value, all.Last()); {
		case key == "isolcpus" && isol.Has("domain"):
			files[topology.CPUDir+"/isolated"] = isol.CPUs.String()
		case key == "nohz_full":
			files[topology.CPUDir+"/nohz_full"] = cpus.String()
		case key == "irqaffinity":
			files["/proc/irq/default_smp_affinity"] = cpus.Mask()
		case key == "systemd.cpu_affinity" && !strings.Contains(value, ":"):
			affinity = value
		case key == "hugepages":
			_, size := kernelargs.Split(setting[0])
			pages[size] = value
		}
	}
	files["/proc/1/status"] = "Cpus_allowed_list:\t" + affinity
	h.Write(files)
	for size, count := range pages {
		h.reserve(size, count)
	}
	for _, rule := range h.lines("/etc/tmpfiles.d") {
		switch words := strings.Fields(rule); words[0] {
		case "w-":
			h.Write(map[string]string{words[1]: words[6]})
		case "r!":
			h.Remove(words[1])
		}
	}
}

func (h Host) reserve(size, count string) {
	total, _ := strconv.Atoi(count)
	onNode := []int{total - total/2, total / 2}
	for item := range strings.SplitSeq(count, ",") {
		var node, pages int
		if _, err := fmt.Sscanf(item, "%d:%d", &node, &pages); err == nil {
			onNode[node] = pages
		}
	}
	parsed, _ := hugepages.ParseSize(size)
	h.Write(map[string]string{
		parsed.Total(): fmt.Sprint(onNode[0] + onNode[1]), Counter(size, 0): fmt.Sprint(onNode[0]), Counter(size, 1): fmt.Sprint(onNode[1]),
	})
}

func (h Host) lines(dir string) (lines []string) {
	entries, _ := os.ReadDir(filepath.Join(h.Root, dir))
	for _, entry := range entries {
		lines = append(lines, strings.Split(h.Read(filepath.Join(dir, entry.Name())), "\n")...)
	}
	return lines
}
