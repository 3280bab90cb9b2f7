package clustertest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"pinion/pkg/base/change"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multus"
)

// Server answers for a Cluster. It fails the test on a request that writes, or that lists without a limit.
type Server struct {
	*httptest.Server
	// Kubeconfig is the path of a file whose current context, "test", names the server.
	Kubeconfig string

	t        testing.TB
	cluster  *Cluster
	mu       sync.Mutex
	requests []string
}

// Serve starts a server, which ends with the test.
func (c *Cluster) Serve(t testing.TB) *Server {
	s := &Server{t: t, cluster: c, Kubeconfig: filepath.Join(t.TempDir(), "config")}
	s.Server = httptest.NewServer(http.HandlerFunc(s.answer))
	t.Cleanup(s.Close)
	must(t, os.WriteFile(s.Kubeconfig, fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q}}]
contexts: [{name: test, context: {cluster: test}}]
`, s.URL), 0o600))
	return s
}

// Take returns a snapshot of the cluster.
func (s *Server) Take(scope clusterview.Scope) *clusterview.Snapshot {
	s.t.Helper()
	client, err := apiclient.New(&rest.Config{Host: s.URL}, &change.Log{Check: true})
	must(s.t, err)
	taken, err := clusterview.Take(s.t.Context(), client, scope)
	must(s.t, err)
	return taken
}

// Requests returns the resource of each request so far, in sorted order.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(slices.Values(s.requests))
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	resource := path.Base(r.URL.Path)
	if path.Base(path.Dir(r.URL.Path)) == "leases" {
		resource = "leases"
	}
	s.mu.Lock()
	s.requests = append(s.requests, resource)
	s.mu.Unlock()
	if r.Method != http.MethodGet || resource != "leases" && resource != "version" && r.URL.Query().Get("limit") == "" {
		s.t.Errorf("%s %s is no paged list", r.Method, r.URL)
	}
	w.Header().Set("Content-Type", "application/json")
	body := s.cluster.read(resource, r)
	if code := s.cluster.Refuse[resource]; code != 0 || body == nil {
		code = cmp.Or(code, http.StatusNotFound)
		status := apierrors.NewGenericServerResponse(code, "list", schema.GroupResource{Resource: resource}, "", "refused by the test", 0, false).Status()
		status.Kind, status.APIVersion, body = "Status", "v1", &status
		w.WriteHeader(code)
	}
	_ = json.NewEncoder(w).Encode(body) // The client reports an answer that is cut short.
}

func (c *Cluster) read(resource string, r *http.Request) any {
	switch {
	case resource == "nodes":
		return page(r, "v1", "Node", c.Nodes)
	case resource == "pods":
		return page(r, "v1", "Pod", c.Pods)
	case resource == "configmaps":
		return page(r, "v1", "ConfigMap", c.ConfigMaps)
	case resource == "events":
		return page(r, "v1", "Event", c.Events)
	case resource == "daemonsets":
		return page(r, "apps/v1", "DaemonSet", c.DaemonSets)
	case resource == "deployments":
		return page(r, "apps/v1", "Deployment", c.Deployments)
	case resource == "statefulsets":
		return page(r, "apps/v1", "StatefulSet", []*appsv1.StatefulSet{})
	case resource == multus.Definitions.Resource && c.Networks != nil:
		var items []*unstructured.Unstructured
		for _, key := range slices.Sorted(maps.Keys(c.Networks)) {
			namespace, name, _ := strings.Cut(key, "/")
			items = append(items, &unstructured.Unstructured{Object: map[string]any{
				"metadata": map[string]any{"namespace": namespace, "name": name}, "spec": map[string]any{"config": c.Networks[key]},
			}})
		}
		return page(r, multus.Definitions.GroupVersion().String(), "NetworkAttachmentDefinition", items)
	case resource == "leases" && c.Lock != nil:
		holder, _ := json.Marshal(c.Lock) // It holds only strings and a number.
		return map[string]any{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metav1.ObjectMeta{Annotations: map[string]string{"pinion.io/holder": string(holder)}}}
	}
	return nil
}

func page[T metav1.Object](r *http.Request, apiVersion, kind string, all []T) any {
	query := r.URL.Query()
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	if labelErr != nil || fieldErr != nil {
		return nil
	}
	_, scope, _ := strings.Cut(path.Dir(r.URL.Path), "/namespaces/")
	items := slices.DeleteFunc(slices.Clone(all), func(o T) bool {
		return scope != "" && o.GetNamespace() != scope || !byLabel.Matches(labels.Set(o.GetLabels())) || !byField.Matches(fieldsOf(o))
	})
	start, _ := strconv.Atoi(query.Get("continue"))
	limit, _ := strconv.Atoi(query.Get("limit"))
	var meta metav1.ListMeta
	if items = items[start:]; limit > 0 && len(items) > limit {
		items, meta.Continue = items[:limit], strconv.Itoa(start+limit)
	}
	return map[string]any{"apiVersion": apiVersion, "kind": kind + "List", "metadata": meta, "items": items}
}

func fieldsOf(o metav1.Object) fields.Set {
	set := fields.Set{metav1.ObjectNameField: o.GetName()}
	switch o := o.(type) {
	case *corev1.Pod:
		set["spec.nodeName"], set["status.phase"] = o.Spec.NodeName, string(o.Status.Phase)
	case *corev1.Event:
		set["reason"] = o.Reason
	}
	return set
}
