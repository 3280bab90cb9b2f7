package cluster

import (
	"pinion/pkg/addon"
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
)

var defaultNetworkModule = protocol.Define(protocol.Spec{
	Name:        "default_network",
	Summary:     "Install the default pod network",
	Description: []string{"Applies the network that kube_network_plugin names, or custom_cni_manifests, and node-local DNS. An adopted cluster's network is left as it is."},
}, func(call *protocol.Call, in addonInput) (protocol.None, error) {
	return protocol.None{}, onCluster(call, "install the default network", func(c *apiclient.Client) error {
		if in.Plan.Adopted {
			return nil
		}
		if err := clusterops.ApplyDefaultNetwork(call.Ctx, c, in.Settings, in.Run); err != nil {
			return err
		}
		return in.apply(call, c, nil, addon.Network, addon.DNS)
	})
})
