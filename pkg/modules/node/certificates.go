package node

import (
	"pinion/pkg/kubeadm"
	"pinion/pkg/module"
)

func init() {
	Modules.Add(module.Define(module.Spec{
		Name:        "certificates",
		Summary:     "Renew a control plane's certificates",
		Description: []string{"Renews them for a year under the same CA, and restarts the components that hold the old ones. Each call renews."},
		Examples:    "- name: Renew\n  pinion.cluster.certificates:\n",
		Reads:       briefingRecords,
	}, func(call *module.Call, _ module.None) (none module.None, err error) {
		b, err := brief(call)
		if err != nil {
			return none, err
		}
		if err := b.host.Lock(); err != nil {
			return none, err
		}
		return none, kubeadm.RenewCertificates(b.host, b.facts.Engine.Endpoint)
	}))
}
