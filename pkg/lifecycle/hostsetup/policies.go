package hostsetup

import (
	"context"
	"errors"
	"slices"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/lifecycle/plan"
)

// ClearPolicyRules deletes what the controller of NetworkPolicy leaves when it ends: rules that hand it each new
// connection of the selected pods, and drop them all without it. While one runs, which may be the operator's own, they stay.
func ClearPolicyRules(h *host.Host, patience time.Duration) error {
	tables := tablesAmong(h, "inet "+names.PolicyAddon)
	if len(tables) == 0 {
		return nil
	}
	ended := func(context.Context) error {
		if slices.ContainsFunc(h.List("/proc", "[0-9]*"), func(process string) bool { return h.Text(process+"/comm") == "netpol" }) {
			return errors.New("it still runs")
		}
		return nil
	}
	if patience > 0 {
		_ = h.Await("the controller of NetworkPolicy to end", patience, ended) // One that stays needs its rules.
	}
	if ended(h.Ctx) != nil {
		return nil //nolint:nilerr // The same.
	}
	return removeTables(h, tables)
}

// clearPolicyRules finishes a removal that did not reach this host.
func (n *Setup) clearPolicyRules() error {
	if plan.WantsPolicyAddon(n.Settings.Cluster) {
		return nil
	}
	return ClearPolicyRules(n.Host, 0)
}
