package cluster

import (
	"slices"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

type nodeMissingResult struct {
	Hosts []string `json:"hosts" doc:"The hosts that have joined and have no Node."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "node_missing",
		Summary:     "List the nodes that a restored cluster does not know",
		Description: []string{"Changes nothing. In check mode nothing has been restored, so the list is empty."},
		Examples:    "- name: Find the nodes without a Node\n  pinion.cluster.node_missing:\n  run_once: true\n  delegate_to: cp1\n",
		Reads:       []string{"run/plan", "all/facts"},
	}, func(call *protocol.Call, _ protocol.None) (nodeMissingResult, error) {
		var p plan.Plan
		var found map[string]facts.Facts
		result := nodeMissingResult{Hosts: []string{}}
		if call.Log.Check {
			return result, nil
		}
		err := onCluster(call, map[string]any{"run/plan": &p, "all/facts": &found}, "", func(c *apiclient.Client) error {
			members, hostOf := clusterops.Members{}, map[string]string{}
			for name, node := range p.NodeNames {
				// A restore's own hosts are the control planes, but it takes the Nodes of all.
				if found[name].Joined && (p.Action == plan.Restore || slices.Contains(p.Hosts, name)) {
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
	}))
}
