package status

import (
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"

	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/cli/screen"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/topology/topologytest"
)

const picture = "../../../docs/cpu-map.svg"

var update = flag.Bool("update", false, "rewrite "+picture)

// TestPicture keeps the manual's picture equal to what pinion status writes for an example machine.
func TestPicture(t *testing.T) {
	c := clustertest.Sound(t, "thin")
	node := c.Node("w1")
	clustertest.Isolate(t, node, clustertest.Plan(t, topologytest.Server(2, 8, 2), 10, 2))
	clustertest.Offer(node, "hugepages-1Gi", 16<<30, 16<<30)
	clustertest.EditReport(t, node, func(r *agentreport.Report) {
		clustertest.Hold(r, "net", "router", r.Plan.Exclusive[:4])
		clustertest.Hold(r, "net", "probe", r.Plan.Exclusive[7:8])
		r.Holders = append(r.Holders, agentreport.Holder{
			Workload: agentreport.Workload{Namespace: "net", Pod: "router", Container: "metrics"}, Pool: agentreport.Shared, CPUs: r.Plan.Shared.CPUs(),
		})
	})
	probe := clustertest.Pod("net", "probe", "w1")
	probe.Annotations, probe.Status.PodIP = nil, "10.233.64.8"
	c.Pods = append(c.Pods, probe)
	drawn := svg(t, "$ pinion status w1\n"+show(t, c, "w1", screen.Style{Width: 80, Color: true}))
	if *update {
		if err := os.WriteFile(picture, []byte(drawn), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(picture); string(stored) != drawn {
		t.Errorf("%s is out of date (%v): run go test ./pkg/cli/status -run TestPicture -update", picture, err)
	}
}

var tinted = regexp.MustCompile("\x1b\\[([0-9;]+)m(.*?)\x1b\\[0m")

// svg draws terminal output on a dark background of its own, so that it suits any page.
func svg(t *testing.T, output string) string {
	const margin, lineHeight, width = 16, 18, 700
	styles := map[string]string{
		"1": `font-weight="bold"`, string(screen.Good): `fill="#3fb950"`, string(screen.Caution): `fill="#d2a8ff"`,
		// SVG text has no background to reverse.
		"7;" + string(screen.Good): `fill="#7ee787" font-weight="bold" text-decoration="underline"`,
	}
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14" fill="#e6edf3">
<title>pinion status w1: the node's cores by NUMA node and pool, who holds them, and its pods' networks</title>
<rect width="100%%" height="100%%" rx="6" fill="#161b22"/>
`, width, 2*margin+lineHeight*len(lines))
	for i, line := range lines {
		line = tinted.ReplaceAllStringFunc(html.EscapeString(line), func(span string) string {
			match := tinted.FindStringSubmatch(span)
			if styles[match[1]] == "" {
				t.Errorf("the picture has no style for the tint %s", match[1])
			}
			return "<tspan " + styles[match[1]] + ">" + match[2] + "</tspan>"
		})
		if line != "" {
			fmt.Fprintf(&out, "<text xml:space=\"preserve\" x=\"%d\" y=\"%d\">%s</text>\n", margin, margin+lineHeight*(i+1)-4, line)
		}
	}
	return out.String() + "</svg>\n"
}
