package shim_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	specs "github.com/opencontainers/runtime-spec/specs-go"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/pools/poolstest"
	"pinion/pkg/cpu/shim"
)

const podCgroup = "kubepods-burstable-pod1.slice:cri-containerd:abc"

// container returns the config of a pod's container with a CPU limit and these markers.
func container(markers ...string) *specs.Spec {
	spec := &specs.Spec{
		Process: &specs.Process{Args: []string{"sleep", "1"}, Env: []string{"A=b"}},
		Linux:   &specs.Linux{CgroupsPath: podCgroup, Resources: &specs.LinuxResources{CPU: &specs.LinuxCPU{Quota: new(int64(50000))}}},
	}
	for _, name := range markers {
		spec.Mounts = append(spec.Mounts, specs.Mount{Source: pools.MarkerDir + "/" + name, Destination: pools.MarkerMountDir + "/" + name})
	}
	return spec
}

func marshal(t testing.TB, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func rewriteJSON(config []byte, f *pools.File) ([]byte, error) {
	g, err := shim.ReadGrant(config, f)
	if err != nil {
		return nil, err
	}
	return g.Rewrite()
}

func rewrite(t *testing.T, spec *specs.Spec, f *pools.File) *specs.Spec {
	t.Helper()
	data, err := rewriteJSON(marshal(t, spec), f)
	var out specs.Spec
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &out
}

func TestAContainerWithoutAGrantGetsHousekeeping(t *testing.T) {
	marker := pools.MarkerDir + "/cpus-2_10"
	for name, change := range map[string]func(*specs.Spec){
		"asks for nothing":    func(*specs.Spec) {},
		"has no resources":    func(s *specs.Spec) { s.Linux.Resources = nil },
		"has no linux object": func(s *specs.Spec) { s.Linux = nil },
		"sets PINION_CPUS":    func(s *specs.Spec) { s.Process.Env = []string{"PINION_CPUS=2,10", "PINION_EXCLUSIVE_CPUS=2,10"} },
		"has annotations":     func(s *specs.Spec) { s.Annotations = map[string]string{"io.kubernetes.cri-o.Volumes": marker} },
		"asks for the core":   func(s *specs.Spec) { s.Linux.Resources.CPU.Cpus = "2,10" },
		"asks for every CPU":  func(s *specs.Spec) { s.Linux.Resources.CPU.Cpus = "0-15" },
		"mounts an emptyDir at the marker's paths": func(s *specs.Spec) {
			s.Mounts = []specs.Mount{{Source: "/var/lib/kubelet/pods/1/volumes/e", Destination: marker}, {Source: "/var/lib/kubelet/pods/1" + marker, Destination: "/.pinion/cpus-2_10"}}
		},
		"mounts the markers' parent": func(s *specs.Spec) { s.Mounts = []specs.Mount{{Source: pools.MarkerDir + "/"}} },
		"leaves the markers by ..":   func(s *specs.Spec) { s.Mounts = []specs.Mount{{Source: marker + "/../../cpus-2_10"}} },
		"is a docker run with a marker": func(s *specs.Spec) {
			s.Linux.CgroupsPath, s.Mounts = "system.slice:docker:abc", []specs.Mount{{Source: marker}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := container()
			change(spec)
			if got := rewrite(t, spec, poolstest.File()).Linux.Resources.CPU.Cpus; got != poolstest.Housekeeping {
				t.Errorf("cpuset is %q", got)
			}
		})
	}
}

func TestGrants(t *testing.T) {
	for name, c := range map[string]struct {
		markers     []string
		localMemory []int
		cpus, mems  string
		keepsQuota  bool
	}{
		"nothing":               {cpus: poolstest.Housekeeping, localMemory: []int{0, 1}, keepsQuota: true},
		"one core":              {markers: []string{"cpus-2_10"}, cpus: "2,10"},
		"two cores":             {markers: []string{"cpus-5_13", "cpus-6_14"}, cpus: "5-6,13-14"},
		"the shared pool":       {markers: []string{"shared"}, cpus: "1,9", keepsQuota: true},
		"both":                  {markers: []string{"shared", "cpus-3_11"}, cpus: "1,3,9,11"},
		"local memory":          {markers: []string{"cpus-5_13"}, localMemory: []int{0, 1}, cpus: "5,13", mems: "1"},
		"memory of two nodes":   {markers: []string{"cpus-2_10", "cpus-5_13"}, localMemory: []int{0, 1}, cpus: "2,5,10,13", mems: "0-1"},
		"a node without memory": {markers: []string{"cpus-5_13"}, localMemory: []int{0}, cpus: "5,13"},
	} {
		t.Run(name, func(t *testing.T) {
			f := poolstest.File()
			f.LocalMemory = c.localMemory
			spec := container(c.markers...)
			spec.Process.Env = append(spec.Process.Env, "PINION_CPUS=7")
			got := rewrite(t, spec, f)
			if cpu := got.Linux.Resources.CPU; cpu.Cpus != c.cpus || cpu.Mems != c.mems || (cpu.Quota != nil) != c.keepsQuota {
				t.Errorf("got %s", marshal(t, cpu))
			}
			if want := []string{"A=b", "PINION_CPUS=" + c.cpus}; len(c.markers) > 0 && !slices.Equal(got.Process.Env, want) {
				t.Errorf("environment is %q", got.Process.Env)
			}
		})
	}
}

func TestAPartOfHousekeepingIsHonoured(t *testing.T) {
	spec := container()
	spec.Linux.Resources.CPU.Cpus = "2-4"
	if got := rewrite(t, spec, poolstest.File()).Linux.Resources.CPU.Cpus; got != "4" {
		t.Errorf("cpuset is %q", got)
	}
}

func TestOtherWaysToSetACpusetAreClosed(t *testing.T) {
	spec := container()
	spec.Annotations = map[string]string{"org.systemd.property.AllowedCPUs": "[byte 0xff]", "kept": "1"}
	spec.Linux.Resources.Unified = map[string]string{"cpuset.cpus": "0-15", "memory.high": "1"}
	if got := rewrite(t, spec, poolstest.File()); len(got.Annotations) != 1 || len(got.Linux.Resources.Unified) != 1 || got.Linux.Resources.Unified["memory.high"] != "1" {
		t.Errorf("got %s", marshal(t, got))
	}
}

func TestMarkersAreFoundBehindALinkedDirectory(t *testing.T) {
	f, spec := poolstest.File(), container()
	f.Markers, spec.Mounts = "/data/pinion/markers", []specs.Mount{{Source: "/data/pinion/markers/cpus-2_10"}}
	if got := rewrite(t, spec, f).Linux.Resources.CPU.Cpus; got != "2,10" {
		t.Errorf("cpuset is %q", got)
	}
}

func TestAGrantFromOtherPoolsFailsTheContainer(t *testing.T) {
	_, err := rewriteJSON(marshal(t, container("cpus-2_10", "cpus-4_12")), poolstest.File())
	if err == nil || !strings.Contains(err.Error(), `"cpus-4_12", which is no longer in this node's pools`) {
		t.Errorf("got %v", err)
	}
}

func TestCMKIsGivenToTheContainersThatUseIt(t *testing.T) {
	f := poolstest.File()
	f.CMK = true
	infra, volume := container(), container("cpus-2_10")
	infra.Process.Args = []string{"sh", "-c", "/opt/bin/cmk isolate --pool=infra true"}
	volume.Mounts = append(volume.Mounts, specs.Mount{Source: "/opt/bin", Destination: "/opt/bin/"})
	for name, c := range map[string]struct {
		spec             *specs.Spec
		mounted, tellsOf bool
	}{
		"holds a core": {container("cpus-2_10"), true, true}, "runs it": {infra, true, true},
		"has its own volume": {volume, false, true}, "has nothing to do with it": {container(), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			got := rewrite(t, c.spec, f)
			mounted := slices.ContainsFunc(got.Mounts, func(m specs.Mount) bool { return m.Destination == "/opt/bin/cmk" && slices.Contains(m.Options, "ro") })
			if mounted != c.mounted || slices.Contains(got.Process.Env, "CMK_CPUS_INFRA=0,4,8,12") != c.tellsOf {
				t.Errorf("got %s", marshal(t, got))
			}
		})
	}
}

