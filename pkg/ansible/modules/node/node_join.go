package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
	setup "pinion/pkg/lifecycle/hostsetup"
)

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "node_join",
		Summary:     "Join a host to the cluster",
		Description: []string{"Runs kubeadm join with the token from join_token, which never reaches a command line. After a join that was cut short, node_setup has reset the host."},
		Examples:    "- name: Join\n  pinion.cluster.node_join:\n",
		Reads:       append([]string{"host/status", "host/keys", "run/ticket"}, briefingRecords...),
	}, func(call *protocol.Call, _ protocol.None) (none protocol.None, err error) {
		b, err := brief(call)
		if err != nil {
			return none, err
		}
		var status facts.Status
		var ticket kubeadm.Ticket
		var keys kubeadm.Keys
		needed := map[string]any{"host/status": &status, "run/ticket": &ticket}
		if b.settings.ControlPlane {
			needed["host/keys"] = &keys
		}
		if err := call.Need(needed); err != nil {
			return none, err
		}
		if err := b.host.Lock(); err != nil {
			return none, err
		}
		if err := kubeadm.Join(b.host, setup.Kubeadm(b.settings, b.facts, b.orders, status.Engine), ticket, keys); err != nil {
			return none, err
		}
		status.Joined = true
		call.Save("host/status", status)
		if b.settings.ControlPlane {
			err = kubeadm.AwaitAPI(b.host)
		}
		return none, err
	}))
}
