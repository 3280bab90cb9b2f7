package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
)

type nodesArgs struct {
	Nodes []string `json:"nodes" doc:"The inventory hosts to act on. Unset, they are all that this run has set up."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "node_labels",
		Summary:     "Label and taint Nodes",
		Description: []string{"Sets the engine labels from detection, and node_labels and node_taints from the inventory. It removes those that the inventory has dropped, and no others."},
		Examples:    "- name: Label the nodes\n  pinion.cluster.node_labels:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"all/settings", "all/status"},
	}, func(call *protocol.Call, args nodesArgs) (protocol.None, error) {
		members, err := joinedMembers(call, args.Nodes)
		if err != nil {
			return protocol.None{}, err
		}
		return protocol.None{}, onCluster(call, nil, "label the nodes", func(c *apiclient.Client) error { return clusterops.Label(call.Ctx, c, members) })
	}))
}
