package hostsetup

import (
	"cmp"
	"time"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/install"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/setup"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/lifecycle/facts"
)

// Mend brings back a control plane that is down through a setting, and needs no API server. It does the least that
// will do, since the run holds no lock on the cluster yet. fault says why the API server stays down all the same.
// etcdServers are the members of an etcd that runs as a service.
func Mend(h *host.Host, s settings.Host, etcdServers []string) (fault, err error) {
	// The module of a killed playbook may still be rolling its change back.
	if err := h.Lock(); err != nil {
		return nil, err
	}
	if err := apiproxy.Revive(h); err != nil {
		h.Log.Warn("%s: %v", s.Name, err) // Where another control plane serves the run, the setup writes the proxy's files anew.
	}
	f := facts.Gather(h)
	if f.APIFault == "" || !f.Built || f.Restoring || f.Expired(time.Now()) {
		return nil, nil
	}
	s.KubeVersion = cmp.Or(install.Version(h, catalog.Kubelet), s.KubeVersion)
	s.IP, s.IP6 = cmp.Or(f.NodeIP, s.IP), cmp.Or(f.NodeIP6, s.IP6)
	if !f.Tuned {
		s.WithholdClusterTunings()
		s.WithholdOwnTunings()
	}
	n := Setup{Host: h, Settings: s, Facts: f, status: facts.Status{Joined: true, Engine: f.Engine}}
	n.Orders.Cluster.EtcdServers, n.Orders.KubeletPeers = etcdServers, kubelet.Peers(h)
	takenBack, err := h.EndTrials()
	if err != nil {
		return nil, err
	}
	if err := n.revive(takenBack); err != nil {
		return nil, n.giveUp(err)
	}
	patience := 15 * time.Second
	if h.Log.Changed() && h.Log.Check {
		return nil, nil // What the control plane would do then cannot be seen.
	} else if h.Log.Changed() {
		patience = host.TrialDeadline
	}
	return kubeadm.Mend(h, n.kubeadm(), patience)
}

// revive gives the engine and kubelet the inventory's settings if they are down, and restarts them on files that
// were taken back.
func (n *Setup) revive(takenBack bool) error {
	h, name, down := n.Host, n.status.Engine.Configured, n.status.Engine.Name == ""
	ours := n.Settings.DeployContainerEngine && engine.Named(name).Traits().Endpoint != ""
	if down && !ours {
		return nil
	}
	if down {
		if err := setup.Configure(h, n.Settings, name); err != nil {
			return err
		}
	}
	if ours && (down || takenBack) {
		if err := n.startEngine(name, false); err != nil {
			return err
		}
	}
	if takenBack { // A kubelet that has not reached an API server takes up a changed manifest only at its start.
		if err := kubelet.OweRestart(h); err != nil {
			return err
		}
	}
	if !kubelet.Works(h) {
		if err := n.configureKubelet(n.status.Engine); err != nil {
			return err
		}
	}
	return kubelet.Settle(h)
}
