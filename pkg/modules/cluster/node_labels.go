package cluster

import (
	"pinion/pkg/cluster"
	"pinion/pkg/kube"
	"pinion/pkg/module"
)

type nodesArgs struct {
	Nodes []string `json:"nodes" doc:"The inventory hosts to act on. Unset, they are all that this run has set up."`
}

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "node_labels",
		Summary:     "Label and taint Nodes",
		Description: []string{"Sets the engine labels from detection, and node_labels and node_taints from the inventory. It removes those that the inventory has dropped, and no others."},
		Examples:    "- name: Label the nodes\n  pinion.cluster.node_labels:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"all/settings", "all/status"},
	}, func(call *module.Call, args nodesArgs) (module.None, error) {
		members, err := joinedMembers(call, args.Nodes)
		if err != nil {
			return module.None{}, err
		}
		return module.None{}, onCluster(call, nil, "label the nodes", func(c *kube.Client) error { return cluster.Label(call.Ctx, c, members) })
	}))
}
