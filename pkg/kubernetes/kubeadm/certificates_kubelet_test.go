package kubeadm

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"testing"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/host/hosttest"
)

// issue returns a certificate and its key, in PEM. Without a CA it makes one.
func issue(t *testing.T, name string, notAfter time.Time, ca string) string {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: notAfter, IsCA: ca == "", BasicConstraintsValid: true,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
	signer, err := tls.X509KeyPair([]byte(ca), []byte(ca))
	if err != nil {
		signer = tls.Certificate{Leaf: template, PrivateKey: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, public, signer.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func TestAKubeletThatCannotRenewGetsACertificate(t *testing.T) {
	past, future := time.Now().AddDate(0, 0, -1), time.Now().AddDate(0, 1, 0)
	ca := issue(t, "kubernetes", future.AddDate(9, 0, 0), "")
	controlPlane := hosttest.New(t, map[string]string{CAFile: ca, PKIDir + "/ca.key": ca})
	const byPath = "users: [{user: {client-certificate: " + kubeletCertificate + ", client-key: " + kubeletCertificate + "}}]"
	embedded := base64.StdEncoding.EncodeToString([]byte(issue(t, "system:node:w1", future, ca)))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(ca))

	for name, files := range map[string]map[string]string{
		"expired":  {names.KubeletKubeconfig: byPath, kubeletCertificate: issue(t, "system:node:w1", past, ca)},
		"embedded": {names.KubeletKubeconfig: "users: [{user: {client-certificate-data: " + embedded + ", client-key-data: " + embedded + "}}]"},
	} {
		h := hosttest.New(t, files)
		if _, err := SignAgain(controlPlane, "w2", StuckKubeletCertificate(h)); err == nil {
			t.Errorf("%s: it was signed for another node", name)
		}
		der, err := SignAgain(controlPlane, "w1", StuckKubeletCertificate(h))
		if err == nil {
			err = InstallKubeletCertificate(h, der)
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		options := x509.VerifyOptions{Roots: roots, CurrentTime: future.AddDate(0, 10, 0), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}
		if _, err := readCertificate(h, names.KubeletKubeconfig).Verify(options); err != nil || StuckKubeletCertificate(h) != nil {
			t.Errorf("%s: the new certificate does not serve: %v", name, err)
		}
	}
	stranger := hosttest.New(t, map[string]string{names.KubeletKubeconfig: byPath, kubeletCertificate: issue(t, "system:node:w1", past, issue(t, "kubernetes", future, ""))})
	if _, err := SignAgain(controlPlane, "w1", StuckKubeletCertificate(stranger)); err == nil {
		t.Error("another CA's certificate was signed")
	}
}

// kubelet copies the certificate that init embeds in its kubeconfig to its own store, before any cluster answers.
func TestOnlyACertificateFromTheClusterShowsThatAnInitMadeANode(t *testing.T) {
	future := time.Now().AddDate(1, 0, 0)
	first, rotated := issue(t, "system:node:cp1", future, ""), issue(t, "system:node:cp1", future, "")
	embedded := "users: [{user: {client-certificate-data: " + base64.StdEncoding.EncodeToString([]byte(first)) + "}}]"
	for name, c := range map[string]struct {
		kubeconfig, stored string
		joined             bool
	}{
		"the API server never ran": {embedded, first, false},
		"kubelet has rotated":      {embedded, rotated, true},
		"init has ended":           {"users: [{user: {client-certificate: " + kubeletCertificate + "}}]", first, true},
	} {
		h := hosttest.New(t, map[string]string{names.KubeletKubeconfig: c.kubeconfig, kubeletCertificate: c.stored})
		if err := h.SaveState(attempt, true); err != nil || Joined(h) != c.joined {
			t.Errorf("%s: joined is %t (%v)", name, Joined(h), err)
		}
	}
}
