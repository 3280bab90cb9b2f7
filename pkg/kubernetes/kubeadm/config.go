// Package kubeadm writes kubeadm's configuration and runs it: init, join, upgrade and certificate renewal.
package kubeadm

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/sources"
	"pinion/pkg/kubernetes/kubelet"
)

const (
	apiVersion = "kubeadm.k8s.io/v1beta4"
	// serverDir is mounted into the API server.
	serverDir      = "/etc/kubernetes/pinion"
	encryptionFile = serverDir + "/encryption.yaml"
	auditPolicy    = serverDir + "/audit-policy.yaml"
	auditDir       = "/var/log/kubernetes/audit"
	// EncryptionFlag is the API server's flag that turns encryption of Secrets on.
	EncryptionFlag = "encryption-provider-config"
)

// Cluster is what all nodes' configurations share, besides the settings.
type Cluster struct {
	// Endpoint is the controlPlaneEndpoint, as host:port.
	Endpoint string   `json:"endpoint"`
	SANs     []string `json:"sans"`
	// CertDir is where the cluster's nodes keep the CA. Kubespray's differs from kubeadm's.
	CertDir string `json:"cert_dir"`
}

// Node is one host as kubeadm sees it.
type Node struct {
	Settings settings.Host
	Cluster  Cluster
	IP       string
	// CRISocket is always passed: kubeadm refuses to guess where two engines run.
	CRISocket string
}

type object = map[string]any

func (n Node) registration() object {
	registration := object{"name": n.Settings.NodeName(), "criSocket": n.CRISocket, "ignorePreflightErrors": n.ignored()}
	if n.Settings.Worker {
		registration["taints"] = []any{}
	}
	return registration
}

// ignored adds the checks that Pinion's preflight has made under the operator's settings.
func (n Node) ignored() []string {
	if slices.ContainsFunc(n.Settings.KubeadmIgnorePreflightErrors, func(check string) bool { return strings.EqualFold(check, "all") }) {
		return []string{"all"}
	}
	return append([]string{"Swap"}, n.Settings.KubeadmIgnorePreflightErrors...)
}

func (n Node) localEndpoint() object {
	return object{"advertiseAddress": n.IP, "bindPort": n.Settings.KubeAPIServerPort}
}

