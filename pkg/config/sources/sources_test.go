package sources

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

func TestEverySupportedHostHasPinnedSumsAndImageTags(t *testing.T) {
	s := settings.Defaults()
	s.ControlPlane = true
	for minor := catalog.OldestMinor; minor <= catalog.NewestMinor; minor++ {
		s.KubeVersion = fmt.Sprintf("1.%d.1", minor)
		for _, engine := range names.Engines {
			for _, arch := range []string{"amd64", "arm64"} {
				if _, problems := Files(s, engine, arch); len(problems) > 0 {
					t.Errorf("%s, %s, %s: %v", s.KubeVersion, engine, arch, problems)
				}
			}
		}
		if images := Images(s); slices.ContainsFunc(images, func(image string) bool { return strings.HasSuffix(image, ":") }) {
			t.Errorf("%s: %v", s.KubeVersion, images)
		}
	}
}

func TestAMirrorChangesTheAddressAndNotTheSum(t *testing.T) {
	s := settings.Defaults()
	upstream, _ := Files(s, names.Containerd, "amd64")
	s.FilesRepo = "http://mirror.example/files"
	mirrored, _ := Files(s, names.Containerd, "amd64")
	if got := mirrored[0]; got.URL != "http://mirror.example/files/dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubeadm" || got.SHA256 != upstream[0].SHA256 {
		t.Errorf("got %+v", got)
	}
	s.RuncVersion = "9.9.9"
	if _, problems := Files(s, names.Containerd, "amd64"); len(problems) != 1 || problems[0].Variable != "runc_version" {
		t.Errorf("got %v", problems)
	}
}
