package bundle_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/cli/bundle"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

func host(name, vars string) settings.Host {
	h := settings.Defaults()
	h.Name = name
	return *must(&h, json.Unmarshal([]byte(vars), &h))
}

func TestSiteNeeds(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "cni.yml"), []byte("spec: {containers: [{image: quay.io/calico/node:v3}]}"), 0o644))
	for name, c := range map[string]struct {
		vars            string
		arches, engines []string
		want, not       []string
	}{
		"defaults": {
			vars: `{"control_plane": true}`,
			want: []string{"amd64/kubectl", "containerd-2", "runc.amd64", "registry.k8s.io/etcd:", "docker.io/flannel/flannel:", "multus-cni:", "iptables"},
			not:  []string{"arm64", "cri-o", "cri-dockerd", "whereabouts", "-thick"},
		},
		"a Docker worker on two architectures": {
			vars: `{"container_manager": "docker"}`, arches: []string{"amd64", "arm64"},
			want: []string{".amd64.tgz", ".arm64.tgz", "arm64/kubelet", "docker-ce"},
			not:  []string{"containerd-2", "kubectl", "kube-apiserver"},
		},
		"a further engine": {vars: `{}`, engines: []string{"crio"}, want: []string{"containerd-2", "cri-o.amd64"}},
		"another version":  {vars: `{"kube_version": "1.33.4"}`, want: []string{"v1.33.4/bin", "kube-proxy:v1.33.4", "crictl-v1.33"}, not: []string{"1.34"}},
		"the site's own mirror": {
			vars: `{"files_repo": "http://site", "registry_host": "site:5000", "kube_image_repo": "site/k8s"}`,
			want: []string{"dl.k8s.io/", "registry.k8s.io/pause"}, not: []string{"site"},
		},
		"the site's own repositories": {
			vars: `{"control_plane": true, "etcd_image_repo": "site/a", "pod_infra_image_repo": "site/b", "coredns_image_repo": "site/c",
				"flannel_image_repo": "site/d", "flannel_init_image_repo": "site/e", "multus_image_repo": "site/f"}`,
			want: []string{"registry.k8s.io/etcd:", "docker.io/flannel/flannel:"}, not: []string{"site"},
		},
		"another whereabouts": {
			vars: `{"whereabouts_version": "0.9.4", "multus_networks": [{"name": "a", "type": "bridge", "ipam": {"type": "whereabouts", "range": "10.1.0.0/24"}}]}`,
			want: []string{"whereabouts:v0.9.4"}, not: []string{"whereabouts:v0.9.2"},
		},
		"whereabouts and thick Multus": {
			vars: `{"multus_mode": "thick", "multus_networks": [{"name": "a", "type": "macvlan", "master": "eth0", "ipam": {"type": "whereabouts", "range": "10.1.0.0/24"}}]}`,
			want: []string{"-thick", "whereabouts:v"},
		},
		"a custom network": {
			vars: `{"kube_network_plugin": "custom_cni", "custom_cni_manifests": ["cni.yml"]}`,
			want: []string{"quay.io/calico/node:v3"}, not: []string{"flannel"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.arches == nil {
				c.arches = []string{"amd64"}
			}
			needs, err := bundle.Site{Hosts: []settings.Host{host("h", c.vars)}, Architectures: c.arches, Engines: c.engines, InventoryDir: dir}.Needs()
			check(t, err)
			all := strings.Join(slices.Concat(slices.Sorted(maps.Keys(needs.Files)), needs.Images, needs.OSPackages["rhel"]), "\n")
			for _, want := range c.want {
				if !strings.Contains(all, want) {
					t.Errorf("%q is not in:\n%s", want, all)
				}
			}
			for _, not := range c.not {
				if strings.Contains(all, not) {
					t.Errorf("%q is in:\n%s", not, all)
				}
			}
		})
	}
}

func TestSiteNeedsSums(t *testing.T) {
	own := `{"kubelet_binary_checksum": "` + sum("own") + `"}`
	site := bundle.Site{Hosts: []settings.Host{host("w1", own)}, Architectures: []string{"amd64"}}
	kubeadm := catalog.File{Component: catalog.Kubeadm, Version: "1.36.3", Arch: "amd64"}
	if files := must(site.Needs()).Files; files[kubeletPath] != sum("own") || files[kubeadm.Path()] != kubeadm.Pinned() {
		t.Errorf("the sums are %v", files)
	}

	site.Engines = []string{"docker"}
	site.Hosts = append(site.Hosts, host("w2", `{}`),
		host("w3", `{"kube_version": "1.33.4", "runc_version": "0.1.0", "kube_network_plugin": "custom_cni", "custom_cni_manifests": ["absent.yml"]}`))
	_, err := site.Needs()
	wantError(t, err, "3 problems", "- w2: file_checksums: the checksum of "+kubeletPath, "- w3: runc_version: ", "custom_cni_manifests: open /", "/absent.yml")
}
