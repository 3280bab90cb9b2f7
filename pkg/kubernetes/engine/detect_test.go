package engine

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func TestEachEngineNameHasItsDriver(t *testing.T) {
	var driven []string
	for _, d := range All {
		driven = append(driven, d.Traits().Name)
	}
	if !slices.Equal(driven, names.Engines) {
		t.Errorf("the drivers are %v, and the names %v", driven, names.Engines)
	}
}

func TestHostTrees(t *testing.T) {
	for tree, want := range map[string]Info{
		"docker-beside-containerd": {Name: "docker", Endpoint: "unix:///var/run/cri-dockerd.sock", Evidence: "kubeadm-flags.env"},
		"kubespray-crio":           {Name: "crio", Endpoint: "unix:///var/run/crio/crio.sock", Evidence: "kubelet-config.yaml"},
		"kubeadm-1.34-containerd":  {Name: "containerd", Endpoint: "unix:///var/run/containerd/containerd.sock", Evidence: "instance-config.yaml"},
		"bare":                     {Evidence: "no kubelet"},
	} {
		got := Detect(host.New(t.Context(), "testdata/hosts/"+tree, &change.Log{}))
		if got.Name != want.Name || got.Endpoint != want.Endpoint || !strings.Contains(got.Evidence, want.Evidence) {
			t.Errorf("%s: got %+v, want %+v", tree, got, want)
		}
	}
}

func TestOrderOfEvidence(t *testing.T) {
	const config, flags = "/var/lib/kubelet/config.yaml", "/var/lib/kubelet/kubeadm-flags.env"
	const crio = "containerRuntimeEndpoint: unix:///run/crio/crio.sock\n"
	for name, test := range map[string]struct {
		files          map[string]string
		want, evidence string
	}{
		"the last flag wins, in either form": {map[string]string{config: crio, flags: `KUBELET_KUBEADM_ARGS="--container-runtime-endpoint=/run/containerd/containerd.sock"`,
			"/etc/default/kubelet": "# comment\r\nKUBELET_EXTRA_ARGS=--container-runtime-endpoint unix:///run/cri-dockerd.sock\r\n"}, "docker", "/etc/default/kubelet"},
		"a config drop-in wins over the file": {map[string]string{config: "containerRuntimeEndpoint: unix:///run/cri-dockerd.sock", "/etc/k.d/10.conf": crio,
			"/lib/systemd/system/kubelet.service":           "[Service]\nExecStart=/usr/bin/kubelet\n",
			"/etc/systemd/system/kubelet.service.d/10.conf": "[Service]\nEnvironment=\"A=--config=" + config + " --config-dir=/etc/k.d\"\nExecStart=\nExecStart=/usr/bin/kubelet \\\n $A\n"}, "crio", "/etc/k.d/10.conf"},
		"kubelet's default":            {map[string]string{config: "kind: KubeletConfiguration\ncontainerRuntimeEndpoint: \"\""}, "containerd", "default"},
		"a socket file proves nothing": {map[string]string{"/run/containerd/containerd.sock": "", "/etc/crictl.yaml": "runtime-endpoint: unix:///run/crio/crio.sock"}, "", "no kubelet"},
		"containerd with cri disabled": {map[string]string{config: "kind: KubeletConfiguration", "/etc/containerd/config.toml": `disabled_plugins = ["cri"]`}, "", "/etc/containerd/config.toml"},
	} {
		if got := Detect(hosttest.New(t, test.files)); got.Name != test.want || !strings.Contains(got.Evidence, test.evidence) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

type crioServer struct {
	cri.UnimplementedRuntimeServiceServer
}

func (crioServer) Version(context.Context, *cri.VersionRequest) (*cri.VersionResponse, error) {
	return &cri.VersionResponse{RuntimeName: "cri-o", RuntimeVersion: "1.34.11"}, nil
}

func TestTheReplyCountsAndNotTheSocketsName(t *testing.T) {
	dir, err := os.MkdirTemp("", "cri") // t.TempDir can be too long for a socket.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "dockershim.sock")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	server := grpc.NewServer()
	cri.RegisterRuntimeServiceServer(server, crioServer{})
	go func() { _ = server.Serve(listener) }()
	if name, version, err := Ask(t.Context(), "unix://"+socket); name != "crio" || version != "1.34.11" {
		t.Errorf("got %s %s, %v", name, version, err)
	}
	server.Stop()
	if name, _, err := Ask(t.Context(), socket); err == nil {
		t.Errorf("a dead socket answered as %s", name)
	}
}

func TestCRIOsOwnDirectories(t *testing.T) {
	got := Detect(hosttest.New(t, map[string]string{"/var/lib/kubelet/config.yaml": "containerRuntimeEndpoint: /run/crio/crio.sock",
		"/etc/crio/crio.conf": "[crio.network]\nnetwork_dir = \"/etc/nets/\"", "/etc/crio/crio.conf.d/site/9.conf": "[crio.network]\nplugin_dirs = [\"/usr/libexec/cni\"]"}))
	if got.CNIConfDir != "/etc/nets" || got.CNIBinDirs[0] != "/usr/libexec/cni" || got.NetnsDir != "/run/netns" {
		t.Errorf("got %+v", got)
	}
}
