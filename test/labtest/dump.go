package labtest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pinion/internal/lab/command"
)

const journalScript = `systemctl --failed --no-legend
for unit in kubelet containerd crio docker cri-docker 'pinion*'; do
	journalctl --boot --quiet --no-hostname --lines=12 --unit="$unit" 2>/dev/null | cut -c1-400
done`

// Dump logs the cluster's nodes, pods and warnings, and each node's journals. A failed test does so by itself.
func (c *Cluster) Dump(t testing.TB) {
	t.Helper()
	if _, err := os.Stat(c.Kubeconfig); err == nil && c.logKubectl(t, "get", "nodes", "--output=wide") {
		c.dumpPods(t, "--all-namespaces")
	}
	running := current(t).Running()
	for _, node := range c.nodes {
		if !slices.Contains(running, node) {
			t.Logf("%s is stopped", node)
		} else if out, err := c.TrySSH(node, journalScript); err != nil {
			t.Logf("journals of %s: %v", node, err)
		} else {
			t.Logf("journals of %s:\n%s", node, out)
		}
	}
}

func (c *Cluster) dumpPods(t testing.TB, scope string) {
	t.Helper()
	if !c.logKubectl(t, "get", "pods", scope, "--output=wide") {
		return
	}
	c.logKubectl(t, "events", scope, "--types=Warning")
	// A pod that has crashed says why in its log.
	out, _ := c.TryKubectl("get", "pods", scope, "--request-timeout=10s",
		`--output=jsonpath={range .items[*]}{.metadata.namespace} {.metadata.name} {..restartCount}{"\n"}{end}`)
	for line := range strings.Lines(out) {
		if pod := strings.Fields(line); len(pod) > 2 && slices.ContainsFunc(pod[2:], func(restarts string) bool { return restarts != "0" }) {
			c.logKubectl(t, "logs", "--namespace="+pod[0], pod[1], "--all-containers", "--ignore-errors", "--tail=15")
		}
	}
}

func (c *Cluster) logKubectl(t testing.TB, args ...string) bool {
	t.Helper()
	out, err := c.TryKubectl(append(args, "--request-timeout=10s")...)
	if err != nil {
		t.Log(command.Tail(err.Error(), 3))
		return false
	}
	t.Logf("kubectl %s:\n%s", strings.Join(args, " "), command.Tail(out, 50))
	return true
}
