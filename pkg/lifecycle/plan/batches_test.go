package plan

import (
	"strings"
	"testing"

	"pinion/pkg/lifecycle/facts"
)

func TestSerialGivesTheBatches(t *testing.T) {
	for _, c := range []struct{ action, serial, want string }{
		{Install, "", "1"}, {Upgrade, "", "20%"}, {Upgrade, "3", "3"}, {Reboot, "[1, '50%']", "1 50%"}, {Reboot, "1,5", "1 5"},
	} {
		w := newWorld(c.action, "cp1 w1", "").version("1.33.4")
		w.Serial = c.serial
		equal(t, strings.Join(accept(t, w).Plan.Batches, " "), c.want)
	}
	for serial, want := range map[string]string{"20 percent": "neither a size nor a label's key", "two": "w1: serial: the node has no label two",
		"0": "no workers", "-1": "no workers", "1,0": "no workers", "0%": "no workers"} {
		w := newWorld(Reboot, "cp1 w1", "")
		w.Serial = serial
		if got := w.plan().Problems.Err(); got == nil || !strings.Contains(got.Error(), want) {
			t.Errorf("serial %q: %v", serial, got)
		}
	}
}

func TestOneZoneGoesAtATimeAndAnUnfinishedOneFirst(t *testing.T) {
	w, statuses := newWorld(Reboot, "cp1 w1 w2 w3 w4 w5", ""), map[string]facts.Status{}
	w.Serial = "topology.kubernetes.io/zone"
	for name, zone := range map[string]string{"cp1": "", "w1": "a", "w2": "b", "w3": "a", "w4": "b", "w5": "a"} {
		node := w.Cluster.Nodes[name]
		node.Batch, node.Evicted = zone, name == "w4"
		w.Cluster.Nodes[name], statuses[name] = node, facts.Status{Joined: true, Pending: []string{"reboot"}, MultusSettled: name != "w2"}
	}
	moved := w.Settings["w5"]
	moved.NodeLabels = map[string]string{w.Serial: "c"}
	w.Settings["w5"] = moved
	p := Schedule(w.Input, accept(t, w).Plan, *w.Cluster, statuses).Plan
	equal(t, [][]string{p.RollWorkers, p.Batches, {p.Brief(w.Run).LastDrain}, p.MultusHosts},
		[][]string{{"w4", "w2", "w1", "w3", "w5"}, {"2", "2", "1"}, {"w5"}, {"w2"}})
}
