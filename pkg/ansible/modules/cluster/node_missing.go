package cluster

import (
	"slices"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

type nodeMissingInput struct {
	Plan  plan.Plan
	Facts map[string]facts.Facts
}

type nodeMissingResult struct {
	Hosts []string `json:"hosts" doc:"The hosts that have joined and have no Node."`
}

var nodeMissingModule = protocol.Define(protocol.Spec{
	Name:        "node_missing",
	Summary:     "List the nodes that a restored cluster does not know",
	Description: []string{"Changes nothing. In check mode nothing has been restored, so the list is empty."},
}, func(call *protocol.Call, in nodeMissingInput) (nodeMissingResult, error) {
	result := nodeMissingResult{Hosts: []string{}}
	if call.Log.Check {
		return result, nil
	}
	err := onCluster(call, "", func(c *apiclient.Client) error {
		members, hostOf := clusterops.Members{}, map[string]string{}
		for name, node := range in.Plan.NodeNames {
			// A restore's own hosts are the control planes, but it takes the Nodes of all.
			if in.Facts[name].Joined && (in.Plan.Does().Restores || slices.Contains(in.Plan.Hosts, name)) {
				members[node], hostOf[node] = clusterops.Member{}, name
			}
		}
		missing, err := clusterops.Unregistered(call.Ctx, c, members)
		for _, node := range missing {
			result.Hosts = append(result.Hosts, hostOf[node])
		}
		return err
	})
	return result, err
})
