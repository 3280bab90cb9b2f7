package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
)

type vars = map[string]any

func TestEverySupportedHostHasPinnedSumsAndImageTags(t *testing.T) {
	for minor := catalog.OldestMinor; minor <= catalog.NewestMinor; minor++ {
		s := settingstest.Host(t, vars{"kube_version": fmt.Sprintf("1.%d.1", minor)})
		for _, engine := range names.Engines {
			for _, arch := range []string{"amd64", "arm64"} {
				if _, problems := s.CatalogWith(engine).Files(arch); len(problems) > 0 {
					t.Errorf("%s, %s, %s: %v", s.KubeVersion, engine, arch, problems)
				}
			}
		}
		if images := s.Catalog().ImagesToPull(); slices.ContainsFunc(images, func(image string) bool { return strings.HasSuffix(image, ":") }) {
			t.Errorf("%s: %v", s.KubeVersion, images)
		}
	}
}

func TestEntriesNameOnlyRealVariables(t *testing.T) {
	for _, c := range catalog.Components {
		for _, name := range []string{c.VersionVariable, c.SourceVariable, c.SumVariable} {
			if name != "" && !slices.ContainsFunc(settings.Variables(), func(v settings.Variable) bool { return v.Name == name }) {
				t.Errorf("%s names %s, which is no variable", c.Name, name)
			}
		}
	}
}

func download(t *testing.T, given vars, component string) catalog.Download {
	t.Helper()
	for _, engine := range names.Engines {
		files, _ := settingstest.Host(t, given).CatalogWith(engine).Files("arm64")
		if i := slices.IndexFunc(files, func(f catalog.Download) bool { return f.Component == component }); i >= 0 {
			return files[i]
		}
	}
	t.Fatalf("no engine wants %s", component)
	return catalog.Download{}
}

func TestEachFilesOwnVariables(t *testing.T) {
	sum := strings.Repeat("a", 64)
	for component, v := range map[string][3]string{
		catalog.Kubeadm:    {"kube_version", "kubeadm_download_url", "kubeadm_binary_checksum"},
		catalog.Kubelet:    {"kube_version", "kubelet_download_url", "kubelet_binary_checksum"},
		catalog.Kubectl:    {"kube_version", "kubectl_download_url", "kubectl_binary_checksum"},
		catalog.Crictl:     {"crictl_version", "crictl_download_url", "crictl_binary_checksum"},
		catalog.CNIPlugins: {"cni_version", "cni_download_url", "cni_binary_checksum"},
		catalog.Runc:       {"runc_version", "runc_download_url", "runc_binary_checksum"},
		catalog.Containerd: {"containerd_version", "containerd_download_url", "containerd_archive_checksum"},
		catalog.CRIO:       {"crio_version", "crio_download_url", "crio_archive_checksum"},
		catalog.CRIDockerd: {"cri_dockerd_version", "cri_dockerd_download_url", "cri_dockerd_archive_checksum"},
	} {
		if got := download(t, vars{v[0]: "1.35.99"}, component); !strings.Contains(got.URL, "1.35.99") || got.SHA256 != "" {
			t.Errorf("%s gives %+v", v[0], got)
		}
		if got := download(t, vars{v[1]: "http://site/file", v[2]: sum}, component); got.URL != "http://site/file" || got.SHA256 != sum {
			t.Errorf("%s and %s give %+v", v[1], v[2], got)
		}
	}
	_, problems := settingstest.Host(t, vars{"runc_version": "9.9.9"}).CatalogWith(names.DefaultEngine).Files("amd64")
	if len(problems) != 1 || problems[0].Variable != "runc_version" {
		t.Errorf("a version with no sum gives %v", problems)
	}
}

