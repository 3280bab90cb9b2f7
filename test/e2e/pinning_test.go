//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/pools"
	"pinion/test/labtest"
)

// TestPinning checks the promise on every engine at once. Each worker has one exclusive core.
func TestPinning(t *testing.T) {
	c := labtest.Shared(t)
	nodes := pinningNodes(t, c)
	for _, n := range nodes {
		n.readPools(t)
	}
	t.Run("the example", nodes[0].example)
	for _, n := range nodes {
		if n.is(lab.CRIOGroup) {
			t.Run("the crun handler", n.crunHandler)
		}
	}
	if pinningEach(t, "every kind of container", nodes, (*pinningNode).everyKindOfContainer) {
		pinningEach(t, "a forger gets housekeeping", nodes, (*pinningNode).forger)
		pinningEach(t, "a resize keeps the pin", nodes, (*pinningNode).resize)
		pinningEach(t, "kubelet restarts", nodes, (*pinningNode).kubeletRestarts)
	}
}

// example leaves the choice of node to the scheduler, as a user would.
func (n *pinningNode) example(t *testing.T) {
	n.applyExample(t, "pinned-pod.yaml")
	got := n.log(t, "deploy/pinned", "worker", 2) + "\n" + n.log(t, "deploy/pinned", "sidecar", 1)
	if want := fmt.Sprintf("Cpus_allowed_list:\t%s\nPINION_CPUS=%[1]s\nCpus_allowed_list:\t%s", n.exclusive, n.housekeeping); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	n.kubectl(t, "delete", "deployment", "pinned", "--cascade=foreground")
}

// crunHandler covers the runtime that no other pod in the lab uses.
func (n *pinningNode) crunHandler(t *testing.T) {
	if _, err := n.TrySSH(n.name, "test -e /sys/fs/cgroup/cgroup.controllers -o -e /sys/fs/cgroup/hugetlb/tasks"); err != nil {
		t.Skip("this cgroup v1 host has no hugetlb hierarchy, without which crun starts no pod")
	}
	class := n.namespace + "-crun"
	spec := n.spec(n.pinned("app"), n.container("sidecar"))
	spec["runtimeClassName"] = class
	n.apply(t, pinningObject{"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": pinningObject{"name": class}, "handler": "crun"}, pinningPod("crun", spec))
	defer n.kubectl(t, "delete", "pod/crun", "runtimeclass/"+class)
	n.wantFirstAct(t, "crun", "app", n.exclusive)
	n.wantFirstAct(t, "crun", "sidecar", n.housekeeping)
}

func (n *pinningNode) everyKindOfContainer(t *testing.T) {
	first, sidecar := n.container("init"), n.container("sidecar")
	first["command"], sidecar["restartPolicy"] = []string{"awk", "/^Cpus_allowed_list/ {print $2}", "/proc/self/status"}, "Always"
	app := n.container("app", names.ExclusiveCores, "1", "cpu", "500m")
	app["resources"].(pinningObject)["requests"] = pinningObject{"cpu": "5m"}
	spec := n.spec(app)
	spec["initContainers"] = []pinningObject{first, sidecar}
	n.apply(t, pinningPod("all", spec))
	static := n.spec(n.container("static"))
	static["hostNetwork"] = true
	pod := pinningPod("static", static)
	pod["metadata"].(pinningObject)["namespace"] = n.namespace
	const manifest = "/etc/kubernetes/manifests/pinning-test.json"
	n.WriteFile(t, n.name, manifest, pinningJSON(t, pod))
	defer n.SSH(t, n.name, "rm "+manifest)

	// cri-o 2213 and CPU-Pooler 68.
	n.wantFirstAct(t, "all", "init", n.housekeeping)
	n.wantFirstAct(t, "all", "sidecar", n.housekeeping)
	n.wantFirstAct(t, "all", "app", n.exclusive)
	n.wantFirstAct(t, "static-"+n.name, "static", n.housekeeping)
	n.kubectl(t, "debug", "all", "--image="+n.Image, "--container=ephemeral", "--target=app", "--", "sh", "-c", pinningFirstAct)
	n.wantFirstAct(t, "all", "ephemeral", n.housekeeping)
	n.wantPinnedWithoutQuota(t)
	if n.is(lab.DockerGroup) {
		got := n.SSH(t, n.name, "docker run --rm --network=none --cpuset-cpus="+n.exclusive.String()+" "+n.Image+" awk '/^Cpus_allowed_list/ {print $2}' /proc/self/status")
		if strings.TrimSpace(got) != n.housekeeping.String() {
			t.Errorf("docker run got CPUs %s", got)
		}
	}
	n.waitUntilOffered(t, 1)
	n.wantPromise(t, 1)
	metrics := n.SSH(t, n.name, `bash -c 'exec 3<>/dev/tcp/127.0.0.1/9479; printf "GET /metrics HTTP/1.0\r\n\r\n" >&3; cat <&3'`)
	if want := fmt.Sprintf(`pinion_container_cpus{container="app",cpus="%s",namespace="%s",pod="all",pool="exclusive"}`, n.exclusive, n.namespace); !strings.Contains(metrics, want) {
		t.Errorf("no %s in:\n%s", want, metrics)
	}
}

