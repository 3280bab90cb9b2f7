package cluster

import (
	"errors"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
)

type multusTakeoverInput struct {
	State string   `json:"state" default:"fenced" choices:"fenced,restorable,restored" doc:"fenced starts a takeover. restorable checks that the way back is open, and restored takes it."`
	Hosts []string `json:"hosts" required:"true" doc:"The inventory hosts in the run."`

	Brief    plan.Brief
	Cluster  settings.Cluster
	Settings map[string]settings.Host
}

var multusTakeoverModule = protocol.Define(protocol.Spec{
	Name:    "multus_takeover",
	Summary: "Save and fence the Multus that Pinion replaces, or bring it back",
	Description: []string{
		"Saves each of Kubespray's or upstream's DaemonSets in a ConfigMap, and fences it so that nodes can leave it one at a time. No pod restarts.",
		"It must run before the engine labels are set. A Multus that another manager owns is left alone.",
	},
	HostsArgument: "hosts",
}, multusTakeover)

func multusTakeover(call *protocol.Call, in multusTakeoverInput) (out struct{ Survey *multusnode.Survey }, err error) {
	hosts, nodes, err := hostSettings(in.Settings, in.Hosts)
	if err != nil {
		return out, err
	}
	survey, err := takeoverStep(call, in.State, in.Cluster.Multus, hosts, nodes)
	survey.Built, out.Survey = !in.Brief.Adopted, &survey
	return out, err
}

func takeoverStep(call *protocol.Call, state string, s settings.Multus, hosts []settings.Host, nodes []string) (multusnode.Survey, error) {
	c, err := apiclient.Connect(call.Log)
	switch {
	case errors.Is(err, apiclient.ErrNoCluster) && call.Log.Check && state == "fenced":
		return multusnode.Survey{Isolated: s.MultusNamespaceIsolation == nil || *s.MultusNamespaceIsolation}, nil
	case err != nil:
		return multusnode.Survey{}, err
	case state == "restorable":
		return multusnode.Survey{Replaceable: true}, multus.CheckRestore(call.Ctx, c, nodes)
	case state == "restored":
		return multusnode.Survey{Replaceable: true}, multus.Restore(call.Ctx, c, s.MultusTimeout.Duration)
	case !s.KubeNetworkPluginMultus:
		return multus.Survey(call.Ctx, c)
	}
	var problems problem.List
	for _, host := range hosts {
		problems = append(problems, multus.CheckPatch(host)...)
	}
	if len(problems) > 0 {
		return multusnode.Survey{}, problems
	}
	isolated, err := multus.Isolated(call.Ctx, c, s)
	if err != nil {
		return multusnode.Survey{}, err
	}
	survey, err := multus.Fence(call.Ctx, c, nodes)
	survey.Isolated = isolated
	return survey, err
}
