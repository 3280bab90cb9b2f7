package hostsetup

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/live"
	"pinion/pkg/cpu/pinning"
	"pinion/pkg/host"
	"pinion/pkg/host/install"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/setup"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/lifecycle/facts"
)

// Compare lists what a takeover would change or lose of the host's settings. It changes nothing.
func (n *Setup) Compare() (found live.Differences, err error) {
	h, s := n.Host.DryRun(), n.Settings
	if n.Orders.Member != nil {
		found = n.Member().Compare()
	}
	if s.EtcdOnly() {
		return found, nil
	}
	n.status.Engine = n.Facts.Engine
	parts := []func() (live.Differences, error){n.comparePrograms, func() (live.Differences, error) {
		s, node, err := n.describeKubelet(h, n.Facts.Engine)
		if err != nil {
			return nil, err
		}
		return ofEachNode(kubelet.Compare(h, s, node))
	}}
	if n.claimsEngine() {
		parts = append(parts, func() (live.Differences, error) { return ofEachNode(engine.Named(n.Orders.Engine).Compare(h, s)) })
	}
	if s.ControlPlane {
		parts = append(parts, func() (live.Differences, error) { return kubeadm.Compare(h, n.kubeadm()) })
	}
	if n.Orders.Leads {
		parts = append(parts, func() (live.Differences, error) { return kubeadm.CompareObjects(h, n.kubeadm()) })
	}
	for _, part := range parts {
		more, err := part()
		if found = append(found, more...); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func ofEachNode(found live.Differences, err error) (live.Differences, error) {
	for i := range found {
		found[i].OfEachNode = true
	}
	return found, err
}

func (n *Setup) claimsEngine() bool {
	return n.Settings.DeployContainerEngine && !n.Host.HasRun(engine.Named(n.Orders.Engine).Traits().Unit)
}

// comparePrograms finds those that the next upgrade would take back to an older version.
func (n *Setup) comparePrograms() (found live.Differences, err error) {
	files, _ := n.Settings.CatalogWith(n.Orders.Engine).Files(n.Facts.Arch) // Preflight reports a sum that is missing.
	for _, file := range files {
		have, unknown := version.ParseGeneric(install.Found(n.Host, file.Component))
		wanted, err := version.ParseGeneric(file.Version)
		if variable := catalog.Named(file.Component).VersionVariable; unknown == nil && err == nil && have.GreaterThan(wanted) && !n.Settings.IsSet(variable) {
			found = append(found, live.Difference{Part: file.Component, Setting: "version", Live: have.String(), Wanted: file.Version, Fate: live.Lost,
				Keep: map[string]any{variable: have.String()}})
		}
	}
	return found, nil
}

// claimPrograms ends with the record of the host's origin, which makes it Pinion's.
func (n *Setup) claimPrograms() error {
	h, s, d := n.Host, n.Settings, engine.Named(n.Orders.Engine)
	files, _ := install.Wanted(h, s, n.Orders.Engine, n.Facts.Arch) // As above.
	for _, file := range files {
		if err := install.Claim(h, file); err != nil {
			return err
		}
	}
	if n.claimsEngine() {
		if err := d.Claim(h.As(d.Traits().Owner()), s); err != nil {
			return err
		}
	}
	if err := n.claimCredentials(); err != nil {
		return err
	}
	if err := n.claimOrigin(); err != nil || !s.DeployContainerEngine {
		return err
	}
	if err := setup.Configure(h, s, n.Orders.Engine); err != nil {
		return err
	}
	return pinning.KeepShim(h, n.Orders.Engine)
}

// claimCredentials has a reset take the keys with which Kubespray's hosts reach etcd, and its copies of their kubeconfigs.
func (n *Setup) claimCredentials() error {
	h := n.Host.As("takeover")
	return h.Claim(slices.Concat(h.List("/etc/ssl/etcd/ssl", "*.pem"), h.List("/etc/kubernetes", "*.conf.*~"), h.List("/etc/kubernetes", "kubeadm-client.conf"))...)
}

// claimOrigin counts what the cluster's programs have put in their directories as if they had done so under Pinion.
func (n *Setup) claimOrigin() error {
	if n.Host.Built() {
		return nil
	}
	o := origin{Absent: slices.Clone(nodeDirs), Engines: []string{n.Orders.Engine}}
	if n.Settings.ControlPlane || n.Orders.Member != nil {
		o.Absent = append(o.Absent, n.Settings.EtcdDataDir)
	}
	for _, d := range engine.All {
		if t := d.Traits(); t.Name == n.Orders.Engine && n.Settings.DeployContainerEngine {
			o.Absent = append(o.Absent, d.Data().Dirs...)
		} else if n.Host.Unit(t.Daemon).Active {
			o.Active = append(o.Active, t.Daemon)
		}
	}
	return n.Host.SaveState(host.OriginState, o)
}

func (n *Setup) claimKubelet() error {
	s, node, err := n.describeKubelet(n.Host, n.status.Engine)
	if err != nil {
		return err
	}
	if err := kubeadm.Dial(n.Host, n.Orders.Cluster.Endpoint); err != nil {
		return err
	}
	return kubelet.Claim(n.Host, s, node)
}

// retireFormerFiles first restarts kubelet, so that the features find it on Pinion's files.
func (n *Setup) retireFormerFiles() error {
	h := n.Host
	if err := n.settleKubelet(); err != nil {
		return err
	}
	if err := pinning.Redial(h); err != nil {
		return err
	}
	if err := h.DisableService(facts.RenewalJob + ".timer"); err != nil {
		return err
	}
	job := names.UnitDir + "/" + facts.RenewalJob
	return h.Retire("/etc/kubernetes/kubelet.env", "/etc/kubernetes/kubelet-config.yaml", job+".timer", job+".service")
}

// Introduce comes first on every control plane, since any node may dial any of them.
func (n *Setup) Introduce() error {
	n.status.Engine = n.Facts.Engine
	return kubeadm.AddNames(n.Host, n.kubeadm())
}

// TakeOverObjects is for the control plane that leads.
func (n *Setup) TakeOverObjects() error {
	n.status.Engine = n.Facts.Engine
	return kubeadm.TakeOverObjects(n.Host, n.kubeadm())
}
