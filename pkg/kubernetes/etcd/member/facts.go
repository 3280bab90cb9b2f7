// Package member runs a member of etcd as a systemd service, with its files where Kubespray has them.
package member

import (
	"net"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/install"
	"pinion/pkg/kubernetes/backup"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/identity"
)

// owner names the ledger's part, the claim and the trial.
const owner = "etcd-service"

// claim is stored before any other change, on a host whose data directory holds no member.
type claim struct {
	Host    string `json:"host"`
	DataDir string `json:"data_dir"`
	// Established is true once the member has been part of a quorum. No API server has used data from before that.
	Established bool `json:"established"`
}

func readClaim(h *host.Host) (c claim, err error) {
	_, err = h.LoadState(owner, &c)
	return c, err
}

// DataDir is that of a member which Pinion has begun on this host, or "".
func DataDir(h *host.Host) string {
	c, _ := readClaim(h) // A damaged record claims nothing.
	return c.DataDir
}

// Facts describe a member that Pinion has begun.
type Facts struct {
	// Host is the name that the inventory gave the host then.
	Host    string `json:"host"`
	DataDir string `json:"data_dir"`
	PeerURL string `json:"peer_url"`
	Version string `json:"version"`
	// CA is etcd's, in the form of a cluster's id.
	CA string `json:"ca"`
	// Established is false for a member that has yet to be part of a quorum, and HasData for one that has lost its data or has none yet.
	Established bool `json:"established"`
	HasData     bool `json:"has_data"`
	// Members and HoldsCluster are known only of a healthy one.
	Members      []etcdclient.Member `json:"members,omitempty"`
	HoldsCluster bool                `json:"holds_cluster,omitempty"`
	// SecretsKey opens its first Secret, which is the one that a rotation rewrites first.
	SecretsKey string `json:"secrets_key,omitempty"`
}

// Gather returns nil for a host on which Pinion has begun none.
func Gather(h *host.Host) *Facts {
	c, _ := readClaim(h) // Check then finds a member that is not Pinion's.
	if c.DataDir == "" {
		return nil
	}
	return gather(h, c)
}

func gather(h *host.Host, c claim) *Facts {
	f := &Facts{Host: c.Host, DataDir: c.DataDir, PeerURL: etcdclient.Env(h)[peerVariable], Version: install.Version(h, catalog.EtcdServer),
		CA: identity.ClusterID([]byte(h.Text(ca.Certificate))), Established: c.Established, HasData: hasData(h, c.DataDir)}
	client, err := etcdclient.Local(h)
	if err != nil || !h.Live() || client.Health(h.Ctx) != nil {
		return f
	}
	key, value, secretErr := client.First(h.Ctx, "/registry/secrets/")
	f.SecretsKey = backup.KeyThatOpens(key, value)
	if f.HoldsCluster, err = client.Holds(h.Ctx, "/registry/configmaps/kube-system/kubeadm-config"); err == nil && secretErr == nil {
		f.Members, _ = client.List(h.Ctx) // Without them it counts as down.
	}
	return f
}

func hasData(h *host.Host, dir string) bool { return h.Exists(dir + "/member/wal") }

// Works is true of a member that has its data and has been part of a quorum. It may be down.
func (f *Facts) Works() bool { return f != nil && f.Established && f.HasData }

// Healthy is true of one that is part of a quorum now.
func (f *Facts) Healthy() bool { return f != nil && f.Members != nil }

// Expiry returns the member's certificate and its end. Both are zero on a host without one.
func Expiry(h *host.Host) (file string, notAfter time.Time) {
	if DataDir(h) == "" {
		return "", notAfter
	}
	file = etcdclient.Env(h)[certificateVariable]
	if certificate := identity.FirstCertificate([]byte(h.Text(file))); certificate != nil {
		return file, certificate.NotAfter
	}
	return "", notAfter
}

// Check refuses to begin a member where another etcd is or was.
func Check(h *host.Host, s settings.Host) (problems problem.List) {
	if DataDir(h) != "" {
		return nil
	}
	for _, file := range []string{etcdclient.EnvFile, ca.Key, names.UnitDir + "/" + Unit, "/lib/systemd/system/" + Unit} {
		if h.Exists(file) {
			problems.Add("etcd", "remove that etcd with the tool that installed it, or take the host out of the group", "%s belongs to an etcd that Pinion did not install", file)
			return problems
		}
	}
	if h.Exists(s.EtcdDataDir + "/member") {
		problems.Add("etcd_data_dir", "move it away, or choose another directory", "%s holds the data of an earlier etcd", s.EtcdDataDir)
	}
	for _, port := range []string{"2379", "2380"} {
		if !h.Live() {
			break
		} else if listener, err := net.Listen("tcp", ":"+port); err != nil {
			problems.Add("", "stop the program that `ss -ltnp sport = :"+port+"` shows", "port %s is in use", port)
		} else {
			_ = listener.Close()
		}
	}
	return problems
}
