package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/plan"
)

type nodeReleaseInput struct {
	nodesInput
	Uncordon bool `json:"uncordon" doc:"Also lift the cordon that node_drain set, and wait until what it evicted is as available as before. An operator's own cordon stays."`

	Brief plan.Brief
}

var nodeReleaseModule = protocol.Define(protocol.Spec{
	Name:    "node_release",
	Summary: "Verify nodes and open them to pods",
	Description: []string{"Waits until each new or changed Node is Ready and shows its host's boot, kubelet, engine, cores, hugepages and VFs, and then lifts its startup taint.",
		"It first runs the SR-IOV device plugin where a node has pools, and removes it where none has."},
	HostsArgument: "nodes",
}, func(call *protocol.Call, in nodeReleaseInput) (none protocol.None, err error) {
	return none, onCluster(call, "", func(c *apiclient.Client) error {
		members := in.joined()
		if err := clusterops.Release(call.Ctx, c, members, in.Uncordon); err != nil || !in.Uncordon {
			return err
		}
		_, last := in.Statuses[in.Brief.LastDrain]
		return members.AwaitEvicted(call.Ctx, c, in.Brief.Controls.DrainRecoveryTimeout.Duration, last)
	})
})
