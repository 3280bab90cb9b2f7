package kubeadm

import (
	"crypto/x509"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/etcd/etcdpki"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

// ExpiryNotice is how long before a certificate's end the warnings begin.
const ExpiryNotice = 60 * 24 * time.Hour

// certificateFiles hold a control plane's certificates. kubelet's are left out: it rotates its own with as little as
// a tenth of their life to go, which is inside the notice.
var certificateFiles = []string{
	PKIDir + "/apiserver.crt", PKIDir + "/apiserver-kubelet-client.crt", PKIDir + "/apiserver-etcd-client.crt",
	PKIDir + "/front-proxy-client.crt", PKIDir + "/etcd/server.crt", PKIDir + "/etcd/peer.crt", PKIDir + "/etcd/healthcheck-client.crt",
	names.AdminKubeconfig, "/etc/kubernetes/controller-manager.conf", "/etc/kubernetes/scheduler.conf",
	CAFile, PKIDir + "/front-proxy-ca.crt", PKIDir + "/etcd/ca.crt",
}

// FirstExpiry returns the control plane's certificate that ends first. Both results are zero on any other host.
func FirstExpiry(h *host.Host) (file string, notAfter time.Time) {
	if !h.Exists(staticpod.Path(staticpod.APIServer)) {
		return "", time.Time{}
	}
	for _, candidate := range certificateFiles {
		if c := readCertificate(h, candidate); c != nil && (file == "" || c.NotAfter.Before(notAfter)) {
			file, notAfter = candidate, c.NotAfter
		}
	}
	return file, notAfter
}

// ExpiresWithin reports whether a certificate that kubeadm can renew ends that soon.
func ExpiresWithin(h *host.Host, period time.Duration) bool {
	return slices.ContainsFunc(certificateFiles, func(file string) bool {
		c := readCertificate(h, file)
		return c != nil && !c.IsCA && time.Until(c.NotAfter) < period
	})
}

// ExpiryWarning says what to do about a certificate that ends within the notice. It is "" for any other.
func ExpiryWarning(file string, notAfter, now time.Time) string {
	left := notAfter.Sub(now)
	if notAfter.IsZero() || left > ExpiryNotice {
		return ""
	}
	when := fmt.Sprintf("expires on %s, in %d days", notAfter.UTC().Format(time.DateOnly), int(left.Hours()/24))
	if left <= 0 {
		when = "expired on " + notAfter.UTC().Format(time.DateOnly)
	}
	fix := "run renew-certificates.yml"
	if strings.HasSuffix(file, "ca.crt") {
		fix = "rotate that CA by hand, since renew-certificates.yml renews only what it has signed"
	}
	return fmt.Sprintf("the certificate in %s %s. Fix: %s", file, when, fix)
}

// IssueCertificates renews every certificate that kubeadm manages, expired or not. It needs no API server. etcd reads
// its files for each connection, so its members find each other again once all have theirs.
func IssueCertificates(h *host.Host) error {
	// Components that have failed on an expired one rest for up to five minutes, unless kubelet is new.
	if _, notAfter := FirstExpiry(h); notAfter.Before(time.Now()) {
		if err := kubelet.OweRestart(h); err != nil {
			return err
		}
	}
	if err := ensureEtcdClient(h, etcdpki.Life); err != nil {
		return err
	}
	return h.Run("kubeadm", "certs", "renew", "all", "--config", configFile)
}

// LoadCertificates restarts the components that hold the old certificates.
func LoadCertificates(h *host.Host, endpoint string) error {
	if err := kubelet.Settle(h); err != nil {
		return err
	}
	for _, name := range staticpod.Components[1:] {
		if err := staticpod.Restart(h, endpoint, name); err != nil {
			return err
		}
		if err := AwaitAPI(h); err != nil {
			return err
		}
	}
	return nil
}

// readCertificate returns the first certificate of a PEM file, or the client's of a kubeconfig, or nil.
func readCertificate(h *host.Host, file string) *x509.Certificate {
	if path.Ext(file) != ".conf" {
		return identity.FirstCertificate([]byte(h.Text(file)))
	}
	_, user, _ := readUser(h, file) // A damaged file has no user.
	return identity.FirstCertificate(user.PEM("client-certificate", h.ReadFile))
}

// readUser returns a kubeconfig, and the credentials inside it.
func readUser(h *host.Host, file string) (config identity.KubeconfigFile, user identity.Fields, err error) {
	text, err := h.ReadFile(file)
	if err != nil {
		return config, nil, err
	}
	if err := yaml.Unmarshal(text, &config); err != nil {
		return config, nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(config.Users) == 0 || config.Users[0].User == nil {
		return config, nil, fmt.Errorf("%s has no user", file)
	}
	return config, config.Users[0].User, nil
}
