package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/pinning"
	"pinion/pkg/host"
)

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "pinning_verify",
		Summary:     "Prove that a host runs the CPU pools of its settings",
		Description: []string{"Fails if the pinning agent is not running, or runs with other pools than the inventory asks for. Changes nothing."},
		Examples:    "- name: Verify the pools\n  pinion.cluster.pinning_verify:\n",
		Reads:       []string{"host/settings"},
	}, func(call *protocol.Call, _ protocol.None) (protocol.None, error) {
		var s settings.Host
		if err := call.Need(map[string]any{"host/settings": &s}); err != nil {
			return protocol.None{}, err
		}
		return protocol.None{}, pinning.Verify(host.New(call.Ctx, "/", call.Log), &s)
	}))
}
