package labtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Kubectl runs kubectl and returns its standard output. It must succeed.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	out, err := c.TryKubectl(args...)
	Must(t, err)
	return out
}

// TryKubectl is Kubectl for a command that may fail.
func (c *Cluster) TryKubectl(args ...string) (string, error) {
	return c.output(nil, "kubectl", args...)
}

// Apply applies YAML documents, with any further arguments such as "-n", namespace.
func (c *Cluster) Apply(t testing.TB, manifests string, args ...string) {
	t.Helper()
	Must(t, c.TryApply(manifests, args...))
}

// TryApply is Apply for documents that may be refused.
func (c *Cluster) TryApply(manifests string, args ...string) error {
	_, err := c.output(strings.NewReader(manifests), "kubectl", append([]string{"apply", "--filename=-"}, args...)...)
	return err
}

// Get decodes the result of kubectl get, as in Get[corev1.NodeList](t, c, "nodes").
func Get[T any](t testing.TB, c *Cluster, args ...string) T {
	t.Helper()
	object, err := TryGet[T](c, args...)
	Must(t, err)
	return object
}

// TryGet is Get for an object that may not exist.
func TryGet[T any](c *Cluster, args ...string) (T, error) {
	var object T
	out, err := c.TryKubectl(append([]string{"get", "--output=json"}, args...)...)
	if err != nil {
		return object, err
	}
	if err := json.Unmarshal([]byte(out), &object); err != nil {
		return object, fmt.Errorf("kubectl get %s: %w", strings.Join(args, " "), err)
	}
	return object, nil
}

// Namespace makes a namespace that is ready for pods. It is deleted when the
// test ends, and its pods are gone by then, so that their cores are free again.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	name, err := c.output(strings.NewReader("{apiVersion: v1, kind: Namespace, metadata: {generateName: test-}}"),
		"kubectl", "create", "--filename=-", "--output=jsonpath={.metadata.name}")
	Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			c.dumpPods(t, "--namespace="+name)
		}
		// The test may have taken the cluster apart, which is no failure.
		if _, err := c.TryKubectl("delete", "namespace", name, "--wait=false", "--request-timeout=5s"); err == nil {
			_, _ = c.TryKubectl("--namespace="+name, "delete", "deployments,daemonsets,statefulsets,replicasets,jobs,pods", "--all", "--grace-period=1", "--timeout=30s")
		}
	})
	Eventually(t, time.Minute, "the default service account", func() error {
		_, err := c.TryKubectl("--namespace="+name, "get", "serviceaccount", "default")
		return err
	})
	return name
}

// Exec runs a shell command in a pod's first container and returns its standard output. It must succeed.
func (c *Cluster) Exec(t testing.TB, namespace, pod, script string) string {
	t.Helper()
	return c.Kubectl(t, "--namespace="+namespace, "exec", pod, "--", "sh", "-c", script)
}

// FetchKubeconfig points Kubectl at a cluster that no playbook of Pinion's has built.
func (c *Cluster) FetchKubeconfig(t testing.TB, controlPlane string) {
	t.Helper()
	text := c.SSH(t, controlPlane, "sed 's|server: .*|server: https://"+Address(t, controlPlane)+":6443|' /etc/kubernetes/admin.conf")
	Must(t, os.MkdirAll(filepath.Dir(c.Kubeconfig), 0o700))
	Must(t, os.WriteFile(c.Kubeconfig, []byte(text), 0o600))
}
