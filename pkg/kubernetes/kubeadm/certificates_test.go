package kubeadm

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/staticpod"
)

func certificateUntil(t *testing.T, notAfter time.Time) string {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: notAfter}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestTheFirstExpiryIsFoundInAKubeconfigToo(t *testing.T) {
	soon := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	embedded := base64.StdEncoding.EncodeToString([]byte(certificateUntil(t, soon)))
	files := map[string]string{
		CAFile:                           certificateUntil(t, soon.AddDate(9, 0, 0)),
		PKIDir + "/apiserver.crt":        certificateUntil(t, soon.AddDate(0, 1, 0)),
		PKIDir + "/mine.crt":             certificateUntil(t, soon.AddDate(-1, 0, 0)),
		"/etc/kubernetes/scheduler.conf": "users:\n- user:\n    client-certificate-data: " + embedded,
	}
	if file, notAfter := FirstExpiry(hosttest.New(t, files)); file != "" || !notAfter.IsZero() {
		t.Errorf("a worker gives %s, %v", file, notAfter)
	}
	files[staticpod.Dir+"/kube-apiserver.yaml"] = ""
	if file, notAfter := FirstExpiry(hosttest.New(t, files)); file != "/etc/kubernetes/scheduler.conf" || !notAfter.Equal(soon) {
		t.Errorf("a control plane gives %s, %v", file, notAfter)
	}
}

func TestWarningsBeginSixtyDaysAhead(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		file string
		days int
		want string
	}{
		{"apiserver.crt", 61, ""},
		{"apiserver.crt", 60, "in 60 days. Fix: run renew-certificates.yml"},
		{"apiserver.crt", -1, "expired on 2029-12-31"},
		{"etcd/ca.crt", 5, "rotate that CA"},
	} {
		if got := ExpiryWarning(c.file, now.AddDate(0, 0, c.days), now); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s with %d days left: %q", c.file, c.days, got)
		}
	}
}
