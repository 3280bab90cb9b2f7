package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/care"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/kubeadm"
)

type certificatesInput struct {
	State string `json:"state" default:"renewed" choices:"renewed,issued,loaded,due" doc:"issued only writes the new certificates, loaded only restarts the components, and renewed does both. due does both if 90 days or fewer are left, once no other control plane is at it."`
}

var certificatesModule = protocol.Define(protocol.Spec{
	Name:        "certificates",
	Summary:     "Renew a control plane's certificates",
	Description: []string{"Renews them for a year under the same CA, expired or not, and restarts the components that hold the old ones."},
}, func(call *protocol.Call, in certificatesInput) (none protocol.None, err error) {
	h := thisHost(call)
	if in.State == "due" {
		return none, care.Renew(h)
	}
	if err := h.Lock(); err != nil {
		return none, err
	}
	if in.State != "loaded" {
		if err := kubeadm.IssueCertificates(h); err != nil || in.State == "issued" {
			return none, err
		}
	}
	return none, kubeadm.LoadCertificates(h, engine.Detect(h).Endpoint)
})
