package settings

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/decode"
	"pinion/pkg/config/catalog"
)

// Cluster holds what is the same on every host: first the version and the control plane, then the other sections.
// Code that acts on the cluster takes this, and so cannot come to depend on one host's variables.
type Cluster struct {
	// Explicit names the variables that the inventory sets, sorted.
	Explicit []string `json:"explicit"`
	// Misspelt names the unset variables that a near miss in the inventory may stand for. No host's copy has it.
	Misspelt []string `json:"misspelt,omitzero"`
	// KeptDNSAddress is that of the Service coredns, where the cluster had one when it was taken over. The plan fills it in.
	KeptDNSAddress string `json:"kept_dns_address,omitzero"`
	// SeparateEtcd says that the groups give a new cluster its etcd as a service. One that is built keeps what it has.
	SeparateEtcd bool `json:"separate_etcd,omitzero"`
	// SparesCPU says that some node is in kubelet mode, where any request for cpu is taken from the exclusive pool. The plan fills it in.
	SparesCPU bool `json:"spares_cpu,omitzero"`
	// CalicoNodes has each Node's part in BGP. No host's copy has it, nor the value of a secret variable.
	CalicoNodes map[string]CalicoHost `json:"calico_nodes,omitzero"`

	KubeVersion                     string            `json:"kube_version" default:"1.36.3" format:"version" doc:"The Kubernetes version, 1.33 to 1.37, with its patch number. Unset, a cluster or a backup keeps its minor version."`
	ClusterName                     string            `json:"cluster_name" default:"cluster.local" format:"dns" doc:"The cluster's name."`
	DNSDomain                       string            `json:"dns_domain" fixed:"dnsDomain" format:"dns" doc:"The DNS domain of Services. Unset, it is cluster_name."`
	KubeAPIServerPort               int               `json:"kube_apiserver_port" fixed:"bindPort" default:"6443" min:"1" max:"65535" doc:"The port of each API server."`
	LoadBalancerAPIServer           *LoadBalancer     `json:"loadbalancer_apiserver" fixed:"controlPlaneEndpoint" doc:"Your own load balancer in front of the API servers, as address and port. Unset, every node runs a local proxy."`
	APIServerLoadBalancerDomainName string            `json:"apiserver_loadbalancer_domain_name" format:"host" doc:"The DNS name of that load balancer."`
	APIServerProxyPort              int               `json:"apiserver_proxy_port" fixed:"controlPlaneEndpoint" default:"6444" min:"1" max:"65535" doc:"The loopback port of each node's proxy to the API servers."`
	SupplementaryAddressesInSSLKeys []string          `json:"supplementary_addresses_in_ssl_keys" scope:"control plane" format:"san" doc:"More names and addresses for the API server's certificate."`
	KubeEncryptSecretData           bool              `json:"kube_encrypt_secret_data" scope:"control plane" doc:"Encrypt Secrets in etcd, those that are there too. It cannot be turned off again."`
	KubernetesAudit                 bool              `json:"kubernetes_audit" scope:"control plane" doc:"Write the API server's audit log."`
	EtcdDeploymentType              string            `json:"etcd_deployment_type" scope:"etcd" default:"kubeadm" choices:"kubeadm,host,docker" doc:"The etcd group decides what a new cluster gets. Set to kubeadm, this keeps etcd stacked where that group has only some of the control planes."`
	EtcdDataDir                     string            `json:"etcd_data_dir" scope:"etcd" fixed:"dataDir" default:"/var/lib/etcd" format:"path" doc:"Where etcd keeps its data."`
	EtcdQuotaBackendBytes           int               `json:"etcd_quota_backend_bytes" scope:"etcd" min:"0" doc:"The size at which etcd stops taking writes. Unset, a new etcd has 2 GiB and a running one keeps its own."`
	KubeFeatureGates                []string          `json:"kube_feature_gates" format:"gate" doc:"Feature gates for every component, each as Name=true or Name=false."`
	APIServerExtraArgs              map[string]string `json:"kube_kubeadm_apiserver_extra_args" scope:"control plane" doc:"More flags for the API server, named without dashes."`
	ControllerExtraArgs             map[string]string `json:"kube_kubeadm_controller_extra_args" scope:"control plane" doc:"More flags for the controller manager."`
	SchedulerExtraArgs              map[string]string `json:"kube_kubeadm_scheduler_extra_args" scope:"control plane" doc:"More flags for the scheduler."`

	Transport
	Access             `scope:"control plane"`
	Admission          `scope:"control plane"`
	Auditing           `scope:"control plane"`
	ControlPlaneTuning `scope:"control plane"`
	EtcdTuning         `scope:"etcd"`
	Network
	Families
	NetworkTuning
	KubeVIP         `scope:"control plane"`
	Calico          `scope:"control plane" when:"kube_network_plugin=calico"`
	Cilium          `scope:"control plane" when:"kube_network_plugin=cilium"`
	KubeProxyTuning `scope:"control plane"`
	DNS             `scope:"control plane"`
	CoreDNS         `scope:"control plane"`
	NodeLocalDNS    `scope:"control plane" when:"enable_nodelocaldns"`
	Addons          `scope:"control plane"`
	catalog.Images
	Multus
}

