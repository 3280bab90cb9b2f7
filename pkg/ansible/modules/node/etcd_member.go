package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/etcd"
)

type etcdMemberArgs struct {
	State string `json:"state" default:"absent" choices:"absent,removable" doc:"removable only checks that etcd would keep its quorum."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "etcd_member",
		Summary:     "Take a control plane out of etcd",
		Description: []string{"Acts for the task's host, delegated to a control plane that stays. It refuses when the other members could not form a quorum."},
		Examples:    "- name: Leave etcd\n  pinion.cluster.etcd_member:\n  delegate_to: cp2\n",
		Reads:       []string{"host/settings"},
	}, func(call *protocol.Call, args etcdMemberArgs) (none protocol.None, err error) {
		var s settings.Host
		if err := call.Need(map[string]any{"host/settings": &s}); err != nil || !s.ControlPlane {
			return none, err
		}
		return none, etcd.RemoveMember(host.New(call.Ctx, "/", call.Log), s.NodeName(), s.IP, args.State == "removable")
	}))
}
