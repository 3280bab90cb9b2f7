package apiclient

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestABusyOrStartingServerIsAskedAgain(t *testing.T) {
	const node = "/api/v1/nodes/w1"
	for name, c := range map[string]struct {
		path string
		// The server gives the answer first to so many requests, /readyz included, and later to the rest.
		first, requests, later, want int
	}{
		"unavailable":              {node, 503, 1, 200, 200},
		"overloaded":               {node, 429, 1, 200, 200},
		"a disruption budget":      {"/api/v1/namespaces/a/pods/b/eviction", 429, 1, 200, 429},
		"roles not yet read":       {node, 403, 3, 200, 200},
		"ready just after":         {node, 403, 1, 200, 200},
		"etcd away":                {node, 500, 2, 200, 200},
		"forbidden by a ready one": {node, 403, 1, 403, 403},
		"failed on a ready one":    {node, 500, 1, 500, 500},
	} {
		var asked atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch body, _ := io.ReadAll(r.Body); {
			case asked.Add(1) <= int64(c.requests):
				w.WriteHeader(c.first)
			case r.URL.Path == "/readyz":
			case string(body) != "{}":
				w.WriteHeader(http.StatusBadRequest)
			default:
				w.WriteHeader(c.later)
			}
		}))
		client := http.Client{Transport: patientTransport{http.DefaultTransport, 5 * time.Second}}
		response, err := client.Post(server.URL+c.path, "application/json", strings.NewReader("{}"))
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != c.want || asked.Load() > 5 {
			t.Errorf("%s: got %d after %d requests, want %d", name, response.StatusCode, asked.Load(), c.want)
		}
		server.Close()
	}
}
