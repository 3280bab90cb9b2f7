package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"pinion/pkg/base/wait"
)

// ErrNotLive is the answer to a query on a file tree, where nothing may be run.
var ErrNotLive = errors.New("commands cannot run in another root")

// searchPath replaces the caller's PATH, which under sudo on the RHEL family lacks /usr/local/bin.
const searchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Command is a program to run. No shell is involved.
type Command struct {
	Argv  []string
	Env   []string
	Stdin []byte
	// Timeout is ten minutes when zero.
	Timeout time.Duration
}

// Executor runs a command and returns its standard output.
type Executor func(context.Context, Command) (string, error)

// Query runs a command that changes nothing, also in check mode.
func (h *Host) Query(argv ...string) (string, error) {
	return h.QueryCommand(Command{Argv: argv, Timeout: 2 * time.Minute})
}

// QueryCommand is Query with every option.
func (h *Host) QueryCommand(c Command) (string, error) {
	if h.Exec == nil {
		return "", ErrNotLive
	}
	return h.Exec(h.Ctx, withoutProxy(c))
}

// withoutProxy hides the login's proxy variables from kubeadm, which would copy each into the static pods and
// kube-proxy, and from kubectl. Both talk only to the cluster.
func withoutProxy(c Command) Command {
	if program := filepath.Base(c.Argv[0]); program != "kubeadm" && program != "kubectl" {
		return c
	}
	c.Env = slices.Clone(c.Env)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); IsProxyVariable(name) {
			c.Env = append(c.Env, name+"=")
		}
	}
	return c
}

// IsProxyVariable is kubeadm's rule for the variables that it copies.
func IsProxyVariable(name string) bool { return strings.HasSuffix(strings.ToLower(name), "_proxy") }

// Run runs a command that changes the host. Check mode only records it, and another root skips it.
func (h *Host) Run(argv ...string) error { return h.RunCommand(Command{Argv: argv}) }

// RunCommand is Run with every option.
func (h *Host) RunCommand(c Command) error {
	if h.Exec == nil {
		return nil
	}
	return h.Log.Do("run "+shellquote.Join(c.Argv...), func() error {
		// Further arguments may hold a secret.
		_, done := wait.Announce(h.Ctx, strings.Join(c.Argv[:min(2, len(c.Argv))], " ")+" to end")
		defer done()
		_, err := h.QueryCommand(c)
		return err
	})
}

// Which returns the path of a program on the host, or "".
func (h *Host) Which(program string) string {
	for _, dir := range filepath.SplitList(searchPath) {
		if path := filepath.Join(dir, program); h.Exists(path) {
			return path
		}
	}
	return ""
}

func execute(ctx context.Context, c Command) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, 10*time.Minute))
	defer cancel()
	program := c.Argv[0]
	if !filepath.IsAbs(program) {
		if program = (&Host{Root: "/", shared: &shared{}}).Which(program); program == "" {
			return "", fmt.Errorf("%s: %w", c.Argv[0], exec.ErrNotFound)
		}
	}
	cmd := exec.CommandContext(ctx, program, c.Argv[1:]...)
	cmd.Args[0] = c.Argv[0]
	cmd.Env = append(append(os.Environ(), "PATH="+searchPath, "LC_ALL=C"), c.Env...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(c.Stdin), &stdout, &stderr
	cmd.WaitDelay = 2 * time.Second
	if lock := heldLock.Load(); lock != nil {
		cmd.ExtraFiles = []*os.File{lock}
	}
	started := time.Now()
	err := cmd.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return stdout.String(), nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("not finished after %s", time.Since(started).Round(time.Second))
	}
	output := cmp.Or(strings.TrimSpace(stderr.String()), stdout.String())
	return stdout.String(), fmt.Errorf("%s: %w\n%s", shellquote.Join(c.Argv...), err, lastLines(output, 15))
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
