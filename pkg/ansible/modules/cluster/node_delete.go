package cluster

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/clusterops"
)

var nodeDeleteModule = protocol.Define(protocol.Spec{
	Name:        "node_delete",
	Summary:     "Delete a Node",
	Description: []string{"Acts for the task's host, which it does not contact."},
	Examples:    "- name: Delete the Node\n  pinion.cluster.node_delete:\n  delegate_to: cp1\n",
}, func(call *protocol.Call, in struct{ Settings settings.Host }) (none protocol.None, err error) {
	return none, onCluster(call, "", func(c *apiclient.Client) error { return clusterops.Delete(call.Ctx, c, in.Settings.NodeName()) })
})
