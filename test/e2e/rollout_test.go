//go:build lifecycle

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/test/labtest"
)

func TestNoRequestIsLost(t *testing.T) {
	c := upgradeCluster(t, nil)
	callers := startCallers(t, c, c.Nodes()...)
	t.Run("across an upgrade", func(t *testing.T) {
		c.MustPlaybook(t, "upgrade-cluster.yml")
		callers.requireNoLoss(t)
		upgradeRequireVersions(t, c, "cp1 cp2 cp3 w1 w2", "")
	})
	t.Run("across reboot.yml", func(t *testing.T) {
		boots := map[string]string{}
		for _, node := range labtest.Get[corev1.NodeList](t, c, "nodes").Items {
			boots[node.Name] = node.Status.NodeInfo.BootID
		}
		run := c.StartPlaybook(t, "reboot.yml")
		// A node calls again from the moment that it is open to pods.
		for ended := false; !ended && len(boots) > 0; {
			select {
			case <-run.Done():
				ended = true
			case <-time.After(time.Second):
			}
			nodes, _ := labtest.TryGet[corev1.NodeList](c, "nodes") // The kubeconfig names a control plane that reboots too.
			for _, node := range nodes.Items {
				if before, waits := boots[node.Name]; waits && node.Status.NodeInfo.BootID != before && !node.Spec.Unschedulable {
					callers.start(t, node.Name)
					delete(boots, node.Name)
				}
			}
		}
		if result := run.Wait(t); result.Status != 0 || len(boots) > 0 {
			t.Fatalf("status %d, and these are not back from a reboot: %v\n%s", result.Status, boots, result.Output)
		}
		callers.requireNoLoss(t)
	})
}

func TestARolloutStopsAtWhatDoesNotComeBack(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w1", "w4", "w5")
	c.MustPlaybook(t, "cluster.yml")
	boots := func() string {
		return c.Kubectl(t, "get", "node", "w4", "--output=jsonpath={.status.nodeInfo.bootID}")
	}
	untouched := boots()

	t.Run("a workload", func(t *testing.T) {
		// Its pod is ready only for as long as its node has the file, which a reboot takes.
		c.SSH(t, "w1", "mkdir -p /run/web && touch /run/web/up")
		c.Apply(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, template: {
  metadata: {labels: {app: web}}, spec: {nodeSelector: {kubernetes.io/hostname: w1}, terminationGracePeriodSeconds: 1,
    volumes: [{name: run, hostPath: {path: /run/web, type: DirectoryOrCreate}}],
    containers: [{name: web, image: %q, command: [sleep, 1d], volumeMounts: [{name: run, mountPath: /web}],
      readinessProbe: {exec: {command: [test, -e, /web/up]}, periodSeconds: 1}}]}}}}`, c.Image))
		c.Kubectl(t, "rollout", "status", "deployment/web", "--timeout=2m")
		for _, playbook := range []string{"reboot.yml", "cluster.yml"} {
			result := c.Playbook(t, playbook, "--limit=w1,w4", "--extra-vars=drain_recovery_timeout=10")
			result.RequireText(t, "the pods that left w1 to be available", "has 0 of 1")
			// cluster.yml has no drain to follow, so it only warns.
			if stops := playbook == "reboot.yml"; stops != (result.Status != 0) || boots() != untouched {
				t.Fatalf("%s ended with status %d, and w4 is on the boot %s:\n%s", playbook, result.Status, boots(), result.Output)
			}
		}
		c.Kubectl(t, "delete", "deployment/web")
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	t.Run("a node that DNS does not answer", func(t *testing.T) {
		hook := filepath.Join(t.TempDir(), "hook.yml")
		c.WriteFile(t, "w1", "/etc/systemd/system/mute.service", "[Service]\nExecStart=iptables -t raw -A OUTPUT -p udp --dport 53 -d 10.233.0.0/18 -j DROP\n[Install]\nWantedBy=multi-user.target\n")
		c.SSH(t, "w1", "systemctl enable mute")
		labtest.Must(t, os.WriteFile(hook, []byte("- ansible.builtin.raw: iptables -t raw -F OUTPUT; systemctl disable mute\n"), 0o600))
		result := c.Playbook(t, "reboot.yml", "--limit=w1,w4")
		result.RequireText(t, "the cluster's DNS at 10.233.0.", `w1: failed at "Wait until DNS answers"`, "w4: waits for its drain: reboot")
		if !labtest.Get[corev1.Node](t, c, "node", "w1").Spec.Unschedulable || boots() != untouched {
			t.Fatal("w1 is open, or w4 has rebooted")
		}
		c.MustPlaybook(t, "cluster.yml", "--extra-vars=drain_checks_dns=false", "--extra-vars=post_upgrade_hooks="+hook)
	})
	t.Run("and goes by a label of the Nodes", func(t *testing.T) {
		c.Kubectl(t, "label", "nodes", "w1", "w5", "rack=a")
		c.Kubectl(t, "label", "nodes", "w4", "rack=b")
		output := c.MustPlaybook(t, "reboot.yml", "--limit=kube_node", "--extra-vars=serial=rack").Output
		batches := strings.Split(output, "PLAY [Change the workers")[1:]
		if len(batches) != 2 || !strings.Contains(batches[0], "[w1]") || !strings.Contains(batches[0], "[w5]") || strings.Contains(batches[0], "[w4]") {
			t.Errorf("want w1 with w5, and then w4:\n%s", output)
		}
	})
}

func TestADrainThatIsCalledOffEvictsNoMore(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w1")
	c.MustPlaybook(t, "cluster.yml")
	c.Kubectl(t, "run", "db", "--image", c.Image, "--overrides", `{"spec": {"terminationGracePeriodSeconds": 0}}`, "--", "sleep", "1d")
	clusterPod(t, c, "default", "run=db")
	for name, callOff := range map[string]func(*testing.T, *labtest.Process){
		"by Ctrl-C": func(t *testing.T, run *labtest.Process) {
			run.Interrupt(t).RequireText(t, `w1: interrupted at "Cordon and drain"`, "may still be cordoned")
		},
		"by a kill": func(t *testing.T, run *labtest.Process) { run.Kill(t) },
		"by an uncordon": func(t *testing.T, run *labtest.Process) {
			c.Kubectl(t, "uncordon", "w1")
			run.Wait(t).RequireText(t, "the drain of w1 was called off: someone has uncordoned it")
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.Kubectl(t, "create", "poddisruptionbudget", "db", "--selector=run=db", "--min-available=1")
			run := c.StartPlaybook(t, "reboot.yml", "--limit=w1")
			run.WaitForOutput(t, "in attempt 1 of 4, for up to 6m0s")
			callOff(t, run)
			c.Kubectl(t, "delete", "poddisruptionbudget", "db")
			c.SSH(t, "cp1", `timeout 60 sh -c 'while grep -qsa "node_drai[n]" /proc/[0-9]*/cmdline; do sleep 1; done'`)
			if labtest.Get[corev1.Pod](t, c, "pod", "db").DeletionTimestamp != nil {
				t.Error("the pod was evicted")
			}
		})
	}
	c.MustPlaybook(t, "reboot.yml", "--limit=w1")
	if labtest.Get[corev1.Node](t, c, "node", "w1").Spec.Unschedulable {
		t.Error("a rerun has left w1 cordoned")
	}
}
