package node

import (
	"strings"

	"pinion/pkg/ansible/protocol"
	"pinion/pkg/network/sriov"
)

type sriovPortsResult struct {
	Report    string `json:"report" doc:"A table of the ports, and then the variables."`
	Variables string `json:"variables" doc:"YAML with a pool and a network for each port that the host does not use itself."`
}

var sriovPortsModule = protocol.Define(protocol.Spec{
	Name:        "sriov_ports",
	Summary:     "List a host's ports that have SR-IOV",
	Description: []string{"Also suggests sriov_pools and multus_networks for them. It needs no cluster and changes nothing."},
}, func(call *protocol.Call, _ struct{}) (sriovPortsResult, error) {
	table, variables := sriov.Survey(thisHost(call))
	return sriovPortsResult{strings.TrimSpace(table + "\n" + variables), variables}, nil
})
