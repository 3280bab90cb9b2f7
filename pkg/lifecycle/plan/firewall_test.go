package plan

import (
	"testing"

	"pinion/pkg/lifecycle/facts"
)

func TestFirewallsOutsideTheRunHearOfNewHostsOnly(t *testing.T) {
	walled := func(f *facts.Facts) { f.Firewall = true }
	p := accept(t, newWorld(Scale, "cp1 w1 w2", "w3").limit("w3").down("w1").fact("cp1", walled).fact("w3", walled)).Plan
	equal(t, [][]string{p.FirewallHosts, p.FirewallMessengers, p.FirewallUpdates, p.FirewallPeers},
		[][]string{{"w3"}, {"w3"}, {"cp1", "w1"}, {"192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.4"}})
	p = accept(t, newWorld(Install, "cp1 w1", "").limit("w1").fact("cp1", walled)).Plan
	equal(t, len(p.FirewallHosts)+len(p.FirewallMessengers), 0)
}
