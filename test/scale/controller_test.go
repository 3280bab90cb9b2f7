//go:build bench

package scale

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pinion/internal/lab/command"
	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

// BenchmarkController runs cluster.yml on hosts that answer at once and have nothing to change, which leaves the
// controller's share. It fails if what is sent to a worker grows with the cluster.
func BenchmarkController(b *testing.B) {
	tools, err := parts.Ensure(b.Context(), parts.Options{Progress: os.Stderr})
	labtest.Must(b, err)
	var sent []int
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint("hosts=", size), func(b *testing.B) {
			dir := b.TempDir()
			inventory, log := filepath.Join(dir, "hosts.ini"), filepath.Join(dir, "calls")
			hosts := "[all:vars]\nansible_connection=simulated\nansible_become=false\nkube_pods_subnet=10.128.0.0/12\n[kube_control_plane]\ncp1 ip=10.0.255.1\n[kube_node]\n"
			for i := range size - 1 {
				hosts += fmt.Sprintf("w%04d ip=10.0.%d.%d\n", i, i/250, i%250+1)
			}
			labtest.Must(b, os.WriteFile(inventory, []byte(hosts), 0o600))
			cmd := exec.CommandContext(b.Context(), filepath.Join(tools.BinDir, "ansible-playbook"), "--inventory", inventory, "cluster.yml")
			cmd.Dir = labtest.Root(b)
			cmd.Env = append(os.Environ(), "ANSIBLE_CONNECTION_PLUGINS=test/ansible/testdata", "SIMULATED_LOG="+log, "LC_ALL=C.UTF-8")
			var output strings.Builder
			cmd.Stdout, cmd.Stderr = &output, &output
			b.ResetTimer()
			labtest.Must(b, cmd.Start())
			peak := make(chan float64, 1)
			go func() { peak <- labtest.PeakMiB(cmd.Process.Pid) }()
			if err := cmd.Wait(); err != nil {
				b.Fatalf("%v:\n%s", err, command.Tail(output.String(), 60))
			}
			b.StopTimer()

			calls, err := os.ReadFile(log)
			labtest.Must(b, err)
			bytes := 0
			for line := range strings.Lines(string(calls)) {
				if call := strings.Fields(line); call[0] == "w0050" {
					n, err := strconv.Atoi(call[2])
					labtest.Must(b, err)
					bytes += n
				}
			}
			sent = append(sent, bytes)
			b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
			b.ReportMetric(<-peak, "peak-MiB")
			b.ReportMetric(float64(bytes), "B/worker")
			// Only the digits of a time differ.
			if bytes == 0 || bytes > sent[0]+64 {
				b.Errorf("a worker was sent %d bytes, and %d in the smaller cluster", bytes, sent[0])
			}
		})
	}
}
