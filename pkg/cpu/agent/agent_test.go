package agent

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pinion/pkg/base/names"
	"pinion/pkg/base/shimlink"
	"pinion/pkg/cpu/agent/agenttest"
	"pinion/pkg/cpu/agent/audit"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/pools"
)

func started(t *testing.T, node *agenttest.Node) *Agent {
	a := New(t.Context(), node.Root, node.Config)
	a.conclude(a.check(t.Context()), audit.Findings{})
	return a
}

func TestAFaultWithdrawsEveryPool(t *testing.T) {
	for name, c := range map[string]struct {
		spoil         func(*agenttest.Node)
		check, detail string
	}{
		"another tool rewrites the engine's config": {func(n *agenttest.Node) {
			n.Write("/etc/crio/crio.conf.d/99-gpu.conf", "[crio.runtime.runtimes.nvidia]\nruntime_path = '/usr/bin/nvidia'")
		}, agentreport.CheckRuntime, "handler nvidia runs /usr/bin/nvidia (/etc/crio/crio.conf.d/99-gpu.conf) without pinion-runtime"},
		"the shim is gone":      {func(n *agenttest.Node) { n.Remove(shimlink.Dir) }, agentreport.CheckRuntime, "is missing"},
		"the pool file is gone": {func(n *agenttest.Node) { n.Remove(pools.Path) }, agentreport.CheckPools, "no such file"},
		"the shim pins nothing": {func(n *agenttest.Node) { n.Write(pools.Path, `{"version":1,"passThrough":true}`) }, agentreport.CheckPools, "does not hold the pools"},
		"kubelet pins too": {func(n *agenttest.Node) { n.Write("/var/lib/kubelet/cpu_manager_state", `{"policyName":"static"}`) },
			agentreport.CheckKubelet, "policy is static"},
		"a CPU goes offline": {func(n *agenttest.Node) { n.Write("/sys/devices/system/cpu/online", "0-14") }, "cores", "0-14"},
	} {
		t.Run(name, func(t *testing.T) {
			node := agenttest.New(t)
			a := started(t, node)
			c.spoil(node)
			a.inspect(t.Context())
			if r := a.latest.Load(); r.Offered[names.ExclusiveCores] != 5 || r.Offered[names.SharedPool] != pools.SharedSlots {
				t.Fatalf("after one look it offers %v", r.Offered)
			}
			a.inspect(t.Context())
			r := a.latest.Load()
			if failed := r.Failed(); len(failed) != 1 || failed[0].Name != c.check || !strings.Contains(failed[0].Detail, c.detail) {
				t.Errorf("failed checks: %+v", failed)
			}
			if r.Offered[names.ExclusiveCores]+r.Offered[names.SharedPool] != 0 {
				t.Errorf("it still offers %v", r.Offered)
			}
			if offered := started(t, node).latest.Load().Offered[names.ExclusiveCores]; offered != 0 {
				t.Errorf("an agent that starts now offers %d", offered)
			}
		})
	}
}

func TestAnIntruderCostsOnlyItsCoresAndOnlyWhileItRuns(t *testing.T) {
	node := agenttest.New(t)
	a := started(t, node)
	node.Run(agenttest.Container{Pod: "a", Name: "c", CPUs: "3"})
	a.inspect(t.Context())
	a.inspect(t.Context())
	if r := a.latest.Load(); r.Offered[names.ExclusiveCores] != 4 || len(r.Intruders) != 1 {
		t.Errorf("got %+v", r)
	}
	node.Run()
	a.inspect(t.Context())
	r, err := agentreport.Parse(a.host.Text(config.ReportPath))
	if err != nil || r.Offered[names.ExclusiveCores] != 5 || r.Intruders != nil {
		t.Errorf("got %+v, %v", r, err)
	}
	<-a.changed
	if a.inspect(t.Context()); len(a.changed) > 0 {
		t.Error("a report that has not changed woke the publisher")
	}
}

func TestAnInterruptIsMovedEachTimeItsDriverPutsItOnAPool(t *testing.T) {
	node := agenttest.New(t)
	a := started(t, node)
	node.Write("/proc/irq/70/mlx5_comp2/.keep", "")
	for range 2 {
		node.Write("/proc/irq/70/smp_affinity_list", "2")
		a.inspect(t.Context())
		if got, r := node.Read("/proc/irq/70/smp_affinity_list"), a.latest.Load(); got != "0,8" || r.Interrupts() != "" {
			t.Errorf("it is on %s, and the report says %q", got, r.Interrupts())
		}
	}
	node.Write("/proc/irq/70/effective_affinity_list", "2")
	a.inspect(t.Context())
	if r := a.latest.Load(); !strings.Contains(r.Interrupts(), "70 (mlx5_comp2) on 2") || r.Offered[names.ExclusiveCores] != 5 {
		t.Errorf("with one that stays: %+v", r)
	}
}

func TestAReportSaysWhenItsAuditIsOld(t *testing.T) {
	node := agenttest.New(t)
	a := started(t, node)
	a.inspect(t.Context())
	node.Remove("/var/lib/kubelet/pod-resources")
	if a.inspect(t.Context()); a.latest.Load().Unaudited != "" {
		t.Errorf("a restart of kubelet is reported: %s", a.latest.Load().Unaudited)
	}
	a.audited = time.Now().Add(-2 * blindAfter)
	if a.inspect(t.Context()); !strings.Contains(a.latest.Load().Unaudited, "ask kubelet") {
		t.Errorf("got %+v", a.latest.Load())
	}
}

func TestTheSampleAlertsUseMetricsThatExist(t *testing.T) {
	node := agenttest.New(t)
	a := started(t, node)
	node.Run(agenttest.Container{Pod: "a", Name: "c", CPUs: "2-3,10-11", Devices: []string{"cpus-2_10", "cpus-3_11"}, PodQuota: 1000})
	node.Remove(agenttest.Systemctl)
	a.inspect(t.Context())
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(a.latest.Load))
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for _, family := range families {
		values[family.GetName()] = family.Metric[0].Gauge.GetValue()
	}
	for name, want := range map[string]float64{
		"pinion_isolation_verified": 1, "pinion_exclusive_cores_held": 2, "pinion_container_cpus": 4, "pinion_throttled_containers": 1, "pinion_resource_offered": 5,
	} {
		if values[name] != want {
			t.Errorf("%s is %v, want %v", name, values[name], want)
		}
	}
	rules, err := os.ReadFile("../../../examples/alerts.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range regexp.MustCompile(`pinion_\w+`).FindAllString(string(rules), -1) {
		if _, exists := values[name]; !exists {
			t.Errorf("the rules use %s, which the agent does not serve", name)
		}
	}
}
