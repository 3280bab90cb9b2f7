package cmk

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/pools"
)

const usage = `Usage: cmk isolate --pool=exclusive|shared|infra [--socket-id=N] [--no-affinity] COMMAND [-- ARGS...]

This is Pinion's stand-in for CMK, and isolate is its only command. Pinion's docs/cmk.md maps the others.`

// request is a parsed cmk isolate command line.
type request struct {
	pool       string
	socket     string
	noAffinity bool
	command    []string
}

// Main runs cmk with args. On success this process has become the workload, which so gets every signal and whose exit
// status is the container's.
func Main(args []string) error {
	if len(args) == 1 && (args[0] == "-h" || args[0] == "--help" || args[0] == "--version") {
		_, err := fmt.Println(usage)
		return err
	}
	r, err := parse(args)
	if err != nil {
		return fmt.Errorf("%w\n%s", err, usage)
	}
	cpus, err := r.resolve(os.Getenv, os.DirFS("/"))
	if err != nil {
		return err
	}
	program, err := exec.LookPath(r.command[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return err
	}
	// Affinity belongs to a thread, and exec keeps only the one that calls it.
	runtime.LockOSThread()
	if !r.noAffinity {
		if err := setAffinity(cpus); err != nil {
			return fmt.Errorf("move to CPUs %s: %w", cpus, err)
		}
	}
	return fmt.Errorf("run %s: %w", program, syscall.Exec(program, r.command, SetEnv(os.Environ(), AssignedVariables(cpus))))
}

// parse follows CMK, whose options may stand before or after the command, up to a "--".
func parse(args []string) (request, error) {
	r := request{socket: "-1"}
	if len(args) == 0 || args[0] != "isolate" {
		return r, errors.New("the first argument must be isolate")
	}
	var unused string
	options := map[string]*string{"--pool": &r.pool, "--socket-id": &r.socket, "--conf-dir": &unused, "--namespace": &unused}
	for i := 1; i < len(args); i++ {
		name, value, inline := strings.Cut(args[i], "=")
		switch target := options[name]; {
		case args[i] == "--":
			r.command = append(r.command, args[i+1:]...)
			i = len(args)
		case args[i] == "--no-affinity":
			r.noAffinity = true
		case target != nil && inline:
			*target = value
		case target != nil && i+1 < len(args):
			i++
			*target = args[i]
		case len(r.command) == 0 && strings.HasPrefix(args[i], "-"):
			return r, fmt.Errorf("option %s is unknown or lacks its value", args[i])
		default:
			r.command = append(r.command, args[i])
		}
	}
	if _, err := strconv.Atoi(r.socket); err != nil {
		return r, fmt.Errorf("--socket-id=%s is not a number", r.socket)
	}
	if r.pool == "" || len(r.command) == 0 {
		return r, errors.New("isolate needs --pool and a command")
	}
	return r, nil
}

// resolve returns the part of the container's CPUs that the request means. It allocates nothing: kubelet has.
func (r request) resolve(getenv func(string) string, root fs.FS) (cpulist.Set, error) {
	var list, missing string
	switch r.pool {
	case "exclusive":
		list, missing = getenv(pools.EnvExclusive), "add cmk.intel.com/exclusive-cores: 1 to the container's resources.limits"
	case "shared":
		list, missing = getenv(pools.EnvShared), "add pinion.io/shared-pool: 1 to the container's resources.limits"
	case "infra":
		if getenv(pools.EnvExclusive)+getenv(pools.EnvShared) != "" {
			return cpulist.Of(), errors.New("--pool=infra is out of reach of a container that holds pool CPUs: run this command in a container of its own")
		}
		list, missing = getenv(envInfra), "set cpu_pinning_cmk_compat: true for this node"
	default:
		return cpulist.Of(), fmt.Errorf("there is no pool %q: use exclusive, shared or infra", r.pool)
	}
	cpus, err := cpulist.Parse(list)
	if err != nil {
		return cpulist.Of(), err
	}
	if cpus.IsEmpty() {
		return cpulist.Of(), fmt.Errorf("this container has no CPUs of the %s pool: %s", r.pool, missing)
	}
	if r.pool == "infra" {
		return cpus, nil
	}
	if want := getenv(envNumCores); want != "" && r.pool == "exclusive" {
		if err := checkCoreCount(root, cpus, want); err != nil {
			return cpulist.Of(), err
		}
	}
	return r.onSocket(root, cpus)
}

func checkCoreCount(root fs.FS, cpus cpulist.Set, want string) error {
	count, err := strconv.Atoi(want)
	if err != nil || count < 1 {
		return fmt.Errorf("%s=%s is not a positive number", envNumCores, want)
	}
	cores, err := groupBy(root, cpus, "thread_siblings_list")
	if err == nil && len(cores) < count {
		err = fmt.Errorf("%s is %d, and the container holds %d: ask for cmk.intel.com/exclusive-cores: %d", envNumCores, count, len(cores), count)
	}
	return err
}

// onSocket applies --socket-id. It narrows the shared pool, and only checks exclusive cores, which are already chosen.
func (r request) onSocket(root fs.FS, cpus cpulist.Set) (cpulist.Set, error) {
	if r.socket == "-1" {
		return cpus, nil
	}
	sockets, err := groupBy(root, cpus, "physical_package_id")
	if err != nil {
		return cpulist.Of(), err
	}
	there := cpulist.Of(sockets[r.socket]...)
	if there.IsEmpty() || r.pool == "exclusive" && !there.Equal(cpus) {
		return cpulist.Of(), fmt.Errorf("--socket-id=%s is not met: kubelet gave CPUs %s, of which %s are on another socket; "+
			"drop the option, or keep the pool on that socket with a map of NUMA nodes in cpu_isolation_%s_cores",
			r.socket, cpus, cpus.Difference(there), r.pool)
	}
	return there, nil
}

// groupBy sorts CPUs by one of their sysfs topology files.
func groupBy(root fs.FS, cpus cpulist.Set, file string) (map[string][]int, error) {
	groups := map[string][]int{}
	for _, cpu := range cpus.List() {
		value, err := fs.ReadFile(root, fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/%s", cpu, file))
		if err != nil {
			return nil, fmt.Errorf("read the topology of CPU %d: %w", cpu, err)
		}
		key := strings.TrimSpace(string(value))
		groups[key] = append(groups[key], cpu)
	}
	return groups, nil
}
