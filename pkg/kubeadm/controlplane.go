package kubeadm

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"pinion/pkg/host"
	"pinion/pkg/kubelet"
	"pinion/pkg/names"
	"pinion/pkg/wait"
	"pinion/templates"
)

const (
	owner      = "kubeadm"
	configFile = "/etc/kubernetes/pinion-kubeadm.yaml"
	// ManifestDir holds the static pods.
	ManifestDir = "/etc/kubernetes/manifests"
)

// controlPlane is no unit: its digest says which configuration the static pods were last made from.
var controlPlane = host.Service{Unit: "control-plane", Inputs: []string{configFile, auditPolicy}}

// Configure writes a control plane's configuration, and reports whether the running one differs from it.
func Configure(h *host.Host, n Node) (stale bool, err error) {
	h = h.As(owner)
	config, err := n.InitConfig()
	if err != nil {
		return false, err
	}
	if _, err := h.WriteFile(configFile, config, 0o600); err != nil {
		return false, err
	}
	if n.Settings.KubernetesAudit {
		policy, err := templates.Render("kubeadm/audit-policy.yaml", nil)
		if err != nil {
			return false, err
		}
		if _, err := h.WriteFile(auditPolicy, policy, 0o600); err != nil {
			return false, err
		}
	}
	return h.Stale(controlPlane)
}

// Reconfigure brings a running control plane, and the add-ons, in line with what Configure wrote.
func Reconfigure(h *host.Host, n Node) error {
	phase := func(args ...string) error {
		return h.Run(slices.Concat([]string{"kubeadm", "init", "phase"}, args, []string{"--config", configFile})...)
	}
	if !certificateCovers(h, n.Cluster.SANs) {
		// kubeadm keeps a certificate that exists. The API server serves the old one until the new one is there.
		for _, file := range []string{"/apiserver.crt", "/apiserver.key"} {
			if _, err := h.Delete(PKIDir + file); err != nil {
				return err
			}
		}
		if err := phase("certs", "apiserver"); err != nil {
			return err
		}
	}
	proxyBefore, _ := kubectl(h, "get", "configmap", "kube-proxy", "--output", "jsonpath={.data}")
	steps := [][]string{{"upload-config", "all"}, {"addon", "coredns"}}
	if !n.Settings.KubeProxyRemove {
		steps = append(steps, []string{"addon", "kube-proxy"})
	}
	for _, step := range steps {
		if err := phase(step...); err != nil {
			return err
		}
	}
	if proxyAfter, _ := kubectl(h, "get", "configmap", "kube-proxy", "--output", "jsonpath={.data}"); proxyAfter != proxyBefore {
		if _, err := kubectl(h, "rollout", "restart", "daemonset/kube-proxy"); err != nil {
			return err
		}
	}
	manifest, started := h.Text(ManifestDir+"/kube-apiserver.yaml"), time.Now()
	if err := phase("control-plane", "all"); err != nil {
		return err
	}
	if h.Text(ManifestDir+"/kube-apiserver.yaml") != manifest {
		if err := awaitContainer(h, n.CRISocket, "kube-apiserver", started); err != nil {
			return err
		}
	}
	if err := AwaitAPI(h); err != nil {
		return err
	}
	return h.MarkFresh(controlPlane)
}

func certificateCovers(h *host.Host, sans []string) bool {
	block, _ := pem.Decode([]byte(h.Text(PKIDir + "/apiserver.crt")))
	if block == nil {
		return false
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	return err == nil && !slices.ContainsFunc(sans, func(name string) bool {
		return certificate.VerifyHostname(name) != nil && !slices.Contains(certificate.DNSNames, name)
	})
}

func kubectl(h *host.Host, args ...string) (string, error) {
	return h.Query(append([]string{"kubectl", "--kubeconfig", names.AdminKubeconfig, "--namespace", "kube-system"}, args...)...)
}

// StaticPodFlags returns the flags of a control plane's static pod, or nil where the host has none of that name.
func StaticPodFlags(h *host.Host, name string) map[string]string {
	var pod struct {
		Spec struct {
			Containers []struct{ Command []string }
		}
	}
	if yaml.Unmarshal([]byte(h.Text(ManifestDir+"/"+name+".yaml")), &pod) != nil || len(pod.Spec.Containers) == 0 {
		return nil
	}
	return kubelet.ParseFlags(pod.Spec.Containers[0].Command)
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
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+":"+flags["secure-port"]+"/readyz", nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "kubernetes", MinVersion: tls.VersionTLS12}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusUnauthorized {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	failed := slices.DeleteFunc(strings.Split(string(body), "\n"), func(line string) bool { return !strings.HasPrefix(line, "[-]") })
	return fmt.Errorf("%s: %s", response.Status, strings.Join(failed, "; "))
}

// AwaitAPI waits for this host's own API server.
func AwaitAPI(h *host.Host) error {
	if h.Log.Check {
		return nil
	}
	return h.WithJournal(wait.For(h.Ctx, "this host's API server", 5*time.Minute, func(ctx context.Context) error { return APIReady(ctx, h) }), kubelet.Unit)
}
