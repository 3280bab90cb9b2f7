package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pinion/internal/lab/command"
	"pinion/pkg/base/atomicfile"
)

func (l *Lab) clientKey() string { return l.path("ssh", "id_ed25519") }

func (l *Lab) hostKey(node Node) string { return l.path("ssh", "hosts", node.Name) }

// ensureKey makes a key pair unless it exists, and returns its public half.
func ensureKey(ctx context.Context, path string) (string, error) {
	if !exists(path) {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if err := command.Run(ctx, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "pinion-lab", "-f", path); err != nil {
			return "", err
		}
	}
	public, err := os.ReadFile(path + ".pub")
	return string(public), err
}

// writeSSHFiles makes the keys that are missing and a client configuration that trusts exactly these nodes.
func (l *Lab) writeSSHFiles(ctx context.Context, nodes []Node) error {
	if _, err := ensureKey(ctx, l.clientKey()); err != nil {
		return err
	}
	var config, known strings.Builder
	for _, node := range nodes {
		public, err := ensureKey(ctx, l.hostKey(node))
		if err != nil {
			return err
		}
		fmt.Fprintf(&known, "%s,%s %s", node.Name, node.Address(), public)
		fmt.Fprintf(&config, "Host %s\n  HostName %s\n", node.Name, node.Address())
	}
	knownHosts := l.path("ssh", "known_hosts")
	fmt.Fprintf(&config, `Host *
  User root
  IdentityFile "%s"
  IdentitiesOnly yes
  UserKnownHostsFile "%s"
  StrictHostKeyChecking yes
  UpdateHostKeys no
  KexAlgorithms curve25519-sha256
  ConnectTimeout 10
  ServerAliveInterval 5
  ServerAliveCountMax 6
`, l.clientKey(), knownHosts)
	if err := atomicfile.Write(knownHosts, []byte(known.String()), 0o644); err != nil {
		return err
	}
	return atomicfile.Write(l.SSHConfig(), []byte(config.String()), 0o644)
}

// ssh runs a shell command on a node. It works only inside the lab's network.
func (l *Lab) ssh(ctx context.Context, node Node, script string) (string, error) {
	out, err := command.Output(command.New(ctx, "ssh", "-F", l.SSHConfig(), "-o", "BatchMode=yes", node.Name, script))
	return strings.TrimSpace(out), err
}
