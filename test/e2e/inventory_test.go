//go:build lifecycle

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"pinion/test/labtest"
)

func TestKubespraysSampleInventoryBuildsACluster(t *testing.T) {
	checkout := kubesprayCheckout(t)
	c := labtest.Fresh(t, "cp1", "w1")
	dir := filepath.Join(t.TempDir(), "sample")
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(checkout, "inventory/sample"))); err != nil {
		t.Fatal(err)
	}
	labVars, err := yaml.Marshal(c.Inventory.GroupVars["all"])
	if err != nil {
		t.Fatal(err)
	}
	hosts := fmt.Sprintf("[kube_control_plane]\ncp1 ansible_host=%s\n[etcd:children]\nkube_control_plane\n[kube_node]\nw1 ansible_host=%s\n",
		labtest.Address(t, "cp1"), labtest.Address(t, "w1"))
	for name, content := range map[string]string{"inventory.ini": hosts, "group_vars/all/zz-lab.yml": string(labVars)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	inventory := filepath.Join(dir, "inventory.ini")

	calico := c.Playbook(t, "cluster.yml", "-i", inventory)
	if calico.Status == 0 || !strings.Contains(calico.Output, "cannot build a cluster that has calico") {
		t.Fatalf("the sample's Calico was not refused:\n%s", calico.Output)
	}
	c.SSH(t, "cp1", "test ! -e /etc/kubernetes")

	c.MustPlaybook(t, "cluster.yml", "-i", inventory, "-e", "kube_network_plugin=flannel", "-e", "kube_proxy_mode=iptables")
	c.Kubeconfig = filepath.Join(dir, "artifacts/admin.conf")
	c.Kubectl(t, "wait", "--for=condition=Ready", "--timeout=120s", "node/cp1", "node/w1")
	c.Kubectl(t, "-n", "kube-system", "rollout", "status", "--timeout=120s", "deployment/coredns")
	if _, err := os.Stat(filepath.Join(dir, "credentials")); err == nil {
		t.Error("the sample's password lookup was evaluated")
	}
}
