// Package kubeadm writes kubeadm's configuration and runs it: init, join, upgrade and certificate renewal.
package kubeadm

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/base/ordered"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiserver"
	"pinion/pkg/kubernetes/staticpod"
)

// KubeletCAFlag has the API server check each kubelet's certificate.
const KubeletCAFlag = "kubelet-certificate-authority"

// Cluster is what all nodes' configurations share, besides the settings.
type Cluster struct {
	// Endpoint is the controlPlaneEndpoint, as host:port.
	Endpoint string   `json:"endpoint"`
	SANs     []string `json:"sans"`
	// CertDir is where the cluster's nodes keep the CA. Kubespray's differs from kubeadm's.
	CertDir string `json:"cert_dir"`
	// EtcdServers are the client URLs of an etcd that runs as a service. They are nil for a stacked one.
	EtcdServers []string `json:"etcd_servers,omitempty"`
}

// Node is one host as kubeadm sees it.
type Node struct {
	Settings settings.Host
	Cluster  Cluster
	IP       string
	// CRISocket is always passed: kubeadm refuses to guess where two engines run.
	CRISocket string
	CgroupV1  bool

	// scratchPatches is a directory to read the patches from, in place of the one that Configure writes.
	scratchPatches string
}

// ignored adds the checks that Pinion's preflight has made under the operator's settings.
func (n Node) ignored() []string {
	if slices.ContainsFunc(n.Settings.KubeadmIgnorePreflightErrors, func(check string) bool { return strings.EqualFold(check, "all") }) {
		return []string{"all"}
	}
	checks := []string{"Swap"}
	if n.CgroupV1 && catalog.Minor(n.Settings.KubeVersion) >= 35 {
		checks = append(checks, "SystemVerification") // It refuses cgroup v1 whatever kubelet's config says.
	}
	return ordered.Firsts(append(checks, n.Settings.KubeadmIgnorePreflightErrors...))
}

// ownPause reports whether the pause image is elsewhere than kubeadm would look for it. Pinion pulls all images itself.
func (n Node) ownPause() bool {
	return n.Settings.Catalog().Repository(catalog.Pause) != n.Settings.Mirror(catalog.Named(catalog.Pause).Repository)
}

func (n Node) registration() registration {
	r := registration{Name: n.Settings.NodeName(), CRISocket: n.CRISocket, IgnoredChecks: n.ignored()}
	if n.ownPause() {
		r.ImagePullPolicy = "Never"
	}
	if n.Settings.Worker {
		r.Taints = &[]struct{}{}
	}
	return r
}

func (n Node) localEndpoint() apiEndpoint {
	return apiEndpoint{Address: n.IP, Port: n.Settings.KubeAPIServerPort}
}

// nodeConfig is all that a phase needs beside a clusterConfig.
func (n Node) nodeConfig() initConfiguration {
	return initConfiguration{APIVersion: apiVersion, Kind: "InitConfiguration", Endpoint: n.localEndpoint(), Registration: n.registration(),
		Patches: n.patches()}
}

// initConfig renders the documents for `kubeadm init` and its phases.
func (n Node) initConfig() []byte {
	s, node := n.Settings, n.nodeConfig()
	node.BootstrapTokens = []bootstrapToken{{TTL: "1m"}}
	node.SkipPhases = []string{"show-join-command"} // It would print a token.
	if s.KubeProxyRemove {
		node.SkipPhases = append(node.SkipPhases, "addon/kube-proxy")
	}
	kubelets := kubeletConfiguration{APIVersion: "kubelet.config.k8s.io/v1beta1", Kind: "KubeletConfiguration",
		CgroupDriver: "systemd", FailCgroupV1: s.RefusesCgroupV1()}
	return documents(node, n.clusterConfig(), kubelets, proxyDocument(s))
}

