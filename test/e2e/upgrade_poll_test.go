//go:build lifecycle || drills

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

const upgradeFrom, upgradeTo = parts.PreviousKubeVersion, parts.KubeVersion

// upgradePoll starts a two-replica Service and polls it without pause from a node, outside any pod that a drain
// could move. The function that it returns ends the polling and fails the test if a request failed.
func upgradePoll(t *testing.T, c *labtest.Cluster, node string) func() {
	t.Helper()
	c.Apply(t, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 6
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
      containers:
        - name: web
          image: %s
          command: [sh, -c, "mkdir /www; echo ok > /www/index.html; exec httpd -f -h /www"]
          readinessProbe: {httpGet: {port: 80}, periodSeconds: 1}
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
`, c.Image), "-n", "default")
	c.Kubectl(t, "rollout", "status", "deployment/web", "--timeout=3m")
	address := labtest.Get[corev1.Service](t, c, "service", "web").Spec.ClusterIP
	request := `{ exec 3<>/dev/tcp/` + address + `/80 && printf 'GET / HTTP/1.0\r\n\r\n' >&3 && read -t 5 -r status <&3 && [[ $status == *200* ]]; }`
	c.WriteFile(t, node, "/root/poll", "until "+request+"; do sleep 1; done\n"+
		"exec 4<> <(:)\nwhile :; do start=$SECONDS; if "+request+" && ((SECONDS - start < 5)); then echo ok; else date +'failed %T'; fi; read -t 0.05 -u 4; done >/root/polls\n")
	c.SSH(t, node, "systemd-run --unit poll bash /root/poll && until test -s /root/polls; do sleep 1; done")
	return func() {
		t.Helper()
		c.SSH(t, node, "systemctl is-active poll && systemctl stop poll")
		polls := c.SSH(t, node, "cat /root/polls") + "\n"
		good, failed := strings.Count(polls, "ok\n"), strings.TrimSpace(strings.ReplaceAll(polls, "ok\n", ""))
		if t.Logf("%d requests answered", good); failed != "" || good < 100 {
			t.Errorf("requests failed:\n%s", failed)
		}
	}
}
