//go:build bench

package e2e

import (
	"testing"

	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

// BenchmarkAddons has one cluster take turns with and without three add-ons, and times its reruns.
func BenchmarkAddons(b *testing.B) {
	c, times := labtest.FreshWith(b, []string{parts.ExtraMetricsServer}, speedNodes...), speedTimes{}
	addonChart(b, c)
	addonFile(b, c, "note.yaml", "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}")
	own := []labtest.Vars{{"name": "web", "chart": "charts/web"}, {"name": "note", "manifests": "note.yaml"}}
	for range 2 {
		for i, vars := range []labtest.Vars{{"metrics_server_enabled": nil, "cluster_addons": nil}, {"metrics_server_enabled": true, "cluster_addons": own}} {
			c.SetVars("all", vars)
			c.MustPlaybook(b, "cluster.yml")
			speedSettle(b, c)
			for range speedRounds {
				times.measure(b, []string{"without", "with"}[i], func() { c.Playbook(b, "cluster.yml").RequireUnchanged(b) })
			}
		}
	}
	times.report(b)
	b.ReportMetric(times.median("with")-times.median("without"), "more-s")
}
