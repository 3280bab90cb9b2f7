package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/records"
)

type kubeletCertificateInput struct {
	State string `json:"state" required:"true" choices:"requested,installed" doc:"The step. kubelet_certificate_sign runs between the two."`

	// A host without facts was not reached in preflight, so nothing has proved who it is.
	Facts  facts.Facts               `optional:"true"`
	Signed records.SignedCertificate `optional:"true"`
}

type expiredCertificates struct {
	Expired map[string]records.ExpiredCertificate `optional:"true"`
}

var kubeletCertificateModule = protocol.Define(protocol.Spec{
	Name:        "kubelet_certificate",
	Summary:     "Renew the client certificate of a kubelet that cannot do so itself",
	Description: []string{"Needs no API server. A kubelet that still rotates its own is left alone."},
	Examples:    "- name: Find the expired certificates\n  pinion.cluster.kubelet_certificate:\n    state: requested\n",
}, kubeletCertificate)

var kubeletCertificateSignModule = protocol.Define(protocol.Spec{
	Name:        "kubelet_certificate_sign",
	Summary:     "Sign the certificates that kubelet_certificate has found",
	Description: []string{"Runs on a control plane. The cluster's CA signs each kubelet's name and public key for another year."},
	Examples:    "- name: Sign them again\n  pinion.cluster.kubelet_certificate_sign:\n  run_once: true\n  delegate_to: cp1\n",
}, signCertificates)

func kubeletCertificate(call *protocol.Call, in kubeletCertificateInput) (out struct{ Expired *records.ExpiredCertificate }, err error) {
	h := thisHost(call)
	if in.Facts.Joined && in.State == "requested" {
		if old := kubeadm.StuckKubeletCertificate(h); old != nil && in.Facts.Built {
			out.Expired = &records.ExpiredCertificate{Node: in.Facts.NodeName, PEM: old}
		} else if old != nil {
			call.Log.Warn("%s: kubelet cannot renew its certificate. Fix: renew it with the tool that built the node", call.HostName)
		}
		return out, nil
	}
	if !in.Facts.Joined || !in.Facts.Built {
		return out, nil
	}
	if err := h.Lock(); err != nil {
		return out, err
	}
	if in.Signed != nil {
		if err := kubeadm.InstallKubeletCertificate(h, in.Signed); err != nil {
			return out, err
		}
	}
	return out, kubelet.Settle(h)
}

func signCertificates(call *protocol.Call, in expiredCertificates) (out struct {
	Signed map[string]records.SignedCertificate
}, err error) {
	signed := map[string]records.SignedCertificate{}
	for name, c := range in.Expired {
		if signed[name], err = kubeadm.SignAgain(thisHost(call), c.Node, c.PEM); err != nil {
			return out, err
		}
	}
	out.Signed = signed
	return out, nil
}
