//go:build lifecycle

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pinion/test/labtest"
)

func TestFirewalld(t *testing.T) {
	// The operator's port 7777 is not permanent.
	testFirewall(t, hostInstall+"firewalld && systemctl enable --now firewalld && firewall-cmd --add-port=7777/tcp && "+
		// w2's operator has trusted the pods already.
		"{ [ $(hostname) != w2 ] || firewall-cmd --permanent --zone=trusted --add-source=10.233.64.0/18; }",
		"firewall-cmd --reload && firewall-cmd --add-port=7777/tcp", "firewall-cmd --list-ports; firewall-cmd --get-policies; firewall-cmd --get-ipsets")
}

func TestUFW(t *testing.T) {
	testFirewall(t, hostInstall+"ufw && ufw allow 22/tcp && ufw allow 7777/tcp && ufw --force enable",
		"ufw reload", "cat /etc/ufw/after*.rules; iptables -S ufw-after-input; iptables -S ufw-after-forward; ufw status")
}

func testFirewall(t *testing.T, install, reload, show string) {
	c := labtest.Fresh(t, "cp1", "w1", "w2", "w4")
	c.SetVars("all", labtest.Vars{"multus_networks": []labtest.Vars{{"name": "lan", "type": "bridge", "ipam": labtest.Vars{"type": "host-local", "subnet": "198.18.9.0/24"}}}})
	hostsRun(t, c, install, "cp1", "w1", "w2")
	before := c.SSH(t, "cp1", show)
	c.RemoveHost("w4")
	reaches := func(from, to string, port any) bool {
		_, err := c.TrySSH(from, fmt.Sprintf("timeout 2 bash -c ': </dev/tcp/%s/%v'", labtest.Address(t, to), port))
		return err == nil
	}
	check := func(t *testing.T) {
		networkCheck(t, c, "default", "w1", "w2")
		networkCheck(t, c, "default", "w2", "w1")
	}

	scenarioStep(t, "a cluster is built, and a stranger reaches only the API server and a NodePort", func(t *testing.T) {
		c.MustPlaybook(t, "cluster.yml", "--check")
		c.MustPlaybook(t, "cluster.yml")
		check(t)
		c.Kubectl(t, "expose", "pod", "server-w1", "--name=outside", "--type=NodePort", "--port=80")
		port := c.Kubectl(t, "get", "service", "outside", "--output=jsonpath={.spec.ports[0].nodePort}")
		labtest.Eventually(t, 30*time.Second, "the NodePort", func() error {
			_, err := c.TrySSH("w4", fmt.Sprintf("timeout 2 bash -c ': </dev/tcp/%s/%s'", labtest.Address(t, "w1"), port))
			return err
		})
		if got := fmt.Sprint(reaches("w4", "cp1", 6443), reaches("w4", "cp1", 2379), reaches("w4", "w1", 10250), reaches("w2", "w1", 10250)); got != "true false false true" {
			t.Errorf("a stranger reaches the API server, etcd and kubelet, and a node kubelet: %s", got)
		}
		if got := c.SSH(t, "cp1", show); !strings.Contains(got, "7777") {
			t.Errorf("the operator's port is gone:\n%s", got)
		}
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	scenarioStep(t, "two pods on a bridge reach each other", func(t *testing.T) {
		for _, name := range []string{"one", "two"} {
			c.Kubectl(t, "run", name, "--image="+c.Image, "--annotations=k8s.v1.cni.cncf.io/networks=lan",
				`--overrides={"spec": {"nodeName": "w1", "terminationGracePeriodSeconds": 0}}`, "--", "sleep", "9999")
			clusterPod(t, c, "default", "run="+name)
		}
		c.Exec(t, "default", "two", "ping -c 1 -W 3 198.18.9.2")
	})
	scenarioStep(t, "a reload breaks nothing", func(t *testing.T) {
		hostsRun(t, c, reload, "cp1", "w1", "w2")
		c.Exec(t, "default", "client-w1", "wget -T 3 -qO- server-w1")
		c.Exec(t, "default", "client-w2", "wget -T 3 -qO- server-w2")
	})
	scenarioStep(t, "a new node is let in by the hosts outside the run", func(t *testing.T) {
		c.AddNodes(t, "w5")
		c.SSH(t, "w5", install)
		c.MustPlaybook(t, "scale.yml", "--limit", "w5")
		networkCheck(t, c, "default", "w5", "w1")
	})
	scenarioStep(t, "the API server can be kept to some networks", func(t *testing.T) {
		c.MustPlaybook(t, "cluster.yml", "--limit", "cp1", "-e", "firewall_api_sources=10.99.0.0/30")
		if c.Kubectl(t, "get", "nodes"); reaches("w4", "cp1", 6443) {
			t.Error("a stranger still reaches it")
		}
	})
	scenarioStep(t, "a reset closes it all", func(t *testing.T) {
		c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
		if after := c.SSH(t, "cp1", show); after != before {
			t.Errorf("the firewall differs:\n%s", strings.Join(clusterDifference(strings.Split(before, "\n"), strings.Split(after, "\n")), "\n"))
		}
	})
}
