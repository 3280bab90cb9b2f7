//go:build lifecycle

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"gopkg.in/yaml.v3"

	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

func TestKubespraysSampleInventoryBuildsACluster(t *testing.T) {
	checkout := kubesprayCheckout(t)
	c := labtest.Fresh(t, "cp1", "w1")
	networkNeeds(t, c, catalog.CalicoManifest)
	c.SetVars("all", labtest.Vars{"enable_network_policy": nil})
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

	file := filepath.Join(t.TempDir(), "settings.json")
	c.MustPlaybook(t, "check-inventory.yml", "-i", inventory, "-e", "settings_file="+file).RequireText(t, "Verdict: can build.")
	text, err := os.ReadFile(file)
	labtest.Must(t, err)
	labtest.Result{Output: string(text)}.RequireText(t, `"not_honoured": {}`)

	// Container nodes have neither ipvs nor dummy links. TestNetworkModulesInGuest has these two.
	args := []string{"-i", inventory, "-e", "kube_proxy_mode=iptables enable_nodelocaldns=false"}
	c.MustPlaybook(t, "cluster.yml", args...)
	c.Kubeconfig = filepath.Join(dir, "artifacts/admin.conf")
	clusterCheckPlainPod(t, c, "default", "w1", "w1")
	labtest.Result{Output: c.SSH(t, "w1", "getent ahostsv4 kubernetes; ip -o link")}.RequireText(t, "10.233.0.1 STREAM", "vxlan.calico")
	c.Playbook(t, "cluster.yml", args...).RequireUnchanged(t)
	if _, err := os.Stat(filepath.Join(dir, "credentials")); err == nil {
		t.Error("the sample's password lookup was evaluated")
	}
}
