//go:build lab || lifecycle || drills || vm

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/test/labtest"
)

const clusterBridge = `
apiVersion: k8s.cni.cncf.io/v1
kind: NetworkAttachmentDefinition
metadata: {name: bridge-conf}
spec:
  config: '{"cniVersion":"0.3.1","type":"bridge","bridge":"br-e2e","ipam":{"type":"host-local","subnet":"203.0.113.0/24"}}'
`

// clusterWorkload is a Deployment for one node, with two extra interfaces, a pinned container and a sidecar.
func clusterWorkload(c *labtest.Cluster, node string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: work-%[1]s}
spec:
  selector: {matchLabels: {work: %[1]s}}
  template:
    metadata:
      labels: {work: %[1]s}
      annotations:
        k8s.v1.cni.cncf.io/networks: '[{"name":"bridge-conf","interfaceRequest":"eth1"},{"name":"bridge-conf","interfaceRequest":"eth2"}]'
    spec:
      nodeSelector: {kubernetes.io/hostname: %[1]s}
      terminationGracePeriodSeconds: 0
      containers:
        - name: pinned
          image: %[2]s
          command: [sh, -c, 'grep Cpus_allowed_list /proc/self/status; echo $PINION_CPUS; exec sleep 9999']
          resources: {limits: {pinion.io/exclusive-cores: 1}}
        - name: sidecar
          image: %[2]s
          command: [sh, -c, 'grep Cpus_allowed_list /proc/self/status; exec sleep 9999']
`, node, c.Image)
}

// clusterPod waits for a ready pod that matches a selector.
func clusterPod(t *testing.T, c *labtest.Cluster, ns, selector string) (pod corev1.Pod) {
	t.Helper()
	patience := 3 * time.Minute
	if slices.ContainsFunc(c.Nodes(), func(node string) bool { return strings.HasPrefix(node, "vm") }) {
		patience = 10 * time.Minute // Under emulation, pods that start together miss Multus's own deadline, and try again.
	}
	labtest.Eventually(t, patience, "a ready pod with "+selector, func() error {
		pods, err := labtest.TryGet[corev1.PodList](c, "pods", "-n", ns, "-l", selector)
		for _, pod = range pods.Items {
			if pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			}) {
				return nil
			}
		}
		return errors.Join(fmt.Errorf("%d pods, none ready", len(pods.Items)), err)
	})
	return pod
}

func clusterLinks(t *testing.T, c *labtest.Cluster, ns, pod string) string {
	t.Helper()
	return strings.Join(strings.Fields(c.Exec(t, ns, pod, `ip -o -4 address | awk '$2 != "lo" {print $2}' | sort`)), " ")
}

// clusterCheckWorkload judges clusterWorkload's pod from the inside.
func clusterCheckWorkload(t *testing.T, c *labtest.Cluster, ns, node string) {
	t.Helper()
	pod := clusterPod(t, c, ns, "work="+node).Name
	links := clusterLinks(t, c, ns, pod)
	if links != "eth0 eth1 eth2" {
		t.Errorf("%s: the pod has %q, want eth0 eth1 eth2", node, links)
	}
	pinned, sidecar := strings.Fields(c.Kubectl(t, "logs", "-n", ns, pod, "-c", "pinned")), strings.Fields(c.Kubectl(t, "logs", "-n", ns, pod, "-c", "sidecar"))
	if len(pinned) != 3 || len(sidecar) != 2 {
		t.Fatalf("%s: the containers printed %q and %q", node, pinned, sidecar)
	}
	parse := func(text string) cpulist.Set {
		set, err := cpulist.Parse(strings.TrimSpace(text))
		if err != nil {
			t.Fatal(err)
		}
		return set
	}
	own, others, online := parse(pinned[1]), parse(sidecar[1]), parse(c.SSH(t, node, "cat /sys/devices/system/cpu/online"))
	first, _, _ := strings.Cut(strings.ReplaceAll(pinned[1], "-", ","), ",")
	core := parse(c.SSH(t, node, "cat /sys/devices/system/cpu/cpu"+first+"/topology/thread_siblings_list"))
	if own.String() != pinned[2] || own.String() != core.String() || own.Overlaps(others) || own.Union(others).String() != online.String() {
		t.Errorf("%s: the pinned container read %s (PINION_CPUS %s, core %s) and its sidecar %s, of %s", node, own, pinned[2], core, others, online)
	}
	t.Logf("%s: interfaces %s; pinned container on CPUs %s, sidecar on %s", node, links, own, others)
}

// clusterCheckPlainPod shows that a pod with no annotation has eth0 alone, resolves a Service, and reaches it on peer.
func clusterCheckPlainPod(t *testing.T, c *labtest.Cluster, ns, node, peer string) {
	t.Helper()
	c.Apply(t, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: client-%[1]s, labels: {client: %[1]s}}
spec:
  nodeSelector: {kubernetes.io/hostname: %[1]s}
  terminationGracePeriodSeconds: 0
  containers: [{name: main, image: "%[3]s", command: [sleep, "9999"]}]
---
apiVersion: v1
kind: Pod
metadata: {name: server-%[1]s, labels: {server: %[1]s}}
spec:
  nodeSelector: {kubernetes.io/hostname: %[2]s}
  terminationGracePeriodSeconds: 0
  containers: [{name: main, image: "%[3]s", command: [sh, -c, "mkdir /www; echo from-%[2]s > /www/index.html; exec httpd -f -h /www"]}]
---
apiVersion: v1
kind: Service
metadata: {name: server-%[1]s}
spec: {selector: {server: %[1]s}, ports: [{port: 80}]}
`, node, peer, c.Image), "-n", ns)
	client, server := clusterPod(t, c, ns, "client="+node).Name, clusterPod(t, c, ns, "server="+node)
	if links := clusterLinks(t, c, ns, client); links != "eth0" {
		t.Errorf("%s: a pod with no annotation has %q, want eth0", node, links)
	}
	for _, target := range []string{server.Status.PodIP, "server-" + node + "." + ns + ".svc.cluster.local"} {
		labtest.Eventually(t, time.Minute, "an answer from "+target, func() error {
			if got, err := c.TryKubectl("exec", "-n", ns, client, "--", "wget", "-T", "3", "-qO-", target); err != nil || strings.TrimSpace(got) != "from-"+peer {
				return fmt.Errorf("got %q (%w)", got, err)
			}
			return nil
		})
	}
	t.Logf("%s: a plain pod has eth0 and reaches a pod on %s by address and by Service name", node, peer)
}

