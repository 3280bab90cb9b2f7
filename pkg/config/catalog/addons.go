package catalog

import (
	"slices"
	"strings"

	"pinion/pkg/base/names"
)

// Components of the add-ons and of the default networks that are installed as add-ons.
const (
	Helm = "helm"

	CalicoManifest, CalicoTyphaManifest                   = "calico-manifest", "calico-typha-manifest"
	CalicoNode, CalicoCNI, CalicoControllers, CalicoTypha = "calico-node", "calico-cni", "calico-kube-controllers", "calico-typha"
	CiliumChart, CiliumAgent, CiliumOperator, CiliumEnvoy = "cilium-chart", "cilium", "cilium-operator", "cilium-envoy"
	HubbleRelay, HubbleUI, HubbleUIBackend                = "hubble-relay", "hubble-ui", "hubble-ui-backend"
	NetworkPoliciesManifest, NetworkPolicies              = "network-policies-manifest", "kube-network-policies"
	NodeLocalDNSManifest, NodeLocalDNS                    = "node-local-dns-manifest", "node-local-dns"
	MetricsServerChart, MetricsServer                     = "metrics-server-chart", "metrics-server"
	MetalLBChart, MetalLBController, MetalLBSpeaker       = "metallb-chart", "metallb-controller", "metallb-speaker"
	CertManagerChart, CertManager                         = "cert-manager-chart", "cert-manager-controller"
	CertManagerWebhook, CertManagerInjector               = "cert-manager-webhook", "cert-manager-cainjector"
	LocalPathManifest, LocalPath, LocalPathHelper         = "local-path-manifest", "local-path-provisioner", "local-path-helper"
)

// CalicoImagesPlugins are the CNI plugins in Calico's image that are not its own.
const CalicoImagesPlugins = "bandwidth,flannel,host-local,loopback,portmap,tuning"

// NoArch is the architecture of a chart or a manifest.
const NoArch = "-"

// A manifest's pinned sum is that of the file at the release's tag in upstream's repository. No node wants these files,
// nor pulls these images ahead: the add-on that names them brings them.
var addonComponents = slices.Concat(
	[]Component{{
		Name: Helm, Pinned: fixed("3.18.4"), Wanted: func(n Node) bool { return n.ControlPlane && n.Helm }, Idle: true,
		VersionVariable: "helm_version", SourceVariable: "helm_download_url", SumVariable: "helm_archive_checksum",
		File: "get.helm.sh/helm-v{V}-linux-{A}.tar.gz", Programs: into(names.BinDir, "linux-{A}/helm"),
	}},
	versioned("calico_version", "3.32.1",
		Component{Name: CalicoManifest, File: "github.com/projectcalico/calico/raw/v{V}/manifests/calico.yaml"},
		Component{Name: CalicoTyphaManifest, File: "github.com/projectcalico/calico/raw/v{V}/manifests/calico-typha.yaml"},
		image(CalicoNode, "quay.io/calico/node:v{V}", "calico_node_image_repo"),
		image(CalicoCNI, "quay.io/calico/cni:v{V}", "calico_cni_image_repo"),
		image(CalicoControllers, "quay.io/calico/kube-controllers:v{V}", "calico_policy_image_repo"),
		image(CalicoTypha, "quay.io/calico/typha:v{V}", "calico_typha_image_repo")),
	versioned("cilium_version", "1.20.5",
		Component{Name: CiliumChart, File: "helm.cilium.io/cilium-{V}.tgz", Index: "https://helm.cilium.io"},
		image(CiliumAgent, "quay.io/cilium/cilium:v{V}", "cilium_image_repo"),
		image(CiliumOperator, "quay.io/cilium/operator:v{V}", "cilium_operator_image_repo"),
		image(HubbleRelay, "quay.io/cilium/hubble-relay:v{V}", "cilium_hubble_relay_image_repo"),
		// These have versions of their own, which the chart knows.
		image(CiliumEnvoy, "quay.io/cilium/cilium-envoy", "cilium_envoy_image_repo"),
		image(HubbleUI, "quay.io/cilium/hubble-ui", "cilium_hubble_ui_image_repo"),
		image(HubbleUIBackend, "quay.io/cilium/hubble-ui-backend", "cilium_hubble_ui_backend_image_repo")),
	versioned("kube_network_policies_version", "0.8.0",
		Component{Name: NetworkPoliciesManifest, File: "github.com/kubernetes-sigs/kube-network-policies/raw/v{V}/install.yaml"},
		image(NetworkPolicies, KubeRegistry+"/networking/kube-network-policies:v{V}", "")),
	versioned("", "1.34.3",
		Component{Name: NodeLocalDNSManifest, File: "github.com/kubernetes/kubernetes/raw/v{V}/cluster/addons/dns/nodelocaldns/nodelocaldns.yaml"}),
	versioned("nodelocaldns_version", "1.26.7", image(NodeLocalDNS, KubeRegistry+"/dns/k8s-dns-node-cache:{V}", "nodelocaldns_image_repo")),
	versioned("metrics_server_chart_version", "3.13.0", Component{Name: MetricsServerChart, Index: "https://kubernetes-sigs.github.io/metrics-server",
		File: "github.com/kubernetes-sigs/metrics-server/releases/download/metrics-server-helm-chart-{V}/metrics-server-{V}.tgz"}),
	versioned("metrics_server_version", "0.8.1", image(MetricsServer, KubeRegistry+"/metrics-server/metrics-server:v{V}", "metrics_server_image_repo")),
	versioned("metallb_version", "0.15.2",
		Component{Name: MetalLBChart, Index: "https://metallb.github.io/metallb", File: "github.com/metallb/metallb/releases/download/metallb-chart-{V}/metallb-{V}.tgz"},
		image(MetalLBController, "quay.io/metallb/controller:v{V}", "metallb_controller_image_repo"),
		image(MetalLBSpeaker, "quay.io/metallb/speaker:v{V}", "metallb_speaker_image_repo")),
	versioned("cert_manager_version", "1.21.3",
		Component{Name: CertManagerChart, Index: "https://charts.jetstack.io", File: "charts.jetstack.io/charts/cert-manager-v{V}.tgz"},
		image(CertManager, "quay.io/jetstack/cert-manager-controller:v{V}", "cert_manager_controller_image_repo"),
		image(CertManagerWebhook, "quay.io/jetstack/cert-manager-webhook:v{V}", "cert_manager_webhook_image_repo"),
		image(CertManagerInjector, "quay.io/jetstack/cert-manager-cainjector:v{V}", "cert_manager_cainjector_image_repo")),
	versioned("local_path_provisioner_version", "0.0.37",
		Component{Name: LocalPathManifest, File: "github.com/rancher/local-path-provisioner/raw/v{V}/deploy/local-path-storage.yaml"},
		image(LocalPath, "docker.io/rancher/local-path-provisioner:v{V}", "local_path_provisioner_image_repo")),
	versioned("local_path_provisioner_helper_image_tag", "1.37",
		image(LocalPathHelper, "docker.io/library/busybox:{V}", "local_path_provisioner_helper_image_repo")),
)

// versioned gives the parts of one release their version.
func versioned(variable, version string, parts ...Component) []Component {
	for i := range parts {
		parts[i].VersionVariable, parts[i].Pinned, parts[i].Wanted = variable, fixed(version), func(Node) bool { return false }
	}
	return parts
}

func image(name, reference, variable string) Component {
	repository, tag, _ := strings.Cut(reference, ":")
	return Component{Name: name, Repository: repository, Tag: tag, SourceVariable: variable}
}
