package member

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"pinion/pkg/base/problem"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/install"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/staticpod"
)

// Orders are a member's part of a plan.
type Orders struct {
	// Address is the one that it binds, and Advertised the one that others dial.
	Address    string `json:"address"`
	Advertised string `json:"advertised"`
	Version    string `json:"version"`
	// New is true for one that is yet to be part of a quorum, or has lost its data.
	New bool `json:"new,omitempty"`
	// Founders has the peer URL of every member, by name, where all start anew: empty, or on a backup.
	Founders map[string]string `json:"founders,omitempty"`
	// Healthy are the client URLs through which a new member joins, once it has removed the members with the ids in Lost.
	Healthy []string `json:"healthy,omitempty"`
	Lost    []string `json:"lost,omitempty"`
}

// Member is this host's.
type Member struct {
	Host     *host.Host
	Settings settings.Host
	Arch     string
	Orders
}

// Prepare gives a new member all that it needs, and does not start it.
func (m Member) Prepare(authority kubeadm.Keys) error {
	h, s := m.Host.As(owner), m.Settings
	if err := Check(h, s).On(s.Name).Err(); err != nil {
		return err
	}
	before, err := readClaim(h)
	if err != nil {
		return err
	} else if before.Established && hasData(h, before.DataDir) {
		return errors.New("this host's member of etcd is not new after all. Fix: run this again")
	}
	// A first start that was cut short is begun again, but for a join: that member may have its vote by now.
	if before.DataDir != "" && (m.Founders != nil || !hasData(h, before.DataDir)) {
		if err := m.discard(before.DataDir); err != nil {
			return err
		}
	}
	steps := []func() error{
		func() error {
			return h.SaveState(owner, claim{Host: s.Name, DataDir: cmp.Or(before.DataDir, s.EtcdDataDir)})
		},
		func() error { return h.Mkdir(s.EtcdDataDir, 0o700) },
		func() error { return h.Mkdir(certificateDir, 0o700) },
		func() error { return written(h.WriteSecret(ca.Key, authority[kubeadm.EtcdCA.Key])) },
		func() error { return written(h.WriteSecret(ca.Certificate, authority[kubeadm.EtcdCA.Certificate])) },
		m.ensureCertificate,
		m.installPrograms,
		func() error { return written(write(h, m.environment(m.Founders, false))) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func written(_ bool, err error) error { return err }

func (m Member) discard(dir string) error {
	if err := m.Host.DisableService(Unit); err != nil {
		return err
	}
	return written(m.Host.Delete(dir + "/member"))
}

// Found starts a prepared member at the same time as the others. With no data it starts empty.
func (m Member) Found() error {
	h := m.Host.As(owner)
	if err := m.ensureCertificate(); err != nil {
		return err
	}
	if _, err := write(h, m.environment(m.Founders, !hasData(h, m.Settings.EtcdDataDir))); err != nil {
		return err
	}
	return h.EnsureService(service)
}

// Establish waits until the member is part of a quorum, and from then on never lets it start empty.
func (m Member) Establish() error {
	h := m.Host.As(owner)
	if err := AwaitHealthy(h, 5*time.Minute); err != nil {
		return err
	}
	if _, err := write(h, m.environment(nil, false)); err != nil {
		return err
	}
	return errors.Join(h.MarkFresh(service), h.SaveState(owner, claim{Host: m.Settings.Name, DataDir: m.Settings.EtcdDataDir, Established: true}))
}

// AwaitHealthy gives up early on a member that keeps exiting.
func AwaitHealthy(h *host.Host, patience time.Duration) error {
	before := h.Unit(Unit).Restarts
	return h.WithJournal(h.Await("this host's member of etcd", patience, func(ctx context.Context) error {
		c, err := etcdclient.Local(h)
		if err == nil {
			err = c.Health(ctx)
		}
		if err != nil && h.Unit(Unit).Restarts > before+2 {
			return wait.Fatal(errors.New("it keeps exiting"))
		}
		return err
	}), Unit)
}

// Join adds a prepared member to a running etcd. It has no vote until it has all the data.
func (m Member) Join() error {
	h := m.Host.As(owner)
	return h.Log.Do("add "+m.Settings.Name+" to etcd", func() error {
		// etcd refuses for some seconds after any member has reconnected.
		if err := m.ask("etcd to take a new member", 2*time.Minute, m.enter); err != nil {
			return err
		}
		if err := h.EnsureService(service); err != nil {
			return err
		}
		if err := m.ask("the new member to catch up", 30*time.Minute, m.promote); err != nil {
			return h.WithJournal(err, Unit)
		}
		return m.Establish()
	})
}

func (m Member) ask(what string, patience time.Duration, step func(context.Context, etcdclient.Client, []etcdclient.Member) error) error {
	local, err := etcdclient.Local(m.Host)
	if err != nil {
		return err
	}
	return wait.For(m.Host.Ctx, what, patience, func(ctx context.Context) error {
		other, err := local.FirstHealthy(ctx, m.Healthy)
		if err != nil {
			return err
		}
		members, err := other.List(ctx)
		if err != nil {
			return err
		}
		return step(ctx, other, members)
	})
}

func (m Member) enter(ctx context.Context, other etcdclient.Client, members []etcdclient.Member) error {
	own, peers := etcdclient.PeerURL(m.Advertised), map[string]string{}
	for _, member := range members {
		if !slices.Contains(m.Lost, member.ID) {
			peers[member.Name] = member.PeerURLs[0]
		} else if _, down := other.FirstHealthy(ctx, member.ClientURLs); down == nil {
			return wait.Fatal(errors.New("the member " + member.Name + " is healthy, and its host in the inventory has none. Fix: correct that host's ansible_host"))
		} else {
			return cmp.Or(other.Remove(ctx, member), errors.New("the member that had lost its data has just been removed"))
		}
	}
	if etcdclient.At(members, own) < 0 {
		if err := m.discard(m.Settings.EtcdDataDir); err != nil {
			return err
		}
		return cmp.Or(other.AddLearner(ctx, own), errors.New("it has just been added"))
	}
	delete(peers, "")
	peers[m.Settings.Name] = own
	return written(write(m.Host, m.environment(peers, false)))
}

func (m Member) promote(ctx context.Context, other etcdclient.Client, members []etcdclient.Member) error {
	switch i := etcdclient.At(members, etcdclient.PeerURL(m.Advertised)); {
	case i < 0:
		return wait.Fatal(errors.New("someone has removed it"))
	case !members[i].IsLearner:
		return nil
	case m.Host.Unit(Unit).Restarts > 2:
		return wait.Fatal(errors.New("it keeps exiting"))
	default:
		return other.Promote(ctx, members[i])
	}
}

// Upgrades reports whether Settle will change the member's version.
func (m Member) Upgrades() bool { return install.Version(m.Host, catalog.EtcdServer) != m.Version }

// CheckRestart refuses one that would cost etcd its quorum. A member that is down has none to cost.
func (m Member) CheckRestart() error {
	c, err := etcdclient.Local(m.Host)
	if err != nil || !m.Host.Live() || c.Health(m.Host.Ctx) != nil {
		return nil
	}
	return c.CheckRestart(m.Host.Ctx, m.Settings.Name, m.Settings.Name)
}

// Settle brings an established member to its settings and its version, and takes back a setting that it does not return from.
func (m Member) Settle() error {
	h, s := m.Host.As(owner), m.Settings
	if err := m.ensureCertificate(); err != nil {
		return err
	}
	env := m.environment(nil, false)
	edit := func(h *host.Host) (bool, error) { return write(h, env) }
	dry := h.DryRun()
	_, err := edit(dry)
	stale, staleErr := h.Stale(service)
	if err := cmp.Or(err, staleErr); err != nil || !dry.Log.Changed() && !stale && !h.OnTrial(owner) && m.hasPrograms() && h.Unit(Unit).Active {
		return err
	}
	if data, err := os.Stat(h.Path(s.EtcdDataDir + "/member/snap/db")); err == nil && s.EtcdQuotaBackendBytes > 0 && data.Size() >= int64(s.EtcdQuotaBackendBytes) {
		return problem.List{{Host: s.Name, Variable: "etcd_quota_backend_bytes", Message: "is below the size of etcd's data, so it would take no more writes", Fix: "raise it"}}
	}
	if err := m.CheckRestart(); err != nil {
		return err
	}
	if err := etcdclient.ShedOldLog(h, etcdclient.Local, s.EtcdDataDir, install.Version(h, catalog.EtcdServer), m.Version); err != nil {
		return err
	}
	if err := m.installPrograms(); err != nil {
		return err
	}
	if _, err := h.Try(owner, edit); err != nil {
		return err
	}
	start := func(h *host.Host) error {
		if err := h.EnsureService(service); err != nil {
			return err
		}
		return AwaitHealthy(h, 5*time.Minute)
	}
	return h.Prove(owner, start, start)
}

// StopForRestore keeps the member down, also through a reboot, until the restore's ledger is undone.
func StopForRestore(h *host.Host) error {
	if _, err := h.As(staticpod.RestoreOwner).Displace(etcdclient.EnvFile); err != nil {
		return err
	}
	return h.StopService(Unit)
}
