package plan

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/addon"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/facts"
)

func TestWhenAClusterBeginsToEnforcePolicies(t *testing.T) {
	const on, off, refused = "true []", "false [enable_network_policy]", "default/deny-all"
	for name, c := range map[string]struct {
		action                        string
		older, policies, set, running bool
		want                          string
	}{
		"an older cluster waits":             {action: Install, older: true, want: off},
		"even if it asks":                    {action: Install, older: true, set: true, want: off},
		"its upgrade turns it on":            {action: Upgrade, older: true, want: on},
		"but not over policies":              {action: Upgrade, older: true, policies: true, want: refused},
		"unless it is asked to":              {action: Upgrade, older: true, policies: true, set: true, want: on},
		"a false that was only taken out":    {action: Install, policies: true, want: off},
		"a cluster that has it goes on":      {action: Install, older: true, running: true, want: on},
		"and one with no policy may well do": {action: Install, want: on},
	} {
		w := newWorld(c.action, "cp1", "").version("1.33.4").fact("cp1", func(f *facts.Facts) { f.Tuned = !c.older }).set(func(s *settings.Host) {
			if s.EnableNetworkPolicy = true; c.set {
				s.Explicit = append(s.Explicit, policyVariable)
			}
		})
		if c.policies {
			w.Cluster.UnenforcedPolicies = []string{refused}
		}
		if c.running {
			w.Cluster.Addons = map[string]addon.Stage{names.PolicyAddon: addon.Network}
		}
		out := w.plan()
		got := fmt.Sprint(out.FilledCluster == nil || out.FilledCluster.EnableNetworkPolicy, " ", out.Orders["cp1"].Withheld)
		if out.Problems != nil {
			got = out.Problems.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOnlyAClusterWithAddonsGetsTheirPlay(t *testing.T) {
	asks := newWorld(Install, "", "cp1").set(func(s *settings.Host) { s.MetricsServerEnabled = true })
	has := newWorld(Install, "cp1", "")
	has.Cluster.Addons = map[string]addon.Stage{"web": addon.Late}
	equal(t, fmt.Sprint(accept(t, newWorld(Install, "cp1", "")).Plan.AddonHosts, accept(t, asks).Plan.AddonHosts, accept(t, has).Plan.AddonHosts), "[] [cp1] [cp1]")
}

func TestHostsLoseThePolicyRulesOnlyInARunWithAllOfThem(t *testing.T) {
	off := func() *world {
		w := newWorld(Install, "cp1 w1", "").set(func(s *settings.Host) { s.EnableNetworkPolicy = false })
		w.Cluster.Addons = map[string]addon.Stage{names.PolicyAddon: addon.Network}
		return w
	}
	whole, part := accept(t, off()).Plan, accept(t, off().limit("w1")).Plan
	equal(t, fmt.Sprint(whole.AddonHosts, whole.PolicyHosts, part.PolicyHosts), "[cp1 w1] [cp1 w1] []")
}
