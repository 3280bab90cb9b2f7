package controller

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/lifecycle/closing"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

type closingInput struct {
	Failed      map[string]string `json:"failed" doc:"By host, the task at which it failed or was lost."`
	Interrupted map[string]string `json:"interrupted" doc:"By host, the task that it was at. Give it, if only empty, for a run that Ctrl-C has ended."`
	Changed     bool              `json:"changed" doc:"Whether any task reported a change."`

	Plan     *plan.Plan
	Statuses map[string]facts.Status `optional:"true"`
}

type closingOutput struct {
	Text string `json:"text" doc:"A line for each group of hosts that stand alike."`
}

var closingModule = protocol.Define(protocol.Spec{
	Name:        "closing",
	Summary:     "Sum up a run that has printed no table",
	Description: []string{"The playbooks' callback calls it after Ansible's recap, so it also ends a run whose hosts have all failed. It contacts no host."},
}, func(call *protocol.Call, in closingInput) (closingOutput, error) {
	run := closing.Run{Plan: in.Plan, Statuses: in.Statuses, Failed: in.Failed, Interrupted: in.Interrupted, Changed: in.Changed, Check: call.Log.Check}
	return closingOutput{run.String()}, nil
})
