package install

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/host/hosttest"
)

func TestASitesOwnCAIsTrustedOnlyWhenAVariableNamesIt(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "runc") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	files := []catalog.Download{{URL: server.URL, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte("runc")))}}
	fetch := func(vars map[string]any) error {
		return Fetch(hosttest.New(t, map[string]string{"/etc/site.pem": ca}), settingstest.Host(t, vars), files)
	}
	if err := fetch(nil); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with no CA: %v", err)
	}
	for _, variable := range []string{"download_ca_file", "https_proxy_cert_file"} {
		if err := fetch(map[string]any{variable: "/etc/site.pem"}); err != nil {
			t.Errorf("%s: %v", variable, err)
		}
		if err := fetch(map[string]any{variable: "/etc/absent.pem"}); err == nil || !strings.Contains(err.Error(), variable) {
			t.Errorf("%s names no file: %v", variable, err)
		}
	}
}