// LoadBalancer is an operator's own endpoint for the API servers.
type LoadBalancer struct {
	Address string `json:"address" format:"host"`
	// Port is kube_apiserver_port where the inventory gives none.
	Port int `json:"port" min:"1" max:"65535"`
}

// IsSet reports whether the inventory sets the variable, even to its default.
func (c Cluster) IsSet(variable string) bool {
	return slices.Contains(c.Explicit, variable)
}

// Endpoint is the controlPlaneEndpoint that the settings ask for. Neither form names a host,
// so one control plane can become three and any of them can go.
func (c Cluster) Endpoint() string {
	if balancer := c.LoadBalancerAPIServer; balancer != nil {
		return net.JoinHostPort(cmp.Or(c.APIServerLoadBalancerDomainName, balancer.Address), strconv.Itoa(balancer.Port))
	}
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(c.APIServerProxyPort))
}

// Fixed returns, for each variable that cannot change once the cluster is built, the value that it gives the cluster.
func (c Cluster) Fixed() map[string]string {
	values, h := map[string]string{}, Host{Cluster: c}
	for _, v := range Variables() {
		switch v.Fixed {
		case "":
		case "controlPlaneEndpoint":
			values[v.Name] = c.Endpoint()
		default:
			values[v.Name] = fmt.Sprint(v.in(&h, nil))
		}
	}
	return values
}

func (c *Cluster) validateControlPlane(r *report) {
	c.DNSDomain = cmp.Or(c.DNSDomain, c.ClusterName)
	if minor := catalog.Minor(c.KubeVersion); !strings.HasPrefix(c.KubeVersion, "1.") || minor < catalog.OldestMinor || minor > catalog.NewestMinor {
		r.refuse("kube_version", fmt.Sprintf("%s is outside the supported range, 1.%d to 1.%d", c.KubeVersion, catalog.OldestMinor, catalog.NewestMinor),
			"use a version such as "+catalog.KubernetesVersion)
	}
	for variable, repository := range map[string]string{"etcd_image_repo": c.EtcdImageRepo, "coredns_image_repo": c.CoreDNSImageRepo} {
		if name := "/" + strings.TrimSuffix(variable, "_image_repo"); repository != "" && !strings.HasSuffix(repository, name) {
			r.cannotBuild(variable, "an image that kubeadm cannot name, since it puts "+name+" at the end itself", "push the image to a repository that ends in "+name)
		}
	}
	switch lb := c.LoadBalancerAPIServer; {
	case lb != nil:
		lb.Address, lb.Port = cmp.Or(lb.Address, c.APIServerLoadBalancerDomainName), cmp.Or(lb.Port, c.KubeAPIServerPort)
		if lb.Address == "" {
			r.refuse("loadbalancer_apiserver", "has no address", "write it like {address: 192.0.2.100, port: 6443}")
		}
	case c.APIServerProxyPort == c.KubeAPIServerPort && !r.refused("loadbalancer_apiserver"):
		r.refuse("apiserver_proxy_port", "is the same as kube_apiserver_port, and control planes listen on both", "choose another port")
	}
	cleanFlagNames("kube_kubeadm_apiserver_extra_args", c.APIServerExtraArgs, r)
	cleanFlagNames("kube_kubeadm_controller_extra_args", c.ControllerExtraArgs, r)
	cleanFlagNames("kube_kubeadm_scheduler_extra_args", c.SchedulerExtraArgs, r)
}

var flagName = regexp.MustCompile(`^-{0,2}[a-z0-9][a-z0-9_-]*$`)

func cleanFlagNames(variable string, flags map[string]string, r *report) {
	for _, key := range slices.Sorted(maps.Keys(flags)) {
		if name := strings.TrimLeft(key, "-"); !flagName.MatchString(key) {
			r.refuse(variable, decode.Show(key, false)+" is not a flag's name", "write it like event-ttl: 2h")
		} else if name != key {
			flags[name] = flags[key]
			delete(flags, key)
		}
	}
}
