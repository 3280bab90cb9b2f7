package parts

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/cli/bundle"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
)

// texts is a step whose files hold their own names.
func texts(name string, files ...string) *step {
	return &step{name: name, recipe: files, make: func(_ context.Context, dir string) error {
		for _, file := range files {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(dir, file), []byte(path.Base(file)), 0o755); err != nil {
				return err
			}
		}
		return nil
	}}
}

// smallUpstream serves, with a few bytes each, every file and image that the lab asks upstream for.
func smallUpstream(t *testing.T) (upstream, *httptest.Server) {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	current := settings.Defaults()
	current.KubeVersion = KubeVersion
	current.ControlPlane, current.SeparateEtcd = true, true
	previous := current
	previous.KubeVersion, previous.MultusMode = PreviousKubeVersion, "thick"
	needs, err := labSite(current, previous).Needs()
	check(t, err)

	programs := texts("programs", "crio", "crun", "etcd", "kube-apiserver", "kubectl", "runc")
	var spec bundleSpec
	for file := range needs.Files {
		f := fileSpec{Path: file, Members: place("cri-o/bin", programs, ".", "crio", "crun", "runc")}
		if name := strings.TrimSuffix(path.Base(file), ".amd64"); name == "runc" || name == "kubectl" {
			f.Program = &source{programs, name}
		}
		spec.Files = append(spec.Files, f)
	}
	manifest := &step{name: "manifest", make: func(_ context.Context, dir string) error {
		return os.WriteFile(filepath.Join(dir, "text"), []byte("---\n{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: kube-network-policies}}"), 0o644)
	}}
	spec.Files = append(spec.Files, fileSpec{Path: pinnedPath(catalog.NetworkPoliciesManifest), Program: &source{manifest, "text"}})
	for _, image := range append(needs.Images, BusyboxImage, "ghcr.io/"+WhereaboutsImage, pinned.Image(catalog.NetworkPolicies)) {
		spec.Images = append(spec.Images, imageSpec{Name: image, Members: place("usr/local/bin", programs, ".", "etcd", "kube-apiserver")})
	}
	c := newCache(t, t.TempDir())
	origin := c.bundle("origin", spec)
	check(t, c.ensure(t.Context(), origin))
	handler, err := bundle.Serve(c.path(origin))
	check(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)

	current.FileChecksums, err = checksums([]string{c.path(origin)})
	check(t, err)
	return upstream{
		settings: current,
		source:   bundle.Source{FilesRepo: server.URL, Registry: bundle.Registry{Host: server.Listener.Addr().String()}},
		python:   func(name, _ string) *step { return texts(name, "env/bin/ansible-playbook") },
	}, server
}

func wantProgram(t *testing.T, path, text string) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	info, err := os.Stat(path)
	check(t, err)
	if string(data) != text || info.Mode()&0o100 == 0 {
		t.Errorf("%s has mode %s and holds %q, want a program that holds %q", path, info.Mode(), data, text)
	}
}

func TestPartsFromUpstream(t *testing.T) {
	u, server := smallUpstream(t)
	wrapper := filepath.Join(t.TempDir(), "wrapper")
	check(t, os.WriteFile(wrapper, []byte("wrapper"), 0o755))
	var progress bytes.Buffer
	opts := Options{CacheDir: t.TempDir(), Extras: []string{ExtraKubernetes133, ExtraWhereabouts, ExtraAnsible216, ExtraAPIServer, ExtraNetworkPolicies},
		Progress: &progress, Runc: func(context.Context) (string, error) { return wrapper, nil }}
	set, err := ensure(t.Context(), opts, u.gather)
	check(t, err)

	for path, text := range map[string]string{
		set.RealRunc: "runc", set.Etcd: "etcd", set.APIServer: "kube-apiserver",
		set.BinDir + "/kubectl": "kubectl", set.BinDir + "/ansible-playbook": "ansible-playbook",
		set.Ansible216Dir + "/ansible-playbook": "ansible-playbook",
	} {
		wantProgram(t, path, text)
	}
	if !set.CRIO || set.Vars["cri_dockerd_version"] != catalog.CRIDockerdVersion || set.Vars["kube_version"] != KubeVersion {
		t.Errorf("got %+v", set)
	}

	lab, err := bundle.Serve(set.BundleDirs...)
	check(t, err)
	get := func(path string) io.Reader {
		response := httptest.NewRecorder()
		lab.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), "GET", path, nil))
		if response.Code != 200 {
			t.Fatalf("GET %s: %d", path, response.Code)
		}
		return response.Body
	}
	for _, image := range []string{BusyboxImage, WhereaboutsImage, "networking/kube-network-policies:v0.8.0", "kube-apiserver:v" + PreviousKubeVersion, "k8snetworkplumbingwg/multus-cni:v" + multusVersion + "-thick"} {
		get("/v2/" + strings.Replace(image, ":", "/manifests/", 1))
	}
	sums := set.Vars["file_checksums"].(map[string]string)
	for file, want := range sums {
		hash := sha256.New()
		_, err := io.Copy(hash, get("/"+file))
		if got := fmt.Sprintf("%x", hash.Sum(nil)); err != nil || got != want {
			t.Errorf("%s is served with sum %s, and the inventory says %s (%v)", file, got, want, err)
		}
	}
	if got := sums[filePath(catalog.Runc, catalog.RuncVersion)]; got != fmt.Sprintf("%x", sha256.Sum256([]byte("wrapper"))) {
		t.Errorf("the mirror's runc is not the wrapper: its sum is %q", got)
	}
	for program, text := range map[string]string{"crio": "crio", "runc": "wrapper", "crun": "wrapper"} {
		dir := t.TempDir()
		archive, err := gzip.NewReader(get("/" + filePath(catalog.CRIO, fmt.Sprint(set.Vars["crio_version"]))))
		check(t, err)
		check(t, extractProgram(archive, "cri-o/bin/"+program, dir))
		wantProgram(t, filepath.Join(dir, program), text)
	}

	server.Close()
	progress.Reset()
	if _, err := ensure(t.Context(), opts, u.gather); err != nil || progress.Len() > 0 {
		t.Errorf("a warm call, with upstream gone, gave %v and did work: %s", err, &progress)
	}
}
