package catalog

// Images holds the variables that say where the cluster's images come from. Package settings explains the tags.
type Images struct {
	RegistryHost     string `json:"registry_host" format:"registry" doc:"A registry that holds every image, in place of upstream's."`
	RegistryInsecure bool   `json:"registry_insecure" doc:"Reach registry_host over plain HTTP or unverified TLS."`

	KubeImageRepo       string `json:"kube_image_repo" format:"registry" doc:"Takes the place of registry.k8s.io, ahead of registry_host."`
	GCRImageRepo        string `json:"gcr_image_repo" format:"registry" doc:"Takes the place of gcr.io, ahead of registry_host."`
	DockerImageRepo     string `json:"docker_image_repo" format:"registry" doc:"Takes the place of docker.io, ahead of registry_host."`
	QuayImageRepo       string `json:"quay_image_repo" format:"registry" doc:"Takes the place of quay.io, ahead of registry_host."`
	GitHubImageRepo     string `json:"github_image_repo" format:"registry" doc:"Takes the place of ghcr.io, ahead of registry_host."`
	PauseImageRepo      string `json:"pod_infra_image_repo" format:"registry" doc:"The whole repository of the pause image."`
	EtcdImageRepo       string `json:"etcd_image_repo" format:"registry" doc:"The whole repository of the etcd image. It must end in /etcd."`
	CoreDNSImageRepo    string `json:"coredns_image_repo" format:"registry" doc:"The whole repository of the CoreDNS image. It must end in /coredns."`
	FlannelImageRepo    string `json:"flannel_image_repo" format:"registry" doc:"The whole repository of the flannel image."`
	FlannelCNIImageRepo string `json:"flannel_init_image_repo" format:"registry" doc:"The whole repository of flannel's CNI plugin image."`
	MultusImageRepo     string `json:"multus_image_repo" format:"registry" doc:"The whole repository of the Multus image."`

	FlannelVersion     string `json:"flannel_version" format:"version" doc:"The version of flannel. Unset, it is the pinned one."`
	MultusVersion      string `json:"multus_version" format:"version" doc:"The version of Multus. Unset, it is the pinned one."`
	WhereaboutsVersion string `json:"whereabouts_version" format:"version" doc:"The version of whereabouts. Unset, it is the pinned one."`
	EtcdImageTag       string `json:"etcd_image_tag" format:"tag" doc:"The tag of the etcd image. Unset, it is kubeadm's choice, or the running one where etcd cannot go there."`
	CoreDNSImageTag    string `json:"coredns_image_tag" format:"tag" doc:"The tag of the CoreDNS image. Unset, it is kubeadm's choice."`

	SRIOVPluginVersion string `json:"sriov_device_plugin_version,omitzero" format:"version" doc:"The version of the SR-IOV device plugin. Unset, it is the pinned one."`
	SRIOVPluginRepo    string `json:"sriov_device_plugin_image_repo,omitzero" format:"registry" doc:"The whole repository of its image."`
	SRIOVCNIVersion    string `json:"sriov_cni_version,omitzero" format:"version" doc:"The version of sriov-cni. Unset, it is the pinned one."`
	SRIOVCNIRepo       string `json:"sriov_cni_image_repo,omitzero" format:"registry" doc:"The whole repository of its image."`

	AddonImages `scope:"control plane"`
}

