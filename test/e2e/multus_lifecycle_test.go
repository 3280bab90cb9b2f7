//go:build lifecycle

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

func TestMultusLifecycle(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraWhereabouts})
	c.SetGroup(lab.IsolatedGroup)
	c.SetVars("all", labtest.Vars{"multus_cni_version": "0.4.0", "multus_networks": []labtest.Vars{{
		"name": "lan", "type": "macvlan", "master": "eth0", "groups": []string{"kube_node"},
		"ipam": labtest.Vars{"type": "whereabouts", "range": "198.18.0.0/24", "gateway": "198.18.0.1"},
	}}})
	install := c.MustPlaybook(t, "cluster.yml")
	b, workers := newMultusBench(t, c), c.Workers()
	setMode := func(t *testing.T, mode string) {
		c.SetVars("all", labtest.Vars{"multus_mode": mode})
		c.MustPlaybook(t, "cluster.yml")
	}

	t.Run("no pod had to wait for the default network", func(t *testing.T) {
		for node, pods := range b.multusPods(t) {
			if restarts := pods[0].Status.ContainerStatuses[0].RestartCount; restarts > 0 {
				t.Errorf("the Multus pod on %s restarted %d times", node, restarts)
			}
		}
	})
	t.Run("a multus_cni_version above the default network's is not deployed", func(t *testing.T) {
		install.RequireText(t, "multus_cni_version is 0.4.0, but the default network (10-flannel.conflist) has 0.3.1")
		b.requireInterfaces(t, workers...)
	})
	t.Run("whereabouts, thin", b.requireWhereabouts)
	t.Run("a run repairs deleted files", func(t *testing.T) {
		c.SSH(t, "w1", "rm /opt/cni/bin/multus /etc/cni/net.d/10-flannel.conflist")
		c.MustPlaybook(t, "cluster.yml", "--limit", "w1")
		b.requireInterfaces(t, "w1")
	})
	t.Run("reboot, thin", func(t *testing.T) { b.rebootUnderChurn(t, workers) })

	scenarioStep(t, "thin to thick", func(t *testing.T) {
		b.churn(t, workers, func() { setMode(t, "thick") })
		for _, node := range workers {
			c.SSH(t, node, `grep -q '"type": "multus-shim"' /etc/cni/net.d/00-multus.conf`)
		}
	})
	t.Run("thick gives the interfaces on every engine, and releases every address", func(t *testing.T) {
		before := b.leases(t, workers...)
		b.requireInterfaces(t, workers...)
		b.requireReleased(t, before, workers...)
		c.MustPlaybook(t, "cluster.yml").RequireUnchanged(t)
	})
	t.Run("whereabouts, thick", b.requireWhereabouts)
	t.Run("thick follows the default network's version", func(t *testing.T) { b.followDefaultNetwork(t, workers) })
	t.Run("the thick pods are deleted", func(t *testing.T) {
		b.churn(t, workers, func() { c.Kubectl(t, "--namespace=kube-system", "delete", "pods", "--selector=app=multus") })
	})
	t.Run("reboot, thick", func(t *testing.T) { b.rebootUnderChurn(t, workers) })
	t.Run("thick breaks without propagation, and the canary says so", b.requirePropagation)

	scenarioStep(t, "thick to thin", func(t *testing.T) {
		before := b.leases(t, workers...)
		old := b.start(t, "extra@eth1", workers...)
		held := slices.DeleteFunc(b.leases(t, workers...), func(lease string) bool { return slices.Contains(before, lease) })
		b.churn(t, workers, func() { setMode(t, "thin") })
		b.remove(t, old...)
		if leaked := slices.DeleteFunc(b.leases(t, workers...), func(lease string) bool { return !slices.Contains(held, lease) }); len(held) == 0 || len(leaked) > 0 {
			t.Errorf("of the thick pods' addresses %v, thin did not release %v", held, leaked)
		}
	})
	t.Run("only declared definitions are removed", func(t *testing.T) {
		c.SetVars("all", labtest.Vars{"multus_networks": nil})
		c.MustPlaybook(t, "cluster.yml")
		left := c.Kubectl(t, "get", "net-attach-def,daemonsets", "--all-namespaces", "--output=name")
		if strings.Contains(left, "/lan") || strings.Contains(left, "whereabouts") || !strings.Contains(left, "/extra") {
			t.Errorf("the cluster has:\n%s", left)
		}
	})
	t.Run("Multus is turned off, one node first", b.requireOff)
}

// rebootUnderChurn also requires the directories under /run to be back, and older pods to come back whole.
func (b *multusBench) rebootUnderChurn(t *testing.T, nodes []string) {
	old := b.start(t, "extra@eth1", nodes...)
	b.churn(t, nodes, func() { b.Reboot(t, nodes...) })
	b.awaitRunning(t, old...)
	b.requireLinks(t, "eth0 eth1", old...)
	b.remove(t, old...)
	for _, node := range nodes {
		// In thin mode nothing but tmpfiles.d makes it.
		b.SSH(t, node, "test -d /run/multus")
	}
}

