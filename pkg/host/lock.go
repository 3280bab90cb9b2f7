package host

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"pinion/pkg/base/wait"
)

// LockFile is held by the module that is changing the host.
const LockFile = "/run/pinion.lock"

// heldLock is handed to every command, so that a kubeadm or an apt that outlives a killed module still holds it.
var heldLock atomic.Pointer[os.File]

// Lock waits until no other Pinion module is changing this host, as one that outlived its playbook may be.
// The lock ends with this process and its commands.
func (h *Host) Lock() error {
	if h.Log.Check || !h.Live() {
		return nil
	}
	return lock(h.Ctx, LockFile)
}

func lock(ctx context.Context, path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return fmt.Errorf("%w; Pinion needs root, so set ansible_become", err)
	}
	if err := wait.For(ctx, "an earlier Pinion module on this host to end", 15*time.Minute, func(context.Context) error {
		return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	}); err != nil {
		_ = file.Close()
		return err
	}
	heldLock.Store(file)
	return nil
}

// AfterModule has systemd run a command once this module has ended, also if it is killed.
func (h *Host) AfterModule(argv ...string) error {
	if h.Log.Check || !h.Live() {
		return nil
	}
	_, err := h.Query(append([]string{"systemd-run", "--quiet", "--collect", "flock", LockFile}, argv...)...)
	return err
}