// Downloads holds the variables that say where a host's files come from. An empty one leaves the catalogue's value.
type Downloads struct {
	FilesRepo        string            `json:"files_repo" format:"url" secret:"url" doc:"A mirror of every release file, laid out as ORIGINAL-HOST/ORIGINAL-PATH."`
	DownloadCAFile   string            `json:"download_ca_file" format:"path" doc:"A PEM file on the host with the CA of that mirror."`
	FileChecksums    map[string]string `json:"file_checksums" format:"sha256" doc:"SHA-256 sums by ORIGINAL-HOST/ORIGINAL-PATH. They add to the pinned sums and override them."`
	RegistryUsername string            `json:"registry_username" doc:"The user at registry_host."`
	RegistryPassword string            `json:"registry_password" secret:"true" doc:"That user's password."`

	DLK8sIOURL           string `json:"dl_k8s_io_url" format:"url" secret:"url" doc:"Takes the place of https://dl.k8s.io, ahead of files_repo."`
	GitHubURL            string `json:"github_url" format:"url" secret:"url" doc:"Takes the place of https://github.com, ahead of files_repo."`
	StorageGoogleAPIsURL string `json:"storage_googleapis_url" format:"url" secret:"url" doc:"Takes the place of https://storage.googleapis.com, ahead of files_repo."`

	ContainerdVersion string `json:"containerd_version" format:"version" doc:"The version of containerd. Unset, it is the pinned one."`
	RuncVersion       string `json:"runc_version" format:"version" doc:"The version of runc. Unset, it is the pinned one."`
	CrictlVersion     string `json:"crictl_version" format:"version" doc:"The version of crictl. Unset, it is the pinned one."`
	CNIVersion        string `json:"cni_version" format:"version" doc:"The version of the CNI plugins. Unset, it is the pinned one."`
	CRIDockerdVersion string `json:"cri_dockerd_version" format:"version" doc:"The version of cri-dockerd. Unset, it is the pinned one."`
	CRIOVersion       string `json:"crio_version" format:"version" doc:"The version of CRI-O. Unset, it is the pinned one."`

	KubeadmDownloadURL    string `json:"kubeadm_download_url" format:"url" secret:"url" doc:"The URL of kubeadm, ahead of files_repo."`
	KubeletDownloadURL    string `json:"kubelet_download_url" format:"url" secret:"url" doc:"The URL of kubelet, ahead of files_repo."`
	KubectlDownloadURL    string `json:"kubectl_download_url" format:"url" secret:"url" doc:"The URL of kubectl, ahead of files_repo."`
	ContainerdDownloadURL string `json:"containerd_download_url" format:"url" secret:"url" doc:"The URL of the containerd archive, ahead of files_repo."`
	RuncDownloadURL       string `json:"runc_download_url" format:"url" secret:"url" doc:"The URL of runc, ahead of files_repo."`
	CrictlDownloadURL     string `json:"crictl_download_url" format:"url" secret:"url" doc:"The URL of the crictl archive, ahead of files_repo."`
	CNIDownloadURL        string `json:"cni_download_url" format:"url" secret:"url" doc:"The URL of the CNI plugins archive, ahead of files_repo."`
	CRIDockerdDownloadURL string `json:"cri_dockerd_download_url" format:"url" secret:"url" doc:"The URL of the cri-dockerd archive, ahead of files_repo."`
	CRIODownloadURL       string `json:"crio_download_url" format:"url" secret:"url" doc:"The URL of the CRI-O bundle, ahead of files_repo."`

	KubeadmChecksum    string `json:"kubeadm_binary_checksum" format:"sha256" doc:"The SHA-256 sum of kubeadm."`
	KubeletChecksum    string `json:"kubelet_binary_checksum" format:"sha256" doc:"The SHA-256 sum of kubelet."`
	KubectlChecksum    string `json:"kubectl_binary_checksum" format:"sha256" doc:"The SHA-256 sum of kubectl."`
	ContainerdChecksum string `json:"containerd_archive_checksum" format:"sha256" doc:"The SHA-256 sum of the containerd archive."`
	RuncChecksum       string `json:"runc_binary_checksum" format:"sha256" doc:"The SHA-256 sum of runc."`
	CrictlChecksum     string `json:"crictl_binary_checksum" format:"sha256" doc:"The SHA-256 sum of the crictl archive."`
	CNIChecksum        string `json:"cni_binary_checksum" format:"sha256" doc:"The SHA-256 sum of the CNI plugins archive."`
	CRIDockerdChecksum string `json:"cri_dockerd_archive_checksum" format:"sha256" doc:"The SHA-256 sum of the cri-dockerd archive."`
	CRIOChecksum       string `json:"crio_archive_checksum" format:"sha256" doc:"The SHA-256 sum of the CRI-O bundle."`

	ContainerdStatic bool `json:"containerd_static_binary,omitzero" doc:"Install containerd's static build. Unset, a host gets it if its glibc is older than 2.34."`

	EtcdVersion     string `json:"etcd_version,omitzero" only:"builds" format:"version" doc:"The version of an etcd service. Unset, it is the pinned one, or a later one that runs. A stacked etcd has etcd_image_tag."`
	EtcdDownloadURL string `json:"etcd_download_url,omitzero" only:"builds" format:"url" secret:"url" doc:"The URL of its archive, ahead of files_repo."`
	EtcdChecksum    string `json:"etcd_binary_checksum,omitzero" only:"builds" format:"sha256" doc:"The SHA-256 sum of that archive."`

	HelmVersion     string `json:"helm_version,omitzero" when:"helm_enabled" format:"version" doc:"The version of the helm program. Unset, it is the pinned one."`
	GetHelmURL      string `json:"get_helm_url,omitzero" when:"helm_enabled" format:"url" secret:"url" doc:"Takes the place of https://get.helm.sh, ahead of files_repo."`
	HelmDownloadURL string `json:"helm_download_url,omitzero" when:"helm_enabled" format:"url" secret:"url" doc:"The URL of the Helm archive, ahead of files_repo."`
	HelmChecksum    string `json:"helm_archive_checksum,omitzero" when:"helm_enabled" format:"sha256" doc:"The SHA-256 sum of the Helm archive."`
}
