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

// guestKeepCPUs takes the guest's others away. Eight emulated CPUs on two real ones spend their time waiting for each other.
func guestKeepCPUs(t *testing.T, c *labtest.Cluster, keep string) {
	c.SSH(t, guestNode, "for cpu in /sys/devices/system/cpu/cpu[!"+keep+"a-z]; do echo 0 > $cpu/online; done")
}

func TestFlannelEnforcesPoliciesInGuest(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraNetworkPolicies}, "cp1", guestNode)
	guestKeepCPUs(t, c, "02")
	c.SetVars("all", labtest.Vars{"enable_network_policy": nil})
	// The control plane only claims the module. None of the test's pods runs there.
	c.SSH(t, "cp1", "d=/lib/modules/$(uname -r); mkdir -p $d; echo kernel/nft_queue.ko > $d/modules.builtin")
	c.MustPlaybook(t, "cluster.yml")
	clusterCheckPlainPod(t, c, "default", guestNode, guestNode)
	networkCheckPolicy(t, c, "default", guestNode)
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)

	c.Apply(t, networkDenyAll)
	networkExpect(t, c, "default", guestNode, "blocked")
	c.MustPlaybook(t, "cluster.yml", "-e", "enable_network_policy=false")
	networkExpect(t, c, "default", guestNode, "reached")
	c.MustPlaybook(t, "cluster.yml", "-e", "enable_network_policy=true")
	networkExpect(t, c, "default", guestNode, "blocked")
	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := c.SSH(t, guestNode, "apt-get install -qq -y nftables >/dev/null 2>&1; nft list tables"); strings.Contains(left, "kube") {
		t.Errorf("the reset left:\n%s", left)
	}
}

func TestCiliumInGuest(t *testing.T) {
	c := labtest.Fresh(t, "cp1", guestNode)
	networkNeeds(t, c, catalog.CiliumChart)
	guestKeepCPUs(t, c, "024")
	c.SetGroup(lab.IsolatedGroup, guestNode)
	// On a container node, Cilium would attach its programs to this machine's own cgroup. So the control plane gets a bridge, and no pods.
	c.WriteFile(t, "cp1", "/etc/cni/net.d/10-own.conflist",
		`{"cniVersion": "0.3.1", "name": "own", "plugins": [{"type": "bridge", "bridge": "own0", "ipam": {"type": "host-local", "subnet": "192.0.2.0/24"}}]}`)
	c.SetHostVars("cp1", labtest.Vars{"multus_default_network_file": "10-own.conflist", "node_taints": "own-network=true:NoSchedule"})
	only := func(node string) labtest.Vars { return labtest.Vars{"kubernetes.io/hostname": node} }
	// Envoy is C++, and a bundle that was built from source may well lack it.
	c.SetVars("all", labtest.Vars{"kube_network_plugin": "cilium", "cilium_kube_proxy_replacement": true,
		"cilium_extra_values": labtest.Vars{"l7Proxy": false, "envoy": labtest.Vars{"enabled": false},
			"nodeSelector": only(guestNode), "operator": labtest.Vars{"nodeSelector": only("cp1"), "replicas": 1}}})
	c.MustPlaybook(t, "cluster.yml")
	networkCheck(t, c, "default", guestNode, guestNode)
	networkCheckPolicy(t, c, "default", guestNode)
	if _, err := c.TryKubectl("get", "-n", "kube-system", "daemonset/kube-proxy"); !strings.Contains(fmt.Sprint(err), "NotFound") {
		t.Errorf("looking for kube-proxy gives %v", err)
	}
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := c.SSH(t, guestNode, "(ip -o link; cat /proc/mounts; find /sys/fs/bpf /etc /opt) | grep -e cilium -e lxc || true"); left != "" {
		t.Errorf("the reset left:\n%s", left)
	}
}

func TestKubespraysSampleInGuest(t *testing.T) {
	sample := filepath.Join(os.Getenv("KUBESPRAY"), "inventory/sample/group_vars")
	if _, err := os.Stat(sample); err != nil {
		t.Skip("set KUBESPRAY to a checkout of Kubespray")
	}
	// The guest is the whole cluster, since a container node has neither ipvs nor dummy links.
	c := labtest.Fresh(t, guestNode)
	c.SetGroup("kube_control_plane", guestNode)
	guestKeepCPUs(t, c, "02")
	// Under emulation, a leader could not renew its lease in the usual time.
	noElection := labtest.Vars{"leader-elect": "false"}
	c.SetVars("all", labtest.Vars{"enable_network_policy": nil, "kube_kubeadm_controller_extra_args": noElection, "kube_kubeadm_scheduler_extra_args": noElection})
	networkNeeds(t, c, catalog.CalicoManifest)
	networkNeeds(t, c, catalog.NodeLocalDNSManifest)
	labtest.Must(t, os.CopyFS(filepath.Join(c.InventoryDir, "group_vars"), os.DirFS(sample)))
	file := filepath.Join(t.TempDir(), "settings.json")
	c.MustPlaybook(t, "check-inventory.yml", "-e", "settings_file="+file).RequireText(t, "Verdict: can build.")
	text, err := os.ReadFile(file)
	labtest.Must(t, err)
	labtest.Result{Output: string(text)}.RequireText(t, `"not_honoured": {}`)

	c.SSH(t, guestNode, "apt-get update -qq && apt-get install -qq -y --no-install-recommends iptables ipset ipvsadm >/dev/null 2>&1")
	c.MustPlaybook(t, "cluster.yml")
	clusterCheckPlainPod(t, c, "default", guestNode, guestNode)
	seen := c.Exec(t, "default", "client-vm1", "cat /etc/resolv.conf") + c.SSH(t, guestNode, "ipvsadm --save --numeric; getent ahostsv4 kubernetes; ip -o link")
	labtest.Result{Output: seen}.RequireText(t, "nameserver 169.254.25.10", "-A -t 10.233.0.1:443", "10.233.0.1 STREAM", "vxlan.calico")
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)

	c.MustPlaybook(t, "cluster.yml", "-e", "enable_nodelocaldns=false").RequireText(t, "the cache stays", "default/client-vm1")
	networkCheckLookup(t, c, "default", "client-vm1", "kubernetes", "10.233.0.1")

	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := c.SSH(t, guestNode, `ipvsadm --save --numeric; ipset list -name; (ip -o link; iptables-save; cat /etc/resolv.conf) | grep -iE 'cali|kube|nodelocal|pinion' || true`); left != "" {
		t.Errorf("the reset left:\n%s", left)
	}
}
