package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/config/catalog"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

var plugins = catalog.Download{File: catalog.File{Component: catalog.CNIPlugins, Version: "1.9.1"}, SHA256: "sum"}

func withArchive(t *testing.T, headers ...tar.Header) *host.Host {
	t.Helper()
	var data bytes.Buffer
	zipper := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipper)
	for _, header := range headers {
		if err := archive.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(archive.Close(), zipper.Close()); err != nil {
		t.Fatal(err)
	}
	return hosttest.New(t, map[string]string{downloadDir + "/sum": data.String()})
}

func programs(names ...string) (headers []tar.Header) {
	for _, name := range names {
		headers = append(headers, tar.Header{Name: name, Mode: 0o755})
	}
	return headers
}

func TestAnArchiveCannotWriteOutsideItsTarget(t *testing.T) {
	h := withArchive(t, append(programs("./bridge", "loopback", "host-local", "portmap", "../evil", "/etc/evil", "a/../../evil", ".."),
		tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "/etc", Mode: 0o755}, tar.Header{Name: "link/evil", Mode: 0o755}, tar.Header{Name: "README.md", Mode: 0o644})...)
	if err := Unpack(h, plugins); err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(maps.Keys(hosttest.Files(t, h))); !slices.Equal(got, []string{"/opt/cni/bin/bridge", "/opt/cni/bin/host-local", "/opt/cni/bin/loopback", "/opt/cni/bin/portmap"}) {
		t.Errorf("the host has %v", got)
	}
	if !Current(h, plugins) {
		t.Error("the component is not current")
	}
	for _, mode := range []os.FileMode{0o644, 0o700} {
		if err := os.Chmod(h.Path("/opt/cni/bin/bridge"), mode); err != nil || Current(h, plugins) != (mode == 0o700) {
			t.Errorf("a program of mode %o is misjudged (%v)", mode, err)
		}
	}
	if err := os.Remove(h.Path("/opt/cni/bin/bridge")); err != nil || Current(h, plugins) {
		t.Errorf("a deleted program goes unnoticed (%v)", err)
	}
}

func TestAnArchiveThatLacksAProgramIsNotInstalled(t *testing.T) {
	h := withArchive(t, programs("bridge", "loopback", "portmap")...)
	if err := Unpack(h, plugins); err == nil || !strings.Contains(err.Error(), "host-local") || Current(h, plugins) {
		t.Errorf("got %v", err)
	}
}
