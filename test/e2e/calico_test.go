//go:build lifecycle

package e2e

import (
	"errors"
	"testing"
	"time"

	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// calicoAsOnAServer mounts what systemd does at each boot outside a container.
const calicoAsOnAServer = "mountpoint -q /sys/fs/bpf || mount -t bpf bpf /sys/fs/bpf"

func TestCalico(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraKubernetes133}, "cp1", "w1", "w2")
	networkNeeds(t, c, catalog.CalicoManifest)
	// The tools stay after the reset, to show what the kernel still has.
	bare := map[string][]string{}
	for _, node := range c.Nodes() {
		c.SSH(t, node, "apt-get update -qq && apt-get install -qq -y --no-install-recommends iptables ipset >/dev/null 2>&1")
		c.SSH(t, node, calicoAsOnAServer)
		bare[node] = resetState(t, c, node)
	}
	c.SetVars("all", labtest.Vars{"kube_version": parts.PreviousKubeVersion, "calico_network_backend": "bird", "calico_mtu": 1400, "calico_pool_blocksize": 27,
		"dns_etchosts": "192.0.2.7 printer", "dns_memory_limit": "200Mi"})
	check := func(t *testing.T) {
		networkCheck(t, c, "default", "w1", "w2")
		networkCheck(t, c, "default", "w2", "w1")
		networkCheckPolicy(t, c, "default", "w1")
	}

	scenarioStep(t, "its variables alone build it", func(t *testing.T) {
		c.MustPlaybook(t, "cluster.yml").RequireText(t, "the new cluster gets calico")
		check(t)
		got := c.Exec(t, "default", "client-w1", "cat /sys/class/net/eth0/mtu") + c.SSH(t, "w1", "ip route show dev vxlan.calico")
		labtest.Result{Output: got}.RequireText(t, "1400", "/27 via")
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	scenarioStep(t, "what cannot change is refused", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "calico_pool_blocksize=26"), "calico_pool_blocksize", "installed with 27")
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "calico_network_backend=vxlan"), "calico_network_backend", "installed with bird")
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "kube_network_plugin=flannel"), "the cluster runs calico")
	})
	scenarioStep(t, "it survives a reboot, and a restore from before that", func(t *testing.T) {
		file, before := backupTake(t, c, t.TempDir()), clusterPod(t, c, "default", "work=w1")
		c.Reboot(t, "w1")
		labtest.Eventually(t, 3*time.Minute, "a new address", func() error {
			if clusterPod(t, c, "default", "work=w1").Status.PodIP == before.Status.PodIP {
				return errors.New("the pod has its old one")
			}
			return nil
		})
		networkCheck(t, c, "default", "w1", "w2")
		c.MustPlaybook(t, "restore.yml", "-e", "skip_confirmation=true backup_file="+file).RequireText(t, "default/client-w1 has another address")
		address := clusterPod(t, c, "default", "work=w1").Status.PodIP
		labtest.Eventually(t, 30*time.Second, "the replaced pod to answer", func() error {
			_, err := c.TryKubectl("exec", "client-w2", "--", "ping", "-c", "1", "-W", "2", address)
			return err
		})
	})
	scenarioStep(t, "it survives an upgrade", func(t *testing.T) {
		c.Kubectl(t, "delete", "pods,deployments", "--all")
		c.SetVars("all", labtest.Vars{"kube_version": parts.KubeVersion})
		c.MustPlaybook(t, "upgrade-cluster.yml")
		check(t)
		networkCheckLookup(t, c, "default", "client-w1", "printer", "192.0.2.7")
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	scenarioStep(t, "it changes to BGP with a peer and an AS for each node", func(t *testing.T) {
		c.SetVars("all", labtest.Vars{"calico_vxlan_mode": "Never", "peer_with_router": true})
		for i, node := range c.Nodes() {
			var peers []labtest.Vars
			for j, other := range c.Nodes() {
				if i != j {
					peers = append(peers, labtest.Vars{"router_id": labtest.Address(t, other), "as": 65001 + j})
				}
			}
			c.SetHostVars(node, labtest.Vars{"local_as": 65001 + i, "peers": peers})
		}
		c.MustPlaybook(t, "cluster.yml")
		check(t)
		labtest.Result{Output: c.SSH(t, "w1", "ip route show proto bird")}.RequireText(t, "/27 via "+labtest.Address(t, "w2")+" dev eth0")
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	scenarioStep(t, "reset leaves nothing of it", func(t *testing.T) {
		c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
		for _, node := range c.Nodes() {
			resetRequireBare(t, c, node, bare[node])
			if sets := c.SSH(t, node, "ipset list -name; find /sys/fs/bpf -name 'cali*'"); sets != "" {
				t.Errorf("%s has the ipsets or eBPF objects %s", node, sets)
			}
		}
	})
}
