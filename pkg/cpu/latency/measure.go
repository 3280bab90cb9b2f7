package latency

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/catalog"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/host"
	"pinion/pkg/host/distro"
)

// Install gives the host its distribution's rt-tests, unless it has them.
func Install(h *host.Host, s settings.Host) error {
	var missing []string
	system := distro.Read(h)
	if h.Which(Tools[0]) == "" || h.Which(Tools[1]) == "" {
		if missing = []string{"rt-tests"}; system.Family == catalog.RHEL && !strings.HasPrefix(system.Version, "8") {
			missing = []string{"realtime-tests"}
		}
	}
	if problems := distro.CheckAvailable(h, s, system, missing); problems != nil {
		return problems.On(s.Name)
	}
	return distro.InstallUntilReset(h, s, system, missing...)
}

// Held returns the CPUs that kubelet has given to a test's pods.
func Held(r *agentreport.Report) (cpus cpulist.Set) {
	for _, holder := range r.Holders {
		if holder.Namespace == HolderNamespace && strings.HasPrefix(holder.Pod, HolderPrefix) {
			cpus = cpus.Union(holder.CPUs)
		}
	}
	return cpus
}

// Measure runs each tool on those CPUs. The tools are the host's, and only their measuring threads leave housekeeping.
func Measure(h *host.Host, s settings.Host) (Result, error) {
	r := Result{Version: 1, Node: s.NodeName(), Kernel: h.Text("/proc/sys/kernel/osrelease") + " " + h.Text("/proc/sys/kernel/version"),
		Started: time.Now().UTC().Format(time.RFC3339), Seconds: int(s.LatencyDuration.Seconds())}
	report, err := agentreport.Parse(h.Text(config.ReportPath))
	if err != nil {
		return r, fmt.Errorf("pinion-agent is not running, so nothing says which cores are the test's: %w", err)
	}
	cpus := Held(report)
	if cpus.IsEmpty() {
		return r, fmt.Errorf("no pod %s* holds a core here", HolderPrefix)
	}
	dir, err := os.MkdirTemp("", "pinion-latency")
	if err != nil {
		return r, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	others := threads{root: h.Root, cpus: cpus, ran: counts{}}
	others.look()
	before, measured := readInterrupts(h.Text("/proc/interrupts")), map[string]map[int]Measurement{}
	for _, tool := range Tools {
		file, done := filepath.Join(dir, tool+".json"), make(chan error)
		go func() {
			_, err := h.QueryCommand(host.Command{Argv: command(tool, cpus, report.Plan.Housekeeping.CPUs(), r.Seconds, file), Timeout: s.LatencyDuration.Duration + 5*time.Minute})
			done <- err
		}()
		for running := true; running; others.look() {
			select {
			case err = <-done:
				running = false
			case <-time.After(time.Second):
			}
		}
		if err == nil {
			measured[tool], err = readTool(file, cpus)
		}
		if err != nil {
			return r, problem.List{{Host: s.Name, Message: fmt.Sprintf("%s failed: %v", tool, err),
				Fix: "check that the host has rt-tests 2.0 or later, and that `chrt --fifo 95 true` works there as root, which it does not in a container"}}
		}
	}
	after, arrived := readInterrupts(h.Text("/proc/interrupts")), counts{}
	for _, cpu := range cpus.List() {
		for name, n := range after[cpu] {
			arrived.add(cpu, name, n-before[cpu][name])
		}
		c := CPU{CPU: cpu, Tools: map[string]Measurement{}, Interrupts: arrived[cpu], Threads: others.ran[cpu]}
		for _, tool := range Tools {
			c.Tools[tool] = measured[tool][cpu]
		}
		r.CPUs = append(r.CPUs, c)
	}
	return r, nil
}

// command starts a tool in a slice of its own, since the host's are held to housekeeping.
func command(tool string, cpus, housekeeping cpulist.Set, seconds int, file string) []string {
	main := housekeeping.First()
	argv := []string{"systemd-run", "--quiet", "--scope", "--collect", "--slice=latency.slice", "taskset", "--cpu-list", cpus.Union(cpulist.Of(main)).String(),
		tool, "--quiet", fmt.Sprint("--duration=", seconds), "--json=" + file}
	if tool == "oslat" {
		return append(argv, "--cpu-list="+cpus.String(), fmt.Sprint("--cpu-main-thread=", main), "--bucket-size=1000")
	}
	// Without --default-system it would keep every CPU of the host awake, and measure a node that no pod sees.
	return append(argv, "--affinity="+cpus.String(), fmt.Sprint("--threads=", cpus.Size()), fmt.Sprint("--mainaffinity=", main),
		"--priority=95", "--interval=1000", "--distance=0", "--mlockall", "--histogram=1000", "--default-system")
}

func readTool(file string, cpus cpulist.Set) (map[int]Measurement, error) {
	var output struct {
		Thread map[string]struct {
			Measurement
			CPU int
		}
	}
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &output)
	}
	if err != nil {
		return nil, err
	}
	found := map[int]Measurement{}
	for _, thread := range output.Thread {
		found[thread.CPU] = thread.Measurement
	}
	for _, cpu := range cpus.List() {
		if _, has := found[cpu]; !has {
			return nil, fmt.Errorf("it measured nothing on CPU %d", cpu)
		}
	}
	return found, nil
}
