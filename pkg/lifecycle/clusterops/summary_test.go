package clusterops

import (
	"maps"
	"regexp"
	"slices"
	"testing"

	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

func TestSummaryBlamesOnlyTheHostsThatAreNotFinished(t *testing.T) {
	p := plan.Plan{Hosts: []string{"sound", "broken", "back"}, Stopped: map[string]string{"other": "another engine"}, Unreachable: []string{"down"}}
	table, faults := Summary(p, map[string]facts.Status{"back": {RolledBack: "crio did not come up"}}, nil, []string{"sound", "back", "other", "down"})
	if got := slices.Sorted(maps.Keys(faults)); !slices.Equal(got, []string{"back", "down", "other"}) {
		t.Errorf("the faults are %v", faults)
	}
	for _, row := range []string{"sound .* -", "broken .* failed; see its error above", "back .* taken back", "other .* left out", "down .* unreachable"} {
		if !regexp.MustCompile("(?m)^" + row + "$").MatchString(table) {
			t.Errorf("no row %q in:\n%s", row, table)
		}
	}
}

func TestARunWithNoHostSaysSo(t *testing.T) {
	if text, _ := Summary(plan.Plan{}, nil, nil, nil); text != "No node needed this playbook.\n" {
		t.Errorf("got %q", text)
	}
}
