package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/lifecycle/plan"
)

type etcdMemberInput struct {
	State string `json:"state" default:"absent" choices:"absent,removable" doc:"removable only checks that etcd would keep its quorum."`

	Settings settings.Host
	Orders   plan.Orders `optional:"true"`
}

var etcdMemberModule = protocol.Define(protocol.Spec{
	Name:        "etcd_member",
	Summary:     "Take a host out of etcd",
	Description: []string{"Acts for the task's host, delegated to a control plane that stays. It refuses when the other members could not form a quorum."},
	Examples:    "- name: Leave etcd\n  pinion.cluster.etcd_member:\n  delegate_to: cp2\n",
}, func(call *protocol.Call, in etcdMemberInput) (none protocol.None, err error) {
	if m := in.Orders.Member; m != nil {
		return none, etcd.RemoveMember(thisHost(call), in.Settings.Name, m.Advertised, in.State == "removable")
	} else if !in.Settings.ControlPlane || in.Orders.Cluster.EtcdServers != nil {
		return none, nil
	}
	return none, etcd.RemoveMember(thisHost(call), in.Settings.NodeName(), in.Settings.IP, in.State == "removable")
})
