//go:build lifecycle

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"pinion/test/labtest"
)

// oidcIssuer is Dex, on a lab node. It has one user.
type oidcIssuer struct{ url, ca string }

const oidcUser = "operator@example.org"

// startIssuer gives nil where DEX names no program.
func startIssuer(t *testing.T, c *labtest.Cluster, node string) *oidcIssuer {
	t.Helper()
	if os.Getenv("DEX") == "" {
		return nil
	}
	address := labtest.Address(t, node)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	labtest.Must(t, err)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.ParseIP(address)}, NotAfter: time.Now().Add(24 * time.Hour)}
	template.Subject.CommonName = "issuer"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	labtest.Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	labtest.Must(t, err)
	hash, err := bcrypt.GenerateFromPassword([]byte("swordfish"), bcrypt.DefaultCost)
	labtest.Must(t, err)
	issuer := &oidcIssuer{url: "https://" + address + ":5554/dex", ca: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))}

	c.WriteFile(t, node, "/root/dex.pem", issuer.ca+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	c.WriteFile(t, node, "/root/dex.yaml", fmt.Sprintf(`
issuer: %s
storage: {type: memory}
web: {https: ":5554", tlsCert: /root/dex.pem, tlsKey: /root/dex.pem}
oauth2: {passwordConnector: local}
enablePasswordDB: true
staticClients: [{id: kubernetes, name: kubernetes, secret: shared}]
staticPasswords: [{email: %s, hash: %q, username: operator, userID: "1"}]
`, issuer.url, oidcUser, hash))
	program, err := os.Open(os.Getenv("DEX"))
	labtest.Must(t, err)
	defer func() { _ = program.Close() }()
	c.SSHInput(t, node, "cat >/root/dex && chmod +x /root/dex && systemd-run --quiet /root/dex serve /root/dex.yaml", program)
	return issuer
}

func (o *oidcIssuer) vars() labtest.Vars {
	if o == nil {
		return nil
	}
	return labtest.Vars{"kube_oidc_auth": true, "kube_oidc_url": o.url, "kube_oidc_client_id": "kubernetes", "kube_oidc_ca_cert": o.ca,
		"kube_oidc_username_claim": "email", "kube_oidc_username_prefix": "oidc:"}
}

// requireLogin has an API server name the holder of a new token.
func (o *oidcIssuer) requireLogin(t *testing.T, c *labtest.Cluster, controlPlane string) {
	t.Helper()
	if o == nil {
		t.Skip("set DEX to a static build of the Dex issuer, which is not part of this project")
	}
	ca := filepath.Join(t.TempDir(), "ca.crt")
	labtest.Must(t, os.WriteFile(ca, []byte(o.ca), 0o600))
	var answer struct {
		Token string `json:"id_token"`
	}
	labtest.Must(t, json.Unmarshal([]byte(c.Run(t, "curl", "--silent", "--show-error", "--noproxy", "*", "--cacert", ca, "--user", "kubernetes:shared", o.url+"/token",
		"--data", "grant_type=password&scope=openid+email&password=swordfish&username="+oidcUser).Output), &answer))
	labtest.Eventually(t, time.Minute, "the token to log in", func() error {
		got, err := c.TrySSH(controlPlane, kubectlWithToken(answer.Token)+" auth whoami --output 'jsonpath={.status.userInfo.username}'")
		if err == nil && got != "oidc:"+oidcUser {
			err = fmt.Errorf("it is %q's", got)
		}
		return err
	})
}

// kubectlWithToken asks a control plane's own API server, with no other credentials.
func kubectlWithToken(token string) string {
	return "kubectl --kubeconfig /dev/null --server https://127.0.0.1:6443 --certificate-authority /etc/kubernetes/pki/ca.crt --token " + token
}
