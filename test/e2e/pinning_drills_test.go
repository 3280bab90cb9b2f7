//go:build drills

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/pools"
	"pinion/test/labtest"
)

// TestPinningDrills enables pinning on running nodes of every engine, and then puts it through each fault.
func TestPinningDrills(t *testing.T) {
	c := labtest.Fresh(t)
	c.SetVars(lab.IsolatedGroup, labtest.Vars{"cpu_isolation_enabled": false})
	pinningPlay(t, c)
	nodes := pinningNodes(t, c)
	pinningEach(t, "containers from before", nodes, (*pinningNode).startOldContainers)
	c.SetVars(lab.IsolatedGroup, labtest.Vars{"cpu_isolation_enabled": true})
	pinningPlay(t, c)
	for _, drill := range []struct {
		name string
		run  func(*pinningNode, *testing.T)
	}{
		{"a DaemonSet container from before crashes", (*pinningNode).oldContainerCrashes},
		{"the agent is killed while pods start", (*pinningNode).agentIsKilled},
		{"kubelet and the engine restart", (*pinningNode).daemonsRestart},
		{"the node reboots", (*pinningNode).reboots},
		{"the pool file is unreadable", (*pinningNode).poolFileIsUnreadable},
		{"50 pinned pods in turn", (*pinningNode).churn},
		{"another tool bypasses the shim", (*pinningNode).bypass},
	} {
		pinningEach(t, drill.name, nodes, drill.run)
	}
	pinningModes(t, c, nodes)
}

func (n *pinningNode) startOldContainers(t *testing.T) {
	n.apply(t, pinningWorkload("DaemonSet", "old", n.spec(n.container("old"))))
	if got := n.log(t, n.readyPod(t, "old", nil).Name, "old", 1); !strings.ContainsAny(got, "-,") {
		t.Errorf("without pinning it should have every CPU, and has %s", got)
	}
	if n.is(lab.DockerGroup) {
		n.SSH(t, n.name, "docker run --detach --name=plain --restart=always --network=none --stop-timeout=1 "+n.Image+" sleep 86400")
	}
}

func (n *pinningNode) oldContainerCrashes(t *testing.T) {
	n.readPools(t)
	n.waitUntilOffered(t, 0)
	var id string
	// For a moment after the run, the pod's status may still name the container that the run replaced.
	before := n.readyPod(t, "old", func(pod corev1.Pod) bool {
		_, id, _ = strings.Cut(pod.Status.ContainerStatuses[0].ContainerID, "://")
		return !n.cpusets(t)[id].IsEmpty()
	})
	n.SSH(t, n.name, "kill -KILL $(grep -l "+id+" /proc/[0-9]*/cpuset | xargs grep -L conmon | cut -d/ -f3); true")
	n.readyPod(t, "old", func(pod corev1.Pod) bool {
		return pod.UID == before.UID && !strings.HasSuffix(pod.Status.ContainerStatuses[0].ContainerID, id)
	})
	n.wantFirstAct(t, before.Name, "old", n.housekeeping)
	n.wantPromise(t, 0)
}

// wantPoller checks the pinned Deployment and the promise, and returns the container's id.
func (n *pinningNode) wantPoller(t *testing.T, notThis string) string {
	pod := n.readyPod(t, "poller", func(pod corev1.Pod) bool { return pod.Status.ContainerStatuses[0].ContainerID != notThis })
	n.wantFirstAct(t, pod.Name, "poller", n.exclusive)
	n.waitUntilOffered(t, 1)
	n.wantPromise(t, 1)
	return pod.Status.ContainerStatuses[0].ContainerID
}

func (n *pinningNode) agentIsKilled(t *testing.T) {
	objects := []pinningObject{pinningWorkload("Deployment", "poller", n.spec(n.pinned("poller")))}
	for i := range 3 {
		objects = append(objects, pinningPod(fmt.Sprint("ordinary-", i), n.spec(n.container("c"))))
	}
	n.SSH(t, n.name, "systemd-run --unit=killer sh -c 'for i in 1 2 3 4 5 6; do sleep 1.5; systemctl kill --signal=KILL pinion-agent; done; true'")
	n.apply(t, objects...)
	for i := range 3 {
		n.wantFirstAct(t, fmt.Sprint("ordinary-", i), "c", n.housekeeping)
	}
	n.SSH(t, n.name, "while systemctl --quiet is-active killer; do sleep 0.3; done")
	if restarts := n.SSH(t, n.name, "systemctl show --value --property=NRestarts pinion-agent"); strings.TrimSpace(restarts) == "0" {
		t.Error("the agent was never killed")
	}
	id := n.wantPoller(t, "")

	// With the agent stopped, a holder that crashes comes back on its core.
	n.SSH(t, n.name, "systemctl stop pinion-agent; crictl --timeout=30s stop --timeout=0 "+id[len(id)-64:])
	defer n.SSH(t, n.name, "systemctl start pinion-agent")
	pod := n.readyPod(t, "poller", func(pod corev1.Pod) bool { return pod.Status.ContainerStatuses[0].ContainerID != id })
	n.wantFirstAct(t, pod.Name, "poller", n.exclusive)
	n.kubectl(t, "delete", "pod", "ordinary-0", "ordinary-1", "ordinary-2")
}