func (b *multusBench) requireWhereabouts(t *testing.T) {
	pods := b.start(t, "default/lan@eth1", strings.Fields(b.Kubectl(t, "get", "nodes", "--selector=networks.pinion.io/lan", "--output=jsonpath={.items[*].metadata.name}"))...)
	var addresses []string
	for _, pod := range pods {
		address := regexp.MustCompile(`198\.18\.0\.\d+`).FindString(b.Exec(t, b.ns, pod, "ip -4 addr show eth1"))
		if address == "" || address == "198.18.0.1" || slices.Contains(addresses, address) {
			t.Fatalf("%s has the address %q, beside %v and the gateway", pod, address, addresses)
		}
		addresses = append(addresses, address)
	}
	if len(pods) != len(b.Workers()) {
		t.Fatalf("the network's label chose the nodes of %v, want %v", pods, b.Workers())
	}
	for i, pod := range pods {
		b.Exec(t, b.ns, pod, "ping -c 1 -w 10 -I eth1 "+addresses[(i+1)%len(pods)])
	}
	held := func() int {
		return strings.Count(b.Kubectl(t, "--namespace=kube-system", "get", "ippools,overlappingrangeipreservations", "--output=yaml"), "podref:")
	}
	t.Logf("%v have %v, and ping each other", pods, addresses)
	if count := held(); count != 2*len(pods) {
		t.Errorf("the pool and the reservations hold %d entries for %d pods", count, len(pods))
	}
	b.remove(t, pods...)
	labtest.Eventually(t, 30*time.Second, "the addresses to be freed", func() error {
		if count := held(); count > 0 {
			return fmt.Errorf("%d entries are left", count)
		}
		return nil
	})
}

func (b *multusBench) requirePropagation(t *testing.T) {
	mounts := []labtest.Vars{{"name": "netns", "mountPath": "/run/netns", "mountPropagation": "None"}}
	patch := labtest.Vars{"spec": labtest.Vars{"template": labtest.Vars{"spec": labtest.Vars{
		"containers": []labtest.Vars{{"name": "kube-multus", "volumeMounts": mounts}},
	}}}}
	b.SetVars("all", labtest.Vars{"multus_daemonset_patch": patch, "multus_timeout": 40})
	b.SetVars(lab.DockerGroup, labtest.Vars{"multus_daemonset_patch": labtest.Vars{}})
	result := b.Playbook(t, "cluster.yml")
	if result.Status == 0 {
		t.Error("the run succeeded")
	}
	for _, node := range b.Nodes() {
		docker := slices.Contains(b.Inventory.Groups[lab.DockerGroup], node)
		if failed := result.Recap[node].Failed > 0; failed == docker {
			t.Errorf("%s failed: %t, and only Docker needs no propagation", node, failed)
		}
		if !docker && !regexp.MustCompile(`(?s)fatal: \[`+node+`\][^\n]*(\n [^\n]*)*unknown\s+FS\s+magic`).MatchString(result.Output) {
			t.Errorf("the failure of %s does not give the cause:\n%s", node, result.Output)
		}
	}
	b.SetVars("all", labtest.Vars{"multus_daemonset_patch": nil, "multus_timeout": nil})
	b.MustPlaybook(t, "cluster.yml")
}

func (b *multusBench) requireOff(t *testing.T) {
	workers := b.Workers()
	old := b.start(t, "extra@eth1", workers...)
	b.SetVars("all", labtest.Vars{"kube_network_plugin_multus": false})
	b.MustPlaybook(t, "cluster.yml", "--limit", workers[0]).RequireText(t, "pods there still go through Multus")
	b.requireInterfaces(t, workers[1:]...)

	b.MustPlaybook(t, "cluster.yml")
	plain := b.start(t, "", workers...)
	b.requireLinks(t, "eth0", plain...)
	b.remove(t, slices.Concat(old, plain)...)
	if pods := b.multusPods(t); len(pods) > 0 {
		t.Errorf("Multus still has pods on %d nodes", len(pods))
	}
	for _, node := range b.Nodes() {
		if left := b.SSH(t, node, "ls -d /etc/cni/net.d/*multus* /etc/systemd/system/pinion-multus* /etc/pinion/multus.json 2>/dev/null; true"); left != "" {
			t.Errorf("%s still has %s", node, left)
		}
	}
	b.Kubectl(t, "--namespace="+b.ns, "get", "net-attach-def", "extra")
	b.MustPlaybook(t, "cluster.yml").RequireUnchanged(t)
}
