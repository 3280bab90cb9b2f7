package cluster

import (
	"pinion/pkg/cluster"
	"pinion/pkg/kube"
	"pinion/pkg/module"
	"pinion/pkg/plan"
	"pinion/pkg/settings"
)

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "default_network",
		Summary:     "Install the default pod network",
		Description: []string{"Applies flannel or custom_cni_manifests, as kube_network_plugin says. An adopted cluster's network is left as it is."},
		Examples:    "- name: Install the default network\n  pinion.cluster.default_network:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"run/plan", "run/settings", "host/settings"},
	}, func(call *module.Call, _ module.None) (module.None, error) {
		var p plan.Plan
		var run settings.Run
		var s settings.Host
		return module.None{}, onCluster(call, map[string]any{"run/plan": &p, "run/settings": &run, "host/settings": &s}, "install the default network", func(c *kube.Client) error {
			if p.Adopted {
				return nil
			}
			return cluster.ApplyDefaultNetwork(call.Ctx, c, s, run)
		})
	}))
}
