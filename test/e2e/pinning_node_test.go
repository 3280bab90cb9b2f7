//go:build lab || vm || lifecycle || drills || bench

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab"
	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agentreport"
	"pinion/test/labtest"
)

const (
	pinningWait = 4 * time.Minute
	// pinningFirstAct prints the container's CPUs before anything could have moved it, and then waits.
	pinningFirstAct = `awk '/^Cpus_allowed_list/ {print $2}' /proc/self/status; trap exit TERM; sleep 86400 & wait`
	pinningProbe    = "/opt/pinprobe"
)

type pinningObject = map[string]any

// pinningNode is one isolated node, with a namespace for one test's pods.
type pinningNode struct {
	*labtest.Cluster
	name, namespace string
	// housekeeping and exclusive are its pools.
	housekeeping, exclusive cpulist.Set
}

func newPinningNode(t testing.TB, c *labtest.Cluster, name string) *pinningNode {
	n := &pinningNode{Cluster: c, name: name, namespace: c.Namespace(t)}
	n.readPools(t)
	return n
}

// pinningNodes returns the isolated nodes, which need have no pools yet.
func pinningNodes(t *testing.T, c *labtest.Cluster) (nodes []*pinningNode) {
	for _, name := range c.Inventory.Groups[lab.IsolatedGroup] {
		nodes = append(nodes, &pinningNode{Cluster: c, name: name, namespace: c.Namespace(t)})
	}
	if len(nodes) == 0 {
		t.Skip("this machine has one physical core, so no lab node can isolate one")
	}
	return nodes
}

func (n *pinningNode) readPools(t testing.TB) {
	plan := n.waitForReport(t, "a report", func(*agentreport.Report, corev1.Node) bool { return true }).Plan
	n.housekeeping, n.exclusive = plan.Housekeeping.CPUs(), plan.Exclusive.CPUs()
}

func (n *pinningNode) is(group string) bool {
	return slices.Contains(n.Inventory.Groups[group], n.name)
}

// pinningEach runs a subtest on all the nodes at once.
func pinningEach(t *testing.T, name string, nodes []*pinningNode, run func(*pinningNode, *testing.T)) bool {
	return t.Run(name, func(t *testing.T) {
		// t.Parallel would run only as many at a time as the machine has CPUs.
		done := make(chan struct{})
		for _, n := range nodes {
			go func() {
				defer func() { done <- struct{}{} }()
				t.Run(n.name, func(t *testing.T) { run(n, t) })
			}()
		}
		for range nodes {
			<-done
		}
	})
}

func (n *pinningNode) kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return n.Kubectl(t, append([]string{"--namespace=" + n.namespace}, args...)...)
}

// container returns one that does the first act, with limits given as name, value, name, value.
func (n *pinningNode) container(name string, limits ...string) pinningObject {
	resources := pinningObject{}
	for pair := range slices.Chunk(limits, 2) {
		resources[pair[0]] = pair[1]
	}
	return pinningObject{"name": name, "image": n.Image, "command": []string{"sh", "-c", pinningFirstAct}, "resources": pinningObject{"limits": resources}}
}

func (n *pinningNode) pinned(name string) pinningObject {
	return n.container(name, names.ExclusiveCores, "1")
}

// spec goes through the scheduler, which waits until the node offers what the pod asks for.
func (n *pinningNode) spec(containers ...pinningObject) pinningObject {
	return pinningObject{"nodeSelector": pinningObject{"kubernetes.io/hostname": n.name}, "terminationGracePeriodSeconds": 1, "containers": containers}
}

