package hostsetup

import (
	"time"

	"pinion/pkg/host"
	"pinion/pkg/host/distro"
	"pinion/pkg/host/leftovers"
	"pinion/pkg/kubernetes/etcd"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/etcd/etcdpki"
	"pinion/pkg/kubernetes/etcd/member"
	"pinion/pkg/kubernetes/staticpod"
)

// Member is the one that the orders give the host as a service.
func (n *Setup) Member() member.Member {
	return member.Member{Host: n.Host, Settings: n.Settings, Arch: n.Facts.Arch, Orders: *n.Orders.Member}
}

// SettleMember joins that member or brings it to its settings. A host that is no node has its whole setup with that.
func (n *Setup) SettleMember() error {
	h, m := n.Host, n.Member()
	var work []func() error
	switch {
	case m.Founders != nil:
	case m.New:
		work = append(work, m.Join)
	case n.Orders.Does().TakesOver:
		work = append(work, m.Claim, n.claimCredentials, m.Settle)
	case n.Orders.Does().Upgrades:
		work = append(work, n.saveBeforeUpgrade, m.Settle, func() error { return member.Renew(h, etcdpki.Life-30*24*time.Hour) })
	default:
		work = append(work, m.Settle)
	}
	if n.Settings.EtcdOnly() {
		work = append(work, func() error { return distro.InstallPackages(h, n.Settings, "", n.Facts.OS) }, n.keepTime, n.installTimers)
	}
	for _, step := range work {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (n *Setup) saveBeforeUpgrade() (err error) {
	if n.Member().Upgrades() && n.Facts.Member.Healthy() {
		_, err = etcd.Snapshot(n.Host)
	}
	return err
}

// awaitMember keeps a node that has rebooted from making way for the next before its member is back.
func (n *Setup) awaitMember() error {
	if !n.Drained || !n.Facts.Member.Healthy() {
		return nil
	}
	return member.AwaitHealthy(n.Host, 5*time.Minute)
}

// removeMember stops a member that runs as a service, and deletes its data. The rest of it is on the ledger.
func removeMember(h *host.Host, dir string) error {
	if err := h.DisableService(member.Unit); err != nil {
		return err
	}
	if _, err := h.As(staticpod.RestoreOwner).Restore(etcdclient.EnvFile); err != nil {
		return err
	}
	return unmountAndDelete(h, leftovers.Matching(h, leftovers.In(dir, etcdFiles...)))
}
