package settings

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	"pinion/pkg/config/catalog"
)

// MaxHosts is the most hosts that an inventory may give a role.
const MaxHosts = 10000

// The inventory's groups.
const (
	groupControlPlane = "kube_control_plane"
	groupNode         = "kube_node"
	groupCluster      = "k8s_cluster"
	groupEtcd         = "etcd"
	groupCalicoRR     = "calico_rr"
	bastion           = "bastion"
)

// Want tells the action plugin what to read from the inventory.
type Want struct {
	// ComputedGroups are made first, in order, so that their group_vars apply.
	ComputedGroups []ComputedGroup `json:"computed_groups"`
	// Groups and Hosts say whose variables to read.
	Groups   []string `json:"groups"`
	Hosts    []string `json:"hosts"`
	MaxHosts int      `json:"max_hosts"`
	// Variables are evaluated. Of other variables that start with one of Prefixes, only the names are sent.
	Variables []string `json:"variables"`
	Prefixes  []string `json:"prefixes"`
	// Fallbacks give values to the names that an inventory's Jinja uses without setting them.
	Fallbacks map[string]any `json:"fallbacks"`
}

// ComputedGroup gains the hosts of other groups.
type ComputedGroup struct {
	Name string   `json:"name"`
	From []string `json:"from"`
	// OnlyWithVariables skips a group that would bring nothing: Ansible warns of each name with a dash.
	OnlyWithVariables bool `json:"only_with_variables"`
}

// Wanted returns what Load needs.
func Wanted() Want {
	return Want{
		ComputedGroups: []ComputedGroup{
			{Name: groupControlPlane, From: []string{"kube-master"}},
			{Name: groupNode, From: []string{"kube-node"}},
			{Name: groupCalicoRR, From: []string{"calico-rr"}},
			{Name: "no_floating", From: []string{"no-floating"}},
			{Name: groupCluster, From: []string{groupControlPlane, groupNode, groupCalicoRR}},
			{Name: "k8s-cluster", From: []string{groupControlPlane, groupNode, groupCalicoRR}, OnlyWithVariables: true},
			{Name: "kube-master", From: []string{groupControlPlane}, OnlyWithVariables: true},
			{Name: "kube-node", From: []string{groupNode}, OnlyWithVariables: true},
		},
		Groups:    []string{groupControlPlane, groupNode, groupCluster, groupEtcd, groupCalicoRR, bastion},
		Hosts:     []string{bastion},
		MaxHosts:  MaxHosts,
		Variables: wantedNames(),
		Prefixes:  []string{"cpu_", "multus_"},
		Fallbacks: fallbacks(),
	}
}

var wantedNames = sync.OnceValue(func() []string {
	names := slices.Clone(connectionVariables)
	for _, v := range Variables() {
		names = append(names, v.Name)
	}
	for _, a := range aliases {
		names = append(names, a.old)
	}
	for _, f := range ForeignVariables() {
		names = append(names, f.Name)
	}
	return names
})

// Placeholders stand in Jinja for what is known only later. A download URL may hold them.
const (
	archPlaceholder    = "@image_arch@"
	machinePlaceholder = "@machine@"
	crictlPlaceholder  = "@crictl_version@"
	crioPlaceholder    = "@crio_version@"
)

// fallbacks has Pinion's defaults, and the Kubespray defaults that inventories commonly build on.
func fallbacks() map[string]any {
	values := map[string]any{
		"image_arch": archPlaceholder, "host_architecture": archPlaceholder, "ansible_architecture": machinePlaceholder,
		"ansible_system": "Linux", "host_os": "linux",
		"crictl_version": crictlPlaceholder, "crio_version": crioPlaceholder,
		"containerd_version": catalog.ContainerdVersion, "runc_version": catalog.RuncVersion,
		"cni_version": catalog.CNIPluginsVersion, "cri_dockerd_version": catalog.CRIDockerdVersion,
		"flannel_version": catalog.FlannelVersion, "multus_version": catalog.MultusVersion,
		"container_manager": "containerd", "dns_domain": Defaults().DNSDomain,
		"bin_dir": "/usr/local/bin", "kube_config_dir": "/etc/kubernetes", "local_release_dir": "/tmp/releases",
		"kube_image_repo": "registry.k8s.io", "gcr_image_repo": "gcr.io", "docker_image_repo": "docker.io",
		"quay_image_repo": "quay.io", "github_image_repo": "ghcr.io",
		"dl_k8s_io_url": "https://dl.k8s.io", "github_url": "https://github.com", "storage_googleapis_url": "https://storage.googleapis.com",
	}
	h, run := Defaults(), DefaultRun()
	for _, v := range Variables() {
		if v.Default != "" || v.Type.Kind() == reflect.Bool {
			values[v.Name] = v.in(&h, &run).Interface()
		}
	}
	return values
}

// FileURL is where this host fetches a release file.
func (h Host) FileURL(file catalog.File) string {
	origin, rest, _ := strings.Cut(file.Path(), "/")
	mirror := map[string]string{"dl.k8s.io": h.DLK8sIOURL, "github.com": h.GitHubURL, "storage.googleapis.com": h.StorageGoogleAPIsURL}[origin]
	if mirror != "" {
		mirror += "/" + rest
	}
	return strings.NewReplacer(
		archPlaceholder, file.Arch,
		machinePlaceholder, map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[file.Arch],
		crictlPlaceholder, catalog.ForKubernetes(catalog.Crictl, h.KubeVersion),
		crioPlaceholder, catalog.ForKubernetes(catalog.CRIO, h.KubeVersion),
	).Replace(cmp.Or(h.FileOverrides()[file.Component].URL, mirror, file.URL(h.FilesRepo)))
}
