package webcall

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestARequestAndARefusal(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/refused" {
			http.Error(w, "no leader", http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, `{"Type": %q, "Body": %s}`, r.Header.Get("Content-Type"), body)
	}))
	defer server.Close()
	var echo struct{ Type, Body string }
	call := func(method, path string) error {
		return Decode(t.Context(), server.Client().Transport, method, server.URL+path, "sent", json.Unmarshal, &echo)
	}
	for method, want := range map[string]string{"POST": "application/json", "PATCH": "application/strategic-merge-patch+json"} {
		if err := call(method, "/"); err != nil || echo.Type != want || echo.Body != "sent" {
			t.Errorf("%s: %+v, %v", method, echo, err)
		}
	}
	if err := call("POST", "/refused"); err == nil || !strings.HasSuffix(err.Error(), "503 Service Unavailable: no leader") {
		t.Errorf("a refusal gave %v", err)
	}
}
