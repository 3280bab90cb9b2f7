package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
)

type multusCanaryInput struct {
	Hosts []string `json:"hosts" required:"true" doc:"The inventory hosts whose live config is in place."`

	Settings *settings.Cluster
	Reports  map[string]*multusnode.Report
}

var multusCanaryModule = protocol.Define(protocol.Spec{
	Name:    "multus_canary",
	Summary: "Prove that the changed nodes give a pod its second interface",
	Description: []string{
		"Starts a short-lived pod on each node whose Multus has changed, and then retires the Multus that Pinion replaces there.",
		"A node that fails is reported by its own next multus_node task, so that the others finish.",
		"Warns of running pods on those nodes that lack a network they asked for.",
	},
	HostsArgument: "hosts",
}, multusCanary)

func multusCanary(call *protocol.Call, in multusCanaryInput) (out struct{ Reports map[string]*multusnode.Report }, err error) {
	r := multus.Request{Settings: in.Settings, Reports: in.Reports}
	c, err := apiclient.Connect(call.Log)
	if err != nil {
		return out, err
	}
	if err := multus.Prove(call.Ctx, c, r); err != nil {
		return out, err
	}
	out.Reports = r.Reports
	var changed []string
	for _, report := range r.Reports {
		if report.NeedsLastSteps && !report.Leaving {
			changed = append(changed, report.Node)
		}
	}
	lacking, err := multus.Audit(call.Ctx, c, changed)
	if len(lacking) > 0 {
		call.Log.Warn("%v", lacking)
	}
	return out, err
}
