package cluster

import (
	"pinion/pkg/cluster"
	"pinion/pkg/kube"
	"pinion/pkg/module"
	"pinion/pkg/settings"
)

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "node_delete",
		Summary:     "Delete a Node",
		Description: []string{"Acts for the task's host, which it does not contact."},
		Examples:    "- name: Delete the Node\n  pinion.cluster.node_delete:\n  delegate_to: cp1\n",
		Reads:       []string{"host/settings"},
	}, func(call *module.Call, _ module.None) (module.None, error) {
		var s settings.Host
		return module.None{}, onCluster(call, map[string]any{"host/settings": &s}, "", func(c *kube.Client) error { return cluster.Delete(call.Ctx, c, s.NodeName()) })
	}))
}
