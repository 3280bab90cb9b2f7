// Package interrupts finds the device interrupts that reach a host's pools, and moves them to housekeeping.
//
// The kernel argument irqaffinity is only the default: a driver such as mlx5 spreads its queues over all CPUs whatever it says.
package interrupts

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
)

const (
	dir = "/proc/irq"
	// allowedFile is what was asked for. Of those CPUs the kernel picks the ones in effectiveFile, on x86 a single one.
	allowedFile   = "smp_affinity_list"
	effectiveFile = "effective_affinity_list"
)

// Own reports whether the interrupts under root are this host's. In a container they are those of the machine that runs
// it, even where /proc/irq is writable.
func Own(root string) bool {
	if _, err := os.Stat(filepath.Join(root, "/run/systemd/container")); err == nil {
		return false
	}
	var stat unix.Statfs_t
	const readOnly = 1 // ST_RDONLY
	return unix.Statfs(filepath.Join(root, dir), &stat) == nil && stat.Flags&readOnly == 0
}

// OnPools describes the interrupts in use whose effective affinity has a shared or an exclusive CPU, each as in
// "100 (nvme0q3) on 3".
func OnPools(root string, plan cpuplan.Plan) []string {
	var found []string
	pools := plan.Isolated()
	for _, irq := range list(root) {
		cpus, err := irq.cpus(effectiveFile)
		if err != nil {
			// Not every architecture has the file. An interrupt that has just gone has neither.
			cpus, _ = irq.cpus(allowedFile)
		}
		if !cpus.Overlaps(pools) {
			continue
		}
		if handlers := irq.handlers(); handlers != nil {
			found = append(found, fmt.Sprintf("%d (%s) on %s", irq.number, strings.Join(handlers, ", "), cpus))
		}
	}
	return found
}

// entry is one interrupt's directory.
type entry struct {
	number int
	path   string
}

func list(root string) []entry {
	files, _ := os.ReadDir(filepath.Join(root, dir)) // A kernel without the directory shows no interrupts.
	var entries []entry
	for _, file := range files {
		if number, err := strconv.Atoi(file.Name()); err == nil {
			entries = append(entries, entry{number, filepath.Join(root, dir, file.Name())})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.number, b.number) })
	return entries
}

func (e entry) cpus(file string) (cpulist.Set, error) { return topology.ReadList(e.path, file) }

func (e entry) allow(cpus cpulist.Set) error {
	return os.WriteFile(filepath.Join(e.path, allowedFile), []byte(cpus.String()+"\n"), 0o644)
}

// handlers returns the names that drivers gave the interrupt. One that is given up has none, but keeps its directory
// and its last affinity.
func (e entry) handlers() (names []string) {
	files, _ := os.ReadDir(e.path)
	for _, file := range files {
		if file.IsDir() {
			names = append(names, file.Name())
		}
	}
	return names
}
