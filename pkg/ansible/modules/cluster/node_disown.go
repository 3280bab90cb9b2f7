package cluster

import (
	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
	"pinion/pkg/network/sriov/plugin"
)

type nodeDisownInput struct {
	State string   `json:"state" required:"true" choices:"surveyed,handed_back,left,forgotten" doc:"The step. surveyed changes nothing, handed_back starts the Multus that Pinion replaced, left stops Pinion's, and forgotten follows node_reset."`
	Hosts []string `json:"hosts" required:"true" doc:"The inventory hosts that are being reset."`

	Settings map[string]settings.Host
	Facts    map[string]facts.Facts
}

type nodeDisownOutput struct {
	Returning []string `json:"returning" doc:"The hosts that get the replaced Multus back, for surveyed."`

	Survey *multusnode.Survey
}

var nodeDisownModule = protocol.Define(protocol.Spec{
	Name:    "node_disown",
	Summary: "Take Pinion off the Nodes of an adopted cluster",
	Description: []string{
		"Brings back the Multus that Pinion replaced, and removes Pinion's labels, annotations, taints, resources and condition.",
		"With the last Node go Pinion's Multus, its whereabouts and the declared networks. reset.yml calls the steps in their order.",
	},
	Examples: `- name: Forget the nodes that were reset
  pinion.cluster.node_disown:
    state: forgotten
    hosts: "{{ ansible_play_batch }}"
`,
	HostsArgument: "hosts",
}, nodeDisown)

func nodeDisown(call *protocol.Call, in nodeDisownInput) (result nodeDisownOutput, err error) {
	hosts, nodes, err := hostSettings(in.Settings, in.Hosts)
	if err != nil {
		return result, err
	}
	hostOf := map[string]string{}
	for i, node := range nodes {
		hostOf[node] = in.Hosts[i]
	}
	result.Returning = []string{}
	err = onCluster(call, "", func(c *apiclient.Client) error {
		d, err := multus.Depart(call.Ctx, c, func(node *corev1.Node) bool {
			name, inRun := hostOf[node.Name]
			if in.State != "forgotten" {
				// A host that Pinion built stops being a node, and must not start another Multus before that.
				return inRun && in.Facts[name].Adopted()
			}
			// A bare host is not the machine behind a Node that is Ready.
			return inRun && (in.Facts[name].Joined || apiclient.NodeReady(node) != nil)
		})
		if err != nil {
			return err
		}
		switch in.State {
		case "surveyed":
			for _, node := range d.Returning() {
				result.Returning = append(result.Returning, hostOf[node])
			}
			result.Survey = &multusnode.Survey{Replaceable: len(result.Returning) > 0}
			return nil
		case "handed_back":
			return d.HandBack(call.Ctx)
		}
		if err := d.Leave(call.Ctx); err != nil {
			return err
		}
		if in.State == "left" {
			return d.Await(call.Ctx, hosts[0].MultusTimeout.Duration)
		}
		for _, node := range d.Nodes() {
			if err := clusterops.Forget(call.Ctx, c, node); err != nil {
				return err
			}
		}
		_, err = plugin.RemoveUnused(call.Ctx, c)
		return err
	})
	return result, err
}
