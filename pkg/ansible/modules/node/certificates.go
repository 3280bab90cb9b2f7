package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/kubernetes/kubeadm"
)

type certificatesArgs struct {
	State string `json:"state" default:"renewed" choices:"renewed,issued,loaded" doc:"issued only writes the new certificates, loaded only restarts the components, and renewed does both."`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "certificates",
		Summary:     "Renew a control plane's certificates",
		Description: []string{"Renews them for a year under the same CA, expired or not, and restarts the components that hold the old ones. Each call renews."},
		Examples:    "- name: Renew\n  pinion.cluster.certificates:\n",
		Reads:       briefingRecords,
	}, func(call *protocol.Call, args certificatesArgs) (none protocol.None, err error) {
		b, err := brief(call)
		if err != nil {
			return none, err
		}
		if err := b.host.Lock(); err != nil {
			return none, err
		}
		if args.State != "loaded" {
			if err := kubeadm.IssueCertificates(b.host); err != nil || args.State == "issued" {
				return none, err
			}
		}
		return none, kubeadm.LoadCertificates(b.host, b.facts.Engine.Endpoint)
	}))
}
