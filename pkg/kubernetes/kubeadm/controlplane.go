package kubeadm

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"slices"
	"time"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/names"
	"pinion/pkg/base/render"
	"pinion/pkg/host"
)

//go:embed templates
var templates embed.FS

const (
	owner      = "kubeadm"
	configFile = "/etc/kubernetes/pinion-kubeadm.yaml"
)

// controlPlane is no unit: its record says that an init or join by Pinion has succeeded here.
var controlPlane = host.Service{Unit: "control-plane"}

// Configure writes the files that kubeadm and the API server read.
func Configure(h *host.Host, n Node) error {
	if _, err := h.As(owner).WriteFile(configFile, n.initConfig(), 0o600); err != nil {
		return err
	}
	return writeAuditPolicy(h, n)
}

// readConfig returns what Configure last wrote.
func readConfig(h *host.Host) (node initConfiguration, cluster clusterConfiguration, err error) {
	text, err := h.ReadFile(configFile)
	if err != nil {
		return node, cluster, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err = errors.Join(decoder.Decode(&node), decoder.Decode(&cluster)); err != nil {
		err = fmt.Errorf("%s is damaged: %w", configFile, err)
	}
	return node, cluster, err
}

// runPhase runs a phase of kubeadm init on what Configure wrote.
func runPhase(h *host.Host, phase ...string) error {
	return h.Run(slices.Concat([]string{"kubeadm", "init", "phase"}, phase, []string{"--config", configFile})...)
}

func writeAuditPolicy(h *host.Host, n Node) error {
	if !n.Settings.KubernetesAudit {
		return nil
	}
	policy, err := render.Template(templates, "audit-policy.yaml", nil)
	if err == nil {
		_, err = h.As(owner).WriteFile(auditPolicy, policy, 0o600)
	}
	return err
}

// kubectlCommand keeps no cache, which check mode would leave in root's home.
func kubectlCommand(stdin []byte, args ...string) host.Command {
	return host.Command{Stdin: stdin, Timeout: time.Minute,
		Argv: append([]string{"kubectl", "--kubeconfig", names.AdminKubeconfig, "--cache-dir", "/dev/null", "--namespace", "kube-system"}, args...)}
}

func kubectl(h *host.Host, args ...string) (string, error) {
	return h.QueryCommand(kubectlCommand(nil, args...))
}
