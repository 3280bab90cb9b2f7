package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"pinion/pkg/cli/bundle"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
)

func bundleMust[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func runBundle(ctx context.Context, stdout io.Writer, args ...string) error {
	cmd := NewBundleCommand()
	cmd.SilenceUsage = true
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(""))
	cmd.SetOut(stdout)
	cmd.SetErr(io.Discard)
	return cmd.ExecuteContext(ctx)
}

// bundleOrigin serves what one control plane needs, and returns its address and that host's settings file.
func bundleOrigin(t *testing.T) (address, settingsFile string) {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	h := settings.Defaults()
	h.ControlPlane, h.FileChecksums = true, map[string]string{}
	needs := bundleMust(bundle.Site{Hosts: []settings.Host{h}, Architectures: []string{"amd64"}}.Needs())
	w := bundleMust(bundle.NewWriter(t.TempDir()))
	for path := range needs.Files {
		bundleMust(0, w.AddFile(path, func(w io.Writer) error { _, err := io.WriteString(w, path); return err }))
	}
	// Only the add-on's own file names its second image.
	const policies = "github.com/kubernetes-sigs/kube-network-policies/raw/v0.8.0/install.yaml"
	bundleMust(0, w.AddFile(policies, func(w io.Writer) error {
		_, err := io.WriteString(w, "---\n{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: kube-network-policies}, spec: {template: {spec: {containers: [{name: a, image: sidecar}]}}}}")
		return err
	}))
	for _, image := range append(needs.Images, "busybox:1.37", "sidecar", "registry.k8s.io/networking/kube-network-policies:v0.8.0") {
		bundleMust(0, w.AddImage(image, bundleMust(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "amd64"}))))
	}
	b := bundleMust(w.Commit())
	for _, f := range b.Files {
		h.FileChecksums[f.Path] = f.SHA256
	}
	server := httptest.NewServer(bundleMust(bundle.Serve(b.Dir)))
	t.Cleanup(server.Close)
	settingsFile = filepath.Join(t.TempDir(), "settings.json")
	bundleMust(0, os.WriteFile(settingsFile, bundleMust(json.Marshal(map[string]any{"hosts": map[string]any{"cp1": h}})), 0o600))
	return server.Listener.Addr().String(), settingsFile
}

