//go:build lifecycle

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/doctor"
	"pinion/pkg/cpu/agentreport"
	"pinion/test/labtest"
)

// pinningAudits is time enough for the agent to look twice and publish.
const pinningAudits = 20 * time.Second

// TestAContainerHasWhatItAsksFor uses one worker on containerd and one on Docker.
func TestAContainerHasWhatItAsksFor(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w1", "w2")
	c.MustPlaybook(t, "cluster.yml")
	nodes := pinningNodes(t, c)
	for _, n := range nodes {
		n.readPools(t)
	}
	pinningEach(t, "a Guaranteed holder is never throttled", nodes, (*pinningNode).neverThrottled)
	pinningEach(t, "a container in machine.slice costs no core", nodes[:1], (*pinningNode).confinesStranger)
	pinningEach(t, "kubelet refuses a pod that asks for a pool the node lacks", nodes, (*pinningNode).refusesSharedPool)
	t.Run("a restore brings back the pods of pools that are gone", func(t *testing.T) { pinningRestore(t, nodes[0], nodes[1]) })
}

func (n *pinningNode) startGuaranteed(t *testing.T, name string) {
	spec := n.spec(n.container("app", names.ExclusiveCores, "1", "cpu", "50m", "memory", "32Mi"), n.container("sidecar", "cpu", "100m", "memory", "32Mi"))
	n.apply(t, pinningPod(name, spec))
	n.wantFirstAct(t, name, "app", n.exclusive)
}

func (n *pinningNode) neverThrottled(t *testing.T) {
	defer n.kubectl(t, "delete", "pod", "guaranteed")
	n.startGuaranteed(t, "guaranteed")
	wantNone := func(when string) {
		if got := n.quotas(t, "guaranteed"); got != "max max" {
			t.Errorf("%s, the container and its pod have the quotas %s", when, got)
		}
	}
	wantNone("at the start")
	// From here on it is the shim's work alone.
	n.SSH(t, n.name, "systemctl kill --signal=STOP pinion-agent")
	defer n.SSH(t, n.name, "systemctl kill --signal=CONT pinion-agent")
	for _, resize := range [][2]string{{"app", "200m"}, {"sidecar", "50m"}, {"app", "30m"}} {
		weight := func() string {
			return n.kubectl(t, "exec", "guaranteed", "--container="+resize[0], "--", "sh", "-c", "cat /sys/fs/cgroup/cpu.weight /sys/fs/cgroup/cpu/cpu.shares 2>/dev/null; true")
		}
		before := weight()
		n.kubectl(t, "patch", "pod", "guaranteed", "--subresource=resize",
			fmt.Sprintf(`--patch={"spec":{"containers":[{"name":%q,"resources":{"requests":{"cpu":%q},"limits":{"cpu":%[2]q}}}]}}`, resize[0], resize[1]))
		labtest.Eventually(t, time.Minute, resize[0]+" to be resized to "+resize[1], func() error {
			if weight() == before {
				return fmt.Errorf("its weight is still %s", before)
			}
			return nil
		})
		wantNone("after resizing " + resize[0] + " to " + resize[1])
	}
	n.SSH(t, n.name, "systemctl daemon-reload")
	wantNone("after a reload of systemd")
	const quota = "cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us 2>/dev/null | cut -d' ' -f1"
	if got := n.kubectl(t, "exec", "guaranteed", "--container=sidecar", "--", "sh", "-c", quota); got != "5000" {
		t.Errorf("the sidecar's own quota is %s", got)
	}
	status := labtest.Get[corev1.Pod](t, n.Cluster, "--namespace="+n.namespace, "pod", "guaranteed").Status
	if status.QOSClass != corev1.PodQOSGuaranteed || status.ContainerStatuses[0].RestartCount > 0 {
		t.Errorf("the pod is %s, with %d restarts", status.QOSClass, status.ContainerStatuses[0].RestartCount)
	}
}

