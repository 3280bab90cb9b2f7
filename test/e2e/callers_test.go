//go:build lifecycle || drills

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab/command"
	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

const upgradeFrom, upgradeTo = parts.PreviousKubeVersion, parts.KubeVersion

// polledService has all that a workload needs in order to lose no request. Its server ends as soon as it is told to.
const polledService = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      tolerations: [{key: node-role.kubernetes.io/control-plane}]
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
      containers:
        - name: web
          image: %s
          command: [sh, -c, "mkdir /www; echo ok > /www/index.html; trap exit TERM; httpd -f -h /www & wait"]
          readinessProbe: {httpGet: {port: 80}, periodSeconds: 1, timeoutSeconds: 5}
          lifecycle: {preStop: {sleep: {seconds: 5}}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
`

// callers run test/caller on nodes, outside any pod that a drain could move. One ends when its node shuts down.
type callers struct {
	*labtest.Cluster
	url   string
	nodes []string
}

// startCallers starts a two-replica Service, and a caller of it on each of the nodes.
func startCallers(t *testing.T, c *labtest.Cluster, nodes ...string) callers {
	t.Helper()
	c.Apply(t, fmt.Sprintf(polledService, c.Image), "-n", "default")
	path := filepath.Join(t.TempDir(), "caller")
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-o", path, "pinion/test/caller")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	program, err := os.ReadFile(path)
	labtest.Must(t, err)
	c.Kubectl(t, "rollout", "status", "deployment/web", "--timeout=3m")
	address := labtest.Get[corev1.Service](t, c, "service", "web").Spec.ClusterIP
	all := callers{c, "http://" + address, nodes}
	for _, node := range nodes {
		c.SSHInput(t, node, "cat >/root/caller && chmod +x /root/caller", bytes.NewReader(program))
		c.SSH(t, node, "until timeout 2 bash -c '</dev/tcp/"+address+"/80'; do sleep 1; done")
		all.start(t, node)
	}
	return all
}

func (c callers) start(t *testing.T, node string) {
	t.Helper()
	c.SSH(t, node, "systemd-run --unit caller --property StandardOutput=append:/root/calls /root/caller "+c.url)
}

// requireNoLoss judges the requests since it was last called.
func (c callers) requireNoLoss(t *testing.T) {
	t.Helper()
	for _, node := range c.nodes {
		calls := c.SSH(t, node, "systemctl is-active --quiet caller && sleep 1 && cat /root/calls && truncate --size 0 /root/calls") + "\n"
		good, lost := strings.Count(calls, "ok\n"), strings.TrimSpace(strings.ReplaceAll(calls, "ok\n", ""))
		if t.Logf("%s: %d requests answered", node, good); lost != "" || good < 100 {
			t.Errorf("%s lost %d requests:\n%s", node, strings.Count(calls, "\n")-good, command.Tail(lost, 20))
		}
	}
}