// InitConfig renders the documents for `kubeadm init` and its phases.
func (n Node) InitConfig() ([]byte, error) {
	s := n.Settings
	skip := []string{"show-join-command"} // It would print a token.
	if s.KubeProxyRemove {
		skip = append(skip, "addon/kube-proxy")
	}
	return documents(
		object{"apiVersion": apiVersion, "kind": "InitConfiguration", "localAPIEndpoint": n.localEndpoint(), "nodeRegistration": n.registration(),
			"skipPhases": skip, "bootstrapTokens": []object{{"ttl": "1m"}}},
		n.clusterConfig(),
		object{"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "cgroupDriver": "systemd", "failCgroupV1": s.KubeletFailCgroupV1},
		proxyConfig(s))
}

// configWith renders a configuration for a phase that needs no more than a ClusterConfiguration.
func (n Node) configWith(cluster object) ([]byte, error) {
	return documents(object{"apiVersion": apiVersion, "kind": "InitConfiguration", "localAPIEndpoint": n.localEndpoint(), "nodeRegistration": n.registration()}, cluster)
}

func (n Node) clusterConfig() object {
	s := n.Settings
	server := map[string]string{}
	var volumes []object
	if s.KubeEncryptSecretData {
		server[EncryptionFlag] = encryptionFile
	}
	if s.KubernetesAudit {
		maps.Copy(server, map[string]string{"audit-policy-file": auditPolicy, "audit-log-path": auditDir + "/kube-apiserver-audit.log",
			"audit-log-maxage": "30", "audit-log-maxbackup": "10", "audit-log-maxsize": "100"})
		volumes = append(volumes, object{"name": "audit-log", "hostPath": auditDir, "mountPath": auditDir, "pathType": "DirectoryOrCreate"})
	}
	if len(server) > 0 {
		volumes = append(volumes, object{"name": "pinion", "hostPath": serverDir, "mountPath": serverDir, "readOnly": true, "pathType": "Directory"})
	}
	// Without this, open watches hold up every stop of the API server until kubelet kills it.
	server["shutdown-watch-termination-grace-period"] = "5s"
	etcd := object{"dataDir": s.EtcdDataDir, "imageTag": sources.EtcdTag(s)}
	if s.EtcdQuotaBackendBytes > 0 {
		etcd["extraArgs"] = []object{{"name": quotaFlag, "value": strconv.Itoa(s.EtcdQuotaBackendBytes)}}
	}
	return object{
		"apiVersion": apiVersion, "kind": "ClusterConfiguration",
		"clusterName": s.ClusterName, "kubernetesVersion": "v" + s.KubeVersion, "controlPlaneEndpoint": n.Cluster.Endpoint,
		"imageRepository": sources.Repository(s, catalog.KubeRegistry),
		"networking":      object{"podSubnet": s.KubePodsSubnet, "serviceSubnet": s.KubeServiceAddresses, "dnsDomain": s.DNSDomain},
		"etcd":            object{"local": etcd},
		"dns":             object{"imageRepository": strings.TrimSuffix(sources.Repository(s, catalog.CoreDNSImage), "/coredns"), "imageTag": sources.CoreDNSTag(s)},
		"proxy":           object{"disabled": s.KubeProxyRemove},
		"apiServer":       object{"certSANs": n.Cluster.SANs, "extraVolumes": volumes, "extraArgs": arguments(s, server, s.APIServerExtraArgs)},
		"controllerManager": object{"extraArgs": arguments(s,
			map[string]string{"node-cidr-mask-size": strconv.Itoa(s.KubeNetworkNodePrefix)}, s.ControllerExtraArgs)},
		"scheduler": object{"extraArgs": arguments(s, map[string]string{}, s.SchedulerExtraArgs)},
	}
}

func arguments(s settings.Host, own, users map[string]string) (list []object) {
	if len(s.KubeFeatureGates) > 0 {
		own["feature-gates"] = strings.Join(s.KubeFeatureGates, ",")
	}
	maps.Copy(own, users)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		list = append(list, object{"name": name, "value": own[name]})
	}
	return list
}

func proxyConfig(s settings.Host) object {
	conntrack := object{}
	if n := s.KubeProxyConntrackMaxPerCore; n != nil {
		conntrack["maxPerCore"] = *n
	}
	if d := s.KubeProxyConntrackTCPCloseWaitTimeout; d != nil {
		conntrack["tcpCloseWaitTimeout"] = d.String()
	}
	if d := s.KubeProxyConntrackTCPEstablishedTimeout; d != nil {
		conntrack["tcpEstablishedTimeout"] = d.String()
	}
	return object{"apiVersion": "kubeproxy.config.k8s.io/v1alpha1", "kind": "KubeProxyConfiguration", "mode": s.KubeProxyMode,
		"conntrack": conntrack, "ipvs": object{"strictARP": s.KubeProxyStrictARP}, "featureGates": kubelet.FeatureGates(s.KubeFeatureGates)}
}

// joinConfig renders the document for `kubeadm join`.
func (n Node) joinConfig(discoveryFile, token string) ([]byte, error) {
	config := object{"apiVersion": apiVersion, "kind": "JoinConfiguration", "nodeRegistration": n.registration(),
		"caCertPath": n.Cluster.CertDir + "/ca.crt",
		"discovery":  object{"file": object{"kubeConfigPath": discoveryFile}, "tlsBootstrapToken": token}}
	if n.Settings.ControlPlane {
		config["controlPlane"] = object{"localAPIEndpoint": n.localEndpoint()}
	}
	return documents(config)
}

func documents(objects ...object) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, document := range objects {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}
