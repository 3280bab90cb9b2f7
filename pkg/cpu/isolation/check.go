package isolation

import (
	"errors"
	"slices"
	"strings"

	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/feature"
)

// Check returns all that keeps the host from being isolated as the settings ask. It changes nothing.
func (*Feature) Check(p feature.Pass) problem.List {
	if !p.Settings.CPUIsolationEnabled {
		return nil
	}
	_, problems := prepare(p.Host, p.Settings)
	return problems
}

func prepare(h *host.Host, s *settings.Host) (desired, problem.List) {
	d, problems := desire(h, s)
	if problems != nil {
		return d, problems.On(s.Name)
	}
	if !d.bootsIsolated && !verify.HasCpusets(h.Root) {
		h.Log.Warn("CPU isolation confines containers here but not the host's own processes, which takes Pinion's kernel arguments or cgroup v2 with cpusets")
	}
	problems = slices.Concat(checkKernel(h, d), checkBoot(h, s, d), checkReserved(h, s, d.Plan))
	for counter := range pageChanges(h, d.afterBoot, nil) {
		if !writable(h, counter) {
			problems.Add(pagesVariable, "reserve the pages on the machine that runs this host, or unset the variable", "/sys is read-only on this host")
			break
		}
	}
	return d, problems.On(s.Name)
}

// checkKernel finds what no reboot would mend.
func checkKernel(h *host.Host, d desired) (problems problem.List) {
	if d.Method != verify.MethodKernel {
		return nil
	}
	if !d.Adopted && len(d.Plan.Exclusive) > 0 && !h.Exists(topology.CPUDir+"/nohz_full") {
		problems.Add("cpu_isolation_method", "boot a kernel that has it, or set cpu_isolation_method: cpuset",
			"the kernel %s is built without CONFIG_NO_HZ_FULL, and would ignore nohz_full", h.Text("/proc/sys/kernel/osrelease"))
	}
	for _, arg := range d.args {
		if changesTopology(arg) && !running(h).Has(arg) {
			problems.Add("cpu_isolation_extra_kernel_args", "add it with the kernel_args module and reboot first",
				"%s can change the CPUs or NUMA nodes that the plan is made from", arg)
		}
	}
	return problems
}

// changesTopology leaves out a plain nosmt, whose effect the plan foresees.
func changesTopology(arg string) bool {
	key, value := kernelargs.Split(arg)
	return slices.Contains([]string{"maxcpus", "nr_cpus", "possible_cpus", "nosmp", "numa", "smt_enabled"}, key) ||
		key == "nosmt" && value != "" || slices.Contains(strings.Split(value, ","), "nosmt")
}

func checkBoot(h *host.Host, s *settings.Host, d desired) (problems problem.List) {
	_, err := setBootArgs(h.DryRun(), s, d.args)
	var conflicts bootloader.Conflicts
	var manual *bootloader.ManualError
	switch {
	case errors.As(err, &conflicts):
		problems.Add("cpu_isolation_replace_existing", "set it to true to replace them until isolation is disabled, or change the variables to match them; "+
			"with no exclusive cores or CPUs set, Pinion keeps the running kernel's isolation", "the plan needs %s, but %v", d.args, conflicts)
	case errors.As(err, &manual):
		problems.Add("cpu_isolation_method", manual.Fix(), "%s", manual.Reason())
	case err != nil:
		problems.Add("cpu_isolation_method", "", "%v", err)
	}
	return problems
}

func bootRequest(s *settings.Host, args kernelargs.Line) bootloader.Request {
	return bootloader.Request{Owner: bootloader.OwnerIsolation, Args: args, Replace: s.CPUIsolationReplaceExisting}
}

func setBootArgs(h *host.Host, s *settings.Host, args kernelargs.Line) (bootloader.Result, error) {
	return bootloader.ApplyToRunning(h, bootRequest(s, args))
}
