package lab

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

// hardware is what differs between a container and the guest.
type hardware interface {
	// install puts a bare system in the node's directory.
	install(ctx context.Context) error
	// connect plugs the node in and returns the process that is the node until it shuts down.
	connect(ctx context.Context) (*exec.Cmd, error)
	// cutPower makes that process end at once.
	cutPower(ctx context.Context, process *os.Process) error
	// disconnect undoes connect after the process has ended, and says whether the node asked to be started again.
	disconnect(ctx context.Context) (reboot bool, err error)
}

// machine is one node in the daemon.
type machine struct {
	lab      *Lab
	node     Node
	dir      string
	supplies Supplies
	hardware hardware
	// patience is how long one action may take.
	patience time.Duration

	// busy admits one action at a time.
	busy      sync.Mutex
	installed bool
	power     atomic.Pointer[power]
}

// power lasts from a start to a stop, across the node's own reboots.
type power struct {
	cut context.CancelFunc
	off chan struct{}
	// err is set before off is closed.
	err error
}

func newMachine(l *Lab, node Node, supplies Supplies) *machine {
	m := &machine{lab: l, node: node, dir: l.path("nodes", node.Name), supplies: supplies}
	if node.Guest() {
		m.hardware, m.patience = &guest{m}, 10*time.Minute
	} else {
		m.hardware, m.patience = &container{m}, 4*time.Minute
	}
	return m
}

func (m *machine) path(elem ...string) string {
	return filepath.Join(append([]string{m.dir}, elem...)...)
}

func (m *machine) running() bool {
	p := m.power.Load()
	if p == nil {
		return false
	}
	select {
	case <-p.off:
		return false
	default:
		return true
	}
}

func (m *machine) do(request NodeRequest) error {
	m.busy.Lock()
	defer m.busy.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), m.patience)
	defer cancel()
	if request.KernelArgs != nil && (request.Action != Reboot || m.node.Name != GuestName) {
		return fmt.Errorf("only a reboot of %s takes kernel arguments, through GRUB", GuestName)
	}
	switch request.Action {
	case Start:
		return m.start(ctx)
	case Stop:
		// With the cable out first, peers see silence instead of closed connections.
		if m.running() {
			if err := ip(ctx, nil, "link set "+m.node.Name+" down"); err != nil {
				log.Printf("%s: %v", m.node.Name, err)
			}
		}
		return m.stop(ctx)
	case Reboot:
		if request.KernelArgs != nil {
			return m.rebootWith(ctx, *request.KernelArgs)
		}
		return m.reboot(ctx, "true")
	case Wipe:
		if err := m.stop(ctx); err != nil {
			return err
		}
		m.installed = false
		return m.start(ctx)
	}
	return errors.New("no such action")
}

func (m *machine) start(ctx context.Context) error {
	if !m.installed {
		if err := errors.Join(os.RemoveAll(m.dir), os.MkdirAll(m.dir, 0o755)); err != nil {
			return err
		}
		if err := m.hardware.install(ctx); err != nil {
			return err
		}
		m.installed = true
	}
	if !m.running() {
		powered, cut := context.WithCancel(context.Background())
		p := &power{cut: cut, off: make(chan struct{})}
		m.power.Store(p)
		go func() {
			defer close(p.off)
			for again := true; again && p.err == nil && powered.Err() == nil; {
				again, p.err = m.boot(powered)
			}
		}()
	}
	_, err := m.awaitBoot(ctx, "")
	return err
}

// boot runs the node until it shuts down or loses power.
func (m *machine) boot(powered context.Context) (reboot bool, err error) {
	ctx := context.WithoutCancel(powered)
	console, err := os.OpenFile(m.path("console.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return false, err
	}
	defer func() {
		var disconnectErr error
		reboot, disconnectErr = m.hardware.disconnect(ctx)
		err = errors.Join(err, disconnectErr, console.Close())
	}()
	cmd, err := m.hardware.connect(ctx)
	if err != nil {
		return false, err
	}
	cmd.Stdout, cmd.Stderr = console, console
	if err := cmd.Start(); err != nil {
		return false, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for wake := powered.Done(); ; {
		select {
		case status := <-exited:
			log.Printf("%s is off: %v", m.node.Name, status)
			return false, nil
		case <-wake:
			// The node may be too early in its start to be found, so this repeats until it has ended.
			if err := m.hardware.cutPower(ctx, cmd.Process); err != nil {
				log.Printf("%s: %v", m.node.Name, err)
			}
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (m *machine) stop(ctx context.Context) error {
	if !m.running() {
		return nil
	}
	p := m.power.Load()
	p.cut()
	select {
	case <-p.off:
		return p.err
	case <-ctx.Done():
		return fmt.Errorf("still running %s after its power was cut\n%s", m.patience, logTail(m.lab.path("daemon.log")))
	}
}

// reboot runs a script on the node, and then reboots it.
func (m *machine) reboot(ctx context.Context, script string) error {
	if !m.running() {
		return fmt.Errorf("it is stopped: use pinion-lab start %s", m.node.Name)
	}
	before, err := m.awaitBoot(ctx, "")
	if err != nil {
		return err
	}
	if _, err := m.lab.ssh(ctx, m.node, script); err != nil {
		return err
	}
	// The connection may drop before the answer comes; the new boot is the proof.
	_, rebootErr := m.lab.ssh(ctx, m.node, "systemctl reboot")
	if _, err := m.awaitBoot(ctx, before); err != nil {
		return errors.Join(err, rebootErr)
	}
	return nil
}

// awaitBoot waits until the node lets every user in during a boot other than previous, and returns that boot's ID.
func (m *machine) awaitBoot(ctx context.Context, previous string) (string, error) {
	p := m.power.Load()
	for {
		boot, err := m.lab.ssh(ctx, m.node, "test ! -e /run/nologin && test -S /run/dbus/system_bus_socket && cat /proc/sys/kernel/random/boot_id")
		if err == nil && boot != previous {
			return boot, nil
		} else if err == nil {
			err = errors.New("it has not shut down")
		}
		select {
		case <-p.off:
			return "", errors.Join(fmt.Errorf("it turned off while booting; its console said:\n%s", logTail(m.path("console.log"))), p.err)
		case <-ctx.Done():
			return "", fmt.Errorf("no SSH login within %s: %w\nits console said:\n%s", m.patience, err, logTail(m.path("console.log")))
		case <-time.After(200 * time.Millisecond):
		}
	}
}
