// Package etcdpki makes the certificates of an etcd that runs as a service, for which kubeadm makes none.
package etcdpki

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/identity"
)

// Life is that of a certificate which the CA signs.
const Life = 365 * 24 * time.Hour

// Pair names a certificate's file and its key's.
type Pair struct{ Certificate, Key string }

// Load reads both.
func (p Pair) Load(h *host.Host) (tls.Certificate, error) {
	pair, err := tls.X509KeyPair([]byte(h.Text(p.Certificate)), []byte(h.Text(p.Key)))
	if err != nil {
		return pair, fmt.Errorf("reading %s and its key: %w", p.Certificate, err)
	}
	return pair, nil
}

// NewCA returns a certificate and its key as PEM. Like kubeadm's, it lasts ten years.
func NewCA() (certificate, key []byte, err error) {
	private, key := newKey()
	ca := template("etcd-ca", 10*Life)
	ca.IsCA, ca.KeyUsage = true, ca.KeyUsage|x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, ca, ca, private.Public(), private)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key, err
}

// newKey makes RSA, as kubeadm does, so that the same etcd_tls_cipher_suites suit both kinds of etcd.
func newKey() (private *rsa.PrivateKey, text []byte) {
	private, _ = rsa.GenerateKey(rand.Reader, 2048) // Neither call fails for this size.
	der, _ := x509.MarshalPKCS8PrivateKey(private)
	return private, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

func template(name string, life time.Duration) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-5 * time.Minute), NotAfter: now.Add(life),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment, BasicConstraintsValid: true}
}

// Request is a certificate that a host is to have.
type Request struct {
	Pair
	CA   Pair
	Name string
	// Addresses make it a server's as well as a client's. A renewal with none keeps those that it has.
	Addresses []string
	// Lasting is the time that it must have left.
	Lasting time.Duration
}

// Ensure signs a new certificate unless the present one will do. The key stays, so that a program which reads both files
// for each connection never meets two that differ.
func (r Request) Ensure(h *host.Host) error {
	present, authority := identity.FirstCertificate([]byte(h.Text(r.Certificate))), identity.FirstCertificate([]byte(h.Text(r.CA.Certificate)))
	_, unusable := r.Load(h)
	if unusable == nil && authority != nil && present.CheckSignatureFrom(authority) == nil && time.Until(present.NotAfter) > r.Lasting &&
		!slices.ContainsFunc(r.Addresses, func(address string) bool { return present.VerifyHostname(address) != nil }) {
		return nil
	}
	wanted := template(r.Name, Life)
	for _, address := range r.Addresses {
		wanted.DNSNames, wanted.IPAddresses = []string{"localhost"}, append(wanted.IPAddresses, net.ParseIP(address))
	}
	if present != nil && r.Addresses == nil {
		wanted.DNSNames, wanted.IPAddresses = present.DNSNames, present.IPAddresses
	}
	if wanted.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}; wanted.IPAddresses != nil {
		wanted.ExtKeyUsage = append(wanted.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
	}
	return h.Log.Do("sign "+r.Certificate, func() error {
		ca, err := r.CA.Load(h)
		if err != nil {
			return err
		}
		if unusable == nil {
			wanted.PublicKey = present.PublicKey
		} else {
			private, key := newKey()
			if _, err := h.WriteSecret(r.Key, key); err != nil {
				return err
			}
			wanted.PublicKey = private.Public()
		}
		der, err := x509.CreateCertificate(rand.Reader, wanted, ca.Leaf, wanted.PublicKey, ca.PrivateKey)
		if err == nil {
			_, err = h.WriteSecret(r.Certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
		}
		return err
	})
}
