package cgroup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"time"

	"pinion/pkg/base/cpulist"
)

// systemdTimeout covers a reload, during which systemd answers nobody.
const systemdTimeout = 10 * time.Second

// LiftQuota removes a cgroup's CPU limit, if it has one. While systemd refuses, the limit stays in sight: gone from the
// file alone, it would come back unannounced.
func (fs FS) LiftQuota(ctx context.Context, cgroup string) error {
	if fs.Quota(cgroup) == 0 {
		return nil
	}
	file, none := "cpu.cfs_quota_us", "-1"
	if fs.unified {
		file, none = "cpu.max", "max"
	}
	if err := fs.tellSystemd(ctx, cgroup, "CPUQuota="); err != nil {
		return err
	}
	return write(filepath.Join(fs.cpu, cgroup, file), none)
}

// Confine holds a cgroup, and all below it, to these CPUs.
func (fs FS) Confine(ctx context.Context, cgroup string, cpus cpulist.Set) error {
	file := filepath.Join(fs.cpuset, cgroup, "cpuset.cpus")
	if fs.unified {
		if err := fs.tellSystemd(ctx, cgroup, "AllowedCPUs="+cpus.String()); err != nil {
			return err
		}
		return write(file, cpus.String())
	}
	// On v1, where systemd leaves cpusets alone, a cgroup must at every moment have all the CPUs of its children.
	var err error
	if children := fs.Children(cgroup); len(children) > 0 {
		err = write(file, fs.CPUs(cgroup).Union(cpus).String())
		for _, child := range children {
			err = errors.Join(err, fs.Confine(ctx, child, cpus))
		}
	}
	return errors.Join(err, write(file, cpus.String()))
}

// tellSystemd sets a property of a cgroup that is a unit. systemd writes what it believes to the cgroup's files at each
// reload, and whenever another of the unit's properties is set.
func (fs FS) tellSystemd(ctx context.Context, cgroup, property string) error {
	if kind := path.Ext(cgroup); kind != ".slice" && kind != ".scope" {
		return nil
	}
	// Not from PATH: conmon may pass no environment at all.
	systemctl := filepath.Join(fs.root, "/bin/systemctl")
	ctx, cancel := context.WithTimeout(ctx, systemdTimeout)
	defer cancel()
	unit := path.Base(cgroup)
	if out, err := exec.CommandContext(ctx, systemctl, "set-property", "--runtime", "--", unit, property).CombinedOutput(); err != nil {
		return fmt.Errorf("systemctl set-property %s %s: %w: %s", unit, property, err, bytes.TrimSpace(out))
	}
	return nil
}

func write(file, value string) error { return os.WriteFile(file, []byte(value+"\n"), 0o644) }
