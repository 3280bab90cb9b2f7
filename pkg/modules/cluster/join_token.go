package cluster

import (
	"slices"
	"time"

	"pinion/pkg/cluster"
	"pinion/pkg/kube"
	"pinion/pkg/kubeadm"
	"pinion/pkg/module"
	"pinion/pkg/plan"
)

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "join_token",
		Summary:     "Admit the hosts that are to join",
		Description: []string{"Creates a short-lived token for node_join, which is never shown. It also deletes the Node that a join left when it was cut short."},
		Examples:    "- name: Admit the new hosts\n  pinion.cluster.join_token:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"run/plan", "run/cluster"},
	}, func(call *module.Call, _ module.None) (module.None, error) {
		var p plan.Plan
		var state plan.Cluster
		var ticket kubeadm.Ticket
		err := onCluster(call, map[string]any{"run/plan": &p, "run/cluster": &state}, "create a join token", func(c *kube.Client) (err error) {
			// A new cluster has had no lock so far.
			if err := cluster.Lock(call.Ctx, c, p); err != nil {
				return err
			}
			for _, name := range slices.Concat(p.JoinControlPlanes, p.JoinWorkers) {
				if _, left := state.Nodes[p.NodeNames[name]]; left {
					if err := cluster.Delete(call.Ctx, c, p.NodeNames[name]); err != nil {
						return err
					}
				}
			}
			ttl := 10*time.Minute + time.Duration(len(p.JoinControlPlanes))*2*time.Minute + time.Duration(len(p.JoinWorkers))*2*time.Second
			ticket, err = cluster.NewTicket(call.Ctx, c, p.JoinServer, ttl)
			return err
		})
		call.Save("run/ticket", ticket)
		return module.None{}, err
	}))
}
