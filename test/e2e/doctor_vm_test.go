//go:build vm

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab"
	"pinion/pkg/base/names"
	"pinion/pkg/cli/doctor"
	"pinion/pkg/cli/status"
	"pinion/test/labtest"
)

// doctorMapInGuest needs the guest with exclusive cores, none of them held. Where there are three, one stays free, so
// that a map that marked them all would fail.
func doctorMapInGuest(t *testing.T, c *labtest.Cluster) {
	namespace, core := c.Namespace(t), names.ExclusiveCores+": 1"
	total := doctorStatus(t, c, lab.GuestName).Nodes[0].Isolation.Cores.Total
	limits, pinned := []string{"", core}, []string{"b"}
	if total > 2 {
		limits, pinned = append(limits, core), append(pinned, "c")
	}
	c.Apply(t, doctorPod(c, "map", lab.GuestName, "", limits...), "--namespace="+namespace)
	c.Kubectl(t, "--namespace="+namespace, "wait", "pod/map", "--for=condition=Ready", "--timeout=4m")
	doctorCheckMap(t, c, lab.GuestName, namespace, "map", "a", pinned...)
	if got := *doctorStatus(t, c, lab.GuestName).Nodes[0].Isolation.Cores; got != (status.Cores{Total: total, Used: len(pinned), Free: total - len(pinned)}) {
		t.Errorf("the cores are counted as %+v", got)
	}
	for _, command := range []string{"status", "doctor"} {
		out, exit := doctorRun(t, c, command)
		if t.Log("\n" + out); exit != 0 {
			t.Errorf("pinion %s ends with status %d on a sound cluster", command, exit)
		}
	}
}

// doctorWants wants one fault, given as "CHECK NODE", and no other on that node. It lets the test go on if it fails.
func doctorWants(t *testing.T, c *labtest.Cluster, want string) {
	t.Helper()
	_, node, _ := strings.Cut(want, " ")
	for deadline := time.Now().Add(guestPatience); ; time.Sleep(time.Second) {
		_, found := doctorFindings(t, c, func(f doctor.Finding) bool { return f.Node == node && f.Severity == doctor.Fault })
		if ok := slices.Equal(found, []string{want}); ok || time.Now().After(deadline) {
			text, _ := doctorRun(t, c, "doctor")
			if t.Log("\n" + text); !ok {
				t.Errorf("doctor finds %q, want %q", found, want)
			}
			return
		}
	}
}
