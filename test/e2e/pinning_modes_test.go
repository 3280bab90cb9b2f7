//go:build drills

package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"pinion/internal/lab"
	"pinion/pkg/base/names"
	"pinion/pkg/base/shimlink"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/shim"
	"pinion/test/labtest"
)

// pinningModes moves running nodes to kubelet mode, to CMK's names and to other pools, and back, and then removes pinning.
func pinningModes(t *testing.T, c *labtest.Cluster, nodes []*pinningNode) {
	static, compatible := nodes[0], nodes[1]
	// kubespray 8535: kubelet must come back under the static policy.
	c.SetHostVars(static.name, labtest.Vars{"cpu_pinning_mode": "kubelet"})
	c.SetHostVars(compatible.name, labtest.Vars{"cpu_pinning_cmk_compat": true, "cpu_pinning_taint": true})
	for _, n := range nodes[2:] {
		c.SetHostVars(n.name, labtest.Vars{"cpu_isolation_exclusive_cores": 0, "cpu_isolation_shared_cores": 1})
	}
	pinningPlay(t, c)
	pinningEach(t, "the run has mended the bypass", nodes[1:], func(n *pinningNode, t *testing.T) {
		n.waitUntilOffered(t, 0)
		n.wantPromise(t, 0)
	})
	t.Run("a CMK manifest", compatible.runsCMKManifest)
	t.Run("a Guaranteed pod in kubelet mode", static.pinsGuaranteedPod)

	c.SetHostVars(static.name, labtest.Vars{"cpu_pinning_mode": nil})
	c.SetHostVars(compatible.name, labtest.Vars{"cpu_pinning_cmk_compat": nil, "cpu_pinning_taint": nil})
	for _, n := range nodes[2:] {
		t.Run("the core becomes a shared pool", n.sharesItsPool)
		c.SetHostVars(n.name, labtest.Vars{"cpu_isolation_exclusive_cores": nil, "cpu_isolation_shared_cores": nil})
	}
	pinningPlay(t, c)
	pinningEach(t, "back in agent mode", nodes, (*pinningNode).startSurvivor)
	c.SetVars(lab.IsolatedGroup, labtest.Vars{"cpu_isolation_enabled": false})
	pinningPlay(t, c)
	pinningEach(t, "disabled under running pods", nodes, (*pinningNode).wantNoTraceButTheShim)
	pinningEach(t, "the last sandbox goes", nodes, func(n *pinningNode, t *testing.T) {
		n.kubectl(t, "delete", "daemonsets,pods", "--all")
		n.SSH(t, n.name, "crictl --timeout=30s stopp $(crictl pods --quiet --state=ready)")
	})
	pinningPlay(t, c)
	pinningEach(t, "the shim goes after it", nodes, func(n *pinningNode, t *testing.T) {
		if left := n.SSH(t, n.name, "ls -d "+shim.Binary+" "+shimlink.Dir+" /etc/pinion/pools.json /var/lib/pinion/markers /var/lib/pinion/*/pinning* /var/lib/pinion/pinning* 2>/dev/null; true"); left != "" {
			t.Errorf("left behind: %s", left)
		}
	})
	pinningPlay(t, c).RequireUnchanged(t)
}

// traces describes what pinning has on the Node.
func (n *pinningNode) traces(t *testing.T) string {
	node := labtest.Get[corev1.Node](t, n.Cluster, "node", n.name)
	if node.Annotations[agentreport.Annotation] != "" {
		// An agent lists a pool that it lacks with no capacity.
		maps.DeleteFunc(node.Status.Capacity, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.IsZero() })
	}
	text := pinningJSON(t, []any{node.Labels, node.Spec.Taints, node.Status.Capacity, node.Status.Conditions}) + fmt.Sprint(node.Annotations[agentreport.Annotation] != "")
	var found []string
	for _, trace := range []string{names.IsolationLabel, config.CMKLabel, `"key":"cmk"`, names.ExclusiveCores, config.CMKResource, agentreport.Condition, "]true"} {
		if strings.Contains(text, trace) {
			found = append(found, strings.NewReplacer("]true", "report", `"key":"cmk"`, "taint").Replace(trace))
		}
	}
	return strings.Join(found, " ")
}

func (n *pinningNode) wantTraces(t *testing.T, want ...string) {
	t.Helper()
	if got := n.traces(t); got != strings.Join(want, " ") {
		t.Errorf("%s has %q, want %q", n.name, got, want)
	}
}

func (n *pinningNode) runsCMKManifest(t *testing.T) {
	n.wantTraces(t, names.IsolationLabel, config.CMKLabel, "taint", config.CMKResource, agentreport.Condition, "report")
	n.applyExample(t, "cmk-pod.yaml")
	for container, cpus := range map[string]fmt.Stringer{"exclusive": n.exclusive, "infra": n.housekeeping} {
		got := n.log(t, "deploy/cmk-isolate", container, 5)
		if t.Log(container, "\n", got); !strings.HasPrefix(got, fmt.Sprintf("Cpus_allowed_list:\t%s\nCMK_CPUS_ASSIGNED=", cpus)) {
			t.Errorf("%s is not on CPUs %s", container, cpus)
		}
	}
	if got := n.Exec(t, n.namespace, "deploy/cmk-isolate", "/opt/bin/cmk isolate --pool=shared true 2>&1; true"); !strings.Contains(got, "add pinion.io/shared-pool") {
		t.Errorf("--pool=shared said %q", got)
	}
	n.waitUntilOffered(t, 1)
	n.wantPromise(t, 1)
	n.kubectl(t, "delete", "deployment", "cmk-isolate", "--cascade=foreground")
}

