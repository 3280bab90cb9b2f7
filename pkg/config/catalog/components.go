// Package catalog lists what Pinion takes from upstream: each component's version, its file or image, the variables that
// override those, and the nodes that want it. Installing, pulling, the bundle and the lab all read this one list.
package catalog

import (
	"slices"

	"pinion/pkg/base/names"
)

// Components that are files. A host's receipts and ledger carry these names.
const (
	Kubeadm    = "kubeadm"
	Kubelet    = "kubelet"
	Kubectl    = "kubectl"
	Crictl     = "crictl"
	CNIPlugins = "cni-plugins"
	Runc       = "runc"
	Containerd = "containerd"
	CRIO       = "cri-o"
	CRIDockerd = "cri-dockerd"
	EtcdServer = "etcd-server"
)

// Components that are images.
const (
	Pause             = "pause"
	APIServer         = "kube-apiserver"
	Etcd              = "etcd"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	KubeProxy         = "kube-proxy"
	Flannel           = "flannel"
	FlannelPlugin     = "flannel-cni-plugin"
	Multus            = "multus"
	ThickMultus       = "multus-thick"
	CoreDNS           = "coredns"
	Whereabouts       = "whereabouts"
	KubeVIP           = "kube-vip"
	SRIOVPlugin       = "sriov-network-device-plugin"
	SRIOVCNI          = "sriov-cni"
)

// KubeRegistry has Kubernetes' own images.
const KubeRegistry = "registry.k8s.io"

// CNIBinDir gets the CNI plugins.
const CNIBinDir = "/opt/cni/bin"

const crioHelpers = "/usr/local/libexec/crio"

// Component is one entry of the catalogue. In File, Programs and Tag, {V} is the version and {A} the architecture.
// {S} is where the name of a static build differs.
type Component struct {
	Name string
	// Pinned gives the version that goes with a Kubernetes version.
	Pinned func(kubernetes string) string
	Wanted func(Node) bool
	// These name the variables that override the version, the URL or repository, and the sum.
	VersionVariable, SourceVariable, SumVariable string

	// File is ORIGINAL-HOST/ORIGINAL-PATH. Without Programs it is itself the program.
	File string
	// SumSuffix leads from that to the file in which upstream publishes its sum.
	SumSuffix string
	// Programs maps each program that the archive must hold to its directory on the host.
	Programs map[string]string
	// OtherPrograms is the directory for any further program at the top of the archive.
	OtherPrograms string
	// OldPrefix is what older archives put before some programs' names.
	OldPrefix string
	// Idle is true of a program that no service runs, so that another version needs no drain.
	Idle bool
	// Index is the Helm repository whose index has the sum of File, a chart.
	Index string

	Repository, Tag string
	// Direct has the same image, for hosts that pull from upstream themselves: Docker Hub limits the pulls from one address.
	Direct string
	// OnDemand leaves the pull to the component's pods, since a cluster may run another's in its place.
	OnDemand bool
}

