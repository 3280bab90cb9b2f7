package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"pinion/internal/lab/command"
	"pinion/internal/lab/store"
	"pinion/pkg/base/atomicfile"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/wait"
)

// DaemonCommand is the subcommand under which the running program must call Serve.
const DaemonCommand = "daemon"

// locked serialises Up and Down. The lock is the state directory's parent, so that no lock file is left behind.
func (l *Lab) locked(ctx context.Context, work func() error) error {
	return store.Locked(ctx, flock.New(l.path(".."), flock.SetFlag(os.O_RDONLY)), l.Progress, work)
}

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
		opts.Bundles = ordered.Firsts(slices.Concat(had.Bundles, opts.Bundles))
		opts.CRIOBundle = cmp.Or(opts.CRIOBundle, had.CRIOBundle)
	}
	supplies, err := l.Prepare(ctx, opts)
	if err != nil {
		return err
	}
	if len(opts.Nodes) == 0 {
		supplies.Options.Nodes = DefaultNodes(supplies.Parts.CRIO)
	}
	if err = l.locked(ctx, func() error { return l.ensureDaemon(ctx) }); err == nil {
		err = l.call(ctx, "Up", supplies, &none{})
	}
	if err != nil {
		return errors.Join(err, l.DownIfStarted(context.WithoutCancel(ctx)))
	}
	return nil
}

func (l *Lab) ensureDaemon(ctx context.Context) error {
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
		err = atomicfile.JSON(l.path("daemon.json"), record)
	}
	if err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	l.started = record.Identity
	go func() { _ = cmd.Wait() }() // Its log says why it ended.
	return wait.For(ctx, "the lab's daemon to listen", 30*time.Second, func(context.Context) error {
		if _, err := l.daemonProcess(); err != nil {
			return wait.Fatal(errors.New("it has ended:\n" + logTail(log.Name())))
		}
		_, err := os.Stat(l.socket())
		return err
	})
}

func logTail(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return command.Tail(string(data), 20)
}
