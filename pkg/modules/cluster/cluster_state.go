package cluster

import (
	"pinion/pkg/cluster"
	"pinion/pkg/facts"
	"pinion/pkg/kube"
	"pinion/pkg/module"
	"pinion/pkg/multus"
	"pinion/pkg/plan"
	"pinion/pkg/settings"
)

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "cluster_state",
		Summary:     "Read what a plan needs of the cluster",
		Description: []string{"Reads the version, the Nodes, the lock, and what stands in Multus's way. It changes nothing."},
		Examples:    "- name: Look at the cluster\n  pinion.cluster.cluster_state:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"run/plan", "run/settings", "host/settings", "all/facts"},
	}, func(call *module.Call, _ module.None) (none module.None, err error) {
		var p plan.Plan
		var run settings.Run
		var s settings.Host
		var hosts map[string]facts.Facts
		if err := call.Need(map[string]any{"run/plan": &p, "run/settings": &run, "host/settings": &s, "all/facts": &hosts}); err != nil {
			return none, err
		}
		var state plan.Cluster
		var c *kube.Client
		// A kubeconfig that an interrupted init left behind leads to no cluster.
		if hosts[p.APIHost].ControlPlane {
			if c, err = kube.Connect(call.Log); err != nil {
				return none, err
			}
			if state, err = cluster.State(call.Ctx, c); err != nil {
				return none, err
			}
		}
		state.Problems, err = multus.Preflight(call.Ctx, c, s, run)
		call.Save("run/cluster", state)
		return none, err
	}))
}
