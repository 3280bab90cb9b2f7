package hostsetup

import (
	"cmp"
	"strings"

	"pinion/pkg/cpu/isolation"
	"pinion/pkg/cpu/pinning"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/multusnode"
)

func (n *Setup) isolate() (err error) {
	h, s := n.Host, &n.Settings
	reboots := n.Orders.Action == plan.Reboot || isolation.MayReboot(s, n.status.Joined)
	// Where Pinion may never reboot, the operator does: a host that has yet to join, or a node that they have cordoned for it.
	byOperator := s.CPUIsolationEnabled && s.CPUIsolationReboot == "never" && (n.Orders.Parked || !n.status.Joined)
	window := isolation.Busy
	if n.mayDisrupt() && (reboots || byOperator) {
		window = isolation.Rebooting
	} else if n.mayDisrupt() {
		window = isolation.Drained
	}
	if n.status.Isolation, err = isolation.Apply(h, s, window); err != nil {
		return err
	}
	switch iso, what := n.status.Isolation, cmp.Or(strings.Join(n.status.Isolation.Pending, ", "), "reboot"); {
	case !iso.RebootNeeded, byOperator && !reboots && !iso.Configured:
		n.status.Pending = append(n.status.Pending, iso.Pending...)
	case reboots:
		n.status.Reboot, n.status.Pending = true, append(n.status.Pending, iso.Pending...)
	case iso.Configured:
		n.status.Held = append(n.status.Held, what+" (reboot the host, or run reboot.yml)")
	default:
		n.status.Held = append(n.status.Held, what+" (run reboot.yml, or set cpu_isolation_reboot: rolling)")
	}
	if n.status.Pinning, err = pinning.Apply(h, s, n.status.Engine, n.status.Isolation, n.Binary, n.mayDisrupt()); err != nil {
		return err
	}
	if err := isolation.Commit(h, s, n.status.Isolation); err != nil {
		return err
	}
	n.status.Pending = append(n.status.Pending, n.status.Pinning.Pending...)
	if n.status.Joined {
		return nil
	}
	return multusnode.Prepare(h, *s, n.status.Engine)
}
