package kubeadm

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/apiserver"
	"pinion/pkg/kubernetes/identity"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

// JoinCredentials admit a node to a cluster. They are a secret.
type JoinCredentials struct {
	// Server is the URL that the node's kubelet will keep.
	Server string `json:"server"`
	CA     []byte `json:"ca"`
	Token  string `json:"token"`
}

// Join makes the host a node. A control plane needs the cluster's keys.
func Join(h *host.Host, n Node, credentials JoinCredentials, keys Keys) error {
	return becomeNode(h, n, keys, func() error {
		// The token goes in a file under /run, never on a command line.
		err := withScratch(h, func(dir string) error { return runJoin(h, n, credentials, dir) })
		if err != nil || n.Settings.ControlPlane {
			return explainJoin(err)
		}
		// kubelet made its first lists before it had a certificate, and repeats each after a random pause. If its pods
		// come before the Services, it fails their containers and rests ten seconds. A new kubelet reads all at once.
		return h.Run("systemctl", "restart", kubelet.Unit)
	})
}

func runJoin(h *host.Host, n Node, credentials JoinCredentials, dir string) error {
	discoveryFile, joinFile := filepath.Join(dir, "discovery.conf"), filepath.Join(dir, "join.yaml")
	cluster := identity.Fields{"server": credentials.Server, "certificate-authority-data": base64.StdEncoding.EncodeToString(credentials.CA)}
	file := identity.KubeconfigFile{Clusters: []identity.Entry{{Cluster: cluster}}, Rest: map[string]any{"apiVersion": "v1", "kind": "Config"}}
	// kubeadm asks for cluster-info first. It goes on if that is forbidden, but not if it needs credentials.
	if n.Settings.LimitsAnonymous() {
		const name = "join"
		file.Clusters[0].Name, file.Users = name, []identity.Entry{{Name: name, User: identity.Fields{"token": credentials.Token}}}
		file.Rest["current-context"], file.Rest["contexts"] = name, []identity.Fields{{"name": name, "context": identity.Fields{"cluster": name, "user": name}}}
	}
	discovery := documents(file)
	config := n.joinConfig(discoveryFile, credentials.Token)
	if err := errors.Join(os.WriteFile(discoveryFile, discovery, 0o600), os.WriteFile(joinFile, config, 0o600)); err != nil {
		return err
	}
	return h.Run(slices.Concat([]string{"kubeadm", "join", "--config", joinFile}, n.besideOthersFiles())...)
}

// PrepareForJoins runs on a control plane before others join it. A restore may have taken the cluster's copy of the
// configuration back to one on which no API server could run: with a file or an etcd that is gone, or without the keys of Secrets.
func PrepareForJoins(h *host.Host) error {
	encrypts := staticpod.Read(h, staticpod.APIServer).Flags()[EncryptionFlag] != ""
	stored, err := readStoredConfig(h)
	flags := stored.APIServer.ExtraArgs
	isGone := func(a argument) bool { return apiserver.IsFile(a.Value) && !h.Exists(a.Value) }
	if err != nil || slices.Equal(stored.Etcd.External.Endpoints, EtcdServers(h)) && !slices.ContainsFunc(flags, isGone) && (!encrypts || slices.ContainsFunc(flags, func(a argument) bool { return a.Name == EncryptionFlag })) {
		return err
	}
	return runPhase(h, "upload-config", "kubeadm")
}

// explainJoin names the cause that kubeadm reports only as a refused request.
func explainJoin(err error) error {
	if err != nil && strings.Contains(err.Error(), "Unauthorized") {
		return fmt.Errorf("the join token has expired or was deleted. Fix: run this again, which makes a new one\n%w", err)
	}
	return err
}

// Register has a node's kubelet create its Node again, which it does only at its start.
func Register(h *host.Host) error {
	if err := h.Run("systemctl", "restart", kubelet.Unit); err != nil || !staticpod.ReadEvenIfStopped(h, staticpod.APIServer).Exists() {
		return err
	}
	return runPhase(h, "mark-control-plane")
}
