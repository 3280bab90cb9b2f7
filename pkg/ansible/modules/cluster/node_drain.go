package cluster

import (
	"strings"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

type nodeDrainInput struct {
	Preview bool `json:"preview" doc:"Change nothing, and only name what the drain will delete for good."`

	Brief    plan.Brief
	Settings settings.Host
	Orders   plan.Orders
	Status   *facts.Status
}

var nodeDrainModule = protocol.Define(protocol.Spec{
	Name:    "node_drain",
	Summary: "Cordon and drain a node",
	Description: []string{"Acts for the task's host, under the drain_* variables, if it has changes pending or is being removed. The Node records that the cordon is Pinion's.",
		"A change to VFs alone evicts only the pods that hold them. It warns of the pods that no controller owns, and of emptyDir data.",
		"It evicts no more once its run is interrupted, or someone uncordons the node."},
	Examples: "- name: Drain\n  pinion.cluster.node_drain:\n  delegate_to: cp1\n",
}, func(call *protocol.Call, in nodeDrainInput) (lost clusterops.Losses, err error) {
	drain := clusterops.Drain{Node: in.Settings.NodeName(), Reason: "removal", Controls: in.Brief.Controls,
		Removal: in.Orders.Does().Removes, Dead: in.Orders.Dead, Preview: in.Preview}
	if !drain.Removal {
		if in.Status == nil {
			return lost, protocol.MissingRecord[facts.Status]()
		}
		if drain.Reason = strings.Join(in.Status.Pending, "; "); drain.Reason == "" {
			return lost, nil
		}
		if drain.Only = in.Status.Only; drain.Only != nil {
			drain.Reason += " (only their pods)"
		}
		if in.Preview {
			call.Say("to be drained for: " + drain.Reason)
		}
	}
	ctx, stop := call.Attended()
	defer stop()
	err = onCluster(call, "", func(c *apiclient.Client) (err error) {
		lost, err = drain.Run(ctx, c)
		return err
	})
	return lost, err
})
