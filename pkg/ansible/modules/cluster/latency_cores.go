package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
)

type latencyCoresInput struct {
	State string `json:"state" default:"held" choices:"held,released" doc:"Whether the test is about to start, or over."`

	Settings settings.Host
}

var latencyCoresModule = protocol.Define(protocol.Spec{
	Name:        "latency_cores",
	Summary:     "Take a node's free exclusive cores for a latency test",
	Description: []string{"Idle pods in kube-system get them from kubelet, so that no other pod does meanwhile."},
}, func(call *protocol.Call, in latencyCoresInput) (none protocol.None, err error) {
	c, err := apiclient.Connect(call.Log)
	switch {
	case err != nil, call.Log.Check:
		return none, err
	case in.State == "held":
		return none, clusterops.HoldFreeCores(call.Ctx, c, in.Settings)
	}
	return none, clusterops.ReleaseCores(call.Ctx, c, in.Settings.NodeName())
})
