package settings

import (
	"strings"
	"testing"
)

func TestValidateCPUIsolation(t *testing.T) {
	for want, isolation := range map[string]CPUIsolation{
		"":                                   {CPUIsolationExclusiveCPUs: "4-N:1/2", CPUIsolationExtraKernelArgs: []string{"hugepages=4"}},
		"is set together with":               {CPUIsolationSharedCores: CountOf(0), CPUIsolationSharedCPUs: "1"},
		"runs backwards":                     {CPUIsolationExclusiveCPUs: "7-2"},
		"is not a page size":                 {CPUIsolationHugepages: map[string]Count{"big": CountOf(1)}},
		"which are the same size":            {CPUIsolationHugepages: map[string]Count{"1G": CountOf(1), "1Gi": CountOf(2)}},
		"has no count for 1G":                {CPUIsolationHugepages: map[string]Count{"1G": {}}},
		"is not one argument":                {CPUIsolationExtraKernelArgs: []string{"a=1 b=2"}},
		"nohz_full follows from the pools":   {CPUIsolationExtraKernelArgs: []string{"nohz-full=1"}},
		"hugepages=4 beside cpu_isolation_h": {CPUIsolationExtraKernelArgs: []string{"hugepages=4"}, CPUIsolationHugepages: map[string]Count{"1G": CountOf(1)}},
	} {
		var r report
		(&Host{CPUIsolation: isolation}).validateCPUIsolation(&r)
		if len(r.refusals) != min(len(want), 1) || want != "" && !strings.Contains(r.refusals[0].Message, want) {
			t.Errorf("got %v; want %q", r.refusals, want)
		}
	}
}
