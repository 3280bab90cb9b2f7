package labtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"pinion/internal/lab/command"
)

// runTimeout bounds one playbook, with room for the reboots of an emulated guest.
const runTimeout = 40 * time.Minute

// Process is a playbook or another command that is running.
type Process struct {
	cmd     *exec.Cmd
	name    string
	log     string
	done    chan struct{}
	elapsed time.Duration
}

// Spawn writes the inventory and starts a program. It is killed if it outlives the test.
func (c *Cluster) Spawn(t testing.TB, name string, args ...string) *Process {
	t.Helper()
	Must(t, c.Inventory.Write(c.InventoryDir))
	cmd, err := c.Command(context.Background(), name, args...)
	Must(t, err)
	// A file, unlike a pipe, can be followed from another terminal, and no SSH control master holds up its end.
	log, err := os.CreateTemp(c.lab.StateDir, "output-*.log")
	Must(t, err)
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr = log, log
	p := &Process{cmd: cmd, name: strings.Join(append([]string{name}, args...), " "), log: log.Name(), done: make(chan struct{})}
	t.Logf("%s (output in %s)", p.name, p.log)
	start := time.Now()
	Must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // Wait reports the exit status
		p.elapsed = time.Since(start)
		close(p.done)
	}()
	t.Cleanup(p.kill)
	return p
}

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Output is what the process has written so far.
func (p *Process) Output() string {
	data, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

// Wait waits for the process to end.
func (p *Process) Wait(t testing.TB) Result {
	t.Helper()
	select {
	case <-p.done:
	case <-time.After(runTimeout):
		p.kill()
		t.Fatalf("%s did not end within %s:\n%s", p.name, runTimeout, command.Tail(p.Output(), 60))
	}
	output, status := p.Output(), p.cmd.ProcessState.ExitCode()
	t.Logf("%s: status %d after %s", p.name, status, p.elapsed.Round(100*time.Millisecond))
	return Result{Output: output, Status: status, Elapsed: p.elapsed, Recap: parseRecap(output)}
}

// LongestSilence waits for the process to end, and returns the longest time in which it wrote nothing.
func (p *Process) LongestSilence() (longest time.Duration) {
	for size, since := int64(0), time.Now(); !p.ended(); time.Sleep(100 * time.Millisecond) {
		if info, err := os.Stat(p.log); err == nil && info.Size() > size {
			size, since = info.Size(), time.Now()
		}
		longest = max(longest, time.Since(since))
	}
	return longest
}

// WaitForOutput waits until the process has written text, which it must do before it ends.
func (p *Process) WaitForOutput(t testing.TB, text string) {
	t.Helper()
	for deadline := time.Now().Add(runTimeout); ; time.Sleep(50 * time.Millisecond) {
		over := p.ended() || time.Now().After(deadline)
		if strings.Contains(p.Output(), text) {
			return
		}
		if over {
			t.Fatalf("%s never wrote %q:\n%s", p.name, text, command.Tail(p.Output(), 60))
		}
	}
}

// Kill ends the process and its descendants with SIGKILL, as a crash of the controller would.
func (p *Process) Kill(t testing.TB) Result {
	t.Helper()
	p.kill()
	return p.Wait(t)
}

// Interrupt sends the signal of Ctrl-C, and waits for the end.
func (p *Process) Interrupt(t testing.TB) Result {
	t.Helper()
	Must(t, p.cmd.Process.Signal(os.Interrupt))
	return p.Wait(t)
}

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *Process) kill() {
	if !p.ended() {
		killTree(p.cmd.Process.Pid)
		<-p.done
	}
}

// killTree follows parentage, because Ansible's workers leave its process
// group. Each process is stopped first, so that it starts no more.
func killTree(pid int) {
	if syscall.Kill(pid, syscall.SIGSTOP) != nil {
		return
	}
	statuses, _ := filepath.Glob("/proc/[0-9]*/status") // the pattern is well formed
	for _, path := range statuses {
		if status, err := os.ReadFile(path); err == nil && strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			if child, err := strconv.Atoi(filepath.Base(filepath.Dir(path))); err == nil {
				killTree(child)
			}
		}
	}
	_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended by itself
}
