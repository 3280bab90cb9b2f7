//go:build bench

package scale

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multus"
	"pinion/test/labtest"
)

const (
	podsPerNode   = 10
	pinnedPerNode = 4
	runs          = 5
)

// BenchmarkCommands runs the built pinion against a cluster and a tenth of it, and reports the medians of five runs.
func BenchmarkCommands(b *testing.B) {
	for _, size := range []int{200, 2000} {
		b.Run(fmt.Sprint("nodes=", size), func(b *testing.B) {
			s := startServer(b)
			s.fill(b, size)
			for _, c := range []struct {
				name, args, want string
				exit             int
			}{
				{"status", "status", fmt.Sprintf("Exclusive cores: %d used, %d free.", 8*size, 16*size), 0},
				{"status-node", "status worker-0100", "default/app-0100-3/app", 0},
				{"doctor", "doctor", fmt.Sprintf("%d faults in %d nodes and %d pods.\n", size/100, size, podsPerNode*size), 1},
			} {
				b.Run(c.name, func(b *testing.B) { s.measure(b, strings.Fields(c.args), c.want, c.exit) })
			}
		})
	}
}

// fill gives each node 64 CPUs and ten pods: Multus, four that are pinned and have a second network, and five others.
// On one node in a hundred, a pod asks for a network that does not exist.
func (s *server) fill(b *testing.B, size int) {
	nodes, pools := newNodes(size), clustertest.Plan(b, topologytest.Server(2, 16, 2), 24, 2)
	var pods []*corev1.Pod
	for i, node := range nodes {
		clustertest.Isolate(b, node, pools)
		clustertest.EditReport(b, node, func(r *agentreport.Report) {
			for j := range podsPerNode - 1 {
				name, networks := fmt.Sprintf("app-%04d-%d", i, j), []string(nil)
				if j < pinnedPerNode {
					networks = []string{"data"}
					clustertest.Hold(r, "default", name, pools.Exclusive[2*j:2*j+2])
				} else if j == pinnedPerNode && i%100 == 0 {
					networks = []string{"gone"}
				}
				pods = append(pods, clustertest.Pod("default", name, node.Name, networks...))
			}
		})
	}
	s.storeNodes(b, nodes)
	s.runMultus(b, multus.Request{}, nodes)
	s.storePods(b, pods)
	network, err := apiclient.Decode([]byte(`{"apiVersion": "k8s.cni.cncf.io/v1", "kind": "NetworkAttachmentDefinition", "metadata": {"namespace": "default", "name": "data"}}`))
	labtest.Must(b, err)
	labtest.Eventually(b, time.Minute, "the network", func() error { _, err := s.Apply(b.Context(), network[0]); return err })
}

func (s *server) measure(b *testing.B, args []string, want string, exit int) {
	var wall, cpu, memory []float64
	// The first run waits for the server's cache to catch up with etcd, and does not count.
	for range 1 + runs*b.N {
		var out bytes.Buffer
		cmd := exec.Command(labtest.Binary(b, "pinion"), append(args, "--kubeconfig="+s.kubeconfig, "--request-timeout=5m")...)
		cmd.Stdout, cmd.Stderr = &out, &out
		start := time.Now()
		labtest.Must(b, cmd.Start())
		peak := make(chan float64)
		go func() { peak <- labtest.PeakMiB(cmd.Process.Pid) }()
		_ = cmd.Wait() // The exit status is checked below.
		wall = append(wall, float64(time.Since(start)))
		cpu, memory = append(cpu, (cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()), append(memory, <-peak)
		if text := out.String(); cmd.ProcessState.ExitCode() != exit || !strings.Contains(text, want) || strings.Contains(text, "Trouble") {
			b.Fatalf("want status %d and %q, got %s and:\n%s", exit, want, cmd.ProcessState, text[max(0, len(text)-2000):])
		}
	}
	for unit, values := range map[string][]float64{"ns/op": wall[1:], "cpu-s": cpu[1:], "peak-MiB": memory[1:]} {
		b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
	}
}