// wantPinnedWithoutQuota looks from an exec into the app container.
func (n *pinningNode) wantPinnedWithoutQuota(t *testing.T) {
	const script = `echo $(awk '/^Cpus_allowed_list/ {print $2}' /proc/self/status) $PINION_CPUS $(cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us 2>/dev/null | cut -d' ' -f1 | sed s/-1/max/)`
	if got := strings.TrimSpace(n.Exec(t, n.namespace, "all", script)); got != fmt.Sprintf("%s %[1]s max", n.exclusive) {
		t.Errorf("an exec sees CPUs, PINION_CPUS and quota as %q", got)
	}
}

func (n *pinningNode) forger(t *testing.T) {
	marker := strings.TrimSpace(n.Exec(t, n.namespace, "all", "ls "+pools.MarkerMountDir))
	container := n.container("forger")
	container["env"] = []pinningObject{{"name": pools.EnvCPUs, "value": n.exclusive.String()}, {"name": pools.EnvExclusive, "value": n.exclusive.String()}}
	container["volumeMounts"] = []pinningObject{
		{"name": "a", "mountPath": pools.MarkerMountDir + "/" + marker, "readOnly": true}, {"name": "b", "mountPath": pools.MarkerDir + "/" + marker},
	}
	spec := n.spec(container)
	spec["volumes"] = []pinningObject{{"name": "a", "emptyDir": pinningObject{}}, {"name": "b", "emptyDir": pinningObject{}}}
	pod := pinningPod("forger", spec)
	pod["metadata"].(pinningObject)["annotations"] = labtest.Get[corev1.Pod](t, n.Cluster, "--namespace="+n.namespace, "pod", "all").Annotations
	n.apply(t, pod)
	n.wantFirstAct(t, "forger", "forger", n.housekeeping)
}

func (n *pinningNode) resize(t *testing.T) {
	const weight = "cat /sys/fs/cgroup/cpu.weight /sys/fs/cgroup/cpu/cpu.shares 2>/dev/null; true"
	before := n.Exec(t, n.namespace, "all", weight)
	n.kubectl(t, "patch", "pod", "all", "--subresource=resize", `--patch={"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"100m"},"limits":{"cpu":"300m"}}}]}}`)
	labtest.Eventually(t, pinningWait, "the new CPU request to reach the container", func() error {
		if got := n.Exec(t, n.namespace, "all", weight); got == before {
			return fmt.Errorf("its weight is still %s", got)
		}
		return nil
	})
	n.wantPinnedWithoutQuota(t)
}

func (n *pinningNode) kubeletRestarts(t *testing.T) {
	n.SSH(t, n.name, "systemctl restart kubelet")
	// A second holder can start only if the agent has registered again, and the first has let go.
	n.kubectl(t, "delete", "pod", "all")
	limited := n.container("app", names.ExclusiveCores, "1", "cpu", "100m")
	n.apply(t, pinningPod("limited", n.spec(limited)))
	n.wantFirstAct(t, "limited", "app", n.exclusive)
	if got := n.quotas(t, "limited"); got != "max max" {
		t.Errorf("the container and its pod have the quotas %s", got)
	}
	n.wantPromise(t, 1)
}
