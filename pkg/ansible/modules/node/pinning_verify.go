package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/pinning"
)

var pinningVerifyModule = protocol.Define(protocol.Spec{
	Name:        "pinning_verify",
	Summary:     "Prove that a host runs the CPU pools of its settings",
	Description: []string{"Fails if the pinning agent is not running, or runs with other pools than the inventory asks for. Changes nothing."},
}, func(call *protocol.Call, in struct{ Settings settings.Host }) (protocol.None, error) {
	return protocol.None{}, pinning.Verify(thisHost(call), &in.Settings)
})