func pinningJSON(t testing.TB, object any) string {
	t.Helper()
	data, err := json.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func pinningPod(name string, spec pinningObject) pinningObject {
	return pinningObject{"apiVersion": "v1", "kind": "Pod", "metadata": pinningObject{"name": name}, "spec": spec}
}

// pinningWorkload returns a Deployment or a DaemonSet.
func pinningWorkload(kind, name string, spec pinningObject) pinningObject {
	labels := pinningObject{"app": name}
	return pinningObject{"apiVersion": "apps/v1", "kind": kind, "metadata": pinningObject{"name": name}, "spec": pinningObject{
		"selector": pinningObject{"matchLabels": labels}, "template": pinningObject{"metadata": pinningObject{"labels": labels}, "spec": spec},
	}}
}

func (n *pinningNode) apply(t testing.TB, objects ...pinningObject) {
	t.Helper()
	n.Apply(t, pinningJSON(t, pinningObject{"apiVersion": "v1", "kind": "List", "items": objects}), "--namespace="+n.namespace)
}

// applyExample runs a file of examples/ on the node as it is, but for where its image comes from.
func (n *pinningNode) applyExample(t testing.TB, file string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(labtest.Root(t), "examples", file))
	if err != nil {
		t.Fatal(err)
	}
	n.Apply(t, strings.ReplaceAll(string(text), "busybox:1.37", n.Image), "--namespace="+n.namespace)
}

// log waits for a container to have written this many lines, and returns them.
func (n *pinningNode) log(t testing.TB, pod, container string, lines int) (text string) {
	t.Helper()
	labtest.Eventually(t, pinningWait, "the log of "+pod+"/"+container, func() (err error) {
		text, err = n.TryKubectl("--namespace="+n.namespace, "logs", pod, "--container="+container)
		if text = strings.TrimSpace(text); err == nil && (text == "" || strings.Count(text, "\n")+1 < lines || strings.HasPrefix(text, "unable to retrieve")) {
			err = fmt.Errorf("it holds %q", text)
		}
		return err
	})
	return text
}

func (n *pinningNode) wantFirstAct(t testing.TB, pod, container string, want cpulist.Set) {
	t.Helper()
	got := n.log(t, pod, container, 1)
	if t.Logf("%s: %s/%s started on CPUs %s", n.name, pod, container, got); got != want.String() {
		t.Errorf("want %s", want)
	}
}

// readyPod waits until a workload has a ready pod that passes, and returns it.
func (n *pinningNode) readyPod(t testing.TB, app string, passes func(corev1.Pod) bool) (found corev1.Pod) {
	t.Helper()
	labtest.Eventually(t, pinningWait, "a ready pod of "+app, func() error {
		list, err := labtest.TryGet[corev1.PodList](n.Cluster, "--namespace="+n.namespace, "pods", "--selector=app="+app)
		for _, pod := range list.Items {
			if s := pod.Status.ContainerStatuses; pod.DeletionTimestamp == nil && len(s) > 0 && s[0].Ready && s[0].State.Running != nil && (passes == nil || passes(pod)) {
				found = pod
				return nil
			}
		}
		return cmp.Or(err, fmt.Errorf("none of %d", len(list.Items)))
	})
	return found
}

func (n *pinningNode) waitForReport(t testing.TB, what string, passes func(*agentreport.Report, corev1.Node) bool) (r *agentreport.Report) {
	t.Helper()
	labtest.Eventually(t, pinningWait, what+" on "+n.name, func() error {
		node, err := labtest.TryGet[corev1.Node](n.Cluster, "node", n.name)
		if err == nil {
			r, err = agentreport.Parse(node.Annotations[agentreport.Annotation])
		}
		if err == nil && !passes(r, node) {
			err = fmt.Errorf("labels %v, allocatable %s, report %s", node.Labels, pinningJSON(t, node.Status.Allocatable), node.Annotations[agentreport.Annotation])
		}
		return err
	})
	return r
}

// waitUntilOffered waits for a sound node with this many holders.
func (n *pinningNode) waitUntilOffered(t testing.TB, holders int) {
	t.Helper()
	n.waitForReport(t, fmt.Sprintf("every core on offer, and %d holders", holders), func(r *agentreport.Report, node corev1.Node) bool {
		offered := node.Status.Allocatable[corev1.ResourceName(r.Resource)]
		return int(offered.Value()) == len(r.Plan.Exclusive) && len(r.Holders) == holders && pinningCondition(node) == "False" && node.Labels[names.IsolationLabel] != ""
	})
}

func pinningCondition(node corev1.Node) string {
	for _, condition := range node.Status.Conditions {
		if condition.Type == agentreport.Condition {
			return string(condition.Status)
		}
	}
	return ""
}

