package bundle_test

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"pinion/pkg/cli/bundle"
)

func TestCreateKeepsTheWantedArchitectures(t *testing.T) {
	o := newOrigin(t, httptest.NewServer)
	needs, source := smallNeeds(), o.source()
	needs.Architectures = []string{"amd64", "arm64"}
	var progress strings.Builder
	source.Progress = &progress
	created, err := bundle.Create(t.Context(), t.TempDir(), needs, source)
	check(t, err)

	b := must(bundle.Open(created.Dir))
	check(t, b.Verify())
	if diff := cmp.Diff([]bundle.File{{Path: kubeletPath, SHA256: sum(kubeletText), Size: int64(len(kubeletText))}}, b.Files); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(needs.OSPackages, b.OSPackages); diff != "" {
		t.Error(diff)
	}
	images := must(layout.ImageIndexFromPath(filepath.Join(b.Dir, "images")))
	check(t, validate.Index(images))
	var arches []string
	for _, d := range must(must(images.ImageIndex(b.Images[0].Digest)).IndexManifest()).Manifests {
		arches = append(arches, d.Platform.Architecture)
	}
	if !slices.Equal(arches, needs.Architectures) {
		t.Errorf("the index has %v", arches)
	}
	if got := progress.String(); !strings.Contains(got, kubeletPath) || !strings.Contains(got, pauseImage) {
		t.Errorf("progress is %q", got)
	}
}

func TestCreateResumesAndRepairs(t *testing.T) {
	o := newOrigin(t, httptest.NewServer)
	b := create(t, o, smallNeeds())
	again := func() string {
		o.seen()
		_, err := bundle.Create(t.Context(), b.Dir, smallNeeds(), o.source())
		check(t, err)
		check(t, b.Verify())
		return o.seen()
	}
	if seen := again(); strings.Contains(seen, "kubelet") || strings.Contains(seen, "/blobs/") {
		t.Errorf("a second run downloaded again:\n%s", seen)
	}

	layer := largestBlob(t, b.Dir)
	for _, path := range []string{b.FilePath(kubeletPath), layer} {
		check(t, os.Truncate(path, 10))
		check(t, os.Rename(path, path+".part"))
	}
	if seen := again(); !strings.Contains(seen, "kubelet bytes=10-") || !strings.Contains(seen, filepath.Base(layer)+" bytes=10-") {
		t.Errorf("partial downloads were not resumed:\n%s", seen)
	}

	check(t, os.WriteFile(layer, []byte("changed"), 0o644))
	if seen := again(); strings.Count(seen, "/blobs/") != 1 {
		t.Errorf("want only the changed layer downloaded:\n%s", seen)
	}
}

func TestCreateRefuses(t *testing.T) {
	o := newOrigin(t, httptest.NewServer)
	o.put(t, "single:1", imageFor("arm64"))
	other := imageFor("amd64")
	o.put(t, "pause:other", other)
	for name, c := range map[string]struct {
		change func(*bundle.Needs)
		want   []string
	}{
		"a wrong sum":            {func(n *bundle.Needs) { n.Files[kubeletPath] = sum("other") }, []string{"kubelet", "checksum"}},
		"a missing file":         {func(n *bundle.Needs) { n.Files["example.com/none"] = sum("") }, []string{"example.com/none", "404"}},
		"a path out of the tree": {func(n *bundle.Needs) { n.Files["../out"] = sum("") }, []string{`"../out"`, "ORIGINAL-HOST"}},
		"a missing image":        {func(n *bundle.Needs) { n.Images = []string{"quay.io/none:1"} }, []string{"image quay.io/none:1"}},
		"a malformed image":      {func(n *bundle.Needs) { n.Images = []string{"{{ image }}"} }, []string{"{{ image }}", "PATH[:TAG]"}},
		"an absent architecture": {func(n *bundle.Needs) { n.Architectures = []string{"riscv64"} }, []string{pauseImage, "linux/riscv64"}},
		"another architecture":   {func(n *bundle.Needs) { n.Images = []string{"quay.io/single:1"} }, []string{"single:1", "linux/amd64"}},
		"two images with one tag": {func(n *bundle.Needs) {
			n.Images = append(n.Images, "quay.io/pause:3.10@"+must(other.Digest()).String())
		}, []string{"both as pause:3.10"}},
	} {
		t.Run(name, func(t *testing.T) {
			needs, dir := smallNeeds(), t.TempDir()
			c.change(&needs)
			_, err := bundle.Create(t.Context(), dir, needs, o.source())
			wantError(t, err, c.want...)
			_, err = bundle.Open(dir)
			wantError(t, err, "not a complete bundle")
		})
	}
}

func TestCreateWithAPrivateCAAndALogin(t *testing.T) {
	o := newOrigin(t, httptest.NewTLSServer)
	o.demand("ada:secret")
	source := o.source()
	attempt := func() error {
		_, err := bundle.Create(t.Context(), t.TempDir(), smallNeeds(), source)
		return err
	}
	wantError(t, attempt(), "certificate")
	source.Download.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: o.Certificate().Raw})
	wantError(t, attempt(), pauseImage, "401")
	source.Registry.Username, source.Registry.Password = "ada", "secret"
	check(t, attempt())
}

func TestManifestImages(t *testing.T) {
	images, err := bundle.ManifestImages([]byte(`
kind: DaemonSet
spec: {template: {spec: {
  initContainers: [{image: "quay.io/cni:v1"}],
  containers: [{image: "quay.io/node:v1", env: [{name: image, image: none}]}, {image: "quay.io/cni:v1"}]}}}
---
---
kind: List
items:
- {kind: ConfigMap, data: {image: not-an-image}}
- {kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: {containers: [{image: busybox}]}}}}}}
`))
	check(t, err)
	if diff := cmp.Diff([]string{"busybox", "quay.io/cni:v1", "quay.io/node:v1"}, images); diff != "" {
		t.Error(diff)
	}
	_, err = bundle.ManifestImages([]byte("a: b\n\tc: d"))
	wantError(t, err, "line 2")
}
