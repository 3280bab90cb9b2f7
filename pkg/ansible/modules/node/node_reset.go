package node

import (
	"cmp"
	"strings"

	"pinion/pkg/ansible/protocol"
	setup "pinion/pkg/lifecycle/hostsetup"
)

type nodeResetResult struct {
	Left []string `json:"left" doc:"The files, firewall chains, engines and packages that stay. A warning names them too."`
}

var nodeResetModule = protocol.Define(protocol.Spec{
	Name:        "node_reset",
	Summary:     "Undo what Pinion did to a host",
	Description: []string{"Works from any half-built state. It takes only what Pinion or Kubernetes made, and lists what it left. An adopted host stays a node."},
}, func(call *protocol.Call, _ protocol.None) (nodeResetResult, error) {
	left, err := setup.Reset(thisHost(call))
	if len(left) > 0 {
		call.Log.Warn("%s keeps: %s", cmp.Or(call.HostName, "the host"), strings.Join(left, "; "))
	}
	return nodeResetResult{Left: append([]string{}, left...)}, err
})
