package hostsetup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/cpu/isolation/isolationtest"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/kubeadm"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

const ipForward = "/proc/sys/net/ipv4/ip_forward"

// bareHost is a fresh Debian as a file tree, with a mirror to download from and a scripted systemd, apt and kubeadm.
type bareHost struct {
	isolationtest.Host
	settings settings.Host
	orders   plan.Orders

	mu              sync.Mutex
	active, enabled map[string]bool
	packages        []string
	// ran lists the last pass's commands that change something, and log has its changes.
	ran []string
	log *change.Log
}

func newBareHost(t *testing.T, variables map[string]any) *bareHost {
	b := &bareHost{Host: isolationtest.New(t, topologytest.Server(2, 2, 2)), active: map[string]bool{}, enabled: map[string]bool{}}
	b.Remove("/etc/kubernetes")
	b.Remove("/var/lib/kubelet")
	b.Remove("/sys/fs/cgroup/system.slice") // The scripted systemd sets no cpusets.
	b.Write(map[string]string{
		"/etc/os-release": "ID=debian\nVERSION_ID=13", "/usr/sbin/ip": "", "/usr/sbin/modprobe": "", "/run/utmp": "", ipForward: "0",
		"/cache/pinion-agent": "agent", "/cache/pinion-runtime": "shim",
	})
	wanted := settingstest.Host(t, variables)
	variables = maps.Clone(variables)
	variables["files_repo"], variables["file_checksums"] = mirror(t, wanted)
	b.settings = settingstest.Host(t, variables)
	b.orders = plan.Orders{
		Action: plan.Install, Engine: wanted.ContainerManager, Cluster: kubeadm.Cluster{Endpoint: "127.0.0.1:16443"},
		Proxy: apiproxy.Config{Port: 16443, Backends: []string{"192.0.2.1:6443"}},
	}
	return b
}

// mirror serves a stand-in for each file that the settings ask for.
func mirror(t *testing.T, s settings.Host) (url string, sums map[string]string) {
	served, sums := fstest.MapFS{}, map[string]string{}
	downloads, _ := s.CatalogWith(s.ContainerManager).Files("amd64")
	for _, file := range downloads {
		content := []byte(file.Component)
		if programs := catalog.Named(file.Component).Programs; programs != nil {
			inside := fstest.MapFS{}
			for name := range programs {
				inside[name] = &fstest.MapFile{Data: content, Mode: 0o755}
			}
			var packed bytes.Buffer
			zipper := gzip.NewWriter(&packed)
			archive := tar.NewWriter(zipper)
			if err := errors.Join(archive.AddFS(inside), archive.Close(), zipper.Close()); err != nil {
				t.Fatal(err)
			}
			content = packed.Bytes()
		}
		served[file.Path()], sums[file.Path()] = &fstest.MapFile{Data: content}, fmt.Sprintf("%x", sha256.Sum256(content))
	}
	server := httptest.NewServer(http.FileServerFS(served))
	t.Cleanup(server.Close)
	return server.URL, sums
}

// call starts a new module call.
func (b *bareHost) call(check bool) *host.Host {
	b.log, b.ran = &change.Log{Check: check}, nil
	h := host.New(b.Context(), b.Root, b.log)
	h.Exec = b.exec
	return h
}

func (b *bareHost) pass(check bool) facts.Status {
	b.Helper()
	h := b.call(check)
	f := facts.Gather(h)
	f.Arch, f.DefaultIP = "amd64", "192.0.2.1"
	binary := func(name string) (string, error) { return h.Path("/cache/" + name), nil }
	status, err := (&Setup{Host: h, Settings: b.settings, Facts: f, Orders: b.orders, Binary: binary}).Run()
	if err != nil {
		b.Fatal(err)
	}
	return status
}

// becomeNode leaves what kubeadm's init and join both do.
func (b *bareHost) becomeNode() {
	b.Write(map[string]string{names.KubeletKubeconfig: "", isolationtest.KubeletConfig: "kind: KubeletConfiguration"})
	b.active[kubelet.Unit] = true
}

// programsOf are the programs that each of Debian's packages brings.
var programsOf = map[string]string{"iptables": "iptables", "haproxy": "haproxy", "docker.io": "dockerd", "docker-cli": "docker"}

func (b *bareHost) exec(_ context.Context, c host.Command) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	line, last := strings.Join(c.Argv, " "), c.Argv[len(c.Argv)-1]
	is := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
	}
	switch {
	case is("systemctl show"):
		return "LoadState=loaded\n" + map[bool]string{true: "ActiveState=active\n"}[b.active[last]] +
			map[bool]string{true: "UnitFileState=enabled"}[b.enabled[last]], nil
	case is("getconf"):
		return "glibc 2.41", nil
	case is("dpkg-query"):
		return strings.Join(b.packages, "\n"), nil
	case is("docker info --format {{.CgroupDriver}}"):
		return "systemd", nil
	case is("kubeadm init phase") && strings.Contains(line, "--dry-run"):
		return "", b.writePods(strings.TrimPrefix(c.Env[0], "KUBEADM_INIT_DRYRUN_DIR="))
	case is("ip ", "nft ", "ctr ", "kubectl "):
		return "", errors.New("no answer")
	case is("systemctl daemon-reload", "systemctl reset-failed", "kubeadm init phase addon", "iptables-save", "ip6tables-save"):
		return "", nil
	case is("systemctl enable"):
		b.enabled[last] = true
	case is("systemctl disable"):
		b.enabled[last], b.active[last] = false, false
	case is("systemctl"):
		b.active[last] = c.Argv[1] != "stop"
	case is("modprobe"):
		b.Write(map[string]string{"/proc/filesystems": "overlay", "/proc/sys/net/bridge/bridge-nf-call-iptables": "1"})
	case is("apt-get", "dpkg --purge"):
		for _, name := range c.Argv {
			if program := programsOf[name]; program != "" && is("apt-get") {
				b.packages = append(b.packages, name)
				b.Write(map[string]string{"/usr/bin/" + program: ""})
			} else if program != "" {
				b.Remove("/usr/bin/" + program)
			}
		}
	case is("kubeadm init --config"):
		b.becomeNode()
		b.Write(map[string]string{"/var/lib/etcd/member/snap/db": "", kubeadm.PKIDir + "/ca.key": ""})
		if err := b.writePods(filepath.Join(b.Root, filepath.Dir(staticpod.Path(staticpod.Etcd)))); err != nil {
			return "", err
		}
	}
	b.ran = append(b.ran, line)
	return "", nil
}

func (b *bareHost) writePods(dir string) error {
	err := os.MkdirAll(dir, 0o755)
	for _, name := range staticpod.Components {
		pod := fmt.Appendf(nil, "spec: {containers: [{image: %q, command: [%s, --data-dir=/var/lib/etcd]}]}", b.settings.Catalog().Image(name), name)
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name+".yaml"), pod, 0o600))
	}
	return err
}
