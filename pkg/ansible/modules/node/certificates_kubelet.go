package node

import (
	"pinion/pkg/ansible/protocol"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/lifecycle/facts"
)

type kubeletCertificateArgs struct {
	State string `json:"state" required:"true" choices:"requested,signed,installed" doc:"requested and installed run on each node. signed runs between them, once, on a control plane."`
}

// kubeletCertificate is a node's old certificate and, once signed, its new one. Neither is a secret.
type kubeletCertificate struct {
	Node string `json:"node"`
	Old  []byte `json:"old"`
	New  []byte `json:"new"`
}

func init() {
	Modules.Add(protocol.Define(protocol.Spec{
		Name:        "kubelet_certificate",
		Summary:     "Renew the client certificate of a kubelet that cannot do so itself",
		Description: []string{"The cluster's CA signs the kubelet's name and public key for another year, with no API server. A kubelet that still rotates its own is left alone."},
		Examples:    "- name: Find the expired certificates\n  pinion.cluster.kubelet_certificate:\n    state: requested\n",
		Reads:       []string{"host/facts", "host/certificate", "all/expired"},
	}, func(call *protocol.Call, args kubeletCertificateArgs) (protocol.None, error) {
		h := host.New(call.Ctx, "/", call.Log)
		if args.State == "signed" {
			return protocol.None{}, signKubeletCertificates(call, h)
		}
		// A host without facts was not reached in preflight, so nothing has proved who it is.
		var f facts.Facts
		if _, err := call.Record("host/facts", &f); err != nil || !f.Joined {
			return protocol.None{}, err
		}
		if args.State == "requested" {
			if old := kubeadm.StuckKubeletCertificate(h); old != nil && f.Built {
				call.Save("host/expired", kubeletCertificate{Node: f.NodeName, Old: old})
			} else if old != nil {
				call.Log.Warn("%s: kubelet cannot renew its certificate. Fix: renew it with the tool that built the node", call.HostName)
			}
			return protocol.None{}, nil
		}
		var c kubeletCertificate
		signed, err := call.Record("host/certificate", &c)
		if err != nil || !f.Built {
			return protocol.None{}, err
		}
		if err := h.Lock(); err != nil {
			return protocol.None{}, err
		}
		if signed {
			if err := kubeadm.InstallKubeletCertificate(h, c.New); err != nil {
				return protocol.None{}, err
			}
		}
		return protocol.None{}, kubelet.Settle(h)
	}))
}

func signKubeletCertificates(call *protocol.Call, h *host.Host) error {
	certificates := map[string]*kubeletCertificate{}
	if _, err := call.Record("all/expired", &certificates); err != nil {
		return err
	}
	for _, c := range certificates {
		var err error
		if c.New, err = kubeadm.SignAgain(h, c.Node, c.Old); err != nil {
			return err
		}
	}
	call.Save("all/certificate", certificates)
	return nil
}
