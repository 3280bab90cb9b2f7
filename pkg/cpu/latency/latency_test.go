package latency

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/topology/topologytest"
)

func TestInterruptsAreCountedByTheirCPUsColumn(t *testing.T) {
	const text = `CPU0       CPU2
 24:          7          3   PCI-MSIX-0000:00:03.0   1-edge      virtio0-input.0
LOC:        100         20   Local timer interrupts
IPI0:         0          5   Rescheduling interrupts
ERR:          9`
	if got := fmt.Sprint(readInterrupts(text)[2]); got != "map[24 (virtio0-input.0):3 LOC:20 Rescheduling interrupts:5]" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyOtherThreadsThatRanOnTheCPUsAreNamed(t *testing.T) {
	seen := threads{root: t.TempDir(), cpus: cpulist.Of(2), ran: counts{}}
	run := func(id int, name string, cpu, switches int) {
		dir := fmt.Sprintf("/proc/%d/task/%[1]d/", id)
		topologytest.WriteFiles(t, seen.root, map[string]string{
			dir + "stat":   fmt.Sprintf("%d (%s) S %s%d 0", id, name, strings.Repeat("0 ", 35), cpu),
			dir + "status": fmt.Sprintf("voluntary_ctxt_switches:\t%d\nnonvoluntary_ctxt_switches:\t1", switches),
		})
	}
	run(1, "asleep", 2, 4)
	run(2, "kworker/2:1", 2, 4)
	seen.look()
	run(2, "kworker/2:1", 2, 7)
	run(3, "a (new) one", 2, 0)
	run(4, "elsewhere", 0, 9)
	run(5, "oslat", 2, 9)
	if seen.look(); fmt.Sprint(seen.ran) != "map[2:map[a (new) one:1 kworker/2:1:3]]" {
		t.Errorf("got %v", seen.ran)
	}
}

func TestThePictureIsSVGWithEachToolsWorstCase(t *testing.T) {
	r := Result{Node: "a<b", Seconds: 60, CPUs: []CPU{{CPU: 2, Tools: map[string]Measurement{
		"oslat": {Max: 1200, Histogram: map[int]int64{1: 5000000, 2: 0, 9: 1}}, "cyclictest": {Max: 7, Histogram: map[int]int64{0: 2}}}}}}
	picture := string(r.Picture(20))
	if err := xml.Unmarshal([]byte(picture), new(struct{})); err != nil || strings.Contains(picture, "%!") || strings.Contains(picture, "Inf") ||
		!strings.Contains(picture, "oslat for 60 s, worst 1200") || !strings.Contains(picture, "cyclictest for 60 s, worst 7") {
		t.Errorf("%v:\n%s", err, picture)
	}
}
