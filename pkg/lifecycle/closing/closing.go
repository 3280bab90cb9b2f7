// Package closing sums up a run from the controller's records alone, which is all that one has after every host has failed.
package closing

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

// Run is what is known at the end.
type Run struct {
	// Plan is nil where the run has made none.
	Plan     *plan.Plan
	Statuses map[string]facts.Status
	// Failed has the task at which each host failed.
	Failed map[string]string
	// Interrupted has the task that each host was at, where Ctrl-C has ended the run. Otherwise it is nil.
	Interrupted    map[string]string
	Changed, Check bool
}

// String has a line for each group of hosts that stand alike. It repeats no error.
func (r Run) String() string {
	var p plan.Plan
	if r.Plan != nil {
		p = *r.Plan
	} else if !r.stopped() {
		return ""
	}
	var like ordered.Groups[string, string]
	for _, name := range ordered.Firsts(slices.Concat(slices.Sorted(maps.Keys(r.Failed)), slices.Sorted(maps.Keys(r.Interrupted)), p.Hosts, p.EtcdHosts)) {
		like.Add(r.state(p, name), name)
	}
	for _, name := range p.Unreachable {
		if r.Failed[name] == "" {
			like.Add("could not be reached", name)
		}
	}
	var text strings.Builder
	for _, state := range like.Keys {
		text.WriteString(problem.Some(like.Of[state]) + ": " + state + "\n")
	}
	if r.stopped() && !r.Check && (len(p.RollControlPlanes)+len(p.RollWorkers) > 0 || p.Does().Removes) {
		text.WriteString("A node whose drain had begun may still be cordoned.\n")
	}
	switch {
	case r.Interrupted != nil:
		text.WriteString("The run was interrupted. Run the same playbook again to finish it.\n")
	case len(r.Failed) > 0:
		text.WriteString("The run has stopped. Mend the error above, and run the same playbook again.\n")
	case !r.Changed || r.Check:
		text.WriteString("Nothing was changed.\n")
	}
	return text.String()
}

func (r Run) stopped() bool { return len(r.Failed) > 0 || r.Interrupted != nil }

func (r Run) state(p plan.Plan, name string) string {
	status, isSetUp := r.Statuses[name]
	switch {
	case r.Failed[name] != "":
		return fmt.Sprintf("failed at %q", r.Failed[name])
	case r.Interrupted[name] != "":
		return fmt.Sprintf("interrupted at %q", r.Interrupted[name])
	case !r.stopped():
		return "done"
	case !p.Does().SetsUp:
		return "no error of its own"
	case !isSetUp:
		return "not set up"
	case !status.Joined:
		return "set up, and not yet a node"
	case len(status.Pending) > 0:
		return "waits for its drain: " + strings.Join(status.Pending, "; ")
	}
	return "set up"
}
