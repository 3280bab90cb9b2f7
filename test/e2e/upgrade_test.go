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

	"pinion/internal/lab/parts"
	"pinion/pkg/base/names"
	"pinion/test/labtest"
)

// upgradeCluster builds three control planes and two unlike workers at the older version.
func upgradeCluster(t *testing.T, vars labtest.Vars) *labtest.Cluster {
	t.Helper()
	c := labtest.FreshWith(t, []string{parts.ExtraKubernetes133}, "cp1", "cp2", "cp3", "w1", "w2")
	c.SetVars("all", vars)
	c.SetVars("all", labtest.Vars{"kube_version": upgradeFrom})
	c.MustPlaybook(t, "cluster.yml")
	c.SetVars("all", labtest.Vars{"kube_version": upgradeTo})
	return c
}

func upgradeRequireVersions(t *testing.T, c *labtest.Cluster, upgraded string, cordoned string) {
	t.Helper()
	for _, node := range labtest.Get[corev1.NodeList](t, c, "nodes").Items {
		want := upgradeFrom
		if strings.Contains(upgraded, node.Name) {
			want = upgradeTo
		}
		if have := node.Status.NodeInfo.KubeletVersion; !strings.HasPrefix(have, "v"+want) {
			t.Errorf("%s runs kubelet %s, want %s", node.Name, have, want)
		}
		if node.Spec.Unschedulable != (node.Name == cordoned) || node.Annotations[names.CordonAnnotation] != "" {
			t.Errorf("%s: unschedulable is %v, with annotations %v", node.Name, node.Spec.Unschedulable, node.Annotations)
		}
		if strings.HasPrefix(node.Name, "cp") {
			if image := labtest.Get[corev1.Pod](t, c, "pod", "-n", "kube-system", "kube-apiserver-"+node.Name).Spec.Containers[0].Image; !strings.HasSuffix(image, ":v"+want) {
				t.Errorf("%s runs %s, want %s", node.Name, image, want)
			}
		}
	}
}

func TestUpgradeInOneRun(t *testing.T) {
	c := upgradeCluster(t, nil)
	callers := startCallers(t, c, "cp3")
	c.Kubectl(t, "cordon", "cp2")

	t.Run("a skipped minor version is refused", func(t *testing.T) {
		result := c.Playbook(t, "upgrade-cluster.yml", "-e", "kube_version=1.35.0")
		clusterRequireRefusal(t, result, "kube_version", "skip a minor version", "1.34 first")
		for name, recap := range result.Recap {
			if recap.Changed > 0 {
				t.Errorf("%s changed", name)
			}
		}
	})
	t.Run("cluster.yml does not upgrade", func(t *testing.T) {
		// Its one change is the note of what is pending, on each Node.
		result := c.MustPlaybook(t, "cluster.yml")
		if !strings.Contains(result.Output, "run upgrade-cluster.yml") || strings.Count(result.Output, "changed: [") != 1 {
			t.Errorf("want one change, and a summary that names the upgrade:\n%s", result.Output)
		}
		upgradeRequireVersions(t, c, "", "cp2")
	})

	hook := filepath.Join(t.TempDir(), "hook.yml")
	if err := os.WriteFile(hook, []byte("- ansible.builtin.raw: echo hooked >> /root/hooks\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c.SetVars("all", labtest.Vars{"pre_drain_hooks": []string{hook}, "post_upgrade_hooks": []string{hook}})
	first := c.StartPlaybook(t, "upgrade-cluster.yml")
	t.Run("a second run names the first", func(t *testing.T) {
		first.WaitForOutput(t, "PLAY [Hosts]")
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml"), "another run holds this cluster", "upgrade-cluster.yml", "force_unlock")
	})
	first.WaitForOutput(t, "PLAY [Change the workers")
	labtest.Eventually(t, 2*time.Minute, "w1's drain to begin", func() error {
		if node, err := labtest.TryGet[corev1.Node](c, "node", "w1"); err != nil || !node.Spec.Unschedulable {
			return fmt.Errorf("not cordoned (%w)", err)
		}
		return nil
	})
	first.Kill(t)
	if have := strings.TrimSpace(c.SSH(t, "w1", "kubelet --version")); !strings.Contains(have, upgradeFrom) {
		t.Fatalf("the run was killed after the drain: w1 has %s", have)
	}

	c.MustPlaybook(t, "upgrade-cluster.yml")
	callers.requireNoLoss(t)
	upgradeRequireVersions(t, c, "cp1 cp2 cp3 w1 w2", "cp2")
	c.SSH(t, "cp1", "ls /var/lib/pinion/snapshots/etcd-*.db.gz")
	if hooks := c.SSH(t, "w2", "cat /root/hooks"); hooks != "hooked\nhooked" {
		t.Errorf("the hooks wrote %q", hooks)
	}
	c.Playbook(t, "upgrade-cluster.yml").RequireUnchanged(t)
	t.Run("a downgrade is refused", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "upgrade-cluster.yml", "-e", "kube_version="+upgradeFrom), "kube_version", "downgrade")
	})
}

// Multus is off and container_manager is unset for the control planes, and both prompts are on.
func TestUpgradeInPieces(t *testing.T) {
	c := upgradeCluster(t, labtest.Vars{"kube_network_plugin_multus": false})
	callers := startCallers(t, c, "cp3")
	clusterRequireRefusal(t, c.Playbook(t, "upgrade-cluster.yml", "--limit", "w1"), "upgrade the control planes first")

	c.MustPlaybook(t, "upgrade-cluster.yml", "--limit", "kube_control_plane")
	upgradeRequireVersions(t, c, "cp1 cp2 cp3", "")
	objects := func() string {
		return c.Kubectl(t, "get", "daemonsets", "-A", "-o", `jsonpath={range .items[*]}{.metadata.name} {.metadata.generation}{"\n"}{end}`)
	}
	before := objects()
	if strings.Contains(before, "multus") {
		t.Errorf("Multus is off, and the DaemonSets are:\n%s", before)
	}
	clusterRequireRefusal(t, c.Playbook(t, "upgrade-cluster.yml", "--limit", "w1", "-e", "kube_network_plugin=cni"), "cannot change its default network")
	c.MustPlaybook(t, "upgrade-cluster.yml", "--limit", "w1")
	upgradeRequireVersions(t, c, "cp1 cp2 cp3 w1", "")
	result := c.MustPlaybook(t, "upgrade-cluster.yml", "--limit", "w2", "-e", "upgrade_node_confirm=true upgrade_node_post_upgrade_confirm=true")
	if prompts := strings.Count(result.Output, "[Ask the operator]"); prompts != 2 {
		t.Errorf("%d prompts, want 2:\n%s", prompts, result.Output)
	}
	upgradeRequireVersions(t, c, "cp1 cp2 cp3 w1 w2", "")
	if after := objects(); after != before {
		t.Errorf("upgrading workers changed the DaemonSets from\n%s\nto\n%s", before, after)
	}
	callers.requireNoLoss(t)
}
