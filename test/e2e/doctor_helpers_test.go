//go:build lab || vm || lifecycle

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"pinion/pkg/cli/doctor"
	"pinion/pkg/cli/status"
	"pinion/test/labtest"
)

const doctorWait = 90 * time.Second

// doctorRun runs the built pinion against the cluster, and returns what it wrote and its exit status.
func doctorRun(t *testing.T, c *labtest.Cluster, args ...string) (string, int) {
	t.Helper()
	cmd, err := c.Command(t.Context(), labtest.Binary(t, "pinion"), args...)
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); stderr.Len() > 0 || cmd.ProcessState == nil {
		t.Fatalf("pinion %s: %v: %s", strings.Join(args, " "), err, &stderr)
	}
	return stdout.String(), cmd.ProcessState.ExitCode()
}

func doctorJSON[T any](t *testing.T, c *labtest.Cluster, args ...string) (value T, exit int) {
	t.Helper()
	out, exit := doctorRun(t, c, append(args, "--output=json")...)
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return value, exit
}

func doctorStatus(t *testing.T, c *labtest.Cluster, args ...string) status.Status {
	t.Helper()
	s, _ := doctorJSON[status.Status](t, c, append([]string{"status"}, args...)...)
	return s
}

// doctorFindings returns the result, and each finding that keep accepts as "CHECK NODE".
func doctorFindings(t *testing.T, c *labtest.Cluster, keep func(doctor.Finding) bool, args ...string) (result doctor.Result, found []string) {
	t.Helper()
	result, exit := doctorJSON[doctor.Result](t, c, append([]string{"doctor"}, args...)...)
	if faults := result.Count(doctor.Fault); exit != min(faults, 1) {
		t.Errorf("the exit status is %d with %d faults", exit, faults)
	}
	for _, f := range result.Findings {
		if keep(f) {
			found = append(found, f.Check+" "+f.Node)
		}
	}
	return result, found
}

// doctorPod returns the manifest of a pod on a node. Each of its containers, named a, b and so on, has the limits given for it.
func doctorPod(c *labtest.Cluster, name, node, networks string, limits ...string) string {
	if limits == nil {
		limits = []string{""}
	}
	var containers []string
	for i, limit := range limits {
		containers = append(containers, fmt.Sprintf(`{name: %c, image: %q, command: [sh, -c, "trap exit TERM; sleep 86400 & wait"], resources: {limits: {%s}}}`, 'a'+i, c.Image, limit))
	}
	annotation, _ := json.Marshal(networks) // A string always encodes.
	return fmt.Sprintf(`---
apiVersion: v1
kind: Pod
metadata: {name: %s, labels: {doctor: %[1]s}, annotations: {k8s.v1.cni.cncf.io/networks: %s}}
spec:
  nodeSelector: {kubernetes.io/hostname: %s}
  terminationGracePeriodSeconds: 1
  containers: [%s]
`, name, annotation, node, strings.Join(containers, ", "))
}

// doctorRealCPUs asks a container for the CPUs that the kernel lets it run on.
func doctorRealCPUs(t *testing.T, c *labtest.Cluster, namespace, pod, container string) string {
	t.Helper()
	return strings.TrimSpace(c.Kubectl(t, "--namespace="+namespace, "exec", pod, "--container="+container, "--", "awk", "/^Cpus_allowed_list/ {print $2}", "/proc/self/status"))
}
