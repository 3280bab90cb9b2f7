// Package catalog knows upstream's files and images: where they are, which versions Pinion ships, and their sums.
package catalog

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"github.com/hashicorp/go-version"
)

// Components that are downloaded as files.
const (
	Kubeadm    = "kubeadm"
	Kubelet    = "kubelet"
	Kubectl    = "kubectl"
	Containerd = "containerd"
	Runc       = "runc"
	Crictl     = "crictl"
	CNIPlugins = "cni-plugins"
	CRIO       = "cri-o"
	CRIDockerd = "cri-dockerd"
)

// The versions that Pinion ships. CRI-O and crictl follow the Kubernetes minor version.
const (
	KubernetesVersion  = "1.34.3"
	ContainerdVersion  = "2.3.4"
	RuncVersion        = "1.4.3"
	CNIPluginsVersion  = "1.9.1"
	CRIDockerdVersion  = "0.3.26"
	FlannelVersion     = "0.28.4"
	FlannelCNITag      = "v1.7.1-flannel1"
	MultusVersion      = "4.2.4"
	WhereaboutsVersion = "0.9.2"
)

// The Kubernetes minor versions that Pinion installs.
const (
	OldestMinor = 33
	NewestMinor = 36
)

// Upstream's image repositories.
const (
	KubeRegistry     = "registry.k8s.io"
	PauseImage       = "registry.k8s.io/pause"
	EtcdImage        = "registry.k8s.io/etcd"
	CoreDNSImage     = "registry.k8s.io/coredns/coredns"
	FlannelImage     = "docker.io/flannel/flannel"
	FlannelCNIImage  = "docker.io/flannel/flannel-cni-plugin"
	MultusImage      = "ghcr.io/k8snetworkplumbingwg/multus-cni"
	WhereaboutsImage = "ghcr.io/k8snetworkplumbingwg/whereabouts"
)

var locations = map[string]string{
	Kubeadm:    "dl.k8s.io/release/v{V}/bin/linux/{A}/kubeadm",
	Kubelet:    "dl.k8s.io/release/v{V}/bin/linux/{A}/kubelet",
	Kubectl:    "dl.k8s.io/release/v{V}/bin/linux/{A}/kubectl",
	Containerd: "github.com/containerd/containerd/releases/download/v{V}/containerd-{V}-linux-{A}.tar.gz",
	Runc:       "github.com/opencontainers/runc/releases/download/v{V}/runc.{A}",
	Crictl:     "github.com/kubernetes-sigs/cri-tools/releases/download/v{V}/crictl-v{V}-linux-{A}.tar.gz",
	CNIPlugins: "github.com/containernetworking/plugins/releases/download/v{V}/cni-plugins-linux-{A}-v{V}.tgz",
	CRIO:       "storage.googleapis.com/cri-o/artifacts/cri-o.{A}.v{V}.tar.gz",
	CRIDockerd: "github.com/Mirantis/cri-dockerd/releases/download/v{V}/cri-dockerd-{V}.{A}.tgz",
}

// File is one release file.
type File struct {
	Component string `json:"component"`
	Version   string `json:"version"`
	Arch      string `json:"arch"`
}

// Path is ORIGINAL-HOST/ORIGINAL-PATH: the file's place on a mirror, and its key in file_checksums.
func (f File) Path() string {
	return strings.NewReplacer("{V}", f.Version, "{A}", f.Arch).Replace(locations[f.Component])
}

// URL is the file's address on a mirror, or upstream's when mirror is empty.
func (f File) URL(mirror string) string {
	if mirror == "" {
		return "https://" + f.Path()
	}
	return strings.TrimRight(mirror, "/") + "/" + f.Path()
}

// Pinned returns the file's pinned SHA-256 sum, or "".
func (f File) Pinned() string { return pinned()[f] }

func (f File) String() string { return f.Component + " " + f.Version }

//go:embed checksums.tsv
var checksums string

var pinned = sync.OnceValue(func() map[File]string {
	sums := map[File]string{}
	for line := range strings.Lines(checksums) {
		if row := strings.Fields(line); len(row) == 4 && locations[row[0]] != "" {
			sums[File{Component: row[0], Version: row[1], Arch: row[2]}] = row[3]
		}
	}
	return sums
})

// Minor returns the minor version of "1.34.3" or "v1.34.3-k3s1", or 0.
func Minor(text string) int {
	parsed, err := version.NewVersion(text)
	if err != nil {
		return 0
	}
	return parsed.Segments()[1]
}

// ForKubernetes returns the newest pinned version of a component within a Kubernetes version's minor, or "".
func ForKubernetes(component, kubernetes string) string {
	var newest *version.Version
	for file := range pinned() {
		if file.Component == component && strings.HasPrefix(file.Version, fmt.Sprintf("1.%d.", Minor(kubernetes))) {
			if v := version.Must(version.NewVersion(file.Version)); newest == nil || v.GreaterThan(newest) {
				newest = v
			}
		}
	}
	if newest == nil {
		return ""
	}
	return newest.Original()
}

// PauseTag is the tag of the pause image that kubeadm of this version expects.
func PauseTag(kubernetes string) string {
	switch minor := Minor(kubernetes); {
	case minor <= 33:
		return "3.10"
	case minor <= 35:
		return "3.10.1"
	}
	return "3.10.2"
}

// EtcdTag is the etcd image that Pinion runs with a Kubernetes version. It is pinned here, and not left to
// kubeadm, so that a bundle can be made without running kubeadm.
func EtcdTag(kubernetes string) string {
	return map[int]string{33: "3.5.24-0", 34: "3.6.5-0", 35: "3.6.6-0", 36: "3.6.8-0"}[Minor(kubernetes)]
}

// CoreDNSTag is the same for CoreDNS.
func CoreDNSTag(kubernetes string) string {
	return map[int]string{33: "v1.12.0", 34: "v1.12.1", 35: "v1.13.1", 36: "v1.14.2"}[Minor(kubernetes)]
}
