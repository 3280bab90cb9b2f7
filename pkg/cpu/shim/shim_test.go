package shim_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/base/shimlink"
	"pinion/pkg/cpu/pools/poolstest"
	"pinion/pkg/cpu/shim"
)

// TestMain lets the test binary be the shim, which has to replace its process.
func TestMain(m *testing.M) {
	if _, asShim := shimlink.Unwrap(os.Args[0]); asShim {
		shim.Main(os.Args, ".", os.Getenv("POOLS"))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// fakeRuntime answers state, and otherwise prints what it was given.
const fakeRuntime = `#!/bin/sh
case "$*" in *" state "*) echo "{\"bundle\":\"$PWD/bundle\"}"; exit ;; esac
echo "$*"; cat; exit 7
`

type node struct {
	t   *testing.T
	dir string
}

func newNode(t *testing.T) node {
	n := node{t, t.TempDir()}
	n.write("fake-runc", []byte(fakeRuntime))
	n.write("pools.json", marshal(t, poolstest.File()))
	n.write("bundle/config.json", marshal(t, container("cpus-2_10")))
	return n
}

func (n node) write(name string, content []byte) {
	path := filepath.Join(n.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		n.t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o700); err != nil {
		n.t.Fatal(err)
	}
}

func (n node) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(n.dir, name))
	return string(data)
}

func (n node) run(runtime, args, stdin string) (output string, status int) {
	self, err := os.Executable()
	if err != nil {
		n.t.Fatal(err)
	}
	command := exec.Command(self, strings.Fields(args)...)
	command.Args[0], command.Dir, command.Stdin = shimlink.Wrap(runtime), n.dir, strings.NewReader(stdin)
	command.Env = append(command.Environ(), "POOLS=pools.json", "PATH="+n.dir+":"+os.Getenv("PATH"))
	out, _ := command.CombinedOutput()
	return string(bytes.TrimSpace(out)), command.ProcessState.ExitCode()
}

func TestEachEnginesCommandLine(t *testing.T) {
	for args, pins := range map[string]bool{
		"--root /run/containerd/runc/k8s.io --log log.json --log-format json --systemd-cgroup create --bundle bundle --pid-file p id": true,
		"--systemd-cgroup --root=/run/crun create --bundle=bundle --console-socket s id":                                              true,
		"--cgroup-manager systemd --rootless run -b bundle id":                                                                        true,
		"--rootless true restore --bundle bundle id":                                                                                  true,
		"--root create delete --force id":                                                                                             false,
		"exec --process p.json id create --bundle bundle":                                                                             false,
		"features":  false,
		"--version": false,
	} {
		t.Run(args, func(t *testing.T) {
			n := newNode(t)
			if out, status := n.run(filepath.Join(n.dir, "fake-runc"), args, ""); out != args || status != 7 {
				t.Errorf("the runtime got %q and the engine saw status %d", out, status)
			}
			if config := n.read("bundle/config.json"); strings.Contains(config, `"cpus":"2,10"`) != pins {
				t.Errorf("config.json is %s", config)
			}
			if info, err := os.Stat(filepath.Join(n.dir, "bundle/config.json")); err != nil || info.Mode() != 0o700 {
				t.Errorf("config.json lost its mode: %v, %v", info, err)
			}
		})
	}
}

func TestAnUnreadablePoolFileStartsNothingAndStopsAnything(t *testing.T) {
	for name, spoil := range map[string]func(node){
		"missing": func(n node) { _ = os.Remove(filepath.Join(n.dir, "pools.json")) },
		"damaged": func(n node) { n.write("pools.json", []byte("{")) },
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			spoil(n)
			out, status := n.run("fake-runc", "--log log.json --log-format json create --bundle bundle id", "")
			if status != 1 || !strings.Contains(out, "refusing to create the container unpinned") || !strings.Contains(out, "pools.json") {
				t.Errorf("status %d: %s", status, out)
			}
			var entry struct{ Level, Msg string }
			if err := json.Unmarshal([]byte(n.read("log.json")), &entry); err != nil || entry.Level != "error" || entry.Msg != out {
				t.Errorf("containerd would read %+v, %v", entry, err)
			}
			if out, _ := n.run("fake-runc", "kill id 9", ""); out != "kill id 9" {
				t.Errorf("kill gave %q", out)
			}
		})
	}
}

