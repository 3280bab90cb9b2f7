package doctor

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
)

func TestIsolation(t *testing.T) {
	const audits = "isolation-broken,intruder,cores-missing,throttled,jitter,pinning-risk,shared-core,numa-split,tuning"
	offer := func(node, resource string, capacity, allocatable int64) func(cluster) {
		return func(c cluster) { clustertest.Offer(c.Node(node), resource, capacity, allocatable) }
	}
	failCheck := func(c cluster) {
		c.report("w1", func(r *agentreport.Report) {
			r.Checks = []agentreport.Check{{Name: "nohz_full", Detail: "want 2-7, got none"}}
			r.Offered = map[string]int{names.ExclusiveCores: 0, names.SharedPool: 0}
		})
	}
	advisory := func(method string) func(cluster) {
		return func(c cluster) {
			c.Node("w1").Labels[names.IsolationLabel] = method
			c.report("w1", func(r *agentreport.Report) {
				r.Method, r.Checks = method, []agentreport.Check{{Name: "workqueues", Advisory: true}}
			})
		}
	}
	run(t, []scenario{
		{name: "a bare label", spoil: func(c cluster) { c.Node("cp1").Labels[names.IsolationLabel] = "kernel" }, want: "isolation-unbacked node cp1", says: "cpu-isolation=kernel|no agent"},
		{name: "another method's label", spoil: func(c cluster) { c.Node("w1").Labels[names.IsolationLabel] = "cpuset" }, want: "isolation-unbacked node w1", says: "method kernel"},
		{name: "bare capacity", spoil: offer("cp1", names.ExclusiveCores, 4, 4), want: "isolation-unbacked node cp1", says: "4 of pinion.io/exclusive-cores"},
		{name: "withdrawn capacity", spoil: offer("cp1", names.ExclusiveCores, 0, 0)},
		{name: "more than the pool", spoil: offer("w1", names.ExclusiveCores, 5, 5), want: "isolation-unbacked node w1"},
		{name: "the same cores under CMK's name", spoil: offer("w1", config.CMKResource, 4, 4), want: "isolation-unbacked node w1"},
		{name: "CMK's own", spoil: offer("cp1", config.CMKResource, 4, 4), want: "-isolation-unbacked cp1"},
		{name: "broken and withdrawn", want: "isolation-broken node w1", says: "nohz_full: want 2-7, got none", spoil: func(c cluster) {
			failCheck(c)
			delete(c.Node("w1").Labels, names.IsolationLabel)
			offer("w1", names.ExclusiveCores, 4, 0)(c)
			offer("w1", names.SharedPool, 100, 0)(c)
		}},
		{name: "broken and still on offer", spoil: failCheck, want: "isolation-unbacked node w1; isolation-broken node w1"},
		{name: "the agent is down", spoil: offer("w2", names.ExclusiveCores, 4, 0), want: "agent-down node w2; -" + audits + " w2", says: "systemctl restart pinion-agent"},
		{name: "the agent has just offered its cores again", want: "-agent-down w2", spoil: func(c cluster) {
			offer("w2", names.ExclusiveCores, 4, 0)(c)
			status := &c.Node("w2").Status
			status.Conditions = append(status.Conditions, corev1.NodeCondition{Type: agentreport.Condition, LastHeartbeatTime: metav1.Now()})
		}},
		{name: "the first release's kubelet mode", want: "-agent-down w1; -intruder,cores-missing,throttled w1", spoil: func(c cluster) {
			c.report("w1", func(r *agentreport.Report) { r.Mode, r.Offered, r.Checks = config.ModeKubelet, nil, nil })
			c.Node("w1").Status.Capacity, c.Node("w1").Status.Allocatable = nil, nil
		}},
		{name: "a newer agent", spoil: func(c cluster) { c.report("w1", func(r *agentreport.Report) { r.Version++ }) }, want: "-isolation-unbacked,agent-down," + audits + " w1"},
		{name: "jitter", spoil: advisory("kernel"), want: "?jitter node w1", says: "workqueues"},
		{name: "an interrupt that stays", want: "?jitter node w1", says: "nvme0q3|disk I/O", spoil: func(c cluster) {
			c.report("w1", func(r *agentreport.Report) {
				r.Checks = []agentreport.Check{{Name: agentreport.CheckInterrupts, Advisory: true, Detail: "61 (nvme0q3) on 2"}}
			})
		}},
		{name: "an agent that cannot reach kubelet", want: "-intruder,cores-missing,throttled w1", says: "no such socket", spoil: func(c cluster) {
			c.report("w1", func(r *agentreport.Report) { r.Unaudited = "no such socket" })
		}},
		{name: "jitter that cpuset allows", spoil: advisory("cpuset")},
	})
}

func TestContainersOnExclusiveCores(t *testing.T) {
	app, cpus := agentreport.Workload{Namespace: "net", Pod: "router", Container: "app"}, cpulist.Of(1, 9)
	intrude := func(i agentreport.Intruder) func(cluster) {
		return func(c cluster) {
			c.report("w2", func(r *agentreport.Report) {
				r.Intruders, r.Offered[names.ExclusiveCores] = []agentreport.Intruder{i}, 0
			})
			clustertest.Offer(c.Node("w2"), names.ExclusiveCores, 4, 0)
		}
	}
	ask := func(node string, cores int64) func(cluster) {
		return func(c cluster) {
			pod := c.Pod("router")
			pod.Spec.NodeName = node
			pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{names.ExclusiveCores: *resource.NewQuantity(cores, resource.DecimalSI)}
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
		}
	}
	run(t, []scenario{
		{name: "a request that is met", spoil: ask("w1", 1)},
		{name: "a request on a node with no pool", spoil: ask("cp1", 1), want: "cores-missing pod net/router on cp1", says: "does not have|delete pod router"},
		{name: "a request with no grant", spoil: ask("w2", 1), want: "cores-missing pod net/router on w2", says: "gave it none"},
		{name: "a holder on other CPUs", want: "cores-missing" + router, says: "CPUs 1,9, but runs on 0", spoil: func(c cluster) {
			c.report("w1", func(r *agentreport.Report) {
				r.Displaced = []agentreport.Displaced{{Holder: r.Holders[0], On: cpulist.Of(0)}}
			})
		}},
		{name: "a pod", spoil: intrude(agentreport.Intruder{Workload: app, CPUs: cpus}), want: "intruder pod net/router on w2", says: "CPUs 1,9|delete pod router"},
		{name: "docker run", spoil: intrude(agentreport.Intruder{ID: "0123456789ab", CPUs: cpus, Unconfined: true}), want: "intruder node w2", says: "ssh w2 sudo docker stop 0123456789ab"},
		{name: "a name stays one word", spoil: intrude(agentreport.Intruder{Workload: agentreport.Workload{Namespace: "n", Pod: "a; b"}}), want: "intruder pod n/a; b on w2", says: "delete pod 'a; b'"},
		{name: "throttled", want: "throttled" + router, says: "limit of 100m|journalctl -u pinion-agent", spoil: func(c cluster) {
			c.report("w1", func(r *agentreport.Report) {
				r.Throttled = []agentreport.Throttled{{Workload: app, CPUs: cpus, LimitMillis: 100}}
			})
		}},
		{name: "a risk", want: "?pinning-risk" + router, says: "init container", spoil: func(c cluster) {
			c.report("w1", func(r *agentreport.Report) {
				r.Warnings = []agentreport.Warning{{Workload: app, Message: "init container asks for cores"}}
			})
		}},
	})
}
