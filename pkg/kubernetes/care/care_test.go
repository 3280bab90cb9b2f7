package care

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func TestTimersFollowTheSettings(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/cache/program": "code"})
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if slices.Contains(c.Argv, "soon") {
			return "", errors.New("exit status 1")
		}
		return "", nil
	}
	apply := func(variables map[string]any) string {
		if err := Apply(h, settingstest.Host(t, variables), true, func(string) (string, error) { return h.Path("/cache/program"), nil }); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(hosttest.Files(t, h))
	}
	got := apply(map[string]any{"auto_renew_certificates": true, "auto_renew_certificates_systemd_calendar": "Sun 04:00", "kubelet_rotate_server_certificates": true,
		"backup_schedule": "hourly", "backup_keep": 3})
	for _, want := range []string{"OnCalendar=Sun 04:00", program + " certificates -", program + " kubelet_serving -", program + ":code", "OnCalendar=hourly", `{"keep": 3}`} {
		if !strings.Contains(got, want) || !Renews(h) {
			t.Errorf("no %q in %s", want, got)
		}
	}
	if got := apply(map[string]any{"auto_renew_certificates": false}); got != "map[/cache/program:code]" || Renews(h) {
		t.Errorf("turned off, they leave %s", got)
	}
	if got := Check(h, settingstest.Host(t, map[string]any{"auto_renew_certificates_systemd_calendar": "soon", "backup_schedule": "soon"})); len(got) != 2 {
		t.Errorf("a calendar that systemd refuses gives %v", got)
	}
}

func TestATurnIsTakenOnlyWhileNoOtherControlPlaneHasIt(t *testing.T) {
	held := func(by string, since time.Duration) string {
		return fmt.Sprintf(`{"metadata": {"resourceVersion": "7"}, "spec": {"holderIdentity": %q, "acquireTime": %q}}`, by, time.Now().Add(-since).Format(time.RFC3339Nano))
	}
	for live, want := range map[string]string{"": "create", held("cp2", time.Minute): "", held("cp1", time.Minute): "replace", held("cp2", time.Hour): "replace"} {
		h, got := hosttest.New(t, nil), ""
		h.Exec = func(_ context.Context, c host.Command) (string, error) {
			if c.Stdin != nil && strings.Contains(string(c.Stdin), `"7"`) == (live != "") {
				got = c.Argv[len(c.Argv)-3]
			}
			return live, nil
		}
		if err := takeTurn(h, "cp1"); got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q (%v), want %q", live, got, err, want)
		}
	}
}

func TestAKubeletGetsACertificateOnlyForItsOwnNameAndAddress(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(rand.Reader)
	for _, c := range []struct {
		user, subject, name, address string
		approved                     bool
	}{
		{"system:node:w1", "system:node:w1", "w1", "192.0.2.1", true},
		{"system:node:w1", "system:node:w1", "kubernetes.default.svc", "192.0.2.1", false},
		{"system:node:w1", "system:node:w1", "w1", "192.0.2.2", false},
		{"system:node:w1", "system:node:w2", "w1", "192.0.2.1", false},
		{"system:node:w3", "system:node:w3", "w3", "192.0.2.3", false},
		{"w1", "w1", "w1", "192.0.2.1", false},
	} {
		der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: pkix.Name{CommonName: c.subject},
			DNSNames: []string{c.name}, IPAddresses: []net.IP{net.ParseIP(c.address)}}, key)
		if err != nil {
			t.Fatal(err)
		}
		var r request
		r.Spec.Username, r.Spec.Request = c.user, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
		if err := r.check(map[string]string{"w1": "192.0.2.1", "w2": "192.0.2.2"}); (err == nil) != c.approved {
			t.Errorf("%v: %v", c, err)
		}
	}
}
