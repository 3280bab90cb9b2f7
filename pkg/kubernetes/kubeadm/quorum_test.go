package kubeadm

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/staticpod"
)

// serveEtcd answers for members named cp1, cp2 and so on, each of which is "up", "down", "full" or a "learner".
func serveEtcd(t *testing.T, states []string) *httptest.Server {
	mux := http.NewServeMux()
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	var members []etcdclient.Member
	for i, state := range states {
		name := fmt.Sprint("cp", i+1)
		members = append(members, etcdclient.Member{Name: name, ClientURLs: []string{server.URL + "/" + name}, IsLearner: state == "learner"})
		mux.HandleFunc("/"+name+"/health", func(w http.ResponseWriter, r *http.Request) {
			healthy := state != "down" && (state != "full" || r.URL.Query().Get("exclude") == "NOSPACE")
			_, _ = fmt.Fprintf(w, `{"health": "%t"}`, healthy)
		})
	}
	mux.HandleFunc("/v3/cluster/member/list", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"members": members})
	})
	return server
}

func TestEtcdIsNotRestartedAtTheCostOfItsQuorum(t *testing.T) {
	for states, allowed := range map[string]bool{
		"up": true, "up up": true, "up up up": true, "up up up up down": true, "full full full": true, "stopped up down": true,
		"up down": false, "up up down": false, "up up down learner": false, "up up up down": false, "up up up down down": false,
	} {
		server, client := serveEtcd(t, strings.Fields(states)), issue(t, "client", time.Now().Add(time.Hour), "")
		command := []string{"etcd", "--name=cp1", "--trusted-ca-file=/pki/ca.crt", "--listen-client-urls=" + server.URL}
		path, wanted := staticpod.Path(staticpod.Etcd), podText("etcd:3.6.6-0", command...)
		files := map[string]string{path: podText("etcd:3.6.5-0", command...),
			"/pki/ca.crt":                 string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
			"/pki/healthcheck-client.crt": client, "/pki/healthcheck-client.key": client}
		if !strings.HasPrefix(states, "stopped") {
			files["/proc/7/cmdline"] = strings.Join(command, "\x00")
		}
		h, n := hosttest.New(t, files), testNode()
		err := podChange{component: staticpod.Etcd, manifest: wanted}.apply(h, n)
		restarted := h.Text(path) == strings.TrimSpace(wanted)
		if restarted != allowed || allowed != (err == nil) || !allowed && !strings.Contains(err.Error(), "quorum") {
			t.Errorf("%s: restarted is %t, with %v", states, restarted, err)
		}
	}
}
