package plan

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
)

func TestTuningsWaitForAnUpgradeOnNodesBuiltWithoutThem(t *testing.T) {
	const both, own, none = "[kube_profiling kube_log_level]", "[kube_log_level]", "[]"
	for name, c := range map[string]struct {
		action, nodes, bare, tuned, limit string
		// withheld is what cp1, cp2 and w1 wait for, and whether the cluster's tunings are in force.
		withheld string
	}{
		"a new cluster":          {Install, "", "cp1 cp2 w1", "", "", none + none + none + "true"},
		"a tuned cluster":        {Install, "cp1 cp2 w1", "", "cp1 cp2 w1", "", none + none + none + "true"},
		"an older cluster":       {Install, "cp1 cp2 w1", "", "", "", both + both + own + "false"},
		"its new hosts":          {Install, "cp1", "cp2 w1", "", "", both + both + none + "false"},
		"its upgrade":            {Upgrade, "cp1 cp2 w1", "", "", "", none + none + none + "true"},
		"that of a worker alone": {Upgrade, "cp1 cp2 w1", "", "", "w1", none + none + none + "false"},
		"an upgrade cut short":   {Install, "cp1 cp2 w1", "", "cp1", "", none + own + own + "true"},
	} {
		w := newWorld(c.action, c.nodes, c.bare).version("1.33.4").set(func(s *settings.Host) {
			s.Profiling, s.KubeLogLevel, s.EnableNetworkPolicy = new(false), new(2), false
		})
		for host := range strings.FieldsSeq(c.tuned) {
			f := w.Facts[host]
			f.Tuned = true
			w.Facts[host] = f
		}
		if c.limit != "" {
			w.InRun = []string{c.limit}
		}
		out, got := w.plan(), ""
		for _, host := range []string{"cp1", "cp2", "w1"} {
			got += fmt.Sprint(out.Orders[host].Withheld)
			if s, filled := out.Settings[host]; len(out.Orders[host].Withheld) > 0 && (!filled || s.KubeLogLevel != nil) {
				t.Errorf("%s: %s is given what it waits for", name, host)
			}
		}
		if got += fmt.Sprint(out.FilledCluster == nil || out.FilledCluster.Profiling != nil); got != c.withheld || out.Problems != nil {
			t.Errorf("%s: got %s (%v), want %s", name, got, out.Problems, c.withheld)
		}
	}
}

func TestAnUnnamedCalicoStopsOnlyANewCluster(t *testing.T) {
	asks := func(s *settings.Host) {
		s.KubeNetworkPlugin, s.NotForImpliedNetwork = "calico", problem.List{{Variable: "calico_datastore"}}
	}
	flannel := func(w *world) { w.Cluster.DefaultNetwork = "flannel" }
	if fresh, built := newWorld(Install, "", "cp1 w1").set(asks).plan(), newWorld(Install, "cp1", "w1").set(asks).with(flannel).plan(); len(fresh.Problems) != 1 || built.Problems != nil {
		t.Errorf("a new cluster has %v, and a built one %v", fresh.Problems, built.Problems)
	}
}

func TestANewHostNeedsOnlyWhatItsClustersNetworkDoes(t *testing.T) {
	for want, w := range map[string]*world{
		"calico":  newWorld(Install, "", "cp1 w1"),
		"flannel": newWorld(Install, "cp1", "w1").with(func(w *world) { w.Cluster.DefaultNetwork = "flannel" }),
	} {
		f := w.Facts["w1"]
		f.Problems, f.KeptNetworkProblems = problem.List{{Message: "calico"}}, problem.List{{Message: "flannel"}}
		w.Facts["w1"] = f
		if got := w.set(func(s *settings.Host) { s.KubeNetworkPlugin = "calico" }).plan().Problems; len(got) != 1 || got[0].Message != want {
			t.Errorf("got %v, want the problem with %s", got, want)
		}
	}
}

func TestANodeOutsideTheInventoryIsNamed(t *testing.T) {
	w := newWorld(Install, "cp1 w1", "")
	w.Cluster.Nodes["forgotten"] = Node{IP: "192.0.2.99", Version: "v1.33.4"}
	if got := fmt.Sprint(w.plan().Warnings); got != "[Pinion leaves alone the Nodes that are not in kube_node: forgotten]" {
		t.Errorf("got %s", got)
	}
}
