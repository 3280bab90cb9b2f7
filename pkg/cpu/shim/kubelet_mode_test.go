package shim_test

import (
	"path/filepath"
	"strings"
	"testing"

	specs "github.com/opencontainers/runtime-spec/specs-go"

	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/pools/poolstest"
	"pinion/pkg/cpu/shim"
)

const guaranteed = "kubepods-pod1.slice:cri-containerd:abc"

func byKubelet() *pools.File {
	f := poolstest.File()
	f.ByKubelet = true
	return f
}

func withCpuset(cgroup, cpus string, markers ...string) *specs.Spec {
	spec := container(markers...)
	spec.Linux.CgroupsPath, spec.Linux.Resources.CPU.Cpus = cgroup, cpus
	return spec
}

func TestOnlyKubeletsCpusetInAGuaranteedPodIsAGrant(t *testing.T) {
	for name, c := range map[string]struct {
		spec *specs.Spec
		want string
	}{
		"a core":                 {withCpuset(guaranteed, "2,10"), "2,10"},
		"one thread":             {withCpuset(guaranteed, "3"), "3"},
		"under cgroupfs":         {withCpuset("/kubepods/pod1/abc", "3"), "3"},
		"a sidecar":              {withCpuset(guaranteed, "0-1,3-9,11-15"), poolstest.Housekeeping},
		"pause":                  {withCpuset(guaranteed, ""), poolstest.Housekeeping},
		"a Burstable pod":        {withCpuset(podCgroup, "3"), poolstest.Housekeeping},
		"the same with cgroupfs": {withCpuset("/kubepods/burstable/pod1/abc", "3"), poolstest.Housekeeping},
		"docker run":             {withCpuset("system.slice:docker:abc", "3"), poolstest.Housekeeping},
		"a marker":               {withCpuset(guaranteed, "", "cpus-2_10"), poolstest.Housekeeping},
		"the shared pool":        {withCpuset(guaranteed, "1"), poolstest.Housekeeping},
	} {
		cpu := rewrite(t, c.spec, byKubelet()).Linux.Resources.CPU
		if cpu.Cpus != c.want || (cpu.Quota == nil) != (c.want != poolstest.Housekeeping) {
			t.Errorf("%s: got the CPUs %s, and a quota: %t", name, cpu.Cpus, cpu.Quota != nil)
		}
	}
}

func TestAnUpdateInKubeletModeKeepsWhatTheContainerStartedWith(t *testing.T) {
	for started, want := range map[string]string{"2,10": "2,10", "0-15": poolstest.Housekeeping} {
		g, err := shim.ReadGrant(marshal(t, rewrite(t, withCpuset(guaranteed, started), byKubelet())), byKubelet())
		if err != nil {
			t.Fatal(err)
		}
		for _, asked := range []string{"3", "0-15"} {
			if got, err := g.RewriteUpdate([]byte(`{"cpu":{"cpus":"` + asked + `"}}`)); err != nil || !strings.Contains(string(got), `"cpus":"`+want+`"`) {
				t.Errorf("from %s to %s: got %s, %v", started, asked, got, err)
			}
		}
	}
}

func TestBrokenIsolationStopsOnlyPinnedContainers(t *testing.T) {
	for cpus, refused := range map[string]bool{"2,10": true, "0-15": false} {
		n := newNode(t)
		n.write("pools.json", marshal(t, byKubelet()))
		n.write("bundle/config.json", marshal(t, withCpuset(guaranteed, cpus)))
		n.write(pools.WithdrawnPath, []byte("nohz_full is gone"))
		out, status := n.run(filepath.Join(n.dir, "fake-runc"), "create --bundle bundle id", "")
		if (status != 7) != refused || strings.Contains(out, "because nohz_full is gone") != refused {
			t.Errorf("%s: status %d: %s", cpus, status, out)
		}
	}
}
