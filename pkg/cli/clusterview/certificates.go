package clusterview

import (
	"context"
	"crypto/tls"
	"net/http"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"pinion/pkg/kubernetes/apiclient"
)

// Certificate is one of the cluster's that a connection to it shows.
type Certificate struct {
	// Of is "the API server" or "this kubeconfig".
	Of       string
	NotAfter time.Time
}

// readCertificates looks at the API server's certificate, and at the client's where it is the one that kubeadm renews
// with it.
func (s *Snapshot) readCertificates(ctx context.Context, c *apiclient.Client) error {
	config := c.Config
	if !strings.HasPrefix(config.Host, "https://") {
		return nil
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(config.Host, "/")+"/version", nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	if response.TLS != nil {
		s.Certificates = append(s.Certificates, Certificate{"the API server", response.TLS.PeerCertificates[0].NotAfter})
	}
	if own, err := tls.X509KeyPair(config.CertData, config.KeyData); err == nil && own.Leaf.Subject.CommonName == "kubernetes-admin" {
		s.Certificates = append(s.Certificates, Certificate{"this kubeconfig", own.Leaf.NotAfter})
	}
	return response.Body.Close()
}