func (n *pinningNode) engineUnit() string {
	switch {
	case n.is(lab.DockerGroup):
		return "docker"
	case n.is(lab.CRIOGroup):
		return "crio"
	}
	return "containerd"
}

func (n *pinningNode) daemonsRestart(t *testing.T) {
	before := n.wantPoller(t, "")
	for _, unit := range []string{"kubelet", n.engineUnit()} {
		n.SSH(t, n.name, "systemctl restart "+unit)
		n.apply(t, pinningPod("after-"+unit, n.spec(n.container("c"))))
		n.wantFirstAct(t, "after-"+unit, "c", n.housekeeping)
		if after := n.wantPoller(t, ""); after != before {
			t.Errorf("the restart of %s cost the poller its container", unit)
		}
		n.kubectl(t, "delete", "pod", "after-"+unit)
	}
}

// kubernetes 128043: the Deployment must be pinned again unaided.
func (n *pinningNode) reboots(t *testing.T) {
	defer n.kubectl(t, "delete", "deployment", "poller", "--cascade=foreground")
	before := n.wantPoller(t, "")
	n.Reboot(t, n.name)
	n.wantPoller(t, before)
	started := strings.Fields(n.SSH(t, n.name, "systemctl show --value --property=ActiveEnterTimestampMonotonic pinion-agent; systemctl show --value --property=ExecMainStartTimestampMonotonic kubelet"))
	if fmt.Sprintf("%020s", started[0]) > fmt.Sprintf("%020s", started[1]) {
		t.Errorf("the agent was ready at %s, after kubelet started at %s", started[0], started[1])
	}
}

func (n *pinningNode) poolFileIsUnreadable(t *testing.T) {
	n.SSH(t, n.name, "mv "+pools.Path+" /root/")
	restore := sync.OnceFunc(func() { n.SSH(t, n.name, "mv /root/pools.json "+pools.Path) })
	defer restore()
	n.apply(t, pinningPod("refused", n.spec(n.container("c"))))
	labtest.Eventually(t, pinningWait, "an event that gives the reason", func() error {
		if events := n.kubectl(t, "events", "--for=pod/refused"); !strings.Contains(events, "refusing to create the container unpinned") {
			return fmt.Errorf("events: %s", events)
		}
		return nil
	})
	n.wantPromise(t, 0)
	restore()
	n.kubectl(t, "delete", "pod", "refused")
	n.waitUntilOffered(t, 0)
}

// churn names the node, so that kubelet would refuse a pod at once if the last one's core had leaked.
func (n *pinningNode) churn(t *testing.T) {
	for i := range 50 {
		name, spec := fmt.Sprint("churn-", i), n.spec(n.pinned("c"))
		spec["nodeName"], spec["hostNetwork"] = n.name, true
		n.apply(t, pinningPod(name, spec))
		n.kubectl(t, "wait", "--for=condition=Ready", "--timeout=2m", "pod/"+name)
		n.wantFirstAct(t, name, "c", n.exclusive)
		n.kubectl(t, "delete", "pod", name)
	}
	n.waitUntilOffered(t, 0)
	n.wantPromise(t, 0)
}

func (n *pinningNode) bypass(t *testing.T) {
	n.SSH(t, n.name, map[string]string{
		"containerd": "rm /etc/containerd/conf.d/zz-pinion-runtime.toml; systemctl restart containerd",
		"crio":       "rm /etc/crio/crio.conf.d/zz-pinion-runtime.conf; systemctl restart crio",
		"docker":     `sed -i 's/"default-runtime": "pinion"/"default-runtime": "runc"/' /etc/docker/daemon.json; systemctl reload docker`,
	}[n.engineUnit()])
	n.apply(t, pinningWorkload("DaemonSet", "intruder", n.spec(n.container("c"))))
	n.waitForReport(t, "the cores to be withdrawn and the intruder named", func(r *agentreport.Report, node corev1.Node) bool {
		capacity := node.Status.Capacity[names.ExclusiveCores]
		return capacity.IsZero() && node.Labels[names.IsolationLabel] == "" && pinningCondition(node) == "True" &&
			strings.Contains(fmt.Sprint(r.Failed()), agentreport.CheckRuntime) && strings.Contains(fmt.Sprint(r.Intruders), n.namespace+"/intruder-")
	})
	if events := n.Kubectl(t, "events", "--for=node/"+n.name, "--types=Warning"); !strings.Contains(events, "without pinion-runtime") {
		t.Errorf("no event gives the reason:\n%s", events)
	}
	// It is written only on change.
	const version = "--output=jsonpath={.metadata.managedFields[?(@.manager=='pinion-agent')].time}"
	time.Sleep(8 * time.Second)
	written := n.Kubectl(t, "get", "node", n.name, "--show-managed-fields", version)
	labtest.Consistently(t, 12*time.Second, "the agent to leave its Node alone", func() error {
		if now := n.Kubectl(t, "get", "node", n.name, "--show-managed-fields", version); now != written || now == "" {
			return fmt.Errorf("it wrote at %q, after %q", now, written)
		}
		return nil
	})
}

// pinningPlay drains all workers at once, which saves minutes.
func pinningPlay(t *testing.T, c *labtest.Cluster) labtest.Result {
	t.Helper()
	return c.MustPlaybook(t, "cluster.yml", "--extra-vars=serial=3")
}
