package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/config/live"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/hostsetup"
)

type takeoverHostInput struct {
	State string `json:"state" required:"true" choices:"compared,keyed,named,objects,retired" doc:"The step. A control plane gets its keys, and then Pinion's names in its certificate. One has kubeadm write the cluster's objects. retired ends the former API proxy."`
	briefing
	Keys kubeadm.Keys `optional:"true"`
}

var takeoverHostModule = protocol.Define(protocol.Spec{
	Name:        "takeover_host",
	Summary:     "Compare another installer's host, or take a step of its takeover",
	Description: []string{"node_setup and etcd_service do the rest."},
	Examples:    "- name: Compare\n  pinion.cluster.takeover_host:\n    state: compared\n",
}, func(call *protocol.Call, in takeoverHostInput) (out struct{ Found live.Differences }, err error) {
	h := thisHost(call)
	pass := hostsetup.Setup{Host: h, Settings: in.Settings, Facts: in.Facts, Orders: in.Orders}
	if in.State == "compared" {
		out.Found, err = pass.Compare()
		return out, err
	} else if err := h.Lock(); err != nil {
		return out, err
	}
	switch in.State {
	case "keyed":
		return out, kubeadm.ClaimKeys(h, in.Settings, in.Keys)
	case "named":
		return out, pass.Introduce()
	case "objects":
		return out, pass.TakeOverObjects()
	}
	return out, apiproxy.RetireFormer(h, in.Settings.Name)
})
