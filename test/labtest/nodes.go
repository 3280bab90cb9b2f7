package labtest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"pinion/internal/lab"
)

// commandTimeout bounds one kubectl or SSH command.
const commandTimeout = 15 * time.Minute

// Command returns a command that runs in the lab's network, from the top of
// the checkout, with this cluster's inventory and kubeconfig.
func (c *Cluster) Command(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	cmd, err := c.lab.Command(ctx, name, args...)
	if err != nil {
		return nil, err
	}
	cmd.Dir, cmd.WaitDelay = c.root, 5*time.Second
	cmd.Env = append(cmd.Env, "ANSIBLE_INVENTORY="+filepath.Join(c.InventoryDir, lab.HostsFile), "KUBECONFIG="+c.Kubeconfig, "ANSIBLE_NOCOLOR=1")
	// kubectl keeps an API server's kinds under its address, where an earlier test's cluster had others.
	cmd.Env = append(cmd.Env, "KUBECACHEDIR="+c.InventoryDir+"-kube-cache")
	// As on an operator's controller. A test that acts in mid-run thus shows that a log gets each line in time.
	cmd.Env = append(cmd.Env, "PYTHONUNBUFFERED=")
	cmd.Env = append(cmd.Env, c.Env...)
	return cmd, nil
}

// output returns standard output without its last newline, and an error that has both streams.
func (c *Cluster) output(stdin io.Reader, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	cmd, err := c.Command(ctx, name, args...)
	if err != nil {
		return "", err
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", name, shellquote.Join(args...), err, &stdout, &stderr)
	}
	return strings.TrimRight(stdout.String(), "\n"), err
}

// SSH runs a shell command on a node as root and returns its standard output. It must succeed.
func (c *Cluster) SSH(t testing.TB, node, script string) string {
	t.Helper()
	return c.SSHInput(t, node, script, nil)
}

// SSHInput is SSH with standard input.
func (c *Cluster) SSHInput(t testing.TB, node, script string, stdin io.Reader) string {
	t.Helper()
	out, err := c.output(stdin, "ssh", "-F", c.lab.SSHConfig(), node, script)
	Must(t, err)
	return out
}

// TrySSH is SSH for a command that may fail.
func (c *Cluster) TrySSH(node, script string) (string, error) {
	return c.output(nil, "ssh", "-F", c.lab.SSHConfig(), node, script)
}

// WriteFile writes a file on a node, and the directories above it.
func (c *Cluster) WriteFile(t testing.TB, node, file, content string) {
	t.Helper()
	c.SSHInput(t, node, shellquote.Join("mkdir", "-p", path.Dir(file))+" && cat >"+shellquote.Join(file), strings.NewReader(content))
}

// Reboot shuts nodes down in order, and waits until they answer on SSH again.
func (c *Cluster) Reboot(t testing.TB, nodes ...string) {
	t.Helper()
	Must(t, c.lab.Do(context.Background(), lab.NodeRequest{Action: lab.Reboot, Nodes: nodes}))
}

// RebootWithKernelArgs boots vm1 once with these arguments in place of the configured ones. No generated GRUB file changes.
func (c *Cluster) RebootWithKernelArgs(t testing.TB, args string) {
	t.Helper()
	Must(t, c.lab.Do(context.Background(), lab.NodeRequest{Action: lab.Reboot, Nodes: []string{lab.GuestName}, KernelArgs: &args}))
}

// Stop cuts nodes' power.
func (c *Cluster) Stop(t testing.TB, nodes ...string) {
	t.Helper()
	Must(t, c.lab.Do(context.Background(), lab.NodeRequest{Action: lab.Stop, Nodes: nodes}))
}

// Start powers nodes on, and waits until they answer on SSH.
func (c *Cluster) Start(t testing.TB, nodes ...string) {
	t.Helper()
	Must(t, c.lab.Do(context.Background(), lab.NodeRequest{Action: lab.Start, Nodes: nodes}))
}

// Wipe makes nodes bare again.
func (c *Cluster) Wipe(t testing.TB, nodes ...string) {
	t.Helper()
	forgetShared(t, c.lab)
	Must(t, c.lab.Do(context.Background(), lab.NodeRequest{Action: lab.Wipe, Nodes: nodes}))
}
