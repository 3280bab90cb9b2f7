package doctor

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"pinion/pkg/base/change"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/kubernetes/apiclient"
)

func TestCertificatesAreNamedSixtyDaysAhead(t *testing.T) {
	for days, want := range map[int]string{61: "", 59: "in 58 days", -1: "renew-certificates.yml"} {
		public, private, _ := ed25519.GenerateKey(nil)
		template := &x509.Certificate{NotAfter: time.Now().Add(time.Duration(days) * 24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
		der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		if err != nil {
			t.Fatal(err)
		}
		server := httptest.NewUnstartedServer(clustertest.Sound(t, "thin").Serve(t).Config.Handler)
		server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, MinVersion: tls.VersionTLS12}
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		trust := rest.TLSClientConfig{CAData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})}
		client, err := apiclient.New(&rest.Config{Host: server.URL, TLSClientConfig: trust}, &change.Log{Check: true})
		if err != nil {
			t.Fatal(err)
		}
		s, err := clusterview.Take(t.Context(), client, clusterview.Scope{Everything: true})
		got := ""
		if err != nil {
			got = strings.TrimPrefix(clusterview.WithHint(err).Error(), err.Error())
		} else {
			for _, f := range Examine(s, thisMachine).Findings {
				got += f.Severity + " " + f.Check + " " + f.Evidence
			}
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("with %d days left: %q (%v)", days, got, err)
		}
	}
}
