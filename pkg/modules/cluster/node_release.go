package cluster

import (
	"pinion/pkg/cluster"
	"pinion/pkg/kube"
	"pinion/pkg/module"
)

type nodeReleaseArgs struct {
	nodesArgs
	Uncordon bool `json:"uncordon" doc:"Also lift the cordon that node_drain set. An operator's own cordon stays."`
}

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "node_release",
		Summary:     "Verify nodes and open them to pods",
		Description: []string{"Waits until each new or changed Node is Ready and shows its host's boot, kubelet, engine, cores and hugepages, and then lifts its startup taint."},
		Examples:    "- name: Open the nodes to pods\n  pinion.cluster.node_release:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"all/settings", "all/status"},
	}, func(call *module.Call, args nodeReleaseArgs) (module.None, error) {
		members, err := joinedMembers(call, args.Nodes)
		if err != nil {
			return module.None{}, err
		}
		return module.None{}, onCluster(call, nil, "", func(c *kube.Client) error { return cluster.Release(call.Ctx, c, members, args.Uncordon) })
	}))
}
