package cpumap

import (
	"regexp"
	"strings"
	"testing"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cli/screen"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
)

func draw(t *testing.T, machine topology.Topology, request cpuplan.Request, color bool, held ...int) string {
	t.Helper()
	plan, err := cpuplan.New(machine, request)
	if err != nil {
		t.Fatal(err)
	}
	return Draw(plan, screen.Style{Width: 80, Color: color}, cpulist.Of(held...), nil)
}

var small = cpuplan.Request{Exclusive: cpuplan.Size{Cores: 2}, Shared: cpuplan.Size{Cores: 1}}

func TestDraw(t *testing.T) {
	got := draw(t, topologytest.Server(2, 3, 2), small, false, 2, 8)
	want := `NUMA node 0: 3 cores, 6 CPUs
  H[0,6]  E[1,7]  E[2,8]*
NUMA node 1: 3 cores, 6 CPUs
  H[3,9]  S[4,10] H[5,11]

H housekeeping  3 cores  CPUs 0,3,5-6,9,11
S shared        1 core   CPUs 4,10
E exclusive     2 cores  CPUs 1-2,7-8
`
	if got != want {
		t.Fatalf("got\n%s", got)
	}
}

func TestColourAddsNothingButColour(t *testing.T) {
	machine := topologytest.Server(2, 3, 2)
	plain, tinted := draw(t, machine, small, false), draw(t, machine, small, true)
	if tinted == plain || regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(tinted, "") != plain {
		t.Fatalf("got %q", tinted)
	}
	if screen.StyleFor(&strings.Builder{}).Color {
		t.Error("output that is not a terminal gets colour")
	}
}

func TestLargeMachinesFitEightyColumns(t *testing.T) {
	for _, machine := range []topology.Topology{topologytest.Server(2, 64, 2), topologytest.Server(4, 64, 1), topologytest.Server(4, 8, 8)} {
		text := draw(t, machine, cpuplan.Request{Exclusive: cpuplan.Size{Cores: 20}, Layout: cpuplan.Spread}, false)
		for line := range strings.SplitSeq(text, "\n") {
			if len(line) > 80 {
				t.Errorf("%d columns: %s", len(line), line)
			}
		}
		if cells := strings.Count(text, "["); cells != len(machine.Cores) {
			t.Errorf("%d cells for %d cores", cells, len(machine.Cores))
		}
	}
}
