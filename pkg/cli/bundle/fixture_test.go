package bundle_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"pinion/pkg/cli/bundle"
	"pinion/pkg/host/download"
)

const (
	kubeletPath = "dl.k8s.io/release/v1.36.3/bin/linux/amd64/kubelet"
	kubeletText = "the content of kubelet"
	pauseImage  = "registry.k8s.io/pause:3.10"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func sum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func imageFor(arch string) v1.Image {
	image := must(random.Image(2048, 2))
	config := must(image.ConfigFile())
	config.OS, config.Architecture = "linux", arch
	return must(mutate.ConfigFile(image, config))
}

func indexFor(arches ...string) v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for _, arch := range arches {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: imageFor(arch), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
		})
	}
	return index
}

// origin is a file server and an independent implementation of a registry, which stand in for upstream.
type origin struct {
	*httptest.Server
	host  string
	files map[string]string

	mu       sync.Mutex
	requests []string
	// login, as USER:PASSWORD, is what the registry demands, if set.
	login string
}

func newOrigin(t *testing.T, start func(http.Handler) *httptest.Server) *origin {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	o := &origin{files: map[string]string{kubeletPath: kubeletText}}
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	o.Server = start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.mu.Lock()
		o.requests = append(o.requests, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Range")))
		login := o.login
		o.mu.Unlock()
		if text, ok := o.files[r.URL.Path[1:]]; ok {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
			return
		}
		if user, password, _ := r.BasicAuth(); login != "" && login != user+":"+password {
			w.Header().Set("WWW-Authenticate", `Basic realm="origin"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		images.ServeHTTP(w, r)
	}))
	t.Cleanup(o.Close)
	o.host = o.Listener.Addr().String()
	o.put(t, "pause:3.10", indexFor("amd64", "arm64", "s390x"))
	return o
}

func (o *origin) put(t *testing.T, image string, content remote.Taggable) {
	t.Helper()
	check(t, remote.Push(must(name.ParseReference(o.host+"/"+image)), content, remote.WithTransport(o.Client().Transport)))
}

func (o *origin) demand(login string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.login = login
}

// seen returns and forgets the requests so far.
func (o *origin) seen() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	seen := strings.Join(o.requests, "\n")
	o.requests = nil
	return seen
}

func (o *origin) source() bundle.Source {
	return bundle.Source{FilesRepo: o.URL, Registry: bundle.Registry{Host: o.host}, Download: download.Options{Pause: time.Millisecond}}
}

func smallNeeds() bundle.Needs {
	return bundle.Needs{
		Files:         map[string]string{kubeletPath: sum(kubeletText)},
		Images:        []string{pauseImage},
		Architectures: []string{"amd64"},
		OSPackages:    map[string][]string{"debian": {"iptables"}},
	}
}

func create(t *testing.T, o *origin, needs bundle.Needs) *bundle.Bundle {
	t.Helper()
	b, err := bundle.Create(t.Context(), t.TempDir(), needs, o.source())
	check(t, err)
	return b
}

func serve(t *testing.T, dirs ...string) *httptest.Server {
	t.Helper()
	handler, err := bundle.Serve(dirs...)
	check(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// largestBlob returns the path of a layer.
func largestBlob(t *testing.T, dir string) (path string) {
	t.Helper()
	var size int64
	for _, blob := range must(os.ReadDir(dir + "/images/blobs/sha256")) {
		if info := must(blob.Info()); info.Size() > size {
			path, size = dir+"/images/blobs/sha256/"+blob.Name(), info.Size()
		}
	}
	return path
}
