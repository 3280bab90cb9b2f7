package settings

// Cluster holds the Kubernetes version and the control plane's settings.
type Cluster struct {
	KubeVersion                     string            `json:"kube_version" default:"1.34.3" scope:"cluster" format:"version" doc:"The Kubernetes version, 1.33 to 1.36, with its patch number."`
	ClusterName                     string            `json:"cluster_name" default:"cluster.local" scope:"cluster" format:"dns" doc:"The cluster's name."`
	DNSDomain                       string            `json:"dns_domain" scope:"cluster" format:"dns" doc:"The DNS domain of Services. Unset, it is cluster_name."`
	KubeAPIServerPort               int               `json:"kube_apiserver_port" default:"6443" scope:"cluster" min:"1" max:"65535" doc:"The port of each API server."`
	LoadBalancerAPIServer           *LoadBalancer     `json:"loadbalancer_apiserver" scope:"cluster" doc:"Your own load balancer in front of the API servers, as address and port. Unset, every node runs a local proxy."`
	APIServerLoadBalancerDomainName string            `json:"apiserver_loadbalancer_domain_name" scope:"cluster" format:"host" doc:"The DNS name of that load balancer."`
	APIServerProxyPort              int               `json:"apiserver_proxy_port" default:"6444" scope:"cluster" min:"1" max:"65535" doc:"The loopback port of each node's proxy to the API servers."`
	SupplementaryAddressesInSSLKeys []string          `json:"supplementary_addresses_in_ssl_keys" scope:"cluster" format:"san" doc:"More names and addresses for the API server's certificate."`
	KubeEncryptSecretData           bool              `json:"kube_encrypt_secret_data" scope:"cluster" doc:"Encrypt Secrets in etcd."`
	KubernetesAudit                 bool              `json:"kubernetes_audit" scope:"cluster" doc:"Write the API server's audit log."`
	EtcdDeploymentType              string            `json:"etcd_deployment_type" default:"kubeadm" scope:"cluster" choices:"kubeadm,host,docker" doc:"Pinion builds a stacked etcd (kubeadm), and leaves an adopted cluster's etcd as it is."`
	EtcdDataDir                     string            `json:"etcd_data_dir" default:"/var/lib/etcd" scope:"cluster" format:"path" doc:"Where etcd keeps its data."`
	EtcdQuotaBackendBytes           int               `json:"etcd_quota_backend_bytes" scope:"cluster" min:"0" doc:"The size at which etcd stops taking writes. Unset, a new etcd has 2 GiB and a running one keeps its own."`
	KubeFeatureGates                []string          `json:"kube_feature_gates" scope:"cluster" format:"gate" doc:"Feature gates for every component, each as Name=true or Name=false."`
	APIServerExtraArgs              map[string]string `json:"kube_kubeadm_apiserver_extra_args" scope:"cluster" doc:"More flags for the API server, named without dashes."`
	ControllerExtraArgs             map[string]string `json:"kube_kubeadm_controller_extra_args" scope:"cluster" doc:"More flags for the controller manager."`
	SchedulerExtraArgs              map[string]string `json:"kube_kubeadm_scheduler_extra_args" scope:"cluster" doc:"More flags for the scheduler."`
	KubeadmIgnorePreflightErrors    []string          `json:"kubeadm_ignore_preflight_errors" format:"word" doc:"kubeadm preflight checks whose failure is only a warning."`
}

// LoadBalancer is an operator's own endpoint for the API servers.
type LoadBalancer struct {
	Address string `json:"address" format:"host"`
	// Port is kube_apiserver_port where the inventory gives none.
	Port int `json:"port" min:"1" max:"65535"`
}
