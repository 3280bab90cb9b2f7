package cluster

import (
	"strings"

	"pinion/pkg/cluster"
	"pinion/pkg/facts"
	"pinion/pkg/kube"
	"pinion/pkg/module"
	"pinion/pkg/plan"
	"pinion/pkg/settings"
)

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "node_drain",
		Summary:     "Cordon and drain a node",
		Description: []string{"Acts for the task's host, under the drain_* variables, if it has changes pending or is being removed. The Node records that the cordon is Pinion's."},
		Examples:    "- name: Drain\n  pinion.cluster.node_drain:\n  delegate_to: cp1\n",
		Reads:       []string{"run/settings", "host/settings", "host/orders", "host/status"},
	}, func(call *module.Call, _ module.None) (module.None, error) {
		var s settings.Host
		var orders plan.Orders
		var drain cluster.Drain
		return module.None{}, onCluster(call, map[string]any{"run/settings": &drain.Controls, "host/settings": &s, "host/orders": &orders}, "", func(c *kube.Client) error {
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
			return drain.Run(call.Ctx, c)
		})
	}))
}
