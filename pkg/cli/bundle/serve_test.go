package bundle_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"pinion/pkg/cli/bundle"
	"pinion/pkg/host/download"
)

func request(t *testing.T, method, url, byteRange string) (int, string) {
	t.Helper()
	r := must(http.NewRequestWithContext(t.Context(), method, url, nil))
	if byteRange != "" {
		r.Header.Set("Range", byteRange)
	}
	response, err := http.DefaultClient.Do(r)
	check(t, err)
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestServeAnswers(t *testing.T) {
	b := create(t, newOrigin(t, httptest.NewServer), smallNeeds())
	check(t, os.WriteFile(b.FilePath("unlisted"), []byte("text"), 0o644))
	server := serve(t, b.Dir)
	for _, c := range []struct {
		method, path, byteRange string
		status                  int
		body                    string
	}{
		{"GET", "/" + kubeletPath, "", 200, kubeletText},
		{"GET", "/" + kubeletPath, "bytes=15-", 206, "kubelet"},
		{"PUT", "/" + kubeletPath, "", 405, "read-only"},
		{"GET", "/unlisted", "", 404, "does not hold"},
		{"GET", "/../bundle.json", "", 404, "does not hold"},
		{"GET", "/v2/", "", 200, "{}"},
		{"GET", "/v2/_catalog", "", 200, `["pause"]`},
		{"GET", "/v2/pause/tags/list", "", 200, `["3.10"]`},
		{"GET", "/v2/pause/manifests/3.9", "", 404, "MANIFEST_UNKNOWN"},
		{"GET", "/v2/pause/blobs/sha256:" + sum(""), "", 404, "BLOB_UNKNOWN"},
		{"GET", "/v2/etcd/manifests/3.10", "", 404, "NAME_UNKNOWN"},
		{"POST", "/v2/pause/blobs/uploads/", "", 405, "read-only"},
	} {
		status, body := request(t, c.method, server.URL+c.path, c.byteRange)
		if status != c.status || !strings.Contains(body, c.body) {
			t.Errorf("%s %s: got %d %q, want %d with %q", c.method, c.path, status, body, c.status, c.body)
		}
	}
}

// travelling returns a bundle, and the names under which a registry must offer its images.
func travelling(t *testing.T) (b *bundle.Bundle, indexes []string, image string) {
	t.Helper()
	o := newOrigin(t, httptest.NewServer)
	pinned := indexFor("amd64", "arm64")
	digest := must(pinned.Digest()).String()
	o.put(t, "cilium/cilium:v1", pinned)
	o.put(t, "library/busybox:latest", imageFor("amd64"))
	needs := smallNeeds()
	needs.Images = append(needs.Images, "busybox", "quay.io/cilium/cilium:v1@"+digest)
	return create(t, o, needs), []string{"pause:3.10", "cilium/cilium:v1", "cilium/cilium@" + digest}, "library/busybox:latest"
}

func checkPulls(t *testing.T, registry string, indexes []string, image string, opts ...remote.Option) {
	t.Helper()
	for _, index := range indexes {
		pulled, err := remote.Index(must(name.ParseReference(registry+"/"+index)), opts...)
		check(t, err)
		check(t, validate.Index(pulled))
	}
	pulled, err := remote.Image(must(name.ParseReference(registry+"/"+image)), opts...)
	check(t, err)
	check(t, validate.Image(pulled))
}

func TestServeOffersImagesUnderUpstreamPaths(t *testing.T) {
	b, indexes, image := travelling(t)
	checkPulls(t, serve(t, b.Dir).Listener.Addr().String(), indexes, image)
}

func TestPushCopiesEveryImage(t *testing.T) {
	b, indexes, image := travelling(t)
	site := newOrigin(t, httptest.NewServer)
	site.demand("ada:secret")
	to := bundle.Registry{Host: site.host + "/mirror/k8s"}
	wantError(t, b.Push(t.Context(), to, download.Options{}, nil), "push busybox", "401")
	to.Username, to.Password = "ada", "secret"
	check(t, b.Push(t.Context(), to, download.Options{}, nil))
	checkPulls(t, to.Host, indexes, image, remote.WithAuth(&authn.Basic{Username: "ada", Password: "secret"}))

	wantError(t, b.Push(t.Context(), bundle.Registry{Host: site.URL}, download.Options{}, nil), "without a scheme")
}

func TestTheEarlierBundleWins(t *testing.T) {
	o := newOrigin(t, httptest.NewServer)
	w := must(bundle.NewWriter(t.TempDir()))
	check(t, w.AddFile(kubeletPath, func(w io.Writer) error { _, err := io.WriteString(w, "newer"); return err }))
	image := imageFor("amd64")
	check(t, w.AddImage(pauseImage, image))
	first := must(w.Commit())
	check(t, first.Verify())

	server := serve(t, first.Dir, create(t, o, smallNeeds()).Dir)
	if _, body := request(t, "GET", server.URL+"/"+kubeletPath, ""); body != "newer" {
		t.Errorf("the file is %q", body)
	}
	if _, body := request(t, "GET", server.URL+"/v2/pause/manifests/3.10", ""); body != string(must(image.RawManifest())) {
		t.Errorf("the manifest is %s", body)
	}
}

func TestATamperedBundleIsRefused(t *testing.T) {
	o := newOrigin(t, httptest.NewServer)
	b := create(t, o, smallNeeds())
	check(t, os.WriteFile(b.FilePath(kubeletPath), []byte(strings.ToUpper(kubeletText)), 0o644))
	check(t, os.WriteFile(largestBlob(t, b.Dir), []byte("changed"), 0o644))
	wantError(t, b.Verify(), "file "+kubeletPath+": checksum", "image "+pauseImage+": blob")

	o.seen()
	wantError(t, b.Push(t.Context(), bundle.Registry{Host: o.host}, download.Options{}, nil), "was changed")
	if seen := o.seen(); seen != "" {
		t.Errorf("the registry was contacted:\n%s", seen)
	}
}

func TestOpenRefuses(t *testing.T) {
	for manifest, want := range map[string]string{
		`{"format_version": 2, "files": {}}`: "format version 2",
		`{}`:                                 "format_version is missing",
		`{"format_version": 1, "files": [{"path": "a/../../b"}]}`:                          "ORIGINAL-HOST",
		`{"format_version": 1, "images": [{"name": "pause"}]}`:                             "no digest",
		`{"format_version": 1, "images": [{"name": "pause", "digest": "sha256:../../b"}]}`: "hash",
		`{"format_ver`: "unexpected end",
	} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "bundle.json"), []byte(manifest), 0o644))
		_, err := bundle.Open(dir)
		wantError(t, err, want)
	}
}