// confinesStranger starts a container as Podman does: with runc itself, in a scope of machine.slice.
func (n *pinningNode) confinesStranger(t *testing.T) {
	id := strings.Repeat("c0ffee42", 8)
	n.WriteFile(t, n.name, "/run/stranger/config.json", pinningJSON(t, pinningObject{
		"ociVersion": "1.0.2", "root": pinningObject{"path": "rootfs"},
		"process": pinningObject{"args": []string{"/usr/bin/sleep", "600"}, "cwd": "/"},
		"mounts": []pinningObject{
			{"destination": "/proc", "type": "proc", "source": "proc"}, {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
			{"destination": "/usr", "type": "bind", "source": "/usr", "options": []string{"rbind", "ro"}},
		},
		"linux": pinningObject{"cgroupsPath": "machine.slice:libpod:" + id, "namespaces": []pinningObject{{"type": "mount"}, {"type": "pid"}}},
	}))
	n.SSH(t, n.name, "cd /run/stranger; mkdir -p rootfs; ln -sfn usr/lib rootfs/lib; ln -sfn usr/lib64 rootfs/lib64\n"+
		"runc --systemd-cgroup run --detach "+id+" </dev/null >log 2>&1 || { cat log; exit 1; }")
	defer n.SSH(t, n.name, "runc --systemd-cgroup delete --force "+id)
	labtest.Consistently(t, pinningAudits, "the core to stay on offer", func() error {
		r, err := agentreport.Parse(labtest.Get[corev1.Node](t, n.Cluster, "node", n.name).Annotations[agentreport.Annotation])
		if err == nil && r.Offered[names.ExclusiveCores] != 1 {
			err = fmt.Errorf("the agent offers %v, because of %v", r.Offered, r.Intruders)
		}
		return err
	})
	if got := n.cpusets(t)[id]; !got.Equal(n.housekeeping) {
		t.Errorf("it runs on CPUs %q", got)
	}
}

func (n *pinningNode) refusesSharedPool(t *testing.T) {
	spec := n.spec(n.container("c", names.SharedPool, "1"))
	spec["nodeName"] = n.name
	n.apply(t, pinningPod("shared", spec))
	defer n.kubectl(t, "delete", "pod", "shared")
	n.kubectl(t, "wait", "pod/shared", "--for=jsonpath={.status.phase}=Failed", "--timeout="+pinningAudits.String())
}

// pinningRestore leaves one node with a shared pool alone, and the other with no isolation.
func pinningRestore(t *testing.T, shared, plain *pinningNode) {
	c, dir := shared.Cluster, t.TempDir()
	for _, n := range []*pinningNode{shared, plain} {
		n.apply(t, pinningWorkload("Deployment", "pinned", n.spec(n.pinned("c"))))
		n.wantFirstAct(t, n.readyPod(t, "pinned", nil).Name, "c", n.exclusive)
	}
	c.MustPlaybook(t, "backup.yml", "-e", "backup_dir="+dir)
	files, _ := filepath.Glob(dir + "/*.tar")
	if len(files) != 1 {
		t.Fatalf("the backup is %q", files)
	}
	for _, n := range []*pinningNode{shared, plain} {
		n.kubectl(t, "delete", "deployment", "pinned", "--cascade=foreground")
	}
	c.SetHostVars(shared.name, labtest.Vars{"cpu_isolation_exclusive_cores": 0, "cpu_isolation_shared_cores": 1})
	c.SetHostVars(plain.name, labtest.Vars{"cpu_isolation_enabled": false})
	c.MustPlaybook(t, "cluster.yml")
	c.MustPlaybook(t, "restore.yml", "-e", "skip_confirmation=true backup_file="+files[0])
	t.Log(c.Kubectl(t, "get", "pods", "--all-namespaces", "--selector=app=pinned", "--output=wide"))
	c.MustPlaybook(t, "cluster.yml").RequireText(t, "which "+plain.name+" does not have")
	for _, n := range []*pinningNode{shared, plain} {
		labtest.Eventually(t, time.Minute, "no container of the pinned pod to run on "+n.name, func() error {
			if ids := n.SSH(t, n.name, "crictl ps --quiet --label=io.kubernetes.pod.namespace="+n.namespace); ids != "" {
				return fmt.Errorf("these do: %s", ids)
			}
			return nil
		})
	}

	// The restore has brought the agent's earlier report back, and the agent looks at its Node once a minute.
	labtest.Eventually(t, 90*time.Second, shared.name+"'s agent to report its present pool", func() error {
		var report agentreport.Report
		err := json.Unmarshal([]byte(labtest.Get[corev1.Node](t, c, "node", shared.name).Annotations[agentreport.Annotation]), &report)
		if err == nil && report.Offered[names.SharedPool] == 0 {
			err = fmt.Errorf("it offers %v", report.Offered)
		}
		return err
	})

	// On a node with no agent, only a run can stop a pod that goes past the scheduler.
	spec := plain.spec(plain.pinned("c"))
	spec["nodeName"] = plain.name
	plain.apply(t, pinningPod("bare", spec))
	plain.kubectl(t, "wait", "pod/bare", "--for=condition=Ready", "--timeout=1m")
	if _, found := doctorFindings(t, c, func(f doctor.Finding) bool { return f.Severity == doctor.Fault }); !slices.Equal(found, []string{"cores-missing " + plain.name}) {
		t.Errorf("doctor finds %q", found)
	}
	result := c.Playbook(t, "verify.yml")
	if result.RequireText(t, "/bare/c asks for 1 of "+names.ExclusiveCores); result.Status == 0 {
		t.Error("verify.yml passed")
	}
	c.MustPlaybook(t, "cluster.yml")
	plain.kubectl(t, "wait", "pod/bare", "--for=jsonpath={.status.phase}=Failed", "--timeout=1m")
	c.MustPlaybook(t, "verify.yml").RequireUnchanged(t)
}