// Components are in the order in which a new node needs them.
var Components = append([]Component{
	kubernetesProgram(Kubeadm, always),
	kubernetesProgram(Kubelet, always),
	kubernetesProgram(Kubectl, onControlPlanes),
	{
		Name: Crictl, Pinned: newestUpTo(Crictl), Wanted: always, SumSuffix: ".sha256",
		VersionVariable: "crictl_version", SourceVariable: "crictl_download_url", SumVariable: "crictl_binary_checksum",
		File:     "github.com/kubernetes-sigs/cri-tools/releases/download/v{V}/crictl-v{V}-linux-{A}.tar.gz",
		Programs: into(names.BinDir, "crictl"),
	}, {
		Name: CNIPlugins, Pinned: fixed(CNIPluginsVersion), Wanted: always, SumSuffix: ".sha256",
		VersionVariable: "cni_version", SourceVariable: "cni_download_url", SumVariable: "cni_binary_checksum",
		File:     "github.com/containernetworking/plugins/releases/download/v{V}/cni-plugins-linux-{A}-v{V}.tgz",
		Programs: into(CNIBinDir, "loopback", "bridge", "host-local", "portmap"), OtherPrograms: CNIBinDir,
	}, {
		Name: Runc, Pinned: fixed(RuncVersion), Wanted: func(n Node) bool { return n.Engine != "" },
		VersionVariable: "runc_version", SourceVariable: "runc_download_url", SumVariable: "runc_binary_checksum",
		File: "github.com/opencontainers/runc/releases/download/v{V}/runc.{A}",
	}, {
		Name: Containerd, Pinned: fixed(ContainerdVersion), Wanted: withEngine(names.Containerd), SumSuffix: ".sha256sum",
		VersionVariable: "containerd_version", SourceVariable: "containerd_download_url", SumVariable: "containerd_archive_checksum",
		File:     "github.com/containerd/containerd/releases/download/v{V}/containerd-{S}{V}-linux-{A}.tar.gz",
		Programs: into(names.BinDir, "bin/containerd", "bin/containerd-shim-runc-v2", "bin/ctr"),
	}, {
		Name: CRIO, Pinned: newestOfMinor(CRIO), Wanted: withEngine(names.CRIO), SumSuffix: ".sha256sum",
		VersionVariable: "crio_version", SourceVariable: "crio_download_url", SumVariable: "crio_archive_checksum",
		File: "storage.googleapis.com/cri-o/artifacts/cri-o.{A}.v{V}.tar.gz", OldPrefix: "crio-",
		Programs: map[string]string{
			"cri-o/bin/crio": names.BinDir, "cri-o/bin/pinns": names.BinDir, "cri-o/bin/conmon": crioHelpers, "cri-o/bin/crun": crioHelpers,
		},
	}, {
		Name: CRIDockerd, Pinned: fixed(CRIDockerdVersion), Wanted: withEngine(names.Docker),
		VersionVariable: "cri_dockerd_version", SourceVariable: "cri_dockerd_download_url", SumVariable: "cri_dockerd_archive_checksum",
		File:     "github.com/Mirantis/cri-dockerd/releases/download/v{V}/cri-dockerd-{V}.{A}.tgz",
		Programs: into(names.BinDir, "cri-dockerd/cri-dockerd"),
	}, {
		Name: EtcdServer, Pinned: byMinor(map[int]string{33: "3.5.33", 34: "3.6.14", 35: "3.6.14", 36: "3.6.14", 37: "3.6.14"}),
		Wanted:          func(n Node) bool { return n.EtcdService },
		VersionVariable: "etcd_version", SourceVariable: "etcd_download_url", SumVariable: "etcd_binary_checksum",
		File:     "github.com/etcd-io/etcd/releases/download/v{V}/etcd-v{V}-linux-{A}.tar.gz",
		Programs: into(names.BinDir, "etcd-v{V}-linux-{A}/etcd", "etcd-v{V}-linux-{A}/etcdctl", "etcd-v{V}-linux-{A}/etcdutl"),
	},

	// The tags of pause, etcd and CoreDNS are kubeadm's. They stand here so that a bundle can be made without running it.
	{
		Name: Pause, Pinned: byMinor(map[int]string{33: "3.10", 34: "3.10.1", 35: "3.10.1", 36: "3.10.2", 37: "3.10.2"}), Wanted: always,
		SourceVariable: "pod_infra_image_repo", Repository: KubeRegistry + "/pause", Tag: "{V}",
	},
	kubernetesImage(APIServer, onControlPlanes),
	{
		Name: Etcd, Pinned: byMinor(map[int]string{33: "3.5.24-0", 34: "3.6.5-0", 35: "3.6.6-0", 36: "3.6.8-0", 37: "3.7.0-0"}), Wanted: onControlPlanes,
		VersionVariable: "etcd_image_tag", SourceVariable: "etcd_image_repo", Repository: KubeRegistry + "/etcd", Tag: "{V}",
	},
	kubernetesImage(ControllerManager, onControlPlanes),
	kubernetesImage(Scheduler, onControlPlanes),
	kubernetesImage(KubeProxy, func(n Node) bool { return n.ProxyMode != "" }),
	{
		Name: Flannel, Pinned: fixed(FlannelVersion), Wanted: withNetwork(Flannel),
		VersionVariable: "flannel_version", SourceVariable: "flannel_image_repo", Repository: "docker.io/flannel/flannel", Tag: "v{V}",
		Direct: "ghcr.io/flannel-io/flannel",
	}, {
		Name: FlannelPlugin, Pinned: fixed("1.7.1-flannel1"), Wanted: withNetwork(Flannel),
		SourceVariable: "flannel_init_image_repo", Repository: "docker.io/flannel/flannel-cni-plugin", Tag: "v{V}",
		Direct: "ghcr.io/flannel-io/flannel-cni-plugin",
	},
	multusImage(Multus, "thin", "v{V}"),
	multusImage(ThickMultus, "thick", "v{V}-thick"),
	{
		Name: CoreDNS, Pinned: byMinor(map[int]string{33: "v1.12.0", 34: "v1.12.1", 35: "v1.13.1", 36: "v1.14.2", 37: "v1.14.6"}), Wanted: onControlPlanes,
		VersionVariable: "coredns_image_tag", SourceVariable: "coredns_image_repo", Repository: KubeRegistry + "/coredns/coredns", Tag: "{V}",
	}, {
		Name: Whereabouts, Pinned: fixed(WhereaboutsVersion), Wanted: func(n Node) bool { return n.Whereabouts }, OnDemand: true,
		VersionVariable: "whereabouts_version", Repository: "ghcr.io/k8snetworkplumbingwg/whereabouts", Tag: "v{V}",
	}, {
		Name: KubeVIP, Pinned: fixed("1.2.3"), Wanted: func(n Node) bool { return n.ControlPlane && n.KubeVIP },
		VersionVariable: "kube_vip_version", SourceVariable: "kube_vip_image_repo", Repository: "ghcr.io/kube-vip/kube-vip", Tag: "v{V}",
	}, {
		Name: SRIOVPlugin, Pinned: fixed("3.11.0"), Wanted: withVFs, VersionVariable: "sriov_device_plugin_version", SourceVariable: "sriov_device_plugin_image_repo",
		Repository: "ghcr.io/k8snetworkplumbingwg/sriov-network-device-plugin", Tag: "v{V}",
	}, {
		Name: SRIOVCNI, Pinned: fixed("2.10.0"), Wanted: withVFs, VersionVariable: "sriov_cni_version", SourceVariable: "sriov_cni_image_repo",
		Repository: "ghcr.io/k8snetworkplumbingwg/sriov-cni", Tag: "v{V}",
	},
}, addonComponents...)

