package catalog_test

import (
	"testing"

	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings/settingstest"
)

func TestFlannelComesFromDockerHubOnlyThroughAMirrorOrAtAnotherVersion(t *testing.T) {
	for want, vars := range map[string]map[string]any{
		"ghcr.io/flannel-io/flannel": nil, "hub.example/flannel/flannel": {"docker_image_repo": "hub.example"},
		"site.example/flannel/flannel": {"registry_host": "site.example"}, "docker.io/flannel/flannel": {"flannel_version": "0.22.0"},
	} {
		if got := settingstest.Host(t, vars).Catalog().Repository(catalog.Flannel); got != want {
			t.Errorf("%v: got %s", vars, got)
		}
	}
}

func TestAFileBeyondThePinnedSumsNamesUpstreamsOwn(t *testing.T) {
	s := settingstest.Host(t, map[string]any{"files_repo": "http://mirror", "containerd_static_binary": true})
	for component, want := range map[string]string{
		catalog.Kubelet:    "https://dl.k8s.io/release/v9.9.9/bin/linux/arm64/kubelet.sha256",
		catalog.Containerd: "https://github.com/containerd/containerd/releases/download/v9.9.9/containerd-static-9.9.9-linux-arm64.tar.gz.sha256sum",
		catalog.Runc:       "",
	} {
		if file := s.Catalog().FileAt(component, "9.9.9", "arm64"); file.SumURL() != want || (file.CheckSum() == nil) != (want != "") {
			t.Errorf("%s: got %s, %v", component, file.SumURL(), file.CheckSum())
		}
	}
}