func (n *pinningNode) sharesItsPool(t *testing.T) {
	n.wantTraces(t, names.IsolationLabel, agentreport.Condition, "report")
	asks := n.spec(n.container("c", names.SharedPool, "1"), n.container("sidecar"))
	n.apply(t, pinningPod("a", asks), pinningPod("b", asks))
	defer n.kubectl(t, "delete", "pod", "a", "b")
	for _, pod := range []string{"a", "b"} {
		n.wantFirstAct(t, pod, "c", n.exclusive)
		n.wantFirstAct(t, pod, "sidecar", n.housekeeping)
	}
}

// kubeletModeUnderChurn starts 40 pods, pinned and ordinary in turn, while the daemons restart.
func (n *pinningNode) kubeletModeUnderChurn(t *testing.T) {
	n.wantTraces(t, names.IsolationLabel, agentreport.Condition, "report")
	daemons := []string{"kubelet", n.engineUnit(), "pinion-agent"}
	for i := range 20 {
		pinned, ordinary := fmt.Sprint("pinned-", i), fmt.Sprint("ordinary-", i)
		n.apply(t, pinningPod(pinned, n.spec(n.guaranteed("c", "1"))), pinningPod(ordinary, n.spec(n.container("c"))))
		if i%3 == 0 {
			n.SSH(t, n.name, "systemctl restart "+daemons[i/3%len(daemons)])
		}
		n.kubectl(t, "wait", "--for=condition=Ready", "--timeout=3m", "pod/"+pinned, "pod/"+ordinary)
		n.firstAct(t, pinned, "c", 1)
		n.wantFirstAct(t, ordinary, "c", n.housekeeping)
		if got := n.quotas(t, pinned); got != "max max" {
			t.Errorf("%s and its pod have the quotas %s", pinned, got)
		}
		n.kubectl(t, "delete", "pod", pinned, ordinary)
	}
	n.wantOnlyHolders(t, 0)
}

// TestKubeletModeUnderChurn builds every engine's node in that mode.
func TestKubeletModeUnderChurn(t *testing.T) {
	c := labtest.Fresh(t)
	c.SetVars(lab.IsolatedGroup, labtest.Vars{"cpu_pinning_mode": "kubelet"})
	pinningPlay(t, c)
	pinningEach(t, "40 pods", pinningNodes(t, c), func(n *pinningNode, t *testing.T) {
		n.readPools(t)
		n.kubeletModeUnderChurn(t)
	})
}

func (n *pinningNode) pinsGuaranteedPod(t *testing.T) {
	n.wantTraces(t, names.IsolationLabel, agentreport.Condition, "report")
	n.apply(t, pinningPod("guaranteed", n.spec(n.guaranteed("c", "1"))))
	defer n.kubectl(t, "delete", "pod", "guaranteed")
	n.firstAct(t, "guaranteed", "c", 1)
	n.wantOnlyHolders(t, 1)
}

// kubernetes 138446: the pod's init container asks for the core too, and kubelet restarts when pinning is disabled.
func (n *pinningNode) startSurvivor(t *testing.T) {
	n.wantTraces(t, names.IsolationLabel, names.ExclusiveCores, agentreport.Condition, "report")
	first, spec := n.pinned("init"), n.spec(n.pinned("c"))
	first["command"], spec["initContainers"] = []string{"awk", "/^Cpus_allowed_list/ {print $2}", "/proc/self/status"}, []pinningObject{first}
	n.apply(t, pinningPod("survivor", spec))
	n.wantFirstAct(t, "survivor", "init", n.exclusive)
	n.wantFirstAct(t, "survivor", "c", n.exclusive)
	n.waitForReport(t, "a warning of the init container", func(r *agentreport.Report, _ corev1.Node) bool {
		return len(r.Warnings) == 1 && r.Warnings[0].Pod == "survivor" && r.Intruders == nil
	})
}

func (n *pinningNode) wantNoTraceButTheShim(t *testing.T) {
	n.apply(t, pinningPod("new", n.spec(n.container("c"))))
	n.wantFirstAct(t, "new", "c", n.housekeeping.Union(n.exclusive))
	n.wantTraces(t)
	const look = `systemctl list-unit-files --no-legend 'pinion-agent*'; ls /var/lib/kubelet/device-plugins/pinion* /usr/local/bin/pinion-agent /opt/bin/cmk 2>/dev/null
grep -rl pinion/shim /etc/containerd /etc/crio /etc/docker 2>/dev/null; ls ` + shim.Binary
	if got := strings.TrimSpace(n.SSH(t, n.name, look)); got != shim.Binary {
		t.Errorf("the host has:\n%s", got)
	}
	status := labtest.Get[corev1.Pod](t, n.Cluster, "--namespace="+n.namespace, "pod", "survivor").Status
	if status.Phase != corev1.PodRunning || status.ContainerStatuses[0].RestartCount > 0 {
		t.Fatalf("the pinned pod did not carry on: %+v", status)
	}
	if got := strings.TrimSpace(n.Exec(t, n.namespace, "survivor", "awk '/^Cpus_allowed_list/ {print $2}' /proc/self/status")); got != n.exclusive.String() {
		t.Errorf("it now runs on CPUs %s", got)
	}
}
