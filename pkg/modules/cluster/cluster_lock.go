package cluster

import (
	"pinion/pkg/cluster"
	"pinion/pkg/kube"
	"pinion/pkg/module"
	"pinion/pkg/plan"
)

type clusterLockArgs struct {
	State string `json:"state" default:"held" choices:"held,released" doc:"Whether this run holds the cluster."`
}

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "cluster_lock",
		Summary:     "Keep two runs off one cluster",
		Description: []string{"The lock is the Lease kube-system/pinion-run. A run that finds it held stops, and names the holder. Releasing it also deletes the join tokens."},
		Examples:    "- name: Take the lock\n  pinion.cluster.cluster_lock:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"run/plan"},
	}, func(call *module.Call, args clusterLockArgs) (module.None, error) {
		var p plan.Plan
		return module.None{}, onCluster(call, map[string]any{"run/plan": &p}, "", func(c *kube.Client) error {
			if args.State == "held" {
				return cluster.Lock(call.Ctx, c, p)
			}
			if err := cluster.DropTickets(call.Ctx, c); err != nil {
				return err
			}
			return cluster.Unlock(call.Ctx, c, p)
		})
	}))
}
