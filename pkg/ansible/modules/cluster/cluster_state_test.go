package cluster

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/base/change"
	"pinion/pkg/kubernetes/apiclient"
)

// serve points the modules at an API server that is handler.
func serve(t *testing.T, handler http.HandlerFunc) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	text := "{clusters: [{name: c, cluster: {server: '" + server.URL + "'}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", path)
}

func TestOnlyAStaticPodSpeaksForAnAPIServer(t *testing.T) {
	serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"kind": "PodList", "apiVersion": "v1", "items": [
			{"metadata": {"annotations": {"kubernetes.io/config.mirror": "x"}},
			 "spec": {"nodeName": "cp1", "containers": [{"command": ["kube-apiserver", "--a=b=c", "--on"], "args": ["--d", "e"]}]}},
			{"spec": {"nodeName": "cp2", "containers": [{"command": ["kube-apiserver", "--a=other"]}]}}]}`))
	})
	c, err := apiclient.Connect(&change.Log{})
	if err != nil {
		t.Fatal(err)
	}
	got, err := apiServerFlags(t.Context(), c)
	if diff := cmp.Diff(map[string]map[string]string{"cp1": {"a": "b=c", "on": "true", "d": "e"}}, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestOnlyAnotherRunsLockStopsAReset(t *testing.T) {
	held := func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"kind": "Lease", "apiVersion": "coordination.k8s.io/v1"}`))
	}
	broken := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "a webhook refuses", http.StatusBadRequest)
	}
	for _, c := range []struct {
		action string
		server http.HandlerFunc
		fails  bool
	}{{"reset", held, true}, {"reset", broken, false}, {"install", broken, true}} {
		serve(t, c.server)
		var out strings.Builder
		args := `{"_pinion_records": {"run/plan": {"action": "` + c.action + `", "holder": {"pid": 1}}}}`
		Modules.Main([]string{"cluster_lock", "-"}, strings.NewReader(args), &out)
		var got struct {
			Failed   bool
			Warnings []string
		}
		if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got.Failed != c.fails || c.fails == (len(got.Warnings) > 0) {
			t.Errorf("%s: got %s", c.action, &out)
		}
	}
}