// Named returns a component's entry.
func Named(name string) Component {
	return Components[slices.IndexFunc(Components, func(c Component) bool { return c.Name == name })]
}

func kubernetesProgram(name string, wanted func(Node) bool) Component {
	return Component{Name: name, Pinned: same, Wanted: wanted, File: "dl.k8s.io/release/v{V}/bin/linux/{A}/" + name, SumSuffix: ".sha256",
		VersionVariable: "kube_version", SourceVariable: name + "_download_url", SumVariable: name + "_binary_checksum"}
}

func kubernetesImage(name string, wanted func(Node) bool) Component {
	return Component{Name: name, Pinned: same, Wanted: wanted, Repository: KubeRegistry + "/" + name, Tag: "v{V}"}
}

func multusImage(name, mode, tag string) Component {
	return Component{Name: name, Pinned: fixed(MultusVersion), Wanted: func(n Node) bool { return n.MultusMode == mode },
		VersionVariable: "multus_version", SourceVariable: "multus_image_repo", Repository: "ghcr.io/k8snetworkplumbingwg/multus-cni", Tag: tag}
}

func always(Node) bool                        { return true }
func onControlPlanes(n Node) bool             { return n.ControlPlane }
func withVFs(n Node) bool                     { return n.SRIOV }
func withEngine(name string) func(Node) bool  { return func(n Node) bool { return n.Engine == name } }
func withNetwork(name string) func(Node) bool { return func(n Node) bool { return n.Network == name } }

func into(dir string, programs ...string) map[string]string {
	places := map[string]string{}
	for _, program := range programs {
		places[program] = dir
	}
	return places
}