func TestPassThroughChangesNothing(t *testing.T) {
	n := newNode(t)
	n.write("pools.json", []byte(`{"version":1,"passThrough":true}`))
	before := n.read("bundle/config.json")
	if out, _ := n.run("fake-runc", "create --bundle bundle id", ""); out != "create --bundle bundle id" || n.read("bundle/config.json") != before {
		t.Errorf("got %q and %s", out, n.read("bundle/config.json"))
	}
}

func TestAnUpdateReachesTheRuntimeConfined(t *testing.T) {
	const resources = `{"cpu":{"cpus":"0-15","quota":1000}}`
	for args, want := range map[string]string{
		"--root r update --resources=- id":     "--root r update --resources=- id",
		"--root r update --resources - id":     "--root r update --resources - id",
		"--root r update -r resources.json id": "--root r update -r - id",
	} {
		n := newNode(t)
		n.write("resources.json", []byte(resources))
		if out, _ := n.run("fake-runc", args, resources); out != want+"\n"+`{"cpu":{"cpus":"2,10"}}` {
			t.Errorf("%s gave %q", args, out)
		}
	}
}

func TestAGrantFromOtherPoolsNeverReachesTheRuntime(t *testing.T) {
	for _, args := range []string{"create --bundle bundle id", "--root r update --resources - id"} {
		n := newNode(t)
		n.write("bundle/config.json", marshal(t, container("cpus-4_12")))
		if out, status := n.run("fake-runc", args, "{}"); status != 1 || !strings.Contains(out, `config.json: the container was given "cpus-4_12"`) {
			t.Errorf("%s gave status %d: %s", args, status, out)
		}
	}
}

func TestAHoldersPodLosesItsCPULimit(t *testing.T) {
	const (
		pod          = "sys/fs/cgroup/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1.slice"
		create       = "create --bundle bundle id"
		update       = "--root r update --resources - id"
		limit        = "50000 100000"
		setsProperty = "set-property --runtime -- kubepods-burstable-pod1.slice CPUQuota=\n"
	)
	for name, c := range map[string]struct {
		args, marker, sibling string
		lifted                bool
	}{
		"a holder starts":           {create, "cpus-2_10", poolstest.Housekeeping, true},
		"a holder is resized":       {update, "cpus-2_10", poolstest.Housekeeping, true},
		"its sidecar is resized":    {update, "", "2,10", true},
		"an ordinary container":     {create, "", poolstest.Housekeeping, false},
		"one beside an intruder":    {create, "", "0-15", false},
		"a user of the shared pool": {create, "shared", poolstest.Housekeeping, false},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.write("bundle/config.json", marshal(t, container(strings.Fields(c.marker)...)))
			n.write("bin/systemctl", []byte("#!/bin/sh\necho \"$*\" >>told\n"))
			n.write("sys/fs/cgroup/cgroup.controllers", nil)
			n.write(pod+"/cpu.max", []byte(limit))
			n.write(pod+"/sibling.scope/cpuset.cpus.effective", []byte(c.sibling))
			if out, status := n.run("fake-runc", c.args, "{}"); status != 7 {
				t.Fatal(out)
			}
			want := map[bool]string{true: "max\n" + setsProperty, false: limit}[c.lifted]
			if got := n.read(pod+"/cpu.max") + n.read("told"); got != want {
				t.Errorf("the quota and what systemd was told are %q, want %q", got, want)
			}
		})
	}
}

func TestALinkNamesItsRuntime(t *testing.T) {
	for _, runtime := range []string{"runc", "/usr/libexec/crio/crun", "/usr/bin/nvidia-container-runtime"} {
		link := shimlink.Wrap(runtime)
		if got, wrapped := shimlink.Unwrap(link); got != runtime || !wrapped || shimlink.Wrap(link) != link {
			t.Errorf("%s became %s and then %s", runtime, link, got)
		}
	}
}