func TestAMirrorChangesTheAddressAndNotTheSum(t *testing.T) {
	const runc = "/opencontainers/runc/releases/download/v1.4.3/runc.arm64"
	for _, c := range []struct {
		given           vars
		component, want string
	}{
		{nil, catalog.Runc, "https://github.com" + runc},
		{vars{"files_repo": "http://m"}, catalog.Runc, "http://m/github.com" + runc},
		{vars{"files_repo": "http://m", "github_url": "http://g"}, catalog.Runc, "http://g" + runc},
		{vars{"github_url": "http://g", "runc_download_url": "http://r/runc.@image_arch@"}, catalog.Runc, "http://r/runc.arm64"},
		{vars{"dl_k8s_io_url": "http://k"}, catalog.Kubelet, "http://k/release/v1.36.3/bin/linux/arm64/kubelet"},
		{vars{"storage_googleapis_url": "http://s"}, catalog.CRIO, "http://s/cri-o/artifacts/cri-o.arm64.v1.36.3.tar.gz"},
		{vars{"crictl_download_url": "http://c/@crictl_version@-@machine@"}, catalog.Crictl, "http://c/1.36.0-aarch64"},
	} {
		if got := download(t, c.given, c.component); got.URL != c.want || got.SHA256 != got.Pinned() || got.SHA256 == "" {
			t.Errorf("%v gives %+v, want %s", c.given, got, c.want)
		}
	}
}

func TestEachImagesOwnVariables(t *testing.T) {
	for variable, c := range map[string][2]string{
		"registry_host":           {"site", "site/k8snetworkplumbingwg/multus-cni:v4.2.4"},
		"kube_image_repo":         {"site", "site/kube-proxy:v1.36.3"},
		"docker_image_repo":       {"site", "site/flannel/flannel:v0.28.4"},
		"github_image_repo":       {"site", "site/k8snetworkplumbingwg/multus-cni:v4.2.4"},
		"pod_infra_image_repo":    {"site/p", "site/p:3.10.2"},
		"etcd_image_repo":         {"site/own/etcd", "site/own/etcd:3.6.8-0"},
		"coredns_image_repo":      {"site/coredns", "site/coredns:v1.14.2"},
		"flannel_image_repo":      {"site/f", "site/f:v0.28.4"},
		"flannel_init_image_repo": {"site/i", "site/i:v1.7.1-flannel1"},
		"multus_image_repo":       {"site/m", "site/m:v4.2.4"},
		"etcd_image_tag":          {"3.6.9-0", "registry.k8s.io/etcd:3.6.9-0"},
		"coredns_image_tag":       {"v1.13.0", "registry.k8s.io/coredns/coredns:v1.13.0"},
		"flannel_version":         {"0.27.0", "docker.io/flannel/flannel:v0.27.0"},
		"multus_version":          {"4.2.1", "ghcr.io/k8snetworkplumbingwg/multus-cni:v4.2.1"},
	} {
		if images := settingstest.Host(t, vars{variable: c[0]}).Catalog().ImagesToPull(); !slices.Contains(images, c[1]) {
			t.Errorf("%s: %s is not in %v", variable, c[1], images)
		}
	}
	s := settingstest.Host(t, vars{"registry_host": "all", "gcr_image_repo": "g", "quay_image_repo": "q"})
	if got := s.Mirror("gcr.io/a") + " " + s.Mirror("quay.io/b") + " " + s.Mirror("docker.io/c"); got != "g/a q/b all/c" {
		t.Errorf("got %s", got)
	}
}

func TestJinjaSeesThePinnedVersions(t *testing.T) {
	got := catalog.JinjaDefaults()
	if got["runc_version"] != catalog.RuncVersion || got["crio_version"] != "@crio_version@" || got["etcd_image_tag"] != nil {
		t.Errorf("got %v", got)
	}
}

func TestHelmGoesOnTheControlPlanesThatAskForIt(t *testing.T) {
	sum := strings.Repeat("a", 64)
	for want, given := range map[string]vars{
		"https://get.helm.sh/helm-v3.16.0-linux-arm64.tar.gz": {"helm_version": "3.16.0"},
		"http://h/helm-v3.18.4-linux-arm64.tar.gz":            {"get_helm_url": "http://h"},
		"http://site/file " + sum:                             {"helm_download_url": "http://site/file", "helm_archive_checksum": sum},
	} {
		given["helm_enabled"] = true
		files, problems := settingstest.Host(t, given).CatalogWith(names.DefaultEngine).Files("arm64")
		if problems != nil || !slices.ContainsFunc(files, func(f catalog.Download) bool { return strings.HasPrefix(f.URL+" "+f.SHA256, want) }) {
			t.Errorf("%v gives %v, %v", given, files, problems)
		}
	}
}
