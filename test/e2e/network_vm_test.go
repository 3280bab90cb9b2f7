//go:build vm

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// guestCluster makes the guest the whole cluster, since no container node could run what these tests install.
func guestCluster(t *testing.T, extras ...string) *labtest.Cluster {
	c := labtest.FreshWith(t, extras, "vm1")
	c.SetGroup("kube_control_plane", "vm1")
	c.SetGroup(lab.IsolatedGroup, "vm1")
	// Under emulation, a leader could not renew its lease in the usual time.
	noElection := labtest.Vars{"leader-elect": "false"}
	c.SetVars("all", labtest.Vars{"enable_network_policy": nil, "kube_kubeadm_controller_extra_args": noElection, "kube_kubeadm_scheduler_extra_args": noElection})
	return c
}

func TestFlannelEnforcesPoliciesInGuest(t *testing.T) {
	c := guestCluster(t, parts.ExtraNetworkPolicies)
	c.MustPlaybook(t, "cluster.yml")
	clusterCheckPlainPod(t, c, "default", "vm1", "vm1")
	networkCheckPolicy(t, c, "default", "vm1")
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}

func TestCiliumInGuest(t *testing.T) {
	c := guestCluster(t)
	networkNeeds(t, c, catalog.CiliumChart)
	// Envoy is C++, and a bundle that was built from source may well lack it.
	c.SetVars("all", labtest.Vars{"kube_network_plugin": "cilium", "cilium_kube_proxy_replacement": true,
		"cilium_extra_values": labtest.Vars{"l7Proxy": false, "envoy": labtest.Vars{"enabled": false}}})
	c.MustPlaybook(t, "cluster.yml")
	networkCheck(t, c, "default", "vm1", "vm1")
	networkCheckPolicy(t, c, "default", "vm1")
	if _, err := c.TryKubectl("get", "-n", "kube-system", "daemonset/kube-proxy"); !strings.Contains(fmt.Sprint(err), "NotFound") {
		t.Errorf("looking for kube-proxy gives %v", err)
	}
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := c.SSH(t, "vm1", "(ip -o link; cat /proc/mounts; find /sys/fs/bpf /etc /opt) | grep -e cilium -e lxc || true"); left != "" {
		t.Errorf("the reset left:\n%s", left)
	}
}

func TestKubespraysSampleInGuest(t *testing.T) {
	sample := filepath.Join(os.Getenv("KUBESPRAY"), "inventory/sample/group_vars")
	if _, err := os.Stat(sample); err != nil {
		t.Skip("set KUBESPRAY to a checkout of Kubespray")
	}
	c := guestCluster(t)
	networkNeeds(t, c, catalog.CalicoManifest)
	networkNeeds(t, c, catalog.NodeLocalDNSManifest)
	c.SetGroup(lab.IsolatedGroup)
	labtest.Must(t, os.CopyFS(filepath.Join(c.InventoryDir, "group_vars"), os.DirFS(sample)))
	file := filepath.Join(t.TempDir(), "settings.json")
	c.MustPlaybook(t, "check-inventory.yml", "-e", "settings_file="+file).RequireText(t, "Verdict: can build.")
	text, err := os.ReadFile(file)
	labtest.Must(t, err)
	labtest.Result{Output: string(text)}.RequireText(t, `"not_honoured": {}`)

	c.SSH(t, "vm1", "apt-get update -qq && apt-get install -qq -y --no-install-recommends iptables ipset ipvsadm >/dev/null 2>&1")
	c.MustPlaybook(t, "cluster.yml")
	clusterCheckPlainPod(t, c, "default", "vm1", "vm1")
	seen := c.Exec(t, "default", "client-vm1", "cat /etc/resolv.conf") + c.SSH(t, "vm1", "ipvsadm --save --numeric; getent ahostsv4 kubernetes; ip -o link")
	labtest.Result{Output: seen}.RequireText(t, "nameserver 169.254.25.10", "-A -t 10.233.0.1:443", "10.233.0.1 STREAM", "vxlan.calico")
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)

	c.MustPlaybook(t, "cluster.yml", "-e", "enable_nodelocaldns=false").RequireText(t, "the cache stays", "default/client-vm1")
	networkCheckLookup(t, c, "default", "client-vm1", "kubernetes", "10.233.0.1")

	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := c.SSH(t, "vm1", `ipvsadm --save --numeric; ipset list -name; (ip -o link; iptables-save; cat /etc/resolv.conf) | grep -iE 'cali|kube|nodelocal|pinion' || true`); left != "" {
		t.Errorf("the reset left:\n%s", left)
	}
}
