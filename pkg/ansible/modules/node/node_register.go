package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/network/defaultnet"
)

var nodeRegisterModule = protocol.Define(protocol.Spec{
	Name:        "node_register",
	Summary:     "Bring back the Node of a host that a restored cluster does not know",
	Description: []string{"Restarts kubelet and drops the default network's bridge, so it is only for a node whose pods the cluster no longer has."},
	Examples:    "- name: Register again\n  pinion.cluster.node_register:\n  delegate_to: w4\n",
}, locked(func(h *host.Host, _ *protocol.Call, _ protocol.None) (none protocol.None, err error) {
	if err := defaultnet.ForgetSubnet(h); err != nil {
		return none, err
	}
	return none, kubeadm.Register(h)
}))
