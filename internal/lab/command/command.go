// Package command runs the host programs that the lab is built from.
package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/kballard/go-shellquote"
)

// New returns a command that is asked to stop, rather than killed, when ctx
// ends: mmdebstrap and apt must get to undo their mounts and locks.
// Its children are asked too, or a compiler's would go on writing to the cache.
func New(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 30 * time.Second
	return cmd
}

// Run runs a program, and returns an error that quotes it and its last output.
func Run(ctx context.Context, name string, args ...string) error {
	_, err := Output(New(ctx, name, args...))
	return err
}

// Output runs cmd and returns both of its output streams together.
func Output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return string(out), fmt.Errorf("%s: %w\n%s", shellquote.Join(cmd.Args...), err, Tail(string(out), 20))
	}
	return string(out), nil
}

// In runs a program in dir with extra environment variables, and returns its standard output.
func In(ctx context.Context, dir string, env []string, name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := New(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, args[0], cmp.Or(context.Cause(ctx), err), Tail(string(out)+stderr.String(), 25))
	}
	return strings.TrimSpace(string(out)), nil
}

// Tail returns the last n lines of text.
func Tail(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}

// Step announces a long step and reports on it until it ends, so that a slow
// one does not look like a hang.
func Step(progress io.Writer, what string, do func() error) error {
	start := time.Now()
	_, _ = fmt.Fprintf(progress, "%s\n", what)
	done := make(chan error, 1)
	go func() { done <- do() }()
	tick := time.NewTicker(20 * time.Second)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			_, _ = fmt.Fprintf(progress, "%s: %s so far\n", what, time.Since(start).Round(time.Second))
		case err := <-done:
			if err == nil {
				_, _ = fmt.Fprintf(progress, "%s: done in %s\n", what, time.Since(start).Round(100*time.Millisecond))
			}
			return err
		}
	}
}
