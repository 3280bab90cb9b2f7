package apiclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"k8s.io/client-go/rest"

	"pinion/pkg/base/change"
)

func TestAnItemAddedToAListOfPinionsIsDrift(t *testing.T) {
	const mine, theirs = `{"manager":"pinion","operation":"Apply"}`, `,{"manager":"kubectl-edit","operation":"Update"}`
	for name, c := range map[string]struct {
		verbs, more, managers string
		want                  []string
	}{
		"untouched":              {`"get"`, ``, mine, nil},
		"with another's status":  {`"get"`, ``, mine + `,{"manager":"controller","operation":"Update","subresource":"status"}`, nil},
		"with another's field":   {`"get"`, ``, mine + theirs, []string{"dry run"}},
		"with an added verb":     {`"get","delete"`, ``, mine + theirs, []string{"dry run", "write"}},
		"filled by a controller": {`"get","delete"`, `"aggregationRule":{},`, mine + theirs, nil},
	} {
		objects, err := Decode([]byte(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole","metadata":{"name":"r"},` + c.more + `"rules":[{"verbs":["get"]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		role := func(verbs, managers string) string {
			return fmt.Sprintf(`{"apiVersion":"rbac.authorization.k8s.io/v1","kind":"ClusterRole",%s"rules":[{"verbs":[%s]}],
				"metadata":{"name":"r","annotations":{%q:%q},"managedFields":[%s]}}`,
				c.more, verbs, digestAnnotation, stamped(objects[0]).GetAnnotations()[digestAnnotation], managers)
		}
		var got []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			answer := role(c.verbs, c.managers)
			if r.URL.Path == "/apis/rbac.authorization.k8s.io/v1" {
				answer = `{"resources":[{"name":"clusterroles","kind":"ClusterRole"}]}`
			} else if r.Method == http.MethodPatch {
				got, answer = append(got, map[bool]string{true: "dry run", false: "write"}[r.URL.Query().Has("dryRun")]), role(`"get"`, mine)
			}
			_, _ = w.Write([]byte(answer))
		}))
		client, err := New(&rest.Config{Host: server.URL}, &change.Log{})
		if err != nil {
			t.Fatal(err)
		}
		changed, err := client.Apply(t.Context(), objects[0])
		server.Close()
		if err != nil || !slices.Equal(got, c.want) || changed != slices.Contains(c.want, "write") {
			t.Errorf("%s: the requests were %q, want %q; changed is %v (%v)", name, got, c.want, changed, err)
		}
	}
}