func (n Node) clusterConfig() clusterConfiguration {
	s := n.Settings
	pods, services := s.Subnets()
	controller := map[string]string{"node-cidr-mask-size": strconv.Itoa(s.KubeNetworkNodePrefix)}
	if s.IPv6 {
		clear(controller)
		for _, f := range s.InUse() {
			controller["node-cidr-mask-size-"+f.Name] = strconv.Itoa(f.NodePrefix)
		}
	}
	c := clusterConfiguration{
		APIVersion: apiVersion, Kind: "ClusterConfiguration",
		ClusterName: s.ClusterName, Version: "v" + s.KubeVersion, Endpoint: n.Cluster.Endpoint,
		ImageRepository:   s.Mirror(catalog.KubeRegistry),
		Networking:        networking{PodSubnet: strings.Join(pods, ","), ServiceSubnet: strings.Join(services, ","), DNSDomain: s.DNSDomain},
		APIServer:         n.apiServer(),
		ControllerManager: component{arguments(s, staticpod.ControllerManager, controller, s.ControllerExtraArgs), extraVolumes(s.ControllerVolumes)},
		Scheduler:         component{arguments(s, staticpod.Scheduler, map[string]string{}, s.SchedulerExtraArgs), extraVolumes(s.SchedulerVolumes)},
	}
	c.DNS.ImageRepository = strings.TrimSuffix(s.Catalog().Repository(catalog.CoreDNS), "/coredns")
	c.DNS.ImageTag = s.Catalog().Tag(catalog.CoreDNS)
	c.Proxy.Disabled = s.KubeProxyRemove
	if servers := n.Cluster.EtcdServers; servers != nil {
		c.Etcd.External = externalEtcd{CAFile: EtcdCA.Certificate, CertFile: etcdClient.Certificate, KeyFile: etcdClient.Key, Endpoints: servers}
	} else {
		c.Etcd.Local = localEtcd{DataDir: s.EtcdDataDir, ImageTag: s.Catalog().Tag(catalog.Etcd), ExtraArgs: sorted(EtcdFlags(s)),
			ImageRepository: strings.TrimSuffix(s.EtcdImageRepo, "/etcd")}
	}
	return c
}

func (n Node) apiServer() apiServer {
	s := n.Settings
	setup := apiserver.For(s.Cluster)
	own := setup.Flags
	var volumes []volume
	if s.KubeEncryptSecretData {
		own[EncryptionFlag] = encryptionFile
	}
	if s.ServingCertificates {
		own[KubeletCAFlag] = CAFile
	}
	if dir := apiserver.AuditDir(s.Cluster); dir != "" {
		volumes = append(volumes, volume{Name: "audit-log", HostPath: dir, MountPath: dir, PathType: "DirectoryOrCreate"})
	}
	if s.KubeEncryptSecretData || s.Audits() || len(setup.Files) > 0 {
		volumes = append(volumes, volume{Name: "pinion", HostPath: apiserver.Dir, MountPath: apiserver.Dir, PathType: "Directory", ReadOnly: true})
	}
	if file := own["oidc-ca-file"]; file != "" && setup.Files[file] == nil && !strings.HasPrefix(file, PKIDir+"/") {
		volumes = append(volumes, volume{Name: "oidc-ca", HostPath: file, MountPath: file, PathType: "File", ReadOnly: true})
	}
	// Without this, open watches hold up every stop of the API server until kubelet kills it.
	own["shutdown-watch-termination-grace-period"] = "5s"
	// It serves on for this long while /readyz fails, which is what the nodes' proxies need to leave it.
	own["shutdown-delay-duration"] = "4s"
	return apiServer{CertSANs: n.Cluster.SANs, ExtraVolumes: append(volumes, extraVolumes(s.APIServerVolumes)...),
		ExtraArgs: arguments(s, staticpod.APIServer, own, s.APIServerExtraArgs)}
}

func extraVolumes(given []settings.Volume) (volumes []volume) {
	for _, v := range given {
		volumes = append(volumes, volume{Name: v.Name, HostPath: v.HostPath, MountPath: v.MountPath, PathType: v.PathType, ReadOnly: *v.ReadOnly})
	}
	return volumes
}

// arguments lays a component's tunings over Pinion's own flags, and the operator's flags over both.
func arguments(s settings.Host, name string, own, users map[string]string) []argument {
	if len(s.KubeFeatureGates) > 0 {
		own["feature-gates"] = strings.Join(s.KubeFeatureGates, ",")
	}
	maps.Copy(own, s.TunedFlags(name))
	maps.Copy(own, users)
	return sorted(own)
}

func sorted(flags map[string]string) (list []argument) {
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		list = append(list, argument{Name: name, Value: flags[name]})
	}
	return list
}

// joinConfig renders the document for `kubeadm join`.
func (n Node) joinConfig(discoveryFile, token string) []byte {
	c := joinConfiguration{APIVersion: apiVersion, Kind: "JoinConfiguration", Registration: n.registration()}
	c.CACertPath, c.Discovery.File.Kubeconfig, c.Discovery.Token = n.Cluster.CertDir+"/ca.crt", discoveryFile, token
	if n.Settings.ControlPlane {
		c.ControlPlane.Endpoint, c.Patches = n.localEndpoint(), n.patches()
	}
	return documents(c)
}

// documents renders types that hold only text, numbers and lists, so no input can make it fail.
func documents(objects ...any) []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, document := range objects {
		if err := encoder.Encode(document); err != nil {
			panic(err)
		}
	}
	return text.Bytes()
}
