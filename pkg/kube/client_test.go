package kube

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestABusyServerIsAskedAgain(t *testing.T) {
	for _, c := range []struct {
		path        string
		first, want int
	}{
		{"/api/v1/nodes/w1", http.StatusServiceUnavailable, http.StatusOK},
		{"/api/v1/nodes/w1", http.StatusTooManyRequests, http.StatusOK},
		{"/api/v1/nodes/w1", http.StatusForbidden, http.StatusForbidden},
		{"/api/v1/namespaces/a/pods/b/eviction", http.StatusTooManyRequests, http.StatusTooManyRequests},
	} {
		var asked atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if !asked.Swap(true) {
				w.WriteHeader(c.first)
			}
		}))
		client := http.Client{Transport: patientTransport{http.DefaultTransport, time.Minute}}
		response, err := client.Post(server.URL+c.path, "application/json", strings.NewReader("{}"))
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != c.want {
			t.Errorf("%s after %d: got %d, want %d", c.path, c.first, response.StatusCode, c.want)
		}
		server.Close()
	}
}
