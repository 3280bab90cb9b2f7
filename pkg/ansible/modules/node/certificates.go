package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/care"
	"pinion/pkg/kubernetes/etcd/etcdpki"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/staticpod"
)

type certificatesInput struct {
	State string `json:"state" default:"renewed" choices:"renewed,issued,loaded,due" doc:"issued only writes the new certificates, loaded only restarts the components, and renewed does both. due does both if 90 days or fewer are left, once no other control plane is at it."`
}

var certificatesModule = protocol.Define(protocol.Spec{
	Name:        "certificates",
	Summary:     "Renew the certificates of a control plane or a host of etcd",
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
		if err := member.Renew(h, etcdpki.Life); err != nil {
			return none, err
		}
	}
	if member.DataDir(h) != "" && !staticpod.ReadEvenIfStopped(h, staticpod.APIServer).Exists() {
		return none, nil // The host is no control plane.
	}
	if in.State != "loaded" {
		if err := kubeadm.IssueCertificates(h); err != nil || in.State == "issued" {
			return none, err
		}
	}
	return none, care.LoadCertificates(h)
})
