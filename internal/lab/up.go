package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"pinion/internal/lab/command"
	"pinion/internal/lab/image"
	"pinion/pkg/base/ordered"
)

// DaemonCommand is the subcommand under which the running program must call Serve.
const DaemonCommand = "daemon"

// lockPath serialises Up and Down. It is the state directory's parent, so that no lock file is left behind.
func (l *Lab) lockPath() string { return l.path("..") }

// Up starts the lab if it is down, and brings up those of the nodes that are
// not running. If it fails or ctx ends, a lab that it started is removed again.
func (l *Lab) Up(ctx context.Context, opts Options) error {
	if err := requireRoot(); err != nil {
		return err
	}
	if status, err := l.Status(ctx); err == nil {
		// What a running lab offers, it goes on offering.
		had := status.Supplies.Options
		opts.Extras = ordered.Unique(opts.Extras, had.Extras)
		opts.CRIOBundle = cmp.Or(opts.CRIOBundle, had.CRIOBundle)
	}
	supplies, err := l.Prepare(ctx, opts)
	if err != nil {
		return err
	}
	if len(opts.Nodes) == 0 {
		supplies.Options.Nodes = DefaultNodes(supplies.Parts.CRIO)
	}
	if err = l.ensureDaemon(ctx); err == nil {
		err = l.call(ctx, "Up", supplies, &none{})
	}
	if err != nil {
		return errors.Join(err, l.DownIfStarted(context.WithoutCancel(ctx)))
	}
	return nil
}

func (l *Lab) ensureDaemon(ctx context.Context) error {
	unlock, err := image.Lock(ctx, l.lockPath(), l.Progress)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := l.daemonProcess(); err == nil {
		return nil
	}
	if err := checkKernel(ctx); err != nil {
		return err
	}
	// A lab that was killed, or that the machine's reboot ended, has left its state.
	if err := l.remove(); err != nil {
		return err
	}
	return l.startDaemon(ctx)
}

func (l *Lab) startDaemon(ctx context.Context) error {
	if err := os.Mkdir(l.StateDir, 0o700); err != nil {
		return err
	}
	log, err := os.Create(l.path("daemon.log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	own, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return err
	}
	cmd := exec.Command(self, DaemonCommand)
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", log, log
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "PINION_LAB_CACHE=" + l.CacheDir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the lab's daemon: %w", err)
	}
	record := process{PID: cmd.Process.Pid, Cgroups: cgroupDirs(string(own), cgroupV2())}
	if record.Identity, err = identify(record.PID); err == nil {
		err = writeJSON(l.path("daemon.json"), record)
	}
	if err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	l.started = record.Identity
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for deadline := time.After(30 * time.Second); !exists(l.socket()); {
		select {
		case err := <-exited:
			return fmt.Errorf("the lab's daemon ended: %w\n%s", err, logTail(log.Name()))
		case <-deadline:
			return fmt.Errorf("the lab's daemon did not listen within 30s\n%s", logTail(log.Name()))
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

func logTail(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return command.Tail(string(data), 20)
}
