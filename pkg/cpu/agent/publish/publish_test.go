package publish_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/agenttest"
	"pinion/pkg/cpu/agent/publish"
	"pinion/pkg/cpu/agentreport"
)

// apiServer holds one Node, and patches it with the API server's own library.
type apiServer struct {
	mu     sync.Mutex
	node   []byte
	writes []string
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	answer := s.node
	body, _ := io.ReadAll(r.Body) // A short body fails where it is decoded.
	switch call := r.Method + " " + r.URL.Path; call {
	case "POST /apis/authentication.k8s.io/v1/selfsubjectreviews":
		answer = []byte(`{"status":{"userInfo":{"username":"system:node:w1"}}}`)
	case "GET /api/v1/nodes/w1":
	case "PATCH /api/v1/nodes/w1", "PATCH /api/v1/nodes/w1/status":
		s.writes = append(s.writes, strings.TrimPrefix(r.URL.Path, "/api/v1/nodes/"))
		s.node, err = strategicpatch.StrategicMergePatch(s.node, body, corev1.Node{})
	case "POST /api/v1/namespaces/default/events":
		var event corev1.Event
		err = json.Unmarshal(body, &event)
		s.writes = append(s.writes, event.Type+" "+event.Reason)
	default:
		err = fmt.Errorf("unexpected %s", call)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = w.Write(answer)
}

// take describes the Node, and the writes since the last call.
func (s *apiServer) take(t *testing.T) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var node corev1.Node
	if err := json.Unmarshal(s.node, &node); err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf("%s | %v, %d annotations, %d resources", strings.Join(s.writes, ", "), node.Labels, len(node.Annotations), len(node.Status.Capacity))
	for _, c := range node.Status.Conditions {
		text += fmt.Sprintf(", %s=%s", c.Type, c.Status)
	}
	s.writes = nil
	return text
}

func TestTheLifeOfANode(t *testing.T) {
	api := &apiServer{node: []byte(`{"metadata":{"labels":{"own":"1"}},"status":{"capacity":{"cpu":"2","pinion.io/exclusive-cores":"5"},"conditions":[{"type":"Ready","status":"True"}]}}`)}
	server := httptest.NewServer(api)
	defer server.Close()
	node := agenttest.New(t)
	publisher := publish.New(node.Config)
	sound := &agentreport.Report{Version: agentreport.Version, Checks: []agentreport.Check{{Name: "workqueues", Advisory: true}}}
	if err := publisher.Publish(t.Context(), sound); err == nil {
		t.Fatal("it published without credentials")
	}
	node.Write(names.KubeletKubeconfig, "{current-context: c, contexts: [{name: c, context: {cluster: k}}], clusters: [{name: k, cluster: {server: '"+server.URL+"'}}]}")

	const labelled, rest = "map[own:1 pinion.io/cpu-isolation:cpuset]", ", 1 annotations, 2 resources, CPUIsolationBroken="
	for _, step := range []struct {
		name   string
		report *agentreport.Report
		want   string
	}{
		{"it joins", sound, "w1, w1/status | " + labelled + rest + "False"},
		{"nothing changes", sound, " | " + labelled + rest + "False"},
		{"an intruder", &agentreport.Report{Intruders: []agentreport.Intruder{{ID: "abc", CPUs: cpulist.Of(2)}}}, "w1, Warning IntruderOnExclusiveCore, w1/status | " + labelled + rest + "True"},
		{"a check fails", &agentreport.Report{Checks: []agentreport.Check{{Name: "nohz_full"}}}, "w1, Warning IsolationNotVerified, w1/status | map[own:1]" + rest + "True"},
		{"it recovers", sound, "w1, Normal IsolationVerified, w1/status | " + labelled + rest + "False"},
	} {
		if err := publisher.Publish(t.Context(), step.report); err != nil {
			t.Fatal(err)
		}
		if got := api.take(t); got != step.want+", Ready=True" {
			t.Errorf("%s:\ngot  %s\nwant %s", step.name, got, step.want)
		}
	}
	if err := publisher.Retract(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := api.take(t); got != "w1, w1/status | map[own:1], 0 annotations, 1 resources, Ready=True" {
		t.Errorf("after retracting: %s", got)
	}
}