func TestAnUpdateStaysWithinTheGrant(t *testing.T) {
	for name, c := range map[string]struct {
		markers    []string
		have, want string
	}{
		"a resize keeps the cpuset and adds no quota": {[]string{"cpus-2_10"}, `{"cpu":{"quota":1000,"shares":2}}`, `{"cpu":{"shares":2}}`},
		"an ordinary container takes its quota":       {nil, `{"cpu":{"quota":1000}}`, `{"cpu":{"quota":1000}}`},
		"docker update cannot reach a core":           {nil, `{"cpu":{"cpus":"0-3"}}`, `{"cpu":{"cpus":"0"}}`},
		"a holder cannot be moved":                    {[]string{"cpus-2_10"}, `{"cpu":{"cpus":"0-15"}}`, `{"cpu":{"cpus":"2,10"}}`},
		"memory alone":                                {nil, `{"memory":{"limit":9223372036854775807}}`, `{"memory":{"limit":9223372036854775807}}`},
	} {
		t.Run(name, func(t *testing.T) {
			g, err := shim.ReadGrant(marshal(t, container(c.markers...)), poolstest.File())
			if err != nil {
				t.Fatal(err)
			}
			got, err := g.RewriteUpdate([]byte(c.have))
			if err != nil || strings.TrimSpace(string(got)) != c.want {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

// owned lists all that Rewrite may change.
var owned = []string{
	"linux/resources/cpu/cpus", "linux/resources/cpu/mems", "linux/resources/cpu/quota", "linux/resources/cpu/burst", "process/env",
	"linux/resources/unified/cpuset.cpus", "linux/resources/unified/cpu.max", "annotations/org.systemd.property.AllowedCPUs",
}

// leaves flattens a document, with numbers as written.
func leaves(t *testing.T, data []byte) map[string]any {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var document map[string]any
	if err := decoder.Decode(&document); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	flat := map[string]any{}
	var walk func(string, map[string]any)
	walk = func(prefix string, members map[string]any) {
		for key, value := range members {
			path := prefix + strings.NewReplacer("%", "%25", "/", "%2F").Replace(key)
			if inner, ok := value.(map[string]any); ok && !slices.Contains(owned, path) {
				walk(path+"/", inner)
			} else if value != nil {
				flat[path] = value
			}
		}
	}
	walk("", document)
	return flat
}

func FuzzRewrite(f *testing.F) {
	f.Add(marshal(f, container()))
	f.Add(marshal(f, container("cpus-2_10", "shared")))
	f.Add([]byte(`{"future":{"n":1e400,"s":"<&>\u2028"},"process":{"rlimits":[{"hard":18446744073709551615}],"x":1},` +
		`"mounts":[{"source":"` + pools.MarkerDir + `/cpus-7_15","y":[]}],"linux":{"cgroupsPath":"/kubepods/a",` +
		`"resources":{"memory":{"limit":9007199254740993},"cpu":{"idle":1,"quota":5},"unified":{"cpuset.cpus":"1"}}}}`))
	f.Add([]byte(`{"linux":null,"annotations":null}`))
	file := poolstest.File()
	f.Fuzz(func(t *testing.T, config []byte) {
		out, err := rewriteJSON(config, file)
		if err != nil {
			return
		}
		before, after := leaves(t, config), leaves(t, out)
		cpus, err := cpulist.Parse(fmt.Sprint(after[owned[0]]))
		if err != nil || cpus.IsEmpty() {
			t.Fatalf("no cpuset in %s", out)
		}
		mounts := fmt.Sprint(before)
		for _, core := range file.Exclusive.Touching(cpus) {
			if !strings.Contains(mounts, pools.ID(core)) {
				t.Errorf("core %s without its marker in %s", core.CPUs, out)
			}
		}
		for _, path := range owned {
			delete(before, path)
			delete(after, path)
		}
		if diff := cmp.Diff(before, after); diff != "" {
			t.Errorf("other fields changed:\n%s", diff)
		}
		if again, err := rewriteJSON(out, file); err != nil || !bytes.Equal(again, out) {
			t.Errorf("a second rewrite gives %s, %v; the first gave %s", again, err, out)
		}
	})
}
