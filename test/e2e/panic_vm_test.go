//go:build vm

package e2e

import (
	"io"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/test/labtest"
)

// A boot that crashes must neither hang the suite nor pass for a boot with other arguments.
func TestGuestOutlivesAPanic(t *testing.T) {
	c := labtest.Fresh(t, lab.GuestName)
	usual := c.SSH(t, lab.GuestName, "cat /proc/cmdline")
	l, err := lab.New(io.Discard)
	labtest.Must(t, err)

	fatal := "quiet init=/bin/false"
	err = l.Do(t.Context(), lab.NodeRequest{Action: lab.Reboot, Nodes: []string{lab.GuestName}, KernelArgs: &fatal})
	if err == nil || !strings.Contains(err.Error(), "is back with its usual arguments") {
		t.Errorf("a boot whose init exits: got %v", err)
	}
	if got := c.SSH(t, lab.GuestName, "cat /proc/cmdline"); got != usual {
		t.Errorf("the command line is %s, want %s", got, usual)
	}
}