// clusterMultus maps each Multus DaemonSet's name to it.
func clusterMultus(t *testing.T, c *labtest.Cluster) map[string]appsv1.DaemonSet {
	t.Helper()
	sets := map[string]appsv1.DaemonSet{}
	for _, set := range labtest.Get[appsv1.DaemonSetList](t, c, "daemonsets", "-n", "kube-system", "-l", "app=multus").Items {
		sets[set.Name] = set
	}
	return sets
}

func clusterRequireEngine(t *testing.T, c *labtest.Cluster, node, engine string) {
	t.Helper()
	n := labtest.Get[corev1.Node](t, c, "node", node)
	runtime := strings.ReplaceAll(n.Status.NodeInfo.ContainerRuntimeVersion, "cri-o", "crio")
	if n.Labels[names.EngineLabel] != engine || n.Labels[names.KubesprayEngineLabel] != engine || !strings.HasPrefix(runtime, engine+"://") {
		t.Errorf("%s runs %s with labels %v, want %s", node, runtime, n.Labels, engine)
	}
}

// clusterRequireRefusal checks that a run failed, and that every failure that it did not ignore says all the phrases.
func clusterRequireRefusal(t *testing.T, result labtest.Result, phrases ...string) {
	t.Helper()
	failures := slices.DeleteFunc(strings.Split(result.Output, "\nfatal: ")[1:], func(failure string) bool {
		return strings.Contains(failure, "UNREACHABLE!") && strings.Contains(failure, "...ignoring")
	})
	if result.Status == 0 || len(failures) == 0 {
		t.Fatalf("the run was not refused:\n%s", result.Output)
	}
	for _, failure := range failures {
		for _, phrase := range phrases {
			if !strings.Contains(strings.Join(strings.Fields(failure), " "), phrase) {
				t.Errorf("a failure lacks %q:\n%s", phrase, failure)
			}
		}
	}
}

// clusterFiles lists a host's files with their sizes and times, less the module cache and what any login writes.
func clusterFiles(t *testing.T, c *labtest.Cluster, node string, dirs string) []string {
	t.Helper()
	out := c.SSH(t, node, `find `+dirs+` \( -path /var/lib/pinion/cache -o -path /var/log -o -path /var/lib/systemd -o -path /var/lib/wtmpdb -o -path /var/tmp -o -path /root/.ansible \) -prune -o \
		\( -type d -printf '%p/\n' -o -type l -printf '%p -> %l\n' -o -printf '%p %s %T@\n' \) | grep -vx /var/lib/pinion/ | sort`)
	return strings.Split(strings.TrimSpace(out), "\n")
}

// clusterDifference marks the lines that only before has with -, and those that only after has with +.
func clusterDifference(before, after []string) (lines []string) {
	count := map[string]int{}
	for _, line := range before {
		count[line] |= 1
	}
	for _, line := range after {
		count[line] |= 2
	}
	for line, sides := range count {
		if sides != 3 {
			lines = append(lines, map[int]string{1: "- ", 2: "+ "}[sides]+line)
		}
	}
	slices.Sort(lines)
	return lines
}
