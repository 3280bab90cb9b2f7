package hostsetup

import (
	"cmp"
	"slices"
	"strings"

	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/network/sriov"
)

// mayReboot reports whether the playbook or cpu_isolation_reboot lets Pinion reboot the host.
func (n *Setup) mayReboot() bool {
	policy := n.Settings.CPUIsolationReboot
	return n.Orders.Does().Reboots || policy == "rolling" || policy == "new" && !n.status.Joined
}

// operatorReboots is true where Pinion may never reboot and the operator is about to: on a host that has yet to join,
// or a node that they have cordoned for it.
func (n *Setup) operatorReboots() bool {
	return n.Settings.CPUIsolationEnabled && n.Settings.CPUIsolationReboot == "never" && (n.Orders.Parked || !n.status.Joined)
}

func (n *Setup) window() feature.Window {
	switch {
	case !n.mayDisrupt():
		return feature.Busy
	case n.mayReboot() || n.operatorReboots():
		return feature.Rebooting
	}
	return feature.Drained
}

func (n *Setup) applyFeature(f feature.Feature) error {
	result, err := f.Apply(feature.Pass{Host: n.Host, Settings: &n.Settings, Engine: n.status.Engine, Window: n.window(), Binary: n.Binary})
	n.results = append(n.results, result)
	return err
}

// applyFeatures is the features' part of the order alone, for a node that changes its engine.
func (n *Setup) applyFeatures() error {
	defer func() { n.results = nil }()
	for _, f := range Features() {
		if err := n.applyFeature(f); err != nil {
			return err
		}
	}
	return n.prepareBoot()
}

// prepareBoot gives the boot entries the features' kernel arguments, and takes the features' results into the status:
// what needs a reboot is pending where this run will make one, and held where it is left to the operator.
func (n *Setup) prepareBoot() error {
	n.status.Report = feature.Report{}
	for _, r := range n.results {
		if r.KernelArgs != nil {
			boot, err := bootloader.ApplyToRunning(n.Host, *r.KernelArgs)
			if err != nil {
				return err
			}
			if boot.RebootRequired && !r.NeedsReboot {
				r.NeedsReboot, r.ReadyForReboot, r.Pending = true, true, append(r.Pending, "reboot for "+r.KernelArgs.Owner)
			}
		}
		switch what := cmp.Or(strings.Join(r.Pending, ", "), "reboot"); {
		case !r.NeedsReboot, n.operatorReboots() && !n.mayReboot() && !r.ReadyForReboot:
			n.status.Pending = append(n.status.Pending, r.Pending...)
		case n.mayReboot():
			n.status.Reboot, n.status.Pending = true, append(n.status.Pending, r.Pending...)
		case r.ReadyForReboot:
			n.status.Held = append(n.status.Held, what+" (reboot the host, or run reboot.yml)")
		default:
			n.status.Held = append(n.status.Held, what+" (run reboot.yml, or set cpu_isolation_reboot: rolling)")
		}
		n.status.Add(r.Report)
	}
	return nil
}

// narrowDrain spares the other pods where one feature has all that is pending, and disturbs only some.
func (n *Setup) narrowDrain() {
	// A drained pass may also make some of what another feature holds.
	waiting := slices.DeleteFunc(slices.Clone(n.results), func(r feature.Result) bool { return len(r.Pending) == 0 })
	if len(waiting) == 1 && !n.status.Reboot && slices.Equal(waiting[0].Pending, n.status.Pending) {
		n.status.Only = waiting[0].Only
	}
}

// programs lists those of Pinion's that the host's features install.
func programs(s settings.Host) (list []string) {
	if s.CPUIsolationEnabled {
		list = append(list, "pinion-agent", "pinion-runtime")
	}
	if len(s.SRIOVPools) > 0 {
		list = append(list, sriov.Program)
	}
	return list
}

func exclusiveNodes(h *host.Host, s *settings.Host) []int {
	if !s.CPUIsolationEnabled {
		return nil
	}
	want, _ := isolation.Planned(h, s) // Isolation's own check reports that.
	return want.Plan.Exclusive.Nodes()
}
