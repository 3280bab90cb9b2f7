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
	runs := func() bool {
		return slices.ContainsFunc(h.List("/proc", "[0-9]*"), func(process string) bool { return h.Text(process+"/comm") == "netpol" })
	}
	if patience > 0 {
		// One that outlasts the wait needs its rules, which is no error.
		_ = h.Await("the controller of NetworkPolicy to end", patience, func(context.Context) error {
			if runs() {
				return errors.New("it still runs")
			}
			return nil
		})
	}
	if runs() {
		return nil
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
