package lab

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	cgroupName = "pinion-lab"
)

func cgroupV2() bool {
	var stat unix.Statfs_t
	return unix.Statfs(cgroupRoot, &stat) == nil && stat.Type == unix.CGROUP2_SUPER_MAGIC
}

// cgroupsPath is a node's cgroup as runc takes it. On v1 it is below the
// caller's own, whose limits so hold for the lab too. On v2 a cgroup with
// processes can have no children, so the lab's is at the top.
func cgroupsPath(node Node, v2 bool) string {
	if v2 {
		return filepath.Join("/", cgroupName, node.Name)
	}
	return filepath.Join(cgroupName, node.Name)
}

// cgroupDirs returns the directories in which runc makes nodes' cgroups, given the caller's /proc/self/cgroup.
func cgroupDirs(own string, v2 bool) []string {
	if v2 {
		return []string{filepath.Join(cgroupRoot, cgroupName)}
	}
	var dirs []string
	for line := range strings.Lines(own) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		hierarchy, _, _ := strings.Cut(strings.TrimPrefix(fields[1], "name="), ",")
		if hierarchy == "" {
			hierarchy = "unified"
		}
		dirs = append(dirs, filepath.Join(cgroupRoot, hierarchy, fields[2], cgroupName))
	}
	return dirs
}

// cgroupsBelow lists the cgroups in and under dirs, children first.
func cgroupsBelow(dirs []string) []string {
	var found []string
	for _, dir := range dirs {
		// A cgroup that vanishes during the walk needs no more attention.
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				found = append(found, path)
			}
			return nil
		})
	}
	slices.Reverse(found)
	return found
}

// thaw lets paused containers die: on cgroup v1 a frozen process outlives SIGKILL.
func thaw(dirs []string) {
	for _, dir := range cgroupsBelow(dirs) {
		if state := filepath.Join(dir, "freezer.state"); exists(state) {
			_ = os.WriteFile(state, []byte("THAWED"), 0o644) // removeCgroups reports what stays stuck
		}
	}
}

func removeCgroups(dirs []string) error {
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		var busy error
		for _, dir := range cgroupsBelow(dirs) {
			if err := unix.Rmdir(dir); err != nil && !errors.Is(err, unix.ENOENT) && busy == nil {
				busy = fmt.Errorf("remove cgroup %s: %w", dir, err)
			}
		}
		if busy == nil || time.Now().After(deadline) {
			return busy
		}
	}
}
