package kubeadm

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinion/pkg/base/names"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

var serverLine = regexp.MustCompile(`(?m)^( *server: ).*$`)

func dialling(kubeconfig, endpoint string) string {
	return serverLine.ReplaceAllString(kubeconfig, "${1}https://"+endpoint)
}

// Dial points a node's kubelet and its administrator at the cluster's endpoint, as on a node that Pinion has joined.
func Dial(h *host.Host, endpoint string) error {
	// The configuration that an upgrade gives kubelet names this file, which a worker may have elsewhere.
	if !h.Exists(CAFile) {
		authority := tree.Text(tree.Table(kubelet.Find(h).Config, "authentication", "x509"), "clientCAFile")
		text, err := h.ReadFile(authority)
		if err == nil {
			_, err = h.As(owner).WriteFile(CAFile, text, 0o644)
		}
		if err != nil {
			return err
		}
	}
	name, _, _ := net.SplitHostPort(endpoint)
	if err := awaitCertificate(h, endpoint, name); err != nil {
		return err
	}
	for _, file := range []string{names.KubeletKubeconfig, names.AdminKubeconfig, SuperAdminKubeconfig} {
		text := h.Text(file)
		if dialling(text, endpoint) == text {
			continue
		}
		if err := kubelet.OweRestart(h); err != nil {
			return err
		}
		if _, err := h.EditSecret(file, []byte(dialling(text, endpoint)+"\n")); err != nil {
			return err
		}
	}
	return nil
}

// awaitCertificate waits until an address shows one that the cluster's CA has signed for each of the names.
func awaitCertificate(h *host.Host, address string, names ...string) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(h.Text(CAFile)))
	return h.Await("an API server at "+address, 2*time.Minute, func(ctx context.Context) error {
		for _, name := range names {
			dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 5 * time.Second}, Config: &tls.Config{RootCAs: roots, ServerName: name, MinVersion: tls.VersionTLS12}}
			connection, err := dialer.DialContext(ctx, "tcp", address)
			if err != nil {
				return err
			}
			_ = connection.Close()
		}
		return nil
	})
}

// AddNames lets nodes dial the API server by Pinion's names as well as by those that it has. It needs no restart.
func AddNames(h *host.Host, n Node) error {
	dialled, _, _ := net.SplitHostPort(n.Cluster.Endpoint)
	if present := readCertificate(h, PKIDir+"/apiserver.crt"); present != nil && !certificateCovers(h, n.Cluster.SANs) {
		n.Cluster.SANs = slices.Concat(n.Cluster.SANs, present.DNSNames)
		for _, address := range present.IPAddresses {
			n.Cluster.SANs = append(n.Cluster.SANs, address.String())
		}
		n.Cluster.SANs = ordered.Unique(n.Cluster.SANs)
		if err := (podChange{component: staticpod.APIServer, certificate: true}).apply(h, n); err != nil {
			return err
		}
	}
	return awaitCertificate(h, net.JoinHostPort(n.IP, strconv.Itoa(n.Settings.KubeAPIServerPort)), dialled)
}

// CheckClaim refuses a control plane whose keys are not all where kubeadm keeps them.
func CheckClaim(h *host.Host) (problems problem.List) {
	for _, file := range keyFiles {
		if !h.Exists(file) && (!strings.HasPrefix(file, PKIDir+"/etcd/") || staticpod.Read(h, staticpod.Etcd).Exists()) {
			problems.Add("", "put it there; if the keys are in another directory, make "+PKIDir+" a link to that", "%s is missing, and Pinion signs with the cluster's keys", file)
			break
		}
	}
	return problems
}

// ClaimKeys puts the keys where a control plane of Pinion's has them: etcd's CA, if it is given, and those of Secrets.
// The API server goes on with its own files.
func ClaimKeys(h *host.Host, s settings.Host, etcd Keys) error {
	h = h.As(owner)
	if path := staticpod.Read(h, staticpod.APIServer).HostPath(EncryptionFlag); path != "" && KeepsKeys(s) && !h.Exists(encryptionFile) {
		text, err := h.ReadFile(path)
		if err != nil {
			return err
		}
		if _, err := h.WriteSecret(encryptionFile, text); err != nil {
			return err
		}
	}
	return writeSecrets(h, etcd)
}

// TakeOverPods is the part of Reconfigure that concerns only this host. The cluster's objects name the endpoint,
// and so wait until every node has its proxy.
func TakeOverPods(h *host.Host, n Node) error {
	for _, name := range n.components() {
		if err := h.SaveFormer(staticpod.Path(name)); err != nil {
			return err
		}
	}
	return reconfigurePods(h, n)
}

// TakeOverObjects has kubeadm write kube-proxy, CoreDNS and its own configuration, whether or not they look different.
func TakeOverObjects(h *host.Host, n Node) error {
	for name := range workloads {
		if name == kubeProxy && n.Settings.KubeProxyRemove {
			continue
		}
		if err := h.SaveState(rolloutState(name), true); err != nil {
			return err
		}
	}
	if err := applyAddons(h, n); err != nil {
		return err
	}
	info := []string{"configmap", "cluster-info", "--namespace=kube-public"}
	text, err := kubectl(h, append([]string{"get", "--ignore-not-found", "--output=jsonpath={.data.kubeconfig}"}, info...)...)
	if err != nil || text == "" {
		return err
	}
	patch, _ := json.Marshal(map[string]any{"data": map[string]string{"kubeconfig": dialling(text, n.Cluster.Endpoint)}}) // It holds only text.
	return h.RunCommand(KubectlCommand(nil, append([]string{"patch", "--patch", string(patch)}, info...)...))
}
