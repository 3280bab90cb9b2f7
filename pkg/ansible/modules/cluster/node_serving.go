package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/lifecycle/records"
)

type nodeServingInput struct {
	nodesInput
	Brief plan.Brief
}

var nodeServingModule = protocol.Define(protocol.Spec{
	Name:          "node_serving",
	Summary:       "Wait for kube-proxy and the default network on drained nodes",
	Description:   []string{"Replaces a pod of either that is out of date there, unless the host is adopted. node_lookup comes next."},
	HostsArgument: "nodes",
}, func(call *protocol.Call, in nodeServingInput) (out struct{ LookUp records.LookupNodes }, err error) {
	out.LookUp = records.LookupNodes{}
	err = onCluster(call, "", func(c *apiclient.Client) error {
		nodes, err := in.joined().AwaitServing(call.Ctx, c, in.Brief.Controls.DrainChecksDNS)
		out.LookUp = append(out.LookUp, nodes...)
		return err
	})
	return out, err
})