func TestBundleCreateServePush(t *testing.T) {
	origin, settingsFile := bundleOrigin(t)
	dir := filepath.Join(t.TempDir(), "site a")
	var out strings.Builder
	create := []string{"create", dir, "--settings", settingsFile, "--image", "busybox:1.37", "--from-files", "http://" + origin, "--from-registry", origin}
	if err := runBundle(t.Context(), &out, append(create, "--list")...); err != nil || !strings.Contains(out.String(), "image  busybox:1.37\n") {
		t.Fatalf("--list gave %v: %s", err, &out)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("--list made the directory")
	}
	if err := runBundle(t.Context(), &out, create...); err != nil || !regexp.MustCompile(`(?s)holds 8 files and \d+ images for amd64.*file_checksums:\n +"github.com/kubernetes-sigs/kube-network-policies.*\n  debian: .*iptables`).MatchString(out.String()) {
		t.Fatalf("create gave %v: %s", err, &out)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	served := make(chan error, 1)
	go func() {
		served <- runBundle(ctx, stdout, "serve", dir, "--listen", "127.0.0.1:0")
		_ = stdout.Close()
	}()
	var address string
	for lines := bufio.NewScanner(printed); lines.Scan() && !strings.Contains(lines.Text(), "registry_insecure"); {
		if _, value, ok := strings.Cut(lines.Text(), "registry_host: "); ok {
			address = strings.Trim(value, `"`)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, printed) }()
	if address == "" {
		t.Fatalf("serve printed no address: %v", <-served)
	}
	if _, err := remote.Head(bundleMust(name.ParseReference(address + "/library/busybox:1.37"))); err != nil {
		t.Error(err)
	}
	interrupt()
	if err := <-served; err != nil {
		t.Errorf("serve ended with %v", err)
	}

	site := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer site.Close()
	target := site.Listener.Addr().String() + "/k8s"
	if err := runBundle(t.Context(), io.Discard, "push", dir, target); err != nil {
		t.Fatal(err)
	}
	for _, image := range []string{"busybox:1.37", "sidecar"} {
		if _, err := remote.Head(bundleMust(name.ParseReference(target + "/library/" + image))); err != nil {
			t.Error(err)
		}
	}

	b := bundleMust(bundle.Open(dir))
	bundleMust(0, os.WriteFile(b.FilePath(b.Files[0].Path), []byte("changed"), 0o644))
	if err := runBundle(t.Context(), io.Discard, "serve", dir, "--listen", "127.0.0.1:0"); err == nil || !strings.Contains(err.Error(), b.Files[0].Path) {
		t.Errorf("serving a changed bundle gave %v", err)
	}
}

func TestABundleHasBothNetworksWhileCalicoIsOnlyImplied(t *testing.T) {
	for vars, want := range map[string]int{`{"calico_mtu": 1400}`: 3, `{"calico_mtu": 1400, "kube_network_plugin": "calico"}`: 1} {
		var values map[string]any
		bundleMust(0, json.Unmarshal([]byte(vars), &values))
		h := settingstest.Host(t, values)
		file := filepath.Join(t.TempDir(), "settings.json")
		bundleMust(0, os.WriteFile(file, bundleMust(settings.Loaded{Hosts: map[string]settings.Host{h.Name: h}, Cluster: h.Cluster}.Export()), 0o600))
		var out strings.Builder
		bundleMust(0, runBundle(t.Context(), &out, "create", t.TempDir(), "--settings", file, "--list"))
		found := regexp.MustCompile(`(?m)^image .*/(calico/node|flannel|kube-network-policies):`).FindAllString(out.String(), -1)
		if len(found) != want || !strings.Contains(out.String(), "calico/node") {
			t.Errorf("%s gives %q", vars, found)
		}
	}
}

func TestBundleRefusesBadArguments(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	dir := t.TempDir()
	noHosts := filepath.Join(dir, "settings.json")
	bundleMust(0, os.WriteFile(noHosts, []byte("{}"), 0o600))
	cases := map[string][]string{
		"name one directory":         {"create"},
		"go after --":                {"create", dir, "hosts.ini"},
		"not one of amd64, arm64":    {"create", dir, "--arch", "x86_64"},
		"not one of containerd":      {"create", dir, "--engine", "podman"},
		"must start with http":       {"create", dir, "--from-files", "mirror"},
		"apply to --from-registry":   {"create", dir, "--insecure"},
		"needs Ansible":              {"create", dir, "-i", "hosts.ini"},
		"lists no hosts":             {"create", dir, "--settings", noHosts},
		"found no password":          {"create", dir, "--from-registry", "127.0.0.1:1", "--username", "ada", "--password-stdin"},
		"is not a complete bundle":   {"serve", dir},
		"missing [tls-key]":          {"serve", dir, "--tls-cert", "cert.pem"},
		"accepts 2 arg":              {"push", dir},
		`unknown command "download"`: {"download"},
	}
	for _, want := range slices.Sorted(maps.Keys(cases)) {
		if err := runBundle(t.Context(), io.Discard, cases[want]...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", cases[want], err, want)
		}
	}
}

func TestServeHoldsBackImagesThatNeededALogin(t *testing.T) {
	origin, settingsFile := bundleOrigin(t)
	upstream := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: origin})
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _, loggedIn := r.BasicAuth(); !loggedIn && (r.URL.Path == "/v2/" || strings.Contains(r.URL.Path, "busybox")) {
			w.Header().Set("WWW-Authenticate", `Basic realm="site"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		upstream.ServeHTTP(w, r)
	}))
	defer guarded.Close()
	site, dir := guarded.Listener.Addr().String(), t.TempDir()
	bundleMust(0, os.WriteFile(os.Getenv("DOCKER_CONFIG")+"/config.json", []byte(`{"auths": {"`+site+`": {"auth": "YWRhOnB3"}}}`), 0o600))
	bundleMust(0, runBundle(t.Context(), io.Discard, "create", dir, "--settings", settingsFile, "--image", "busybox:1.37", "--from-files", "http://"+origin, "--from-registry", site))

	// The certificate is missing, so a serve that gets past its guard ends there, and listens nowhere.
	serve := func(args ...string) string {
		return runBundle(t.Context(), io.Discard, append([]string{"serve", dir, "--tls-cert", "none", "--tls-key", "none"}, args...)...).Error()
	}
	want := func(refused bool, args ...string) {
		t.Helper()
		if got := serve(args...); strings.Contains(got, "--allow-private") != refused || !refused && !strings.Contains(got, "--tls-cert") {
			t.Errorf("%v: %s", args, got)
		}
	}
	if got := serve(); !strings.Contains(got, "busybox") || strings.Contains(got, "pause") {
		t.Errorf("it should name the private image alone: %s", got)
	}
	want(true)
	want(true, "--listen", "0.0.0.0:0")
	want(false, "--listen", "127.0.0.1:0")
	want(false, "--allow-private")

	// An older bundle does not say how its images were pulled.
	manifest := filepath.Join(dir, "bundle.json")
	bundleMust(0, os.WriteFile(manifest, regexp.MustCompile(`,\s*"private": \w+`).ReplaceAll(bundleMust(os.ReadFile(manifest)), nil), 0o644))
	want(true)
	want(false, "--listen", "0.0.0.0:0")
}
