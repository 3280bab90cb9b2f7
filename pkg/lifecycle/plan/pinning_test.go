package plan

import (
	"strings"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/facts"
)

func isolatedWorld() *world {
	return newWorld(Install, "cp1 w1", "").version("1.33.4").set(func(s *settings.Host) { s.CPUIsolationEnabled = !s.ControlPlane })
}

func TestTheClustersPodsSpareCPUWhereAnyNodeIsInKubeletMode(t *testing.T) {
	static := func(f *facts.Facts) { f.StaticPolicy = true }
	outside := isolatedWorld().limit("cp1").down("w1")
	node := outside.Cluster.Nodes["w1"]
	node.KubeletPins = true
	outside.Cluster.Nodes["w1"] = node
	for name, c := range map[string]struct {
		*world
		mode   string
		spares bool
	}{
		"agent mode":                {isolatedWorld(), "", false},
		"kubelet mode":              {isolatedWorld().set(func(s *settings.Host) { s.CPUPinningMode = "kubelet" }), "kubelet", true},
		"a node's own policy":       {isolatedWorld().fact("w1", static), "kubelet", true},
		"the same outside --limit":  {outside, "agent", true},
		"a migration to agent mode": {isolatedWorld().fact("w1", static).set(func(s *settings.Host) { s.CPUPinningMigrate = true }), "", false},
	} {
		got := accept(t, c.world)
		if spares := got.FilledCluster != nil && got.FilledCluster.SparesCPU; spares != c.spares || c.mode != "" && got.Settings["w1"].CPUPinningMode != c.mode {
			t.Errorf("%s: spares %t, in mode %s", name, spares, got.Settings["w1"].CPUPinningMode)
		}
	}
}

func TestConfiningIsRefusedWhileOrdinaryPodsWouldNotFit(t *testing.T) {
	for millis, want := range map[int64]string{2000: "", 2001: "w1: cpu_isolation_exclusive_cores: leaves 2 housekeeping CPUs"} {
		w := isolatedWorld().fact("w1", func(f *facts.Facts) { f.Confines = 2 })
		w.Cluster.OrdinaryMillis = map[string]int64{"w1": millis}
		if got := w.plan().Problems; (got == nil) != (want == "") || !strings.Contains(got.Error(), want) {
			t.Errorf("%dm: got %v", millis, got)
		}
		if asked := Identify(w.Input).Plan.Confined; len(asked) != 1 || asked[0] != "w1" {
			t.Errorf("the cluster is asked about %v", asked)
		}
	}
}

func TestADaemonSetsRequestIsRefusedBesideKubeletMode(t *testing.T) {
	for request, refused := range map[string]bool{"50m": true, "0": false} {
		w := isolatedWorld().set(func(s *settings.Host) { s.CPUPinningMode, s.FlannelCPURequests = "kubelet", request })
		for name := range w.Facts {
			w.fact(name, func(f *facts.Facts) { f.Tuned = true })
		}
		if got := w.plan().Problems; strings.Contains(got.Error(), "flannel_cpu_requests: is 50m") != refused || (got != nil) != refused {
			t.Errorf("%s: got %v", request, got)
		}
	}
}
