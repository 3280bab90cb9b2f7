package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/facts"
	setup "pinion/pkg/lifecycle/hostsetup"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/lifecycle/preflight"
)

type controlPlaneMendInput struct {
	Settings settings.Host
	Plan     plan.Plan
}

var controlPlaneMendModule = protocol.Define(protocol.Spec{
	Name:    "control_plane_mend",
	Summary: "Bring back a control plane that a setting took down",
	Description: []string{"Needs no API server. It takes back a change that a killed run left untested, and gives the inventory's settings to the engine, " +
		"kubelet, etcd or the API server if that one is down on others. A control plane that is down for another reason is left alone. The host's facts are then read again."},
}, func(call *protocol.Call, in controlPlaneMendInput) (out struct{ Facts *facts.Facts }, err error) {
	h, s := thisHost(call), in.Settings
	fault, err := setup.Mend(h, s, in.Plan.EtcdServers)
	if err != nil {
		return out, err
	}
	if fault != nil {
		call.Log.Warn("%s: the API server is down, and no setting of the inventory mends that: %v", s.Name, fault)
	}
	f := facts.Gather(h)
	if in.Plan.Does().TakesOver {
		f = f.AsTakenOver(h, s)
	}
	out.Facts = new(preflight.Check(h, s, f))
	return out, nil
})
