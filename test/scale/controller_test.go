//go:build bench

package scale

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab/command"
	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

// fleet is an inventory of hosts that answer at once, which leaves the controller's share of a run.
type fleet struct {
	tools, dir string
	env        []string
}

const fleetVariables = `
site: example.com
kube_pods_subnet: 10.128.0.0/9
kube_service_addresses: 10.96.0.0/16
cluster_name: "fleet.{{ site }}"
kube_image_repo: "registry.{{ site }}"
kubelet_max_pods: "{{ 55 * 2 }}"
`

func newFleet(b *testing.B, size int, env ...string) fleet {
	tools, err := parts.Ensure(b.Context(), parts.Options{Progress: os.Stderr})
	labtest.Must(b, err)
	var hosts strings.Builder
	hosts.WriteString("[all:vars]\nansible_connection=simulated\nansible_become=false\n[kube_control_plane]\ncp1 ip=10.0.255.1\n[kube_node]\n")
	for i := range size - 1 {
		fmt.Fprintf(&hosts, "w%04d ip=10.0.%d.%d\n", i, i/250, i%250+1)
	}
	dir := b.TempDir()
	labtest.Must(b, os.WriteFile(filepath.Join(dir, "hosts.ini"), []byte(hosts.String()), 0o600))
	labtest.Must(b, os.Mkdir(filepath.Join(dir, "group_vars"), 0o700))
	labtest.Must(b, os.WriteFile(filepath.Join(dir, "group_vars", "k8s_cluster.yml"), []byte(fleetVariables), 0o600))
	f := fleet{tools.BinDir, dir, append(env, "ANSIBLE_CONNECTION_PLUGINS=test/ansible/testdata", "SIMULATED_LOG="+filepath.Join(dir, "calls"), "LC_ALL=C.UTF-8")}
	b.ReportMetric(0, "ns/op")
	return f
}

// cost is that of one command. Its CPU time includes all its processes, and its memory only the first.
type cost struct {
	seconds, cpu, mib float64
	output            string
	// sent has the bytes by host.
	sent map[string]float64
}

func (f fleet) run(b *testing.B, program string, args ...string) cost {
	b.Helper()
	log := filepath.Join(f.dir, "calls")
	labtest.Must(b, os.WriteFile(log, nil, 0o600))
	cmd := exec.CommandContext(b.Context(), filepath.Join(f.tools, program), append(args, "--inventory", filepath.Join(f.dir, "hosts.ini"))...)
	var output strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = labtest.Root(b), append(os.Environ(), f.env...), &output, &output
	start := time.Now()
	labtest.Must(b, cmd.Start())
	peak := make(chan float64, 1)
	go func() { peak <- labtest.PeakMiB(cmd.Process.Pid) }()
	if err := cmd.Wait(); err != nil {
		b.Fatalf("%v:\n%s", err, command.Tail(output.String(), 60))
	}
	c := cost{time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), <-peak, output.String(), map[string]float64{}}
	calls, err := os.ReadFile(log)
	labtest.Must(b, err)
	for line := range strings.Lines(string(calls)) {
		call := strings.Fields(line)
		bytes, err := strconv.ParseFloat(call[2], 64)
		labtest.Must(b, err)
		c.sent[call[0]] += bytes
	}
	return c
}

// BenchmarkController runs cluster.yml with nothing to change, beside one raw task. It fails if what is sent to a
// worker grows with the cluster.
func BenchmarkController(b *testing.B) {
	var sent []float64
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint("hosts=", size), func(b *testing.B) {
			f := newFleet(b, size)
			raw, rerun := f.run(b, "ansible", "all", "--module-name=raw", "--args=true"), f.run(b, "ansible-playbook", "cluster.yml")
			tasks := 0.0
			for _, count := range regexp.MustCompile(`(?m)^w0050 +: ok=(\d+).*skipped=(\d+)`).FindStringSubmatch(rerun.output)[1:] {
				n, _ := strconv.ParseFloat(count, 64) // The pattern admits only digits.
				tasks += n
			}
			bytes := rerun.sent["w0050"]
			for unit, value := range map[string]float64{"s": rerun.seconds, "cpu-s": rerun.cpu, "raw-cpu-s": raw.cpu, "cpu/raw": rerun.cpu / raw.cpu,
				"peak-MiB": rerun.mib, "B/worker": bytes, "tasks/worker": tasks} {
				b.ReportMetric(value, unit)
			}
			// Only the digits of a time differ.
			if sent = append(sent, bytes); bytes == 0 || bytes > sent[0]+64 {
				b.Errorf("a worker was sent %v bytes, and %v in the smaller cluster", bytes, sent[0])
			}
		})
	}
}

// BenchmarkRolling drains and changes every host, ten at a time. It fails if the bytes for each host grow with the cluster.
func BenchmarkRolling(b *testing.B) {
	var sent []float64
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint("hosts=", size), func(b *testing.B) {
			run, bytes := newFleet(b, size, "SIMULATED_PENDING=all").run(b, "ansible-playbook", "cluster.yml", "--extra-vars=serial=10"), 0.0
			for _, n := range run.sent {
				bytes += n / float64(size)
			}
			b.ReportMetric(1000*run.seconds/float64(size), "ms/host")
			b.ReportMetric(1000*run.cpu/float64(size), "cpu-ms/host")
			b.ReportMetric(bytes, "B/host")
			if sent = append(sent, bytes); bytes > sent[0]*1.2 {
				b.Errorf("each host cost %.0f bytes, and %.0f in the smaller cluster", bytes, sent[0])
			}
		})
	}
}

// BenchmarkLimit runs cluster.yml on one host among 5,000.
func BenchmarkLimit(b *testing.B) {
	run := newFleet(b, 5000).run(b, "ansible-playbook", "cluster.yml", "--limit=w0050")
	b.ReportMetric(run.cpu, "cpu-s")
	b.ReportMetric(run.mib, "peak-MiB")
}

// BenchmarkCheckInventory checks the most hosts that an inventory may have.
func BenchmarkCheckInventory(b *testing.B) {
	run := newFleet(b, 10000).run(b, "ansible-playbook", "check-inventory.yml")
	b.ReportMetric(run.cpu, "cpu-s")
	b.ReportMetric(float64(strings.Count(run.output, "\n")), "lines")
}
