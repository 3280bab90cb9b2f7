package status

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/cli/screen"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/network/attachment"
)

var narrow = screen.Style{Width: 80}

func show(t *testing.T, c *clustertest.Cluster, node string, style screen.Style) string {
	t.Helper()
	s, p := c.Serve(t).Take(clusterview.Scope{Node: node}), &screen.Page{Style: style}
	if node == "" {
		Of(s).WriteTable(p)
	} else {
		OfNode(s).WriteNode(p)
	}
	for line := range strings.SplitSeq(p.String(), "\n") {
		if len(line) > style.Width && !style.Color {
			t.Errorf("%d columns: %s", len(line), line)
		}
	}
	return p.String()
}

func troubled(t *testing.T) *clustertest.Cluster {
	c := clustertest.Sound(t, "thin")
	clustertest.Offer(c.Node("w1"), "hugepages-2Mi", 64<<21, 64<<21)
	clustertest.Offer(c.Node("w1"), "hugepages-1Gi", 8<<30, 8<<30)
	clustertest.Offer(c.Node("w2"), "hugepages-1Gi", 0, 0)
	clustertest.EditReport(t, c.Node("w1"), func(r *agentreport.Report) {
		r.Intruders = []agentreport.Intruder{{ID: "0123456789ab", CPUs: cpulist.Of(2)}}
		r.Holders = append(r.Holders, agentreport.Holder{Workload: agentreport.Workload{Namespace: "net", Pod: "log", Container: "app"}, Pool: agentreport.Shared, CPUs: r.Plan.Shared.CPUs()})
	})
	clustertest.Offer(c.Node("w2"), names.ExclusiveCores, 4, 0)
	c.Node("w3").Annotations[names.PendingAnnotation] = "reboot to end CPU isolation"
	c.Pod("crio-w3").Status.Conditions = nil
	bypassed, waiting := clustertest.Pod("net", "bypassed", "w1", "data"), clustertest.Pod("net", "waiting", "w1", "data")
	delete(bypassed.Annotations, attachment.StatusKey)
	delete(waiting.Annotations, attachment.StatusKey)
	waiting.Status = corev1.PodStatus{Phase: corev1.PodPending}
	c.Pods = append(c.Pods, bypassed, waiting)
	return c
}

