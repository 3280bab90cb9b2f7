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

type nodeDrainArgs struct {
	Preview bool `json:"preview" doc:"Change nothing, and only name what the drain will delete for good."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:    "node_drain",
		Summary: "Cordon and drain a node",
		Description: []string{"Acts for the task's host, under the drain_* variables, if it has changes pending or is being removed. The Node records that the cordon is Pinion's.",
			"It warns of the pods that no controller owns, and of emptyDir data."},
		Examples: "- name: Drain\n  pinion.cluster.node_drain:\n  delegate_to: cp1\n",
		Reads:    []string{"run/settings", "host/settings", "host/orders", "host/status"},
	}, func(call *protocol.Call, args nodeDrainArgs) (lost clusterops.Losses, err error) {
		var s settings.Host
		var orders plan.Orders
		drain := clusterops.Drain{Preview: args.Preview}
		err = onCluster(call, map[string]any{"run/settings": &drain.Controls, "host/settings": &s, "host/orders": &orders}, "", func(c *apiclient.Client) (err error) {
			status := facts.Status{Pending: []string{"removal"}}
			if drain.Removal = orders.Action == plan.Remove; !drain.Removal {
				status.Pending = nil
				if err := call.Need(map[string]any{"host/status": &status}); err != nil {
					return err
				}
			}
			if len(status.Pending) == 0 {
				return nil
			}
			drain.Node, drain.Reason, drain.Dead = s.NodeName(), strings.Join(status.Pending, "; "), orders.Dead
			lost, err = drain.Run(call.Ctx, c)
			return err
		})
		return lost, err
	}))
}
