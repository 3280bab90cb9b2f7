package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
)

// runCPUPlan runs the command with two sockets of four cores on standard input.
func runCPUPlan(root, args string) (string, error) {
	var out strings.Builder
	cmd := newCPUPlanCommand(root)
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(strings.Fields(args))
	cmd.SetIn(strings.NewReader(topologytest.Lscpu(topologytest.Server(2, 4, 2))))
	cmd.SetOut(&out)
	err := cmd.Execute()
	return out.String(), err
}

func TestCPUPlanJSON(t *testing.T) {
	out, err := runCPUPlan(t.TempDir(), "--topology - --exclusive-cores 2 --layout spread --json")
	var got map[string]any
	if err != nil || json.Unmarshal([]byte(out), &got) != nil {
		t.Fatalf("got %s, %v", out, err)
	}
	want := map[string]any{
		"housekeeping": "0,2-4,6-8,10-12,14-15", "shared": "", "exclusive": "1,5,9,13",
		"kernel_args": []any{"isolcpus=managed_irq,1,5,9,13", "nohz_full=1,5,9,13", "rcu_nocbs=1,5,9,13",
			"irqaffinity=0,2-4,6-8,10-12,14-15", "systemd.cpu_affinity=0,2-4,6-8,10-12,14-15"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

func TestCPUPlanFitsInterleavedCPUsInTheCommandLine(t *testing.T) {
	lscpu := "# CPU,Core,Socket,Node\n"
	for cpu := range 256 {
		lscpu += fmt.Sprintf("%d,%d,%d,%[3]d\n", cpu, cpu%128, cpu%2)
	}
	root := t.TempDir()
	topologytest.WriteFiles(t, root, map[string]string{"lscpu": lscpu})
	out, err := runCPUPlan(root, "--topology "+root+"/lscpu --exclusive-cores 60")
	for _, want := range []string{"  nohz_full=2-120:1/2,130-248:1/2\n", "249-255\n\nsystemd's configuration:\n  CPUAffinity=0-1,3,5,"} {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("got %v, and no %q in\n%s", err, want, out)
		}
	}
}

func TestCPUPlanPrintsVariablesToPaste(t *testing.T) {
	for args, want := range map[string]string{
		"--exclusive-cores 0:1,1:2 --shared-cpus 3,11 --load-balancing=false": `cpu_isolation_exclusive_cores: {0: 1, 1: 2}
cpu_isolation_shared_cpus: "3,11"
cpu_isolation_load_balancing: false
`,
		"--shared-cores 2 --layout spread": "cpu_isolation_exclusive_cores: 0\ncpu_isolation_shared_cores: 2\ncpu_isolation_layout: spread\n",
	} {
		if out, err := runCPUPlan(t.TempDir(), "--topology - "+args); err != nil || !strings.HasSuffix(out, "\ncpu_isolation_enabled: true\n"+want) {
			t.Errorf("%s: got %v\n%s", args, err, out)
		}
	}
}

func TestCPUPlanKeepsWhatThisKernelIsolates(t *testing.T) {
	root := t.TempDir()
	topologytest.WriteSysfs(t, root, topologytest.Server(1, 4, 2))
	topologytest.WriteFiles(t, root, map[string]string{"/proc/cmdline": "ro isolcpus=2-3,7", topology.CPUDir + "/isolated": "2-3,7"})
	out, err := runCPUPlan(root, "")
	for _, want := range []string{"H[2,6] E[3,7]", "kept as this kernel has them:\n  isolcpus=2-3,7\n", "true\ncpu_isolation_load_balancing: false\n"} {
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("got %v, and no %q in\n%s", err, want, out)
		}
	}
}

func TestCPUPlanErrors(t *testing.T) {
	for args, want := range map[string]string{
		"--topology - --exclusive-cores 9":                    "the nearest request that works: --exclusive-cores 6",
		"--topology - --exclusive-cores 0:9,1:1":              "the nearest request that works: --exclusive-cores 0:3,1:1",
		"--topology - --exclusive-cpus 2 --shared-cpus 2-3":   "the nearest request that works: --exclusive-cpus 2,10 --shared-cpus 3,11",
		"--topology - --exclusive-cores 1 --exclusive-cpus 2": "not both",
		"--topology - --exclusive-cores 2-5":                  "a list of CPUs goes in --exclusive-cpus",
		"--topology - --shared-cpus 5-2":                      "--shared-cpus: \"5-2\" is not a CPU or a range",
		"--topology - --exclusive-cpus=":                      "names no CPU",
		"--topology - --layout dense":                         "use packed or spread",
		"--topology /no/such/file":                            "no such file",
		"--exclusive-cores 1":                                 "give a server's lscpu -e output with --topology",
	} {
		if out, err := runCPUPlan(t.TempDir(), args); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("%s: got %v and output %q; want %q", args, err, out, want)
		}
	}
}

func TestTheExamplesOfCPUPlanWorkWithAndWithoutSMT(t *testing.T) {
	for _, threads := range []int{1, 2} {
		root := t.TempDir()
		topologytest.WriteFiles(t, root, map[string]string{"lscpu": topologytest.Lscpu(topologytest.Server(2, 8, threads))})
		for example := range strings.Lines(newCPUPlanCommand(root).Example) {
			_, flags, _ := strings.Cut(example, "pinion cpu plan")
			if _, err := runCPUPlan(root, flags+" --topology "+root+"/lscpu"); err != nil {
				t.Errorf("with %d threads a core, %s: %v", threads, flags, err)
			}
		}
	}
}
