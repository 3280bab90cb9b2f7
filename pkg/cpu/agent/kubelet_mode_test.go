package agent

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/cpu/agent/agenttest"
	"pinion/pkg/cpu/pools"
)

func TestKubeletModeIsAudited(t *testing.T) {
	node := agenttest.New(t)
	node.UseKubeletMode()
	a := started(t, node)
	node.Run(
		agenttest.Container{Pod: "a", Name: "c", CPUs: "2", Granted: "2", Memory: new(int64(0))},
		agenttest.Container{Pod: "b", Name: "c", CPUs: "10", Granted: "10", Memory: new(int64(1))},
		agenttest.Container{Pod: "init", Name: "c", CPUs: "3", Granted: "3", Init: true},
		agenttest.Container{Pod: "loose", Name: "c", CPUs: "0-1,4-9,11-15"})
	a.ordinary.Store(1100)
	a.inspect(t.Context())
	a.inspect(t.Context())
	r := a.latest.Load()
	if len(r.Split) != 1 {
		t.Fatalf("split are %v", r.Split)
	}
	got := fmt.Sprintf("%v; %v; %s has %s; %d stranded", r.Intruders, r.SharedCores(), r.Split[0].Workload, r.Split[0].Where(), r.Stranded)
	if want := "[ns/loose/c]; [ns/a/c and ns/b/c share the core 2,10]; ns/b has cpu on 0, memory on 1; 2 stranded"; got != want || !r.Verified() {
		t.Errorf("got  %s\nwant %s\nfailed: %v", got, want, r.Failed())
	}
}

func TestTheShimIsToldOfBrokenIsolationButNotOfAKubeletThatHasYetToStart(t *testing.T) {
	node := agenttest.New(t)
	node.UseKubeletMode()
	node.Remove("/var/lib/kubelet/cpu_manager_state")
	if r := started(t, node).latest.Load(); r.Verified() || node.Read(pools.WithdrawnPath) != "" {
		t.Errorf("before kubelet: %v, and the shim reads %q", r.Failed(), node.Read(pools.WithdrawnPath))
	}
	node.Write("/sys/devices/system/cpu/online", "0-14")
	if started(t, node); !strings.Contains(node.Read(pools.WithdrawnPath), "0-14") {
		t.Errorf("with a CPU offline the shim reads %q", node.Read(pools.WithdrawnPath))
	}
	node.Write("/sys/devices/system/cpu/online", "0-15")
	if started(t, node); node.Read(pools.WithdrawnPath) != "" {
		t.Error("the CPUs stay withdrawn")
	}
}
