package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/lifecycle/facts"
)

type certificatesInput struct {
	State string `json:"state" default:"renewed" choices:"renewed,issued,loaded" doc:"issued only writes the new certificates, loaded only restarts the components, and renewed does both."`

	Facts facts.Facts
}

var certificatesModule = protocol.Define(protocol.Spec{
	Name:        "certificates",
	Summary:     "Renew a control plane's certificates",
	Description: []string{"Renews them for a year under the same CA, expired or not, and restarts the components that hold the old ones. Each call renews."},
}, locked(func(h *host.Host, _ *protocol.Call, in certificatesInput) (none protocol.None, err error) {
	if in.State != "loaded" {
		if err := kubeadm.IssueCertificates(h); err != nil || in.State == "issued" {
			return none, err
		}
	}
	return none, kubeadm.LoadCertificates(h, in.Facts.Engine.Endpoint)
}))
