//go:build lifecycle

package e2e

import (
	"maps"
	"os"
	"testing"

	"pinion/test/labtest"
)

// requireStopped checks that a run was refused in these words before it changed anything.
func requireStopped(t *testing.T, result labtest.Result, phrases ...string) {
	t.Helper()
	for host, recap := range result.Recap {
		if recap.Changed > 0 {
			t.Errorf("%d tasks changed %s", recap.Changed, host)
		}
	}
	clusterRequireRefusal(t, result, phrases...)
}

func TestARunActsOnlyOnItsOwnCluster(t *testing.T) {
	// cp2 is another cluster, with its own artifacts_dir.
	c := labtest.Fresh(t, "cp1", "cp2", "w1", "w4")
	hosts := maps.Clone(c.Inventory.HostVars)
	c.SetGroup("kube_control_plane", "cp2")
	c.SetGroup("kube_node")
	c.MustPlaybook(t, "cluster.yml", "-e", "kube_network_plugin_multus=false artifacts_dir="+t.TempDir())
	c.SetGroup("kube_control_plane", "cp1")
	c.SetGroup("kube_node", "w1", "w4")
	c.MustPlaybook(t, "cluster.yml")
	kubeconfig := func(t *testing.T) string {
		text, err := os.ReadFile(c.Kubeconfig)
		labtest.Must(t, err)
		return string(text)
	}
	saved := kubeconfig(t)
	const remove, reset = "skip_confirmation=true", "reset_confirmation=yes"

	t.Run("what cannot be applied is refused", func(t *testing.T) {
		requireStopped(t, c.Playbook(t, "cluster.yml", "-e", "kube_oidc_auth=true kube_token_auth=true kube_network_plugin=calico"),
			"kube_oidc_url", "kube_token_auth", "kube_network_plugin")
		requireStopped(t, c.Playbook(t, "cluster.yml", "-e", "kube_network_plugin=cni"), "kube_network_plugin", "runs flannel")
	})
	t.Run("cores that kubelet has lost come back, and a wait says what it lacks", func(t *testing.T) { requireLostCoresReturn(t, c, "w1") })
	t.Run("another cluster's control plane is refused", func(t *testing.T) {
		c.SetGroup("kube_control_plane", "cp1", "cp2")
		defer c.SetGroup("kube_control_plane", "cp1")
		for _, args := range [][]string{{"cluster.yml", "--limit", "w1"}, {"reset.yml", "-e", reset}} {
			requireStopped(t, c.Playbook(t, args[0], args[1:]...), "cp2", "another cluster")
		}
	})
	t.Run("swapped addresses are refused, also with no API server", func(t *testing.T) {
		c.Inventory.HostVars["w1"], c.Inventory.HostVars["w4"] = hosts["w4"], hosts["w1"]
		defer maps.Copy(c.Inventory.HostVars, hosts)
		requireStopped(t, c.Playbook(t, "remove-node.yml", "-e", "node=w4 "+remove), "w4", "is the Node w1")
		c.SSH(t, "cp1", "iptables -I INPUT -p tcp --dport 6443 -j REJECT --reject-with tcp-reset")
		defer c.SSH(t, "cp1", "iptables -D INPUT -p tcp --dport 6443 -j REJECT --reject-with tcp-reset")
		requireStopped(t, c.Playbook(t, "reset.yml", "--limit", "w4", "-e", reset), "w4", "is the Node w1")
	})
	t.Run("the only control plane is not reset under its workers", func(t *testing.T) {
		requireStopped(t, c.Playbook(t, "reset.yml", "--limit", "cp1", "-e", reset), "cp1", "etcd", "w1")
	})
	t.Run("no empty cluster is built over a lost one", func(t *testing.T) {
		c.Wipe(t, "cp1")
		requireStopped(t, c.Playbook(t, "cluster.yml", "--limit", "cp1"), "w1", "backup_file")
		c.Stop(t, "w1", "w4")
		requireStopped(t, c.Playbook(t, "cluster.yml", "--limit", "cp1"), "admin.conf", "cannot be reached")
		if kubeconfig(t) != saved {
			t.Error("the kubeconfig was overwritten")
		}
	})
}
