package kubeadm

import (
	"regexp"
	"strings"
	"time"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/etcd/etcdpki"
	"pinion/pkg/kubernetes/staticpod"
)

// EtcdCA is on every control plane, wherever etcd runs.
var EtcdCA = etcdpki.Pair{Certificate: PKIDir + "/etcd/ca.crt", Key: PKIDir + "/etcd/ca.key"}

var etcdClient = etcdpki.Pair{Certificate: PKIDir + "/apiserver-etcd-client.crt", Key: PKIDir + "/apiserver-etcd-client.key"}

// EtcdServers returns the members that the API server dials, where Pinion has built it on an etcd that runs as a service.
func EtcdServers(h *host.Host) []string {
	_, built, _ := readConfig(h) // A damaged file names none.
	if servers := staticpod.ReadEvenIfStopped(h, staticpod.APIServer).Flags()["etcd-servers"]; built.Etcd.External.Endpoints != nil && servers != "" {
		return strings.Split(servers, ",")
	}
	return built.Etcd.External.Endpoints
}

// components are the static pods that kubeadm writes for this control plane.
func (n Node) components() []string {
	if n.Cluster.EtcdServers != nil {
		return staticpod.Components[1:]
	}
	return staticpod.Components
}

// ensureEtcdClient signs the API server's certificate for an etcd service, unless it lasts that long. kubeadm leaves that one alone.
func ensureEtcdClient(h *host.Host, lasting time.Duration) error {
	if EtcdServers(h) == nil {
		return nil
	}
	return etcdpki.Request{Pair: etcdClient, CA: EtcdCA, Name: "kube-apiserver-etcd-client", Lasting: lasting}.Ensure(h.As(owner))
}

var (
	serversFlag = regexp.MustCompile(`--etcd-servers=.*`)
	serversKey  = regexp.MustCompile(`(?m)^    endpoints: \[.*`)
)

// PointAtEtcd gives the API server and kubeadm other members, and changes nothing else. It does not wait.
func PointAtEtcd(h *host.Host, servers []string) (changed bool, err error) {
	manifest := staticpod.Path(staticpod.APIServer)
	if !h.Exists(manifest) {
		return false, nil
	}
	key := "    " + strings.TrimSpace(string(documents(externalEtcd{Endpoints: servers})))
	if _, err := h.EditFile(configFile, []byte(serversKey.ReplaceAllLiteralString(h.Text(configFile), key)+"\n")); err != nil {
		return false, err
	}
	return h.EditFile(manifest, []byte(serversFlag.ReplaceAllLiteralString(h.Text(manifest), "--etcd-servers="+strings.Join(servers, ","))+"\n"))
}

// UseEtcd is PointAtEtcd that waits for the API server, and then tells the cluster's copy of the configuration.
func UseEtcd(h *host.Host, endpoint string, servers []string) error {
	const name = staticpod.APIServer
	since := time.Now()
	changed, err := h.Try(name, func(h *host.Host) (bool, error) { return PointAtEtcd(h, servers) })
	if err != nil || !changed || h.Log.Check {
		return err
	}
	if err := h.Prove(name, func(h *host.Host) error { return staticpod.AwaitChanged(h, endpoint, name, since) }, AwaitAPI); err != nil {
		return err
	}
	_, built, err := readConfig(h)
	// In the middle of an upgrade, the rest of this host's copy is ahead. The upgrade stores both.
	if stored, unread := readStoredConfig(h); err != nil || unread != nil || stored.Version != built.Version {
		return err
	}
	return runPhase(h, "upload-config", "kubeadm")
}