// cpusets asks the kernel, and nothing of Pinion's, for the cpuset of every container that has a process.
func (n *pinningNode) cpusets(t testing.TB) map[string]cpulist.Set {
	t.Helper()
	const script = `cat /proc/[0-9]*/cpuset 2>/dev/null | sort -u | grep -E '[0-9a-f]{64}' | grep -v conmon | while read -r group; do
  cpus=$(cat /sys/fs/cgroup$group/cpuset.cpus.effective /sys/fs/cgroup/cpuset$group/cpuset.effective_cpus 2>/dev/null)
  [ -z "$cpus" ] || echo "$(echo "$group" | grep -oE '[0-9a-f]{64}') $cpus"
done`
	found := map[string]cpulist.Set{}
	for line := range strings.Lines(n.SSH(t, n.name, script)) {
		id, list, _ := strings.Cut(line, " ")
		cpus, err := cpulist.Parse(list)
		if err != nil {
			t.Fatal(err)
		}
		found[id] = cpus
	}
	return found
}

// quotas asks the kernel for the CPU quota of a pod's first container, and then for that of the pod. None is "max".
func (n *pinningNode) quotas(t testing.TB, pod string) string {
	t.Helper()
	n.kubectl(t, "wait", "--for=condition=Ready", "--timeout="+pinningWait.String(), "pod/"+pod)
	_, id, _ := strings.Cut(n.kubectl(t, "get", "pod", pod, "--output=jsonpath={.status.containerStatuses[0].containerID}"), "://")
	return n.SSH(t, n.name, `cd /sys/fs/cgroup; [ -e cgroup.controllers ] || cd cpu/
own=$(find . -name '*`+id+`.scope' ! -name '*conmon*')
for group in "$own" "$own/.."; do cat "$group/cpu.max" "$group/cpu.cfs_quota_us" 2>/dev/null | cut -d' ' -f1 | sed s/-1/max/; done | xargs`)
}

// wantPromise checks that exactly this many containers can run on exclusive CPUs, that each asked for cores, and that
// they run nowhere else.
func (n *pinningNode) wantPromise(t testing.TB, holders int) {
	t.Helper()
	cpusets := n.cpusets(t)
	asked := map[string]bool{}
	for _, pod := range labtest.Get[corev1.PodList](t, n.Cluster, "pods", "--all-namespaces", "--field-selector=spec.nodeName="+n.name).Items {
		for _, status := range pod.Status.ContainerStatuses {
			i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == status.Name })
			_, id, _ := strings.Cut(status.ContainerID, "://")
			asked[id] = strings.Contains(fmt.Sprint(pod.Spec.Containers[i].Resources.Limits), "exclusive-cores")
		}
	}
	var taken cpulist.Set
	count := 0
	for id, cpus := range cpusets {
		if !cpus.Overlaps(n.exclusive) {
			continue
		}
		if count++; !asked[id] || !cpus.IsSubsetOf(n.exclusive.Difference(taken)) {
			t.Errorf("container %.12s on %s runs on CPUs %s; it asked for cores: %t", id, n.name, cpus, asked[id])
		}
		taken = taken.Union(cpus)
	}
	// kube-proxy and the default network alone make more than two.
	if count != holders || len(cpusets) <= 2 {
		t.Errorf("%d of %s's %d containers are on exclusive CPUs, want %d", count, n.name, len(cpusets), holders)
	}
}

// installProbe builds test/pinprobe and puts it on the node.
func (n *pinningNode) installProbe(t testing.TB) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pinprobe")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, "pinion/test/pinprobe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	n.WriteFile(t, n.name, pinningProbe, string(program))
	n.SSH(t, n.name, "chmod 755 "+pinningProbe)
}

// withProbe returns the spec of a pod whose one container runs script, with the probe at hand.
func (n *pinningNode) withProbe(container pinningObject, script string) pinningObject {
	container["command"] = []string{"sh", "-c", script}
	container["volumeMounts"] = []pinningObject{{"name": "probe", "mountPath": pinningProbe}}
	spec := n.spec(container)
	spec["volumes"] = []pinningObject{{"name": "probe", "hostPath": pinningObject{"path": pinningProbe}}}
	return spec
}
