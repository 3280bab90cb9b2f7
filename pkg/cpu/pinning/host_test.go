package pinning_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/pinning"
	"pinion/pkg/cpu/pools/poolstest"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
)

const (
	kubeletConfig    = "/var/lib/kubelet/config.yaml"
	containerdConfig = "/etc/containerd/config.toml"
)

// testHost is a joined kubeadm node on containerd, as a file tree with a scripted systemd.
type testHost struct {
	*host.Host
	t   *testing.T
	s   *settings.Host
	e   engine.Info
	iso isolation.Status

	active, enabled map[string]bool
	// ran lists the last run's commands that change something, and failOn makes one of them fail.
	ran    []string
	failOn string
}

func newHost(t *testing.T) *testHost {
	th := &testHost{
		t: t, s: new(settings.Defaults()), e: engine.Planned(names.Containerd),
		iso:    isolation.Status{Enabled: true, Running: true, Want: verify.Want{Method: verify.MethodCpuset, Plan: poolstest.Plan()}},
		active: map[string]bool{"kubelet.service": true, "containerd.service": true}, enabled: map[string]bool{},
	}
	th.s.CPUIsolationEnabled = true
	th.reopen(t.TempDir(), false)
	topologytest.WriteSysfs(t, th.Root, poolstest.Machine())
	th.write(names.KubeletKubeconfig, "")
	th.write(kubeletConfig, "kind: KubeletConfiguration")
	th.write(containerdConfig, "version = 2")
	th.write("/cache/pinion-agent", "the agent")
	th.write("/cache/pinion-runtime", "the shim")
	return th
}

// reopen starts a new module call.
func (th *testHost) reopen(root string, check bool) {
	th.Host, th.ran = host.New(th.t.Context(), root, &change.Log{Check: check}), nil
	th.Exec = th.exec
}

func (th *testHost) exec(_ context.Context, c host.Command) (string, error) {
	line, verb, unit := strings.Join(c.Argv, " "), c.Argv[1], c.Argv[len(c.Argv)-1]
	switch {
	case verb == "show":
		return "LoadState=loaded\n" + map[bool]string{true: "ActiveState=active\n"}[th.active[unit]] + map[bool]string{true: "UnitFileState=enabled\n"}[th.enabled[unit]], nil
	case verb == "daemon-reload" || verb == "reset-failed" || c.Argv[0] == "journalctl":
		return "", nil
	case line == th.failOn:
		return "", errors.New("it failed")
	case verb == "enable":
		th.enabled[unit] = true
	case verb == "disable":
		th.enabled[unit], th.active[unit] = false, false
	default:
		th.active[unit] = verb != "stop"
	}
	th.ran = append(th.ran, strings.NewReplacer("systemctl ", "", ".service", "", "/usr/local/bin/", "").Replace(line))
	return "", nil
}

func (th *testHost) write(path, content string) {
	topologytest.WriteFiles(th.t, th.Root, map[string]string{path: content})
}

func (th *testHost) try(check, mayDisrupt bool) (feature.Result, error) {
	th.reopen(th.Root, check)
	// kubelet.Settle follows every real call.
	defer func() { th.active["kubelet.service"] = true }()
	p := th.pass()
	if mayDisrupt {
		p.Window = feature.Drained
	}
	return pinning.Feature{Isolation: &isolation.Feature{Status: th.iso}}.Apply(p)
}

func (th *testHost) pass() feature.Pass {
	binary := func(name string) (string, error) { return th.Path("/cache/" + name), nil }
	return feature.Pass{Host: th.Host, Settings: th.s, Engine: th.e, Binary: binary}
}

func (th *testHost) apply(mayDisrupt bool) feature.Result {
	th.t.Helper()
	status, err := th.try(false, mayDisrupt)
	if err != nil {
		th.t.Fatal(err)
	}
	return status
}

// expectRan checks the last run's commands.
func (th *testHost) expectRan(want string) {
	th.t.Helper()
	if got := strings.Join(th.ran, ", "); got != want {
		th.t.Errorf("ran:  %s\nwant: %s", got, want)
	}
}

// expectSettled checks that a further run has nothing to do.
func (th *testHost) expectSettled() feature.Result {
	th.t.Helper()
	status := th.apply(false)
	if th.Log.Changed() || status.Pending != nil {
		th.t.Errorf("a further run changed %+v, with %q pending", th.Log.Entries(), status.Pending)
	}
	return status
}

// expectPending checks that a run without a drain changes nothing and gives the reason.
func (th *testHost) expectPending(reason string) feature.Result {
	th.t.Helper()
	status := th.apply(false)
	if th.Log.Changed() || len(status.Pending) != 1 || !strings.Contains(status.Pending[0], reason) {
		th.t.Errorf("changed %+v, with %q pending; want only %q pending", th.Log.Entries(), status.Pending, reason)
	}
	return status
}

// files returns every file and link, but for what kubelet.Settle has yet to clear.
func (th *testHost) files() map[string]string {
	found := map[string]string{}
	err := filepath.WalkDir(th.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "kubelet-restart.json" && !strings.HasSuffix(path, "trials/kubelet.json") {
			data, _ := os.ReadFile(path) // A link leads out of the tree.
			found[strings.TrimPrefix(path, th.Root)] = string(data)
		}
		return err
	})
	if err != nil {
		th.t.Fatal(err)
	}
	return found
}
