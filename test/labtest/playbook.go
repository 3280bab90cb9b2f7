package labtest

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab/command"
)

// Result is how a playbook or another command ended.
type Result struct {
	// Output has both streams.
	Output string
	// Status is the exit status, or -1 after a kill.
	Status  int
	Elapsed time.Duration
	// Recap has a row for each host in the last PLAY RECAP.
	Recap map[string]Recap
}

// Recap is one host's counts of tasks.
type Recap struct{ OK, Changed, Unreachable, Failed, Skipped, Rescued, Ignored int }

// Playbook runs ansible-playbook to its end, whatever that is. The name is relative to the top of the checkout.
func (c *Cluster) Playbook(t testing.TB, name string, args ...string) Result {
	t.Helper()
	return c.StartPlaybook(t, name, args...).Wait(t)
}

// MustPlaybook is Playbook for a run that must succeed.
func (c *Cluster) MustPlaybook(t testing.TB, name string, args ...string) Result {
	t.Helper()
	result := c.Playbook(t, name, args...)
	if result.Status != 0 {
		t.Fatalf("%s ended with status %d:\n%s", name, result.Status, command.Tail(result.Output, 120))
	}
	return result
}

// StartPlaybook starts ansible-playbook and does not wait for it.
func (c *Cluster) StartPlaybook(t testing.TB, name string, args ...string) *Process {
	t.Helper()
	return c.Spawn(t, "ansible-playbook", append([]string{name}, args...)...)
}

// Run runs any program as Playbook runs ansible-playbook.
func (c *Cluster) Run(t testing.TB, name string, args ...string) Result {
	t.Helper()
	return c.Spawn(t, name, args...).Wait(t)
}

// RequireUnchanged fails the test unless the run succeeded with changed=0 on every host.
func (r Result) RequireUnchanged(t testing.TB) {
	t.Helper()
	changed := 0
	for _, recap := range r.Recap {
		changed += recap.Changed
	}
	if r.Status != 0 || len(r.Recap) == 0 || changed > 0 {
		t.Fatalf("want a run that changes nothing, got status %d and %d changes:\n%s", r.Status, changed, command.Tail(r.Output, 200))
	}
}

// RequireText fails the test unless the output has each text, wherever Ansible has broken its lines.
func (r Result) RequireText(t testing.TB, texts ...string) {
	t.Helper()
	output := strings.Join(strings.Fields(r.Output), " ")
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("the output lacks %q:\n%s", text, command.Tail(r.Output, 200))
		}
	}
}

var recapLine = regexp.MustCompile(`(?m)^PLAY RECAP|^(\S+)\s+: ok=(\d+)\s+changed=(\d+)\s+unreachable=(\d+)\s+failed=(\d+)\s+skipped=(\d+)\s+rescued=(\d+)\s+ignored=(\d+)`)

func parseRecap(output string) map[string]Recap {
	recap := map[string]Recap{}
	for _, match := range recapLine.FindAllStringSubmatch(output, -1) {
		if match[1] == "" {
			clear(recap)
			continue
		}
		var n [7]int
		for i := range n {
			n[i], _ = strconv.Atoi(match[i+2]) // the pattern admits only digits
		}
		recap[match[1]] = Recap{OK: n[0], Changed: n[1], Unreachable: n[2], Failed: n[3], Skipped: n[4], Rescued: n[5], Ignored: n[6]}
	}
	return recap
}
