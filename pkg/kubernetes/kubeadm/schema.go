package kubeadm

// These are the parts of kubeadm's API that Pinion sets. kubeadm's own types would bring all of Kubernetes into pinion-node.
// The fields are in the order in which hosts have them on disk, so that a run finds no change there.

const apiVersion = "kubeadm.k8s.io/v1beta4"

type initConfiguration struct {
	APIVersion      string           `yaml:"apiVersion"`
	BootstrapTokens []bootstrapToken `yaml:"bootstrapTokens,omitempty"`
	Kind            string
	Endpoint        apiEndpoint  `yaml:"localAPIEndpoint"`
	Registration    registration `yaml:"nodeRegistration"`
	Patches         patches      `yaml:",omitempty"`
	SkipPhases      []string     `yaml:"skipPhases,omitempty"`
}

type patches struct{ Directory string }

type bootstrapToken struct{ TTL string }

type apiEndpoint struct {
	Address string `yaml:"advertiseAddress"`
	Port    int    `yaml:"bindPort"`
}

type registration struct {
	CRISocket       string   `yaml:"criSocket"`
	IgnoredChecks   []string `yaml:"ignorePreflightErrors"`
	ImagePullPolicy string   `yaml:"imagePullPolicy,omitempty"`
	Name            string
	// Taints is nil for kubeadm's default, which keeps workloads off a control plane.
	Taints *[]struct{} `yaml:",omitempty"`
}

type joinConfiguration struct {
	APIVersion   string `yaml:"apiVersion"`
	CACertPath   string `yaml:"caCertPath"`
	ControlPlane struct {
		Endpoint apiEndpoint `yaml:"localAPIEndpoint"`
	} `yaml:"controlPlane,omitempty"`
	Discovery struct {
		File struct {
			Kubeconfig string `yaml:"kubeConfigPath"`
		}
		Token string `yaml:"tlsBootstrapToken"`
	}
	Kind         string
	Registration registration `yaml:"nodeRegistration"`
	Patches      patches      `yaml:",omitempty"`
}

type clusterConfiguration struct {
	APIServer         apiServer `yaml:"apiServer"`
	APIVersion        string    `yaml:"apiVersion"`
	CertificatesDir   string    `yaml:"certificatesDir,omitempty"`
	ClusterName       string    `yaml:"clusterName"`
	Endpoint          string    `yaml:"controlPlaneEndpoint"`
	ControllerManager component `yaml:"controllerManager"`
	DNS               struct {
		ImageRepository string `yaml:"imageRepository"`
		ImageTag        string `yaml:"imageTag"`
	}
	Etcd struct {
		External externalEtcd `yaml:",omitempty"`
		Local    localEtcd    `yaml:",omitempty"`
	}
	ImageRepository string `yaml:"imageRepository"`
	Kind            string
	Version         string `yaml:"kubernetesVersion"`
	Networking      networking
	Proxy           struct{ Disabled bool }
	Scheduler       component
}

type apiServer struct {
	CertSANs     []string   `yaml:"certSANs"`
	ExtraArgs    []argument `yaml:"extraArgs"`
	ExtraVolumes []volume   `yaml:"extraVolumes"`
}

type component struct {
	ExtraArgs    []argument `yaml:"extraArgs"`
	ExtraVolumes []volume   `yaml:"extraVolumes,omitempty"`
}

type argument struct{ Name, Value string }

type volume struct {
	HostPath  string `yaml:"hostPath"`
	MountPath string `yaml:"mountPath"`
	Name      string
	PathType  string `yaml:"pathType"`
	ReadOnly  bool   `yaml:"readOnly,omitempty"`
}

type externalEtcd struct {
	CAFile    string   `yaml:"caFile,omitempty"`
	CertFile  string   `yaml:"certFile,omitempty"`
	Endpoints []string `yaml:",flow"`
	KeyFile   string   `yaml:"keyFile,omitempty"`
}

type localEtcd struct {
	DataDir         string     `yaml:"dataDir"`
	ExtraArgs       []argument `yaml:"extraArgs,omitempty"`
	ImageRepository string     `yaml:"imageRepository,omitempty"`
	ImageTag        string     `yaml:"imageTag"`
}

type networking struct {
	DNSDomain     string `yaml:"dnsDomain"`
	PodSubnet     string `yaml:"podSubnet"`
	ServiceSubnet string `yaml:"serviceSubnet"`
}

type kubeletConfiguration struct {
	APIVersion   string `yaml:"apiVersion"`
	CgroupDriver string `yaml:"cgroupDriver"`
	FailCgroupV1 bool   `yaml:"failCgroupV1"`
	Kind         string
}

type proxyConfiguration struct {
	APIVersion string `yaml:"apiVersion"`
	// ClusterCIDR is filled in by kubeadm.
	ClusterCIDR string `yaml:"clusterCIDR,omitempty"`
	// An unset value leaves kube-proxy's default, and a zero the kernel's value.
	Conntrack struct {
		MaxPerCore  *int   `yaml:"maxPerCore,omitempty"`
		CloseWait   string `yaml:"tcpCloseWaitTimeout,omitempty"`
		Established string `yaml:"tcpEstablishedTimeout,omitempty"`
	}
	FeatureGates map[string]any `yaml:"featureGates"`
	IPVS         struct {
		StrictARP bool `yaml:"strictARP"`
	}
	Kind string
	Mode string
}
