package node

import (
	"pinion/pkg/host"
	"pinion/pkg/module"
	setup "pinion/pkg/node"
)

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "node_reset",
		Summary:     "Undo what Pinion did to a host",
		Description: []string{"Works from any half-built state. Other firewall rules, an engine that was there before, and users' files stay, and an adopted host stays a node."},
		Examples:    "- name: Reset\n  pinion.cluster.node_reset:\n",
	}, func(call *module.Call, _ module.None) (module.None, error) {
		return module.None{}, setup.Reset(host.New(call.Ctx, "/", call.Log))
	}))
}
