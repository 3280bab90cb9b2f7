package addon

import (
	"testing"

	"pinion/pkg/config/catalog"
)

func TestWhereAnImageComesFrom(t *testing.T) {
	const digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	a := Addon{Mirror: catalog.Images{RegistryHost: "site.example/k8s"},
		Images: []Image{{"quay.io/a/pinned", "own.example/p", "v2"}, {"quay.io/a/free", "own.example/f", ""}}}
	for image, want := range map[string]string{
		"docker.io/a/pinned:v1" + digest: "own.example/p:v2",
		"quay.io/a/free:v1" + digest:     "own.example/f:v1" + digest,
		"busybox:1.37":                   "site.example/k8s/library/busybox:1.37",
		"ghcr.io/b/c" + digest:           "site.example/k8s/b/c" + digest,
		"site.example/k8s/b/c:1":         "site.example/k8s/b/c:1",
		"Not An Image":                   "Not An Image",
	} {
		if got := a.Locate(image); got != want {
			t.Errorf("%s became %s, want %s", image, got, want)
		}
	}
	if got := a.Upstream().Locate("busybox") + " " + a.Upstream().Locate("a/pinned"); got != "busybox quay.io/a/pinned:v2" {
		t.Errorf("upstream has %s", got)
	}
}
