package topology_test

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
)

// describe writes each core as CPUS/nNODE/cCACHE/sSPEED.
func describe(machine topology.Topology) string {
	var cores []string
	for _, c := range machine.Cores {
		cores = append(cores, fmt.Sprintf("%s/n%d/c%d/s%d", c.CPUs, c.Node, c.Cache, c.Speed))
	}
	return strings.Join(cores, " ")
}

func TestParseLscpu(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"parsable, after lscpu's comment": {`# The following is the parsable format, which can be fed to other
# programs. Each different item in every column has an unique ID
# CPU,Core,Socket,Node,,L1d,L1i,L2,L3
0,0,0,0,,0,0,0,0
1,1,1,1,,1,1,1,1
2,0,0,0,,0,0,0,0
3,1,1,1,,1,1,1,1`, "0,2/n0/c0/s0 1,3/n1/c1/s0"},
		"chosen columns and CRLF": {"# Core,CPU\r\n0,0\r\n0,1\r\n1,2\r\n1,3\r\n", "0-1/n-1/c0/s0 2-3/n-1/c0/s0"},
		"extended, with a prompt, an offline CPU and decimal commas": {`$ lscpu -e
CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE    MAXMHZ   MINMHZ
  0    0      0    0 0:0:0:0          yes 5200,0000 400,0000
  1    0      0    1 1:1:1:0          yes 5000,0000 400,0000
  2    -      -    - -                 no         -        -
  3    0      0    2 3:3:2:0          yes 3900,0000 400,0000`, "0/n0/c0/s1 1/n0/c0/s1 3/n0/c0/s0"},
		"core ids that restart with each kind": {`# CPU,Core,Socket,Node,,L1d,L1i,L2
0,0,0,,,0,0,0
1,1,0,,,1,1,0
2,0,0,,,2,2,1
3,1,0,,,3,3,1`, "0/n-1/c0/s0 1/n-1/c0/s0 2/n-1/c2/s1 3/n-1/c2/s1"},
		"siblings with an L1d each":           {"# CPU,Core,Socket,Node,,L1d,L1i,L2\n0,0,0,0,,0,0,0\n1,0,0,0,,1,0,0", "0-1/n0/c0/s0"},
		"cores with SMT beside cores without": {"# CPU,Core,Socket,Node\n0,0,0,0\n1,0,0,0\n2,1,0,0", "0-1/n0/c0/s1 2/n0/c0/s0"},
	} {
		machine, err := topology.ParseLscpu(c.text)
		if got := describe(machine); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestParseLscpuSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "no header",
		"Architecture: x86_64\nCPU(s): 8\n":  "save the whole output of lscpu -p or lscpu -e",
		"# CPU,Core\n":                       "no CPU is online",
		"# CPU,Core\n0,0\n0,1":               "line 3: CPU 0 is listed twice",
		"# CPU,Core\nx,0":                    `line 2: "x" is not a CPU number`,
		"# CPU,Core\n9000,0":                 "not a CPU number",
		"# CPU,Core,Node\n0,0,left":          `"left" is not a NUMA node`,
		"# CPU,Core,Socket,Node\n0,0,0,0\n1": "line 3: CPU 1 has no Core column",
	} {
		if _, err := topology.ParseLscpu(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v; want %q", text, err, want)
		}
	}
}

func TestSysfsAndLscpuGiveTheMachineBack(t *testing.T) {
	threadsAndNodes := cmp.Comparer(func(a, b topology.Core) bool { return a.CPUs.Equal(b.CPUs) && a.Node == b.Node })
	for seed := range uint64(8) {
		want, root := topologytest.Random(rand.New(rand.NewPCG(seed, 0))), t.TempDir()
		topologytest.WriteSysfs(t, root, want)
		read, readErr := topology.Read(root)
		parsed, parseErr := topology.ParseLscpu(topologytest.Lscpu(want))
		if !cmp.Equal(read, want, threadsAndNodes) || !cmp.Equal(parsed, want, threadsAndNodes) {
			t.Errorf("seed %d:\nwant  %s\nsysfs %s, %v\nlscpu %s, %v", seed, describe(want), describe(read), readErr, describe(parsed), parseErr)
		}
	}
}

func TestReadTellsKindsOfCoreApart(t *testing.T) {
	capacity := func(cpu int) string { return fmt.Sprintf("%s/cpu%d/cpu_capacity", topology.CPUDir, cpu) }
	for want, files := range map[string]map[string]string{
		"0/n0/c0/s1 1/n0/c0/s1 2/n1/c2/s0 3/n1/c2/s0": {"/sys/devices/cpu_atom/cpus": "2-3"},
		"0/n0/c0/s0 1/n0/c0/s1 2/n1/c2/s2 3/n1/c2/s2": {capacity(0): "280", capacity(1): "855", capacity(2): "1010", capacity(3): "1024"},
	} {
		root := t.TempDir()
		topologytest.WriteSysfs(t, root, topologytest.Server(2, 2, 1))
		topologytest.WriteFiles(t, root, files)
		if machine, err := topology.Read(root); err != nil || describe(machine) != want {
			t.Errorf("got %s, %v; want %s", describe(machine), err, want)
		}
	}
}

func TestThisMachineAgreesWithLscpu(t *testing.T) {
	if _, err := exec.LookPath("lscpu"); err != nil {
		t.Skip("lscpu is not installed")
	}
	want, err := topology.Read("/")
	if err != nil {
		t.Fatal(err)
	}
	for _, flag := range []string{"-p", "-e"} {
		command := exec.Command("lscpu", flag)
		command.Env = append(command.Environ(), "LC_ALL=C")
		out, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		got, err := topology.ParseLscpu(string(out))
		if err != nil || !cmp.Equal(got, want, cmp.Comparer(func(a, b topology.Core) bool { return a.CPUs.Equal(b.CPUs) })) {
			t.Errorf("lscpu %s gives %s, %v; sysfs gives %s", flag, describe(got), err, describe(want))
		}
	}
}

func FuzzParseLscpu(f *testing.F) {
	f.Add(topologytest.Lscpu(topologytest.Server(2, 2, 2)))
	f.Add("CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE MAXMHZ\n0 0 0 0 0:0:0:0 yes 3000.0\n1 - - - - no -\n")
	f.Fuzz(func(t *testing.T, text string) {
		machine, err := topology.ParseLscpu(text)
		if err != nil {
			return
		}
		threads := 0
		for _, core := range machine.Cores {
			threads += core.CPUs.Size()
		}
		if threads == 0 || threads != machine.Cores.CPUs().Size() || describe(machine) != describe(topology.Topology{Cores: machine.Cores.Sorted()}) {
			t.Fatalf("the cores are not disjoint and in order: %s", describe(machine))
		}
	})
}
