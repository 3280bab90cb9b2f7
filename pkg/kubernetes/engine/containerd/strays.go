package containerd

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"

	"pinion/pkg/host"
)

const devicesHierarchy = "/sys/fs/cgroup/devices"

// BeforeRestart puts each container's first process back into the container's devices cgroup.
//
// On cgroup v1, systemd can move it to the slice above (systemd issue 37044). runc lists a container's processes from
// that cgroup, and a containerd that starts and finds none forgets the container, which then runs until a reboot.
func (Driver) BeforeRestart(h *host.Host) error {
	if h.Log.Check || !h.Exists(devicesHierarchy) {
		return nil
	}
	proc, err := procfs.NewFS(h.Path("/proc"))
	if err != nil {
		return err
	}
	processes, err := proc.AllProcs()
	for _, p := range processes {
		if underShim(proc, p) {
			err = errors.Join(err, putBack(p, func(own string) error { return enter(h.Path(path.Join(devicesHierarchy, own)), p.PID) }))
		}
	}
	return err
}

// strayedFrom returns a process's own cgroup if its devices cgroup is one above that. systemd leaves the freezer's alone.
func strayedFrom(p procfs.Proc) string {
	cgroups, _ := p.Cgroups() // A process that has ended has none.
	in := map[string]string{}
	for _, cgroup := range cgroups {
		for _, controller := range cgroup.Controllers {
			in[controller] = strings.TrimSuffix(cgroup.Path, "/")
		}
	}
	if strings.HasPrefix(in["freezer"], in["devices"]+"/") {
		return in["freezer"]
	}
	return ""
}

func underShim(proc procfs.FS, p procfs.Proc) bool {
	stat, _ := p.Stat()
	parent, err := proc.Proc(stat.PPID)
	if err != nil {
		return false
	}
	name, _ := parent.Comm()
	return name == "containerd-shim" // The kernel keeps 15 letters.
}

// putBack moves a process if it has strayed. systemd can remove the empty cgroup under that move, whether or not the
// container has ended, so only another look at the process tells which.
func putBack(p procfs.Proc, moveTo func(own string) error) (err error) {
	for range 5 {
		own := strayedFrom(p)
		if own == "" {
			return nil
		}
		if err = moveTo(own); err == nil || errors.Is(err, syscall.ESRCH) {
			return nil
		} else if !errors.Is(err, syscall.ENODEV) && !errors.Is(err, os.ErrNotExist) {
			break
		}
	}
	return fmt.Errorf("containerd was not restarted, since it would lose the container of process %d: %w", p.PID, err)
}

// enter makes the cgroup again if systemd has removed it. It then has its slice's rules, as the process has now.
func enter(cgroup string, pid int) error {
	if err := os.MkdirAll(cgroup, 0o755); err != nil {
		return err
	}
	return os.WriteFile(path.Join(cgroup, "cgroup.procs"), []byte(strconv.Itoa(pid)), 0o644)
}
