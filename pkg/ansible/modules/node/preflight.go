package node

import (
	"cmp"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/lifecycle/preflight"
)

type preflightInput struct {
	Checks bool   `json:"checks" default:"true" doc:"Also look for what stands in the way of setting the host up."`
	Action string `json:"action" default:"install" doc:"What the run is for, as the plan module takes it. A run that sets no host up needs no checks."`
	Name   string `json:"name" doc:"The host that the task is delegated to, whose facts these then are."`

	Settings settings.Host
}

var preflightModule = protocol.Define(protocol.Spec{
	Name:        "preflight",
	Summary:     "Gather a host's facts and problems",
	Description: []string{"Changes nothing, and does not fail on a problem: the plan module reports those of all hosts together."},
}, func(call *protocol.Call, in preflightInput) (out struct{ Facts map[string]facts.Facts }, err error) {
	h := thisHost(call)
	f, does := facts.Gather(h), plan.Actions[in.Action]
	if does.TakesOver && in.Name == "" {
		f = f.AsTakenOver(h, in.Settings)
	}
	if in.Name == "" && in.Checks && (does.SetsUp || does.Restores && in.Settings.EtcdOnly()) {
		f = preflight.Check(h, in.Settings, f)
	}
	out.Facts = map[string]facts.Facts{cmp.Or(in.Name, call.HostName): f}
	return out, nil
})
