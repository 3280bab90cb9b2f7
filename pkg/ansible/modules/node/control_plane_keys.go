package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/plan"
)

type controlPlaneKeysArgs struct {
	Hosts []string `json:"hosts" required:"true" doc:"The control planes that join, or that restore a snapshot. No other host is sent the keys."`

	Plan plan.Plan `optional:"true"`
}

var controlPlaneKeysModule = protocol.Define(protocol.Spec{
	Name:        "control_plane_keys",
	Summary:     "Hand the cluster's keys to new control planes",
	Description: []string{"Runs on a control plane. The keys travel in the run's private records, and are never shown."},
	Examples:    "- name: Fetch the keys\n  pinion.cluster.control_plane_keys:\n    hosts: [cp2]\n  delegate_to: cp1\n",
}, func(call *protocol.Call, args controlPlaneKeysArgs) (out struct{ Keys map[string]kubeadm.Keys }, err error) {
	h := thisHost(call)
	keys, err := kubeadm.ReadJoinKeys(h)
	if err == nil && !args.Plan.Does().Restores {
		err = kubeadm.PrepareForJoins(h)
	}
	if err != nil && call.Log.Check {
		keys, err = kubeadm.Keys{}, nil // The cluster may be still to build.
	}
	out.Keys = map[string]kubeadm.Keys{}
	for _, name := range args.Hosts {
		out.Keys[name] = keys
	}
	return out, err
})
