package kubeadm

import (
	"time"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

// IssueCertificates renews every certificate that kubeadm manages, expired or not. It needs no API server. etcd reads
// its files for each connection, so its members find each other again once all have theirs.
func IssueCertificates(h *host.Host) error {
	// Components that have failed on an expired one rest for up to five minutes, unless kubelet is new.
	if _, notAfter := FirstExpiry(h); notAfter.Before(time.Now()) {
		if err := kubelet.OweRestart(h); err != nil {
			return err
		}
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
