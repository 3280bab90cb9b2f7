package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
)

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "default_network",
		Summary:     "Install the default pod network",
		Description: []string{"Applies flannel or custom_cni_manifests, as kube_network_plugin says. An adopted cluster's network is left as it is."},
		Examples:    "- name: Install the default network\n  pinion.cluster.default_network:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"run/plan", "run/settings", "host/settings"},
	}, func(call *protocol.Call, _ protocol.None) (protocol.None, error) {
		var p plan.Plan
		var run settings.Run
		var s settings.Host
		return protocol.None{}, onCluster(call, map[string]any{"run/plan": &p, "run/settings": &run, "host/settings": &s}, "install the default network", func(c *apiclient.Client) error {
			if p.Adopted {
				return nil
			}
			return clusterops.ApplyDefaultNetwork(call.Ctx, c, s, run)
		})
	}))
}
