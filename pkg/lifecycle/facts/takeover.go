package facts

import (
	"strings"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/staticpod"
)

// AsTakenOver describes another installer's host as if it were Pinion's, so that it meets every check that one would.
func (f Facts) AsTakenOver(h *host.Host, s settings.Host) Facts {
	if f.Member == nil && s.Etcd {
		f.Member = member.Foreign(h, s.Name)
		f.Foreign = f.Member != nil
	}
	if f.Adopted() {
		f.Foreign, f.Built = true, true
	}
	// The tunings were in force under the other installer.
	f.Tuned, f.Kubespray = f.Tuned || f.Built, false
	f.Renews = f.Renews || h.Unit(RenewalJob+".timer").Enabled
	if server := staticpod.Read(h, staticpod.APIServer); f.ControlPlane && !f.StackedEtcd && f.EtcdServers == nil {
		f.EtcdServers = strings.Split(server.Flags()["etcd-servers"], ",")
		f.EtcdCA = identity.ClusterID([]byte(h.Text(server.HostPath("etcd-cafile"))))
	}
	return f
}

// RenewalJob names Kubespray's units for auto_renew_certificates.
const RenewalJob = "k8s-certs-renew"
