package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"pinion/internal/lab/image"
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

// procStat returns the fields of /proc/PID/stat that follow the command name.
func procStat(pid int) ([]string, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:]))
	if len(fields) < 20 || fields[0] == "Z" {
		return nil, fmt.Errorf("process %d has ended", pid)
	}
	return fields, nil
}

// identify returns the machine's boot and the process's start time.
func identify(pid int) (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	fields, err := procStat(pid)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(boot)) + "/" + fields[19], nil
}

// daemonProcess returns ErrDown, with the record if there is one, unless the daemon is alive.
func (l *Lab) daemonProcess() (process, error) {
	var p process
	if err := readJSON(l.path("daemon.json"), &p); errors.Is(err, fs.ErrNotExist) {
		return p, ErrDown
	} else if err != nil {
		return p, errors.Join(requireRoot(), err)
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
	unlock, err := image.Lock(ctx, l.lockPath(), l.Progress)
	if err != nil {
		return err
	}
	defer unlock()
	return l.remove()
}

// DownIfStarted removes the lab if it is the one that this Lab's Up started,
// and not one that was there before or has since taken its place.
func (l *Lab) DownIfStarted(ctx context.Context) error {
	if l.started == "" {
		return nil
	}
	unlock, err := image.Lock(ctx, l.lockPath(), l.Progress)
	if err != nil {
		return err
	}
	defer unlock()
	if daemon, _ := l.daemonProcess(); daemon.Identity != l.started {
		return nil
	}
	return l.remove()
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
		if fields, err := procStat(pid); err == nil {
			pid, _ = strconv.Atoi(fields[1])
		}
	}
	links, err := filepath.Glob("/proc/[0-9]*/ns/net")
	errs := []error{err}
	for _, link := range links {
		pid, _ := strconv.Atoi(strings.Split(link, "/")[2])
		if target, _ := os.Readlink(link); target == network && !spared[pid] {
			errs = append(errs, kill(pid))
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
