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
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/apiserver"
)

//go:embed templates
var templates embed.FS

const (
	owner       = "kubeadm"
	serverOwner = "apiserver-files"
	configFile  = "/etc/kubernetes/pinion-kubeadm.yaml"
)

// controlPlane is no unit: its record says that an init or join by Pinion has succeeded here.
var controlPlane = host.Service{Unit: "control-plane"}

// Configure writes the files that kubeadm and the API server read.
func Configure(h *host.Host, n Node) error {
	if _, err := h.As(owner).WriteFile(configFile, n.initConfig(), 0o600); err != nil {
		return err
	}
	if err := writePatches(h, n.Settings); err != nil {
		return err
	}
	if err := ensureEtcdClient(h, 0); err != nil {
		return err
	}
	return writeServerFiles(h, n)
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

// readStoredConfig returns the cluster's copy, from which kubeadm joins and upgrades a control plane.
func readStoredConfig(h *host.Host) (stored clusterConfiguration, err error) {
	text, err := kubectl(h, "get", "configmap", storedConfig, "--output", "jsonpath={.data.ClusterConfiguration}")
	if err != nil {
		return stored, err
	}
	if err := yaml.Unmarshal([]byte(text), &stored); err != nil {
		return stored, fmt.Errorf("reading the kubeadm-config ConfigMap: %w", err)
	}
	return stored, nil
}

// runPhase runs a phase of kubeadm init on what Configure wrote.
func runPhase(h *host.Host, phase ...string) error {
	return h.Run(slices.Concat([]string{"kubeadm", "init", "phase"}, phase, []string{"--config", configFile})...)
}

func usesDefaultAuditPolicy(s settings.Host) bool { return s.Audits() && s.AuditRules == "" }

// writeServerFiles adds those that the API server is to read. The ones that it reads now stay, for a rollback.
func writeServerFiles(h *host.Host, n Node) error {
	if err := prepareEncryption(h, n.Settings); err != nil {
		return err
	}
	if err := writeSecrets(h.As(serverOwner), apiserver.For(n.Settings.Cluster).Files); err != nil || !usesDefaultAuditPolicy(n.Settings) {
		return err
	}
	policy, err := render.Template(templates, "audit-policy.yaml", nil)
	if err == nil {
		_, err = h.As(owner).WriteFile(apiserver.DefaultAuditPolicy, policy, 0o600)
	}
	return err
}

// KubectlCommand keeps no cache, which check mode would leave in root's home.
func KubectlCommand(stdin []byte, args ...string) host.Command {
	return host.Command{Stdin: stdin, Timeout: time.Minute,
		Argv: append([]string{"kubectl", "--kubeconfig", names.AdminKubeconfig, "--cache-dir", "/dev/null", "--namespace", "kube-system"}, args...)}
}

func kubectl(h *host.Host, args ...string) (string, error) {
	return h.QueryCommand(KubectlCommand(nil, args...))
}
