package node

import (
	"time"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/lifecycle/hostsetup"
)

var policyRulesModule = protocol.Define(protocol.Spec{
	Name:        "policy_rules",
	Summary:     "Delete the rules that the controller of NetworkPolicy has left",
	Description: []string{"Waits up to a minute for that controller to end. The rules of one that goes on running stay."},
}, locked(func(h *host.Host, _ *protocol.Call, _ struct{}) (none protocol.None, err error) {
	return none, hostsetup.ClearPolicyRules(h, time.Minute)
}))