func TestTable(t *testing.T) {
	const want = `NODE  ENGINE            MULTUS         ISOLATION   USED  FREE  HUGEPAGES
cp1   containerd 2.3.4  containerd ok  off         -     -     -
w1    containerd 2.3.4  containerd ok  kernel      1     2     8x1G,64x2M
  ! 1 intruder on exclusive cores
w2    docker 28.5.1     docker ok      agent-down  0     0     -
w3    crio 1.34.11      crio unready   kernel      0     4     -
  ! pending: reboot to end CPU isolation

4 nodes: 2 containerd, 1 crio, 1 docker.
Exclusive cores: 1 used, 6 free, 5 withheld.
Pending: w3
Trouble: w1, w2, w3. Run pinion doctor.
`
	if got := show(t, troubled(t), "", narrow); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNodePage(t *testing.T) {
	const want = `Node       w1, kubelet v1.34.3
Engine     containerd 2.3.4
Multus     ok, kube-system/kube-multus-containerd (thin)
Isolation  ok, method kernel, pinning mode agent
Cores      4 exclusive: 1 used, 2 free, 1 withheld
Hugepages  8 of 1Gi, 64 of 2Mi
Note       1 intruder on exclusive cores

NUMA node 0: 4 cores, 8 CPUs
  H[0,8]  E[1,9]* E[2,10] E[3,11]
NUMA node 1: 4 cores, 8 CPUs
  H[4,12] E[5,13] S[6,14] H[7,15]

H housekeeping  3 cores  CPUs 0,4,7-8,12,15
S shared        1 core   CPUs 6,14
E exclusive     4 cores  CPUs 1-3,5,9-11,13

  CPUS  HELD BY
* 1,9   net/router/app
S 6,14  net/log/app
! 2     container 0123456789ab, an intruder

POD           LINK  NETWORK    ADDRESSES
net/bypassed  eth0  (default)  10.233.64.7
              net1  net/data   missing
net/router    eth0  (default)  10.233.64.7
              net1  net/data   198.51.100.2
net/waiting   net1  net/data   waiting
1 pod on the host's network.
`
	if got := show(t, troubled(t), "w1", narrow); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestStates(t *testing.T) {
	for want, spoil := range map[string]func(*clustertest.Cluster){
		"missing off":   func(c *clustertest.Cluster) { c.DaemonSets = c.DaemonSets[1:] },
		"duplicate off": func(c *clustertest.Cluster) { c.Pods = append(c.Pods, clustertest.PodOf(c.DaemonSets[1], "cp1")) },
		"unknown off":   func(c *clustertest.Cluster) { c.Refuse["pods"] = http.StatusForbidden },
		"off off":       func(c *clustertest.Cluster) { c.DaemonSets, c.Node("cp1").Annotations = nil, nil },
		"ok unbacked":   func(c *clustertest.Cluster) { c.Node("cp1").Labels[names.IsolationLabel] = "kernel" },
		"ok unknown":    func(c *clustertest.Cluster) { clustertest.Offer(c.Node("cp1"), config.CMKResource, 2, 2) },
		"ok broken": func(c *clustertest.Cluster) {
			c.Node("cp1").Annotations[agentreport.Annotation] = `{"version": 1, "checks": [{"name": "cores"}]}`
		},
	} {
		c := clustertest.Sound(t, "thin")
		spoil(c)
		if n := Of(c.Serve(t).Take(clusterview.Scope{})).Nodes[0]; n.Multus.Health+" "+n.Isolation.State != want {
			t.Errorf("got %+v and %+v, want %s", n.Multus, n.Isolation, want)
		}
		if page := show(t, c, "cp1", narrow); strings.Contains(page, "Not checked: reading pods") != (want == "unknown off") {
			t.Errorf("for %s:\n%s", want, page)
		}
	}
}

func TestAnOldReportIsNotShownAsSound(t *testing.T) {
	c := clustertest.Sound(t, "thin")
	c.Node("w1").Status.Conditions[0].Status = corev1.ConditionUnknown
	clustertest.EditReport(t, c.Node("w2"), func(r *agentreport.Report) { r.Unaudited = "no such socket" })
	for _, n := range Of(c.Serve(t).Take(clusterview.Scope{})).Nodes[1:3] {
		if n.Isolation.State != Unknown || n.Isolation.Cores.Free != 0 {
			t.Errorf("%s has %+v and %+v", n.Name, n.Isolation, n.Isolation.Cores)
		}
	}
}

func TestContainersThatLackTheirCPUsAreShown(t *testing.T) {
	c := clustertest.Sound(t, "thin")
	clustertest.EditReport(t, c.Node("w1"), func(r *agentreport.Report) {
		r.Displaced = []agentreport.Displaced{{Holder: r.Holders[0], On: cpulist.Of(0)}}
	})
	pod := clustertest.Pod("net", "restored", "cp1")
	pod.Spec.Containers[0].Resources.Limits = c.Node("w1").Status.Allocatable
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	c.Pods = append(c.Pods, pod)
	for node, want := range map[string]string{"": "Trouble: w1.", "w1": "net/router/app, but it runs on 0", "cp1": "net/restored: Container app asks for 4"} {
		if got := show(t, c, node, narrow); !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestColourAddsNothingButColour(t *testing.T) {
	for _, node := range []string{"", "w1"} {
		plain, tinted := show(t, troubled(t), node, narrow), show(t, troubled(t), node, screen.Style{Width: 80, Color: true})
		if tinted == plain || regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(tinted, "") != plain {
			t.Errorf("got %q", tinted)
		}
	}
}

func TestFiveHundredNodesFitEightyColumns(t *testing.T) {
	for format, linesEach := range map[string]int{"worker-%03d": 1, "worker-%03d.rack-12.frankfurt.example.com": 2} {
		c := clustertest.Sound(t, "thin")
		c.Nodes = nil
		for i := range 500 {
			clustertest.Offer(c.AddNode(fmt.Sprintf(format, i), names.Containerd), "hugepages-1Gi", 64<<30, 64<<30)
		}
		table := show(t, c, "", narrow)
		if strings.Count(table, "\n") != 500*linesEach+21 || strings.Count(table, "HUGEPAGES") != 10 || !strings.Contains(table, fmt.Sprintf(format, 499)) {
			t.Errorf("got\n%s", table)
		}
	}
}

func TestAFullLargeMachineFitsEightyColumns(t *testing.T) {
	for _, machine := range []topology.Topology{topologytest.Server(2, 64, 2), topologytest.Server(4, 64, 1), topologytest.Server(4, 8, 8)} {
		c, pods := clustertest.Sound(t, "thin"), (len(machine.Cores)-4)/4
		clustertest.Isolate(t, c.Node("w1"), clustertest.Plan(t, machine, 4*pods, 0))
		clustertest.EditReport(t, c.Node("w1"), func(r *agentreport.Report) {
			for i := range pods {
				name := fmt.Sprintf("user-plane-function-of-the-northern-region-7c9d8b6f54-%05d", i)
				clustertest.Hold(r, "packet-core", name, r.Plan.Exclusive[4*i:4*i+4])
				c.Pods = append(c.Pods, clustertest.Pod("packet-core", name, "w1", "fronthaul", "backhaul"))
			}
		})
		page := show(t, c, "w1", narrow)
		if strings.Count(page, "]*") != 4*pods || strings.Count(page, "H[") != 4 || strings.Count(page, "/app\n") != pods {
			t.Errorf("got\n%s", page)
		}
	}
}
