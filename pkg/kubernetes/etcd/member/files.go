package member

import (
	"embed"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
	"pinion/pkg/host/install"
	"pinion/pkg/host/rendered"
	"pinion/pkg/kubernetes/etcd/etcdclient"
	"pinion/pkg/kubernetes/etcd/etcdpki"
	"pinion/pkg/kubernetes/kubeadm"
)

//go:embed templates
var templates embed.FS

// Unit is the member's.
const Unit = "etcd.service"

const (
	certificateDir      = "/etc/ssl/etcd/ssl"
	peerVariable        = "ETCD_INITIAL_ADVERTISE_PEER_URLS"
	certificateVariable = "ETCD_CERT_FILE"
	quotaVariable       = "ETCD_QUOTA_BACKEND_BYTES"
)

// ca is on every member, so that each can renew its own certificate.
var ca = etcdpki.Pair{Certificate: certificateDir + "/ca.pem", Key: certificateDir + "/ca-key.pem"}

var service = host.Service{Unit: Unit, Inputs: []string{etcdclient.EnvFile, names.UnitDir + "/" + Unit, names.BinDir + "/etcd"}}

// Authority returns etcd's CA from this member or control plane, under the names that it has among a cluster's keys.
func Authority(h *host.Host) (kubeadm.Keys, error) {
	from := ca
	if !h.Exists(ca.Key) || DataDir(h) == "" && h.Exists(kubeadm.EtcdCA.Key) {
		from = kubeadm.EtcdCA
	}
	_, err := from.Load(h)
	return kubeadm.Keys{kubeadm.EtcdCA.Certificate: []byte(h.Text(from.Certificate) + "\n"), kubeadm.EtcdCA.Key: []byte(h.Text(from.Key) + "\n")}, err
}

func certificate(name string) etcdpki.Request {
	return etcdpki.Request{CA: ca, Name: "etcd-member-" + name,
		Pair: etcdpki.Pair{Certificate: certificateDir + "/member-" + name + ".pem", Key: certificateDir + "/member-" + name + "-key.pem"}}
}

// Renew signs the member's certificate anew unless it lasts that long. etcd reads it for each connection.
func Renew(h *host.Host, lasting time.Duration) error {
	c, err := readClaim(h)
	if !c.Established {
		return err
	}
	request := certificate(c.Host)
	request.Lasting = lasting
	return request.Ensure(h.As(owner))
}

func (m Member) ensureCertificate() error {
	request := certificate(m.Settings.Name)
	request.Addresses = ordered.Unique([]string{"127.0.0.1", "::1", m.Address, m.Advertised})
	return request.Ensure(m.Host.As(owner))
}

// held is true while etcd_version, with its URL and its sum, waits for an upgrade.
func (m Member) held() bool {
	return m.Settings.EtcdVersion != "" && m.Settings.EtcdVersion != m.Version
}

// Download returns the member's archive.
func (m Member) Download() catalog.Download {
	if m.held() {
		m.Settings.EtcdDownloadURL, m.Settings.EtcdChecksum = "", ""
	}
	return m.Settings.Catalog().FileAt(catalog.EtcdServer, m.Version, m.Arch)
}

func (m Member) hasPrograms() bool {
	return m.held() && !m.Upgrades() || install.Current(m.Host, m.Download())
}

func (m Member) installPrograms() error {
	file := m.Download()
	if m.hasPrograms() {
		return nil
	}
	if err := install.Fetch(m.Host, m.Settings, []catalog.Download{file}); err != nil {
		return err
	}
	return install.Unpack(m.Host, file)
}

// environment has the settings. peers, each by its name, are only for a first start. Without them, a member that has lost its data
// exits before it writes any. It neither starts an empty etcd, at whose sight every kubelet would stop its pods, nor votes twice.
func (m Member) environment(peers map[string]string, founding bool) map[string]string {
	s, own, before := m.Settings, certificate(m.Settings.Name), etcdclient.Env(m.Host)
	env := map[string]string{
		"ETCD_NAME": s.Name, "ETCD_DATA_DIR": s.EtcdDataDir, "ETCD_SNAPSHOT_COUNT": "10000", quotaVariable: before[quotaVariable],
		"ETCD_LISTEN_CLIENT_URLS": etcdclient.ClientURL(m.Address) + ",https://127.0.0.1:2379", "ETCD_ADVERTISE_CLIENT_URLS": etcdclient.ClientURL(m.Advertised),
		"ETCD_LISTEN_PEER_URLS": etcdclient.PeerURL(m.Address), peerVariable: etcdclient.PeerURL(m.Advertised),
		"ETCD_INITIAL_CLUSTER": PeerList(peers), "ETCD_INITIAL_CLUSTER_STATE": "existing",
		"ETCD_LISTEN_METRICS_URLS": s.EtcdListenMetricsURLs, "ETCD_CLIENT_CERT_AUTH": "true", "ETCD_PEER_CLIENT_CERT_AUTH": "true",
		"ETCDCTL_CACERT": ca.Certificate, "ETCDCTL_CERT": own.Certificate, "ETCDCTL_KEY": own.Key, "ETCDCTL_ENDPOINTS": "https://127.0.0.1:2379",
	}
	for _, side := range []string{"ETCD_", "ETCD_PEER_"} {
		env[side+"TRUSTED_CA_FILE"], env[side+"CERT_FILE"], env[side+"KEY_FILE"] = ca.Certificate, own.Certificate, own.Key
	}
	if founding {
		env["ETCD_INITIAL_CLUSTER_STATE"] = "new"
	}
	// The API server's cache of watches relies on these notices.
	if catalog.Minor(m.Version) < 6 {
		env["ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK"], env["ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL"] = "true", "5s"
	} else {
		env["ETCD_FEATURE_GATES"], env["ETCD_WATCH_PROGRESS_NOTIFY_INTERVAL"] = "InitialCorruptCheck=true", "5s"
	}
	if s.EtcdListenMetricsURLs == "" && s.EtcdMetricsPort != nil {
		port := strconv.Itoa(*s.EtcdMetricsPort)
		env["ETCD_LISTEN_METRICS_URLS"] = "http://127.0.0.1:" + port + ",http://" + net.JoinHostPort(m.Address, port)
	}
	for flag, value := range kubeadm.EtcdFlags(s) {
		env["ETCD_"+strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))] = value
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	return env
}

// Quota is the member's own, or zero.
func Quota(h *host.Host) int64 {
	quota, _ := strconv.ParseInt(etcdclient.Env(h)[quotaVariable], 10, 64) // Without the variable it is the default.
	return quota
}

// PeerList spells members as etcd's --initial-cluster does.
func PeerList(peers map[string]string) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		items = append(items, name+"="+peers[name])
	}
	return strings.Join(items, ",")
}

// write leaves a file that a shell can read too, for etcdctl.
func write(h *host.Host, env map[string]string) (changed bool, err error) {
	h = h.As(owner)
	text := "# Written by Pinion.\n"
	for _, name := range slices.Sorted(maps.Keys(env)) {
		text += name + "=" + shellquote.Join(env[name]) + "\n"
	}
	if err := rendered.Write(h, templates, map[string]string{names.UnitDir + "/" + Unit: Unit}, nil); err != nil {
		return false, err
	}
	return h.WriteFile(etcdclient.EnvFile, []byte(text), 0o640)
}
