package node

import (
	"slices"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/records"
	"pinion/pkg/network/resolver"
)

type nodeLookupInput struct {
	Settings settings.Host
	Nodes    records.LookupNodes
}

var nodeLookupModule = protocol.Define(protocol.Spec{
	Name:        "node_lookup",
	Summary:     "Wait until the cluster's DNS answers a drained node",
	Description: []string{"Asks the server that kubelet gives to pods, which takes the node's rules for Services and its default network. It changes nothing."},
}, func(call *protocol.Call, in nodeLookupInput) (none protocol.None, err error) {
	if !slices.Contains(in.Nodes, in.Settings.NodeName()) {
		return none, nil
	}
	return none, resolver.AwaitClusterDNS(thisHost(call))
})
