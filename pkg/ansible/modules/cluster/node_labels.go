package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
)

var nodeLabelsModule = protocol.Define(protocol.Spec{
	Name:          "node_labels",
	Summary:       "Label and taint Nodes",
	Description:   []string{"Sets the engine labels from detection, and node_labels and node_taints from the inventory. It removes those that the inventory has dropped, and no others."},
	HostsArgument: "nodes",
}, func(call *protocol.Call, in nodesInput) (none protocol.None, err error) {
	return none, onCluster(call, "label the nodes", func(c *apiclient.Client) error { return clusterops.Label(call.Ctx, c, in.joined()) })
})
