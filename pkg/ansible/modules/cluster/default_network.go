package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
)

type defaultNetworkInput struct {
	Plan     plan.Plan
	Run      settings.Run
	Settings settings.Cluster
}

var defaultNetworkModule = protocol.Define(protocol.Spec{
	Name:        "default_network",
	Summary:     "Install the default pod network",
	Description: []string{"Applies the network that kube_network_plugin names, or custom_cni_manifests. An adopted cluster's network is left as it is."},
}, func(call *protocol.Call, in defaultNetworkInput) (protocol.None, error) {
	return protocol.None{}, onCluster(call, "install the default network", func(c *apiclient.Client) error {
		if in.Plan.Adopted {
			return nil
		}
		return clusterops.ApplyDefaultNetwork(call.Ctx, c, in.Settings, in.Run)
	})
})
