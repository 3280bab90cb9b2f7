//go:build lab || lifecycle || vm || bench

package e2e

import (
	"path/filepath"
	"testing"

	"pinion/pkg/base/atomicfile"
	"pinion/test/labtest"
)

func addonFile(t testing.TB, c *labtest.Cluster, name, content string) {
	t.Helper()
	labtest.Must(t, atomicfile.Write(filepath.Join(c.InventoryDir, name), []byte(content), 0o644))
}

// addonChart writes charts/web beside the inventory: a server of its value text, a definition and two claims.
func addonChart(t testing.TB, c *labtest.Cluster) {
	t.Helper()
	addonFile(t, c, "charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
	addonFile(t, c, "charts/web/values.yaml", "text: default\nfirst: 'true'\n")
	addonFile(t, c, "charts/web/templates/all.yaml", `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: main
          image: busybox:1.37
          env: [{name: TEXT, value: {{ .Values.text | quote }}}]
          command: [sh, -c, '{{ .Values.first }}; mkdir /www; echo "$TEXT" > /www/index.html; exec httpd -f -h /www']
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: hook, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pages.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: pages, kind: Page}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`)
}
