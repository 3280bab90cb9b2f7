//go:build lab || drills

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"pinion/test/labtest"
)

// flowSchema files the administrator's writes to some resources under a name, by which the API server then counts them.
// Of two that match, the lower precedence wins.
func flowSchema(t *testing.T, c *labtest.Cluster, name, level string, precedence int, resources string) {
	t.Helper()
	c.Apply(t, fmt.Sprintf(`apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: %s}
spec:
  priorityLevelConfiguration: {name: %s}
  matchingPrecedence: %d
  rules:
    - subjects: [{kind: User, user: {name: kubernetes-admin}}]
      resourceRules: [{verbs: [create, update, patch, delete, deletecollection], apiGroups: ["*"], resources: [%s], namespaces: ["*"], clusterScope: true}]
`, name, level, precedence, resources))
	t.Cleanup(func() { c.Kubectl(t, "delete", "flowschema", name) })
	c.Kubectl(t, "wait", "flowschema/"+name, "--for=condition=Dangling=False", "--timeout="+time.Minute.String())
}

// flowCount is how many of a flow schema's requests were dispatched or rejected.
func flowCount(t *testing.T, c *labtest.Cluster, outcome, name string) (total int) {
	t.Helper()
	for line := range strings.Lines(c.Kubectl(t, "get", "--raw=/metrics")) {
		if strings.HasPrefix(line, fmt.Sprintf("apiserver_flowcontrol_%s_requests_total{flow_schema=%q", outcome, name)) {
			count, err := strconv.Atoi(strings.Fields(line)[1])
			labtest.Must(t, err)
			total += count
		}
	}
	return total
}
