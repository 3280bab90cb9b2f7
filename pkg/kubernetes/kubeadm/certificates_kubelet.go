package kubeadm

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"path"
	"time"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
)

// A kubelet renews its own certificate, but only through an API server that still accepts the old one. Past that, the
// CA signs the same name and public key again. No private key leaves its host, and no API server takes part.

// StuckKubeletCertificate returns, in DER, a client certificate that kubelet will not renew by itself, or nil.
// That is one at its end, or one inside kubelet.conf, which kubelet never rewrites and cannot start on once it has ended.
func StuckKubeletCertificate(h *host.Host) []byte {
	certificate := readCertificate(h, names.KubeletKubeconfig)
	_, user, err := readUser(h, names.KubeletKubeconfig)
	if certificate == nil || err != nil || user["client-certificate"] != nil && time.Until(certificate.NotAfter) > time.Hour {
		return nil
	}
	return certificate.Raw
}

// SignAgain gives a node's certificate another year. It refuses one that this control plane's CA did not give that node.
func SignAgain(h *host.Host, node string, der []byte) ([]byte, error) {
	ca, err := tls.X509KeyPair([]byte(h.Text(CAFile)), []byte(h.Text(PKIDir+"/ca.key")))
	if err != nil {
		return nil, fmt.Errorf("reading the CA in %s: %w", PKIDir, err)
	}
	old, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	if old.CheckSignatureFrom(ca.Leaf) != nil || old.Subject.CommonName != "system:node:"+node {
		return nil, fmt.Errorf("the certificate of %s's kubelet is not one that this cluster gave it. Fix: remove the node with remove-node.yml, and add it again", node)
	}
	now := time.Now()
	return x509.CreateCertificate(rand.Reader, &x509.Certificate{RawSubject: old.RawSubject, NotBefore: now.Add(-5 * time.Minute), NotAfter: now.AddDate(1, 0, 0),
		KeyUsage: old.KeyUsage, ExtKeyUsage: old.ExtKeyUsage, BasicConstraintsValid: true}, ca.Leaf, old.PublicKey, ca.PrivateKey)
}

// InstallKubeletCertificate puts what SignAgain made where kubelet keeps the certificates that it rotates.
// kubelet.Settle then restarts it.
func InstallKubeletCertificate(h *host.Host, der []byte) error {
	config, user, err := readUser(h, names.KubeletKubeconfig)
	if err != nil {
		return err
	}
	pair := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	for block, rest := pem.Decode(user.PEM("client-key", h.ReadFile)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			pair = append(pair, pem.EncodeToMemory(block)...)
		}
	}
	if _, err := tls.X509KeyPair(pair, pair); err != nil {
		return fmt.Errorf("kubelet's key has changed meanwhile. Fix: run this again: %w", err)
	}
	if err := kubelet.OweRestart(h); err != nil {
		return err
	}
	h = h.As(owner)
	file := path.Dir(kubeletCertificate) + time.Now().Format("/kubelet-client-2006-01-02-15-04-05.pem")
	if _, err := h.WriteSecret(file, pair); err != nil {
		return err
	}
	if _, err := h.Symlink(kubeletCertificate, file); err != nil || user["client-certificate"] == kubeletCertificate {
		return err
	}
	clear(user)
	user["client-certificate"], user["client-key"] = kubeletCertificate, kubeletCertificate
	text, err := yaml.Marshal(config)
	if err == nil {
		_, err = h.WriteSecret(names.KubeletKubeconfig, text)
	}
	return err
}
