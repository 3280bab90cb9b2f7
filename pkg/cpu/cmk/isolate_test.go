package cmk

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/pools/poolstest"
	"pinion/pkg/cpu/topology/topologytest"
)

func TestMain(m *testing.M) {
	if os.Args[0] == "cmk" {
		panic(Main(os.Args[1:]))
	}
	os.Exit(m.Run())
}

func TestIsolate(t *testing.T) {
	root := t.TempDir()
	topologytest.WriteSysfs(t, root, poolstest.Machine())
	const core, shared, infra = "PINION_EXCLUSIVE_CPUS=5,13 ", "PINION_SHARED_CPUS=1,7 ", "CMK_CPUS_INFRA=0,4 "
	for _, c := range []struct{ env, args, want string }{
		{core, "isolate --conf-dir=/etc/cmk --pool=exclusive echo -- Hello --pool=x", "5,13: echo Hello --pool=x"},
		{core, "isolate --pool exclusive --socket-id 1 app --no-affinity --namespace=n", "5,13 unbound: app"},
		{core, "isolate --pool=exclusive --socket-id=-1 sleep 10", "5,13: sleep 10"},
		{core + "CMK_NUM_CORES=1", "isolate --pool=exclusive app", "5,13: app"},
		{core + shared, "isolate --pool=shared app", "1,7: app"},
		{shared, "isolate --pool=shared --socket-id=1 app", "7: app"},
		{infra, "isolate --pool=infra --socket-id=1 app", "0,4: app"},
		{core, "isolate --pool=exclusive --socket-id=0 app", "--socket-id=0 is not met: kubelet gave CPUs 5,13"},
		{core + "CMK_NUM_CORES=2", "isolate --pool=exclusive app", "CMK_NUM_CORES is 2, and the container holds 1"},
		{infra, "isolate --pool=shared app", "add pinion.io/shared-pool: 1"},
		{infra, "isolate --pool=exclusive app", "add cmk.intel.com/exclusive-cores: 1"},
		{core + infra, "isolate --pool=infra app", "in a container of its own"},
		{core, "isolate --pool=exclusive-non-isolcpus app", "use exclusive, shared or infra"},
		{core, "isolate --pool=exclusive --socket-id=x app", "is not a number"},
		{core, "isolate --pol=exclusive app", "option --pol=exclusive is unknown"},
		{core, "isolate --pool=exclusive", "needs --pool and a command"},
		{core, "reconcile", "must be isolate"},
	} {
		env := map[string]string{}
		for entry := range strings.FieldsSeq(c.env) {
			name, value, _ := strings.Cut(entry, "=")
			env[name] = value
		}
		var cpus cpulist.Set
		r, err := parse(strings.Fields(c.args))
		if err == nil {
			cpus, err = r.resolve(func(name string) string { return env[name] }, os.DirFS(root))
		}
		got := cpus.String() + map[bool]string{true: " unbound"}[r.noAffinity] + ": " + strings.Join(r.command, " ")
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%scmk %s: got %q, %v; want %q", c.env, c.args, got, err, c.want)
		}
	}
}

func TestVariablesAreWrittenAsCMKWroteThem(t *testing.T) {
	got := AssignedVariables(cpulist.Of(1, 2, 3, 68))
	if got[envAssigned] != "1,2,3,68" || got[envMask] != "10000000000000000E" {
		t.Errorf("got %v", got)
	}
}

func TestTheWorkloadTakesOverTheProcess(t *testing.T) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Skip("affinity needs Linux")
	}
	_, own, _ := strings.Cut(string(status), "Cpus_allowed_list:\t")
	own, _, _ = strings.Cut(own, "\n")
	allowed, err := cpulist.Parse(own)
	self, selfErr := os.Executable()
	if err != nil || selfErr != nil {
		t.Fatal(err, selfErr)
	}
	last := strconv.Itoa(allowed.Last())
	for option, want := range map[string]string{"--socket-id=-1": last, "--no-affinity": own} {
		command := exec.Command(self, "isolate", "--pool=exclusive", option, "sh", "--", "-c", `echo $CMK_CPUS_ASSIGNED $(grep Cpus_allowed_list /proc/self/status); exit 3`)
		command.Args[0], command.Env = "cmk", append(os.Environ(), "PINION_EXCLUSIVE_CPUS="+last)
		out, _ := command.CombinedOutput()
		if string(out) != last+" Cpus_allowed_list: "+want+"\n" || command.ProcessState.ExitCode() != 3 {
			t.Errorf("%s: status %d, output %q", option, command.ProcessState.ExitCode(), out)
		}
	}
}
