package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubevip"
	"pinion/pkg/lifecycle/facts"
	setup "pinion/pkg/lifecycle/hostsetup"
)

type nodeJoinInput struct {
	briefing
	Status      facts.Status
	Credentials kubeadm.JoinCredentials
	Keys        kubeadm.Keys `optional:"true"`
}

var nodeJoinModule = protocol.Define(protocol.Spec{
	Name:        "node_join",
	Summary:     "Join a host to the cluster",
	Description: []string{"Runs kubeadm join with the token from join_token, which never reaches a command line. After a join that was cut short, node_setup has reset the host."},
}, locked(func(h *host.Host, _ *protocol.Call, in nodeJoinInput) (out struct{ Status *facts.Status }, err error) {
	if in.Settings.ControlPlane && in.Keys == nil {
		return out, protocol.MissingRecord[kubeadm.Keys]()
	}
	node := setup.Kubeadm(in.Settings, in.Facts, in.Orders, in.Status.Engine)
	if err := kubeadm.Join(h, node, in.Credentials, in.Keys); err != nil {
		return out, err
	}
	if in.Status.Joined, out.Status = true, &in.Status; !in.Settings.ControlPlane {
		return out, nil
	}
	if err := kubeadm.AwaitAPI(h); err != nil {
		return out, err
	}
	return out, kubevip.Apply(h, node)
}))
