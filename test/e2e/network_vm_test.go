//go:build vm

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/pkg/addon"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// guestKeepCPUs takes the guest's others away. Eight emulated CPUs on two real ones spend their time waiting for each other.
func guestKeepCPUs(t *testing.T, c *labtest.Cluster, keep string) {
	c.SSH(t, guestNode, "for cpu in /sys/devices/system/cpu/cpu[!"+keep+"a-z]; do echo 0 > $cpu/online; done")
}

// guestAsOnlyWorker keeps pods off the control plane, a container node, since an emulated API server is too slow.
// Nothing can serve Services there in these tests, so a rule gives Multus the one that it needs.
func guestAsOnlyWorker(t *testing.T, c *labtest.Cluster) {
	c.SetHostVars("cp1", labtest.Vars{"node_taints": "lab=true:NoSchedule"})
	c.SSH(t, "cp1", "apt-get update -qq && apt-get install -qq -y --no-install-recommends iptables >/dev/null 2>&1 && "+
		"iptables -t nat -I OUTPUT -d 10.233.0.1 -p tcp -j DNAT --to "+labtest.Address(t, "cp1")+":6443")
}

func guestOnly(node string) labtest.Vars { return labtest.Vars{"kubernetes.io/hostname": node} }

// TestNetworkModulesInGuest has what container nodes lack a module for: the default of enable_network_policy, ipvs and node-local DNS.
func TestNetworkModulesInGuest(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraNetworkPolicies}, "cp1", guestNode)
	networkNeeds(t, c, catalog.NodeLocalDNSManifest)
	guestKeepCPUs(t, c, "02")
	networkClaimModules(t, c, "cp1", "nft_queue ip_vs ip_vs_rr dummy")
	guestAsOnlyWorker(t, c)
	c.SetHostVars(guestNode, labtest.Vars{"resolvconf_mode": "host_resolvconf"})
	c.SetVars("all", labtest.Vars{"enable_network_policy": nil, "kube_proxy_mode": "ipvs", "enable_nodelocaldns": true, "coredns_replicas": 1,
		"nodelocaldns_extra_values": labtest.Vars{"DaemonSet/node-local-dns": addon.PodPatch(labtest.Vars{"spec": labtest.Vars{"nodeSelector": guestOnly(guestNode)}})}})
	c.MustPlaybook(t, "cluster.yml")
	clusterCheckPlainPod(t, c, "default", guestNode, guestNode)

	t.Run("flannel enforces a policy", func(t *testing.T) { networkCheckPolicy(t, c, "default", guestNode) })
	t.Run("pods and the host ask the cache, and ipvs has the Services", func(t *testing.T) {
		seen := c.Exec(t, "default", "client-vm1", "cat /etc/resolv.conf") + c.SSH(t, guestNode, "ipvsadm --save --numeric; getent ahostsv4 kubernetes")
		labtest.Result{Output: seen}.RequireText(t, "nameserver 169.254.25.10", "-A -t 10.233.0.1:443", "10.233.0.1 STREAM")
	})
	t.Run("a rerun changes nothing", func(t *testing.T) { c.Playbook(t, "cluster.yml").RequireUnchanged(t) })
	t.Run("turned off, policies end and the cache outlasts its pods", func(t *testing.T) {
		c.Apply(t, networkDenyAll)
		networkExpect(t, c, "default", guestNode, "blocked")
		c.MustPlaybook(t, "cluster.yml", "-e", "enable_network_policy=false enable_nodelocaldns=false").RequireText(t, "the cache stays", "default/client-vm1")
		networkExpect(t, c, "default", guestNode, "reached")
		networkCheckLookup(t, c, "default", "client-vm1", "kubernetes", "10.233.0.1")
		c.MustPlaybook(t, "cluster.yml", "-e", "enable_network_policy=true")
		networkExpect(t, c, "default", guestNode, "blocked")
	})
	t.Run("reset leaves none of it", func(t *testing.T) {
		c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
		c.SSH(t, guestNode, "apt-get install -qq -y --no-install-recommends nftables ipset ipvsadm >/dev/null 2>&1")
		if left := c.SSH(t, guestNode, "ipvsadm --save --numeric; ipset list -name; (ip -o link; nft list ruleset; cat /etc/resolv.conf) | grep -iE 'kube|nodelocal|169.254|pinion' || true"); left != "" {
			t.Errorf("the reset left:\n%s", left)
		}
	})
}

func TestCiliumInGuest(t *testing.T) {
	c := labtest.Fresh(t, "cp1", guestNode)
	networkNeeds(t, c, catalog.CiliumChart)
	guestKeepCPUs(t, c, "024")
	c.SetGroup(lab.IsolatedGroup, guestNode)
	// On a container node, Cilium would attach its programs to this machine's own cgroup. So the control plane gets a bridge, and no pods.
	c.WriteFile(t, "cp1", "/etc/cni/net.d/10-own.conflist",
		`{"cniVersion": "0.3.1", "name": "own", "plugins": [{"type": "bridge", "bridge": "own0", "ipam": {"type": "host-local", "subnet": "192.0.2.0/24"}}]}`)
	c.SetHostVars("cp1", labtest.Vars{"multus_default_network_file": "10-own.conflist"})
	guestAsOnlyWorker(t, c)
	// Envoy is C++, and a bundle that was built from source may well lack it.
	// Without tcx it attaches as on a kernel before 6.6, which leaves a reset more to do.
	// Under emulation, the agent compiles for minutes before the first pod has a network.
	c.SetVars("all", labtest.Vars{"kube_network_plugin": "cilium", "cilium_kube_proxy_replacement": true, "multus_timeout": "20m", "coredns_replicas": 1,
		"cilium_extra_values": labtest.Vars{"l7Proxy": false, "bpf": labtest.Vars{"enableTCX": false}, "envoy": labtest.Vars{"enabled": false},
			"nodeSelector": guestOnly(guestNode), "operator": labtest.Vars{"nodeSelector": guestOnly("cp1"), "replicas": 1}}})
	c.MustPlaybook(t, "cluster.yml")
	// It goes on to compile the host's programs, and other pods wait for that.
	labtest.Eventually(t, 15*time.Minute, "CoreDNS to run", func() error {
		_, err := c.TryKubectl("rollout", "status", "-n", "kube-system", "deployment/coredns", "--timeout=20s")
		return err
	})
	networkCheck(t, c, "default", guestNode, guestNode)
	networkCheckPolicy(t, c, "default", guestNode)
	if _, err := c.TryKubectl("get", "-n", "kube-system", "daemonset/kube-proxy"); !strings.Contains(fmt.Sprint(err), "NotFound") {
		t.Errorf("looking for kube-proxy gives %v", err)
	}
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	const filters = "tc filter show dev eth0 ingress; tc filter show dev eth0 egress"
	labtest.Result{Output: c.SSH(t, guestNode, filters)}.RequireText(t, "cil_from_netdev", "cil_to_netdev")
	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := c.SSH(t, guestNode, "("+filters+"; ip -o link; cat /proc/mounts; find /sys/fs/bpf /etc /opt) | grep -e cilium -e cil_ -e lxc || true"); left != "" {
		t.Errorf("the reset left:\n%s", left)
	}
}
