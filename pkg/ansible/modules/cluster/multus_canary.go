package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
)

type multusCanaryArgs struct {
	Hosts []string `json:"hosts" required:"true" doc:"The inventory hosts whose live config is in place."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:    "multus_canary",
		Summary: "Prove that the changed nodes give a pod its second interface",
		Description: []string{
			"Starts a short-lived pod on each node whose Multus has changed, and then retires the Multus that Pinion replaces there.",
			"A node that fails is reported by its own next multus_node task, so that the others finish.",
			"Warns of running pods on those nodes that lack a network they asked for.",
		},
		Examples: `- name: Verify the changed nodes
  pinion.cluster.multus_canary:
    hosts: "{{ ansible_play_batch }}"
`,
		Reads: []string{"host/settings", multusnode.ReportsRecord},
	}, multusCanary))
}

func multusCanary(call *protocol.Call, args multusCanaryArgs) (protocol.None, error) {
	r, err := multusRequest(call, args.Hosts)
	if err != nil {
		return protocol.None{}, err
	}
	c, err := apiclient.Connect(call.Log)
	if err != nil {
		return protocol.None{}, err
	}
	if err := multus.Prove(call.Ctx, c, r); err != nil {
		return protocol.None{}, err
	}
	call.Save(multusnode.ReportsRecord, r.Reports)
	var changed []string
	for _, report := range r.Reports {
		if report.Pending && !report.Leaving {
			changed = append(changed, report.Node)
		}
	}
	lacking, err := multus.Audit(call.Ctx, c, changed)
	if len(lacking) > 0 {
		call.Log.Warn("%v", lacking)
	}
	return protocol.None{}, err
}
