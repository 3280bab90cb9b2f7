package kubeadm

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/render"
	"pinion/pkg/base/wait"
	"pinion/pkg/host"
)

//go:embed templates
var templates embed.FS

const (
	owner      = "kubeadm"
	configFile = "/etc/kubernetes/pinion-kubeadm.yaml"
	// ManifestDir holds the static pods.
	ManifestDir = "/etc/kubernetes/manifests"
)

// controlPlane is no unit: its record says that an init or join by Pinion has succeeded here.
var controlPlane = host.Service{Unit: "control-plane"}

// Configure writes the files that kubeadm and the API server read.
func Configure(h *host.Host, n Node) error {
	config, err := n.InitConfig()
	if err != nil {
		return err
	}
	if _, err := h.As(owner).WriteFile(configFile, config, 0o600); err != nil {
		return err
	}
	return writeAuditPolicy(h, n)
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

// APIReady returns nil when this host's own API server is ready.
func APIReady(ctx context.Context, h *host.Host) error {
	flags := StaticPodFlags(h, "kube-apiserver")
	if flags == nil {
		return errors.New("this host has no API server")
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(h.Text(flags["client-ca-file"])))
	address := flags["bind-address"]
	if address == "" || address == "0.0.0.0" || address == "::" {
		address = "127.0.0.1"
	}
	status, failed, err := askHealth(ctx, "https://"+address+":"+flags["secure-port"]+"/readyz", &tls.Config{RootCAs: roots, ServerName: "kubernetes", MinVersion: tls.VersionTLS12})
	if err != nil || status == http.StatusOK || status == http.StatusUnauthorized {
		return err
	}
	return fmt.Errorf("%d %s: %s", status, http.StatusText(status), failed)
}

// AwaitAPI waits for this host's own API server.
func AwaitAPI(h *host.Host) error {
	if h.Log.Check {
		return nil
	}
	return Explain(h, wait.For(h.Ctx, "this host's API server", 5*time.Minute, func(ctx context.Context) error { return APIReady(ctx, h) }))
}
