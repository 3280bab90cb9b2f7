package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// ErrDown means that no lab is running.
var ErrDown = errors.New("the lab is down: start it with pinion-lab up")

// process records the daemon, and what it has outside its namespaces.
type process struct {
	PID int
	// Identity tells the daemon from a later process with its PID.
	Identity string
	Cgroups  []string
}

func (p process) network() string { return fmt.Sprintf("/proc/%d/ns/net", p.PID) }

// procStat fails for a process that has ended.
func procStat(pid int) (stat procfs.ProcStat, err error) {
	p, err := procfs.NewProc(pid)
	if err == nil {
		stat, err = p.Stat()
	}
	if stat.State == "Z" {
		err = fmt.Errorf("process %d has ended", pid)
	}
	return stat, err
}

// identify returns the machine's boot and the process's start time.
func identify(pid int) (string, error) {
	stat, err := procStat(pid)
	return fmt.Sprint(logTail("/proc/sys/kernel/random/boot_id"), "/", stat.Starttime), err
}

// daemonProcess returns ErrDown, with the record if there is one, unless the daemon is alive.
func (l *Lab) daemonProcess() (process, error) {
	var p process
	data, err := os.ReadFile(l.path("daemon.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return p, ErrDown
	} else if err := cmp.Or(err, json.Unmarshal(data, &p)); err != nil {
		return p, errors.Join(requireRoot(), fmt.Errorf("read the lab's record in %s: %w", l.StateDir, err))
	}
	if identity, err := identify(p.PID); err != nil || identity != p.Identity {
		return p, ErrDown
	}
	return p, nil
}

// Down removes the lab and all that runs in it, from any state. The cache stays.
func (l *Lab) Down(ctx context.Context) error {
	if err := requireRoot(); err != nil {
		return err
	}
	return l.locked(ctx, l.remove)
}

// DownIfStarted removes the lab if it is the one that this Lab's Up started,
// and not one that was there before or has since taken its place.
func (l *Lab) DownIfStarted(ctx context.Context) error {
	if l.started == "" {
		return nil
	}
	return l.locked(ctx, func() error {
		if daemon, _ := l.daemonProcess(); daemon.Identity != l.started {
			return nil
		}
		return l.remove()
	})
}

func (l *Lab) remove() error {
	daemon, err := l.daemonProcess()
	if err != nil && !errors.Is(err, ErrDown) {
		return err
	}
	thaw(daemon.Cgroups)
	if err == nil {
		if err := errors.Join(killVisitors(daemon), kill(daemon.PID)); err != nil {
			return err
		}
	}
	if err := removeCgroups(daemon.Cgroups); err != nil {
		return err
	}
	return os.RemoveAll(l.StateDir)
}

// killVisitors ends what was started in the lab's network from outside, such
// as SSH control masters, which would keep that namespace alive. It spares the
// caller's ancestors, so that a command under Run may take the lab down.
func killVisitors(daemon process) error {
	network, err := os.Readlink(daemon.network())
	if err != nil {
		return fmt.Errorf("find the lab's network: %w", err)
	}
	spared := map[int]bool{daemon.PID: true}
	for pid := os.Getpid(); pid > 0 && !spared[pid]; {
		spared[pid] = true
		stat, _ := procStat(pid) // One that has ended has no ancestors to spare.
		pid = stat.PPID
	}
	all, err := procfs.AllProcs()
	errs := []error{err}
	for _, p := range all {
		if target, _ := os.Readlink(process{PID: p.PID}.network()); target == network && !spared[p.PID] {
			errs = append(errs, kill(p.PID))
		}
	}
	return errors.Join(errs...)
}

// kill ends a process and waits for it. For the first process of a PID
// namespace, that is when all the others are gone too.
func kill(pid int) error {
	fd, err := unix.PidfdOpen(pid, 0)
	if errors.Is(err, unix.ESRCH) {
		return nil
	} else if err != nil {
		return fmt.Errorf("kill process %d: %w", pid, err)
	}
	defer func() { _ = unix.Close(fd) }()
	if err := unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0); err != nil && !errors.Is(err, unix.ESRCH) {
		return fmt.Errorf("kill process %d: %w", pid, err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 1000); ready > 0 {
			return nil
		}
	}
	return fmt.Errorf("process %d is still there a minute after SIGKILL", pid)
}
