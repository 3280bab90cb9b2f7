package hook_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/base/change"
	"pinion/pkg/base/shimlink"
	"pinion/pkg/cpu/pinning/hook"
	"pinion/pkg/cpu/shim"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/inspect"
)

const (
	containerdConfig = "/etc/containerd/config.toml"
	daemonJSON       = "/etc/docker/daemon.json"
	v2               = `plugins."io.containerd.grpc.v1.cri".containerd.runtimes`
	v3               = `plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes`
)

var (
	containerd1 = engine.Info{Name: "containerd", Version: "1.7.24"}
	containerd2 = engine.Info{Name: "containerd", Version: "2.3.4"}
	crio        = engine.Info{Name: "crio"}
	docker      = engine.Info{Name: "docker"}
)

type files = map[string]string

func newHost(t *testing.T, info engine.Info, content files) (*host.Host, inspect.Location) {
	h := host.New(t.Context(), t.TempDir(), &change.Log{})
	topologytest.WriteFiles(t, h.Root, content)
	return h, hook.Locate(h, info)
}

// etc returns every file below /etc.
func etc(t *testing.T, h *host.Host) files {
	found := files{}
	err := filepath.WalkDir(h.Root, func(path string, entry fs.DirEntry, err error) error {
		if name := strings.TrimPrefix(path, h.Root); err == nil && strings.HasPrefix(name, "/etc/") && !entry.IsDir() {
			data, readErr := os.ReadFile(path)
			found[name], err = string(data), readErr
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func install(t *testing.T, h *host.Host, e inspect.Location) bool {
	t.Helper()
	changed, err := hook.Install(h, e)
	if err != nil {
		t.Fatal(err)
	}
	return changed
}

func TestEveryHandlerIsWrappedAndRestored(t *testing.T) {
	for name, c := range map[string]struct {
		info  engine.Info
		files files
		// runtimes are the handlers' real programs, and keeps is text that the edited file must hold.
		runtimes, edits, keeps string
	}{
		"containerd 2 with a drop-in directory": {containerd2, files{
			containerdConfig: "version = 3\nimports = ['conf.d/*.toml']\n[" + v3 + ".runc]\nruntime_type = 'io.containerd.runc.v2'\n[" + v3 + ".runc.options]\nBinaryName = '/usr/local/bin/runc'",
			"/etc/containerd/conf.d/99-gpu.toml": "version = 3\n[" + v3 + ".nvidia]\nruntime_type = 'io.containerd.runc.v2'\noptions = {BinaryName = '/usr/bin/nvidia'}\n" +
				"[" + v3 + ".kata]\nruntime_type = 'io.containerd.kata.v2'",
		}, "nvidia=/usr/bin/nvidia runc=/usr/local/bin/runc", "/etc/containerd/conf.d/zz-pinion-runtime.toml", "version = 3"},
		"containerd 2 without imports, in Kubespray's spelling": {containerd2, files{
			containerdConfig: "version = 3\n[plugins]\n  [" + v3 + ".runc]\n    runtime_type = \"io.containerd.runc.v2\"\n\n  [" + v3 + ".runc.options]\n    binaryName = \"/usr/local/bin/runc\" # ours\n    systemdCgroup = true",
		}, "runc=/usr/local/bin/runc", containerdConfig, "# ours"},
		"containerd 1 imports replace the section": {containerd1, files{
			containerdConfig:                "version = 2\nimports = ['/etc/containerd/conf.d/*.toml']\n[" + v2 + ".crun]\nruntime_type = 'io.containerd.runc.v2'",
			"/etc/containerd/conf.d/a.toml": "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\n# keep me\nsandbox_image = 'pause'",
		}, "runc=runc", "/etc/containerd/conf.d/a.toml", "# keep me"},
		"containerd 1 with options and no binary": {containerd1, files{
			containerdConfig: "version = 2\n[" + v2 + ".runc]\nruntime_type = 'io.containerd.runc.v2'\n[" + v2 + ".runc.options]\nSystemdCgroup = true\n[metrics]\naddress = ''",
		}, "runc=runc", containerdConfig, "SystemdCgroup = true"},
		"containerd from Docker's package": {containerd1, files{containerdConfig: "# licence\ndisabled_plugins = []"}, "runc=runc", containerdConfig, "version = 2"},
		"containerd with no config":        {containerd2, files{"/etc/hostname": "w1"}, "runc=runc", containerdConfig, "runtime_type"},
		"CRI-O": {crio, files{
			"/etc/crio/crio.conf": "[crio.runtime.runtimes.runc]\nruntime_path = '/old/runc'\n[crio.runtime.runtimes.kata]\nruntime_type = 'vm'",
			"/etc/crio/crio.conf.d/10-crio.conf": "[crio.runtime.runtimes.crun]\nruntime_path = '/usr/libexec/crio/crun'\nmonitor_path = '/usr/libexec/crio/conmon'\n" +
				"[crio.runtime.runtimes.runc]\nruntime_root = '/run/runc'\n[crio.runtime.runtimes.fast]\ninherit_default_runtime = true",
		}, "crun=/usr/libexec/crio/crun runc=runc", "/etc/crio/crio.conf.d/zz-pinion-runtime.conf", "monitor_path = '/usr/libexec/crio/conmon'"},
		"CRI-O's built-in crun": {crio, files{"/usr/bin/crun": ""}, "crun=crun", "/etc/crio/crio.conf.d/zz-pinion-runtime.conf", "/run/crun"},
		"Docker with no config": {docker, files{"/etc/hostname": "w2"}, "pinion=runc", daemonJSON, `"default-runtime": "pinion"`},
		"Docker with runc named": {docker, files{daemonJSON: "{\n  \"default-runtime\": \"runc\",\n  \"live-restore\": true\n}"},
			"pinion=runc", daemonJSON, `"live-restore": true`},
		"Docker with another default": {docker, files{
			daemonJSON: "{\n  \"default-runtime\": \"nvidia\",\n  \"runtimes\": {\n    \"nvidia\": {\n      \"path\": \"nvidia-container-runtime\"\n    }\n  }\n}",
		}, "nvidia=nvidia-container-runtime", daemonJSON, `"default-runtime": "nvidia"`},
	} {
		t.Run(name, func(t *testing.T) {
			h, e := newHost(t, c.info, c.files)
			before := etc(t, h)
			if bypass, err := hook.Bypass(h, e); bypass == "" || err != nil {
				t.Errorf("before: bypass %q, %v", bypass, err)
			}
			if !install(t, h.DryRun(), e) || !cmp.Equal(before, etc(t, h)) {
				t.Error("check mode must report a change and make none")
			}
			install(t, h, e)
			found, err := engine.Named(e.Name).Handlers(h, e)
			if err != nil || inspect.Bypass(found) != nil {
				t.Fatalf("after: %+v, %v", found, err)
			}
			var runtimes []string
			for _, handler := range found {
				runtime, _ := shimlink.Unwrap(handler.Runtime)
				runtimes = append(runtimes, handler.Name+"="+runtime)
				if target, _ := os.Readlink(h.Root + handler.Runtime); target != shim.Binary {
					t.Errorf("%s leads to %q", handler.Runtime, target)
				}
			}
			if got := strings.Join(runtimes, " "); got != c.runtimes {
				t.Errorf("runtimes are %s, want %s", got, c.runtimes)
			}
			for path, content := range etc(t, h) {
				if (content != before[path]) != (path == c.edits) || path == c.edits && !strings.Contains(content, c.keeps) {
					t.Errorf("%s is now:\n%s", path, content)
				}
			}
			if h.Log = new(change.Log); install(t, h, e) || h.Log.Changed() {
				t.Errorf("a second run changed %+v", h.Log.Entries())
			}
			if err := engine.Named(e.Name).RemoveShim(h, e); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(before, etc(t, h)); diff != "" {
				t.Errorf("removal left:\n%s", diff)
			}
		})
	}
}

func TestWhatCannotBeWrappedIsRefusedUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		info  engine.Info
		files files
		want  string
	}{
		"an inline table": {containerd1, files{containerdConfig: "version = 2\n[" + v2 + ".runc]\nruntime_type = 'io.containerd.runc.v2'\noptions = {SystemdCgroup = true}"}, "give it a [" + v2 + ".runc.options] header"},
		"a later drop-in": {crio, files{"/etc/crio/crio.conf.d/zzz.conf": "[crio.runtime.runtimes.runc]"}, "zzz.conf"},
		"broken TOML":     {containerd2, files{containerdConfig: "version = "}, containerdConfig},
		"broken JSON":     {docker, files{daemonJSON: "{"}, daemonJSON},
	} {
		t.Run(name, func(t *testing.T) {
			h, e := newHost(t, c.info, c.files)
			if _, err := hook.Install(h, e); err == nil || !strings.Contains(err.Error(), c.want) || h.Log.Changed() {
				t.Errorf("got %v after %+v", err, h.Log.Entries())
			}
		})
	}
}

func TestRemovalKeepsOtherPeoplesLaterEdits(t *testing.T) {
	h, e := newHost(t, containerd1, files{containerdConfig: "version = 2"})
	install(t, h, e)
	gpu := "[" + v2 + ".nvidia.options]\nBinaryName = '%s'\n"
	topologytest.WriteFiles(t, h.Root, files{containerdConfig: h.Text(containerdConfig) + "\n  SystemdCgroup = true\n" + strings.Replace(gpu, "%s", shimlink.Wrap("/usr/bin/runc"), 1)})
	if err := engine.Named(e.Name).RemoveShim(h, e); err != nil {
		t.Fatal(err)
	}
	want := "version = 2\n[" + v2 + ".runc]\n  runtime_type = \"io.containerd.runc.v2\"\n[" + v2 + ".runc.options]\n  SystemdCgroup = true\n" + strings.Replace(gpu, "%s", "/usr/bin/runc", 1)
	if diff := cmp.Diff(want, etc(t, h)[containerdConfig]); diff != "" {
		t.Error(diff)
	}
}
