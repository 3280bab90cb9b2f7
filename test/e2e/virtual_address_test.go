//go:build lifecycle

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

const virtualAddress = "10.99.0.250"

// virtualHolders names those of the nodes that have an address.
func virtualHolders(c *labtest.Cluster, address string, nodes ...string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
		addresses, _ := c.TrySSH(node, "ip -o address")
		return !strings.Contains(addresses, " "+address+"/")
	})
}

func virtualRequireServer(t *testing.T, c *labtest.Cluster, address string) {
	t.Helper()
	if got := c.Kubectl(t, "config", "view", "--output=jsonpath={.clusters[0].cluster.server}"); got != "https://"+address+":6443" {
		t.Errorf("the controller's kubeconfig has %s, want %s", got, address)
	}
}

func TestAVirtualAddressMoves(t *testing.T) {
	needsImage(t, catalog.KubeVIP)
	nodes := []string{"cp1", "cp2", "cp3"}
	c := labtest.Fresh(t, nodes...)
	c.SetGroup("kube_node", nodes...)
	c.SetVars("all", labtest.Vars{"kube_vip_enabled": true, "kube_vip_controlplane_enabled": true, "kube_vip_arp_enabled": true, "kube_vip_services_enabled": true,
		"kube_vip_address": virtualAddress, "loadbalancer_apiserver": labtest.Vars{"address": virtualAddress, "port": 6443}, "kube_network_plugin_multus": false})
	c.MustPlaybook(t, "cluster.yml")
	virtualRequireServer(t, c, virtualAddress)
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)

	t.Run("a Service answers from outside", func(t *testing.T) {
		const address = "10.99.0.251"
		c.Kubectl(t, "run", "web", "--image", c.Image, "--port=80", "--", "sh", "-c", "mkdir /www; echo served >/www/index.html; exec httpd -f -h /www")
		c.Kubectl(t, "expose", "pod", "web", "--type=LoadBalancer", "--load-balancer-ip", address)
		labtest.Eventually(t, time.Minute, "an answer", func() error {
			if got := c.Run(t, "curl", "--silent", "--show-error", "--noproxy", "*", "--max-time", "3", address).Output; !strings.Contains(got, "served") {
				return errors.New(got)
			}
			return nil
		})
	})
	t.Run("the address that the nodes dial is not given up", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "kube_vip_enabled=false"), "kube_vip_address", "would give up")
	})
	t.Run("it moves within 15 s of its holder losing power", func(t *testing.T) {
		holders := virtualHolders(c, virtualAddress, nodes...)
		if len(holders) != 1 {
			t.Fatalf("its holders are %v", holders)
		}
		cut := time.Now()
		c.Stop(t, holders[0])
		labtest.Eventually(t, 15*time.Second-time.Since(cut), "the API to answer at it", func() error {
			_, err := c.TryKubectl("get", "namespace", "default", "--request-timeout=1s")
			return err
		})
		t.Logf("it answered %.1f s after the cut", time.Since(cut).Seconds())
		c.Start(t, holders[0])
		if again := virtualHolders(c, virtualAddress, nodes...); len(again) != 1 || again[0] == holders[0] {
			t.Errorf("after %s, its holders are %v", holders[0], again)
		}
	})
	c.MustPlaybook(t, "reset.yml", "-e", "reset_confirmation=yes")
	if left := slices.Concat(virtualHolders(c, virtualAddress, nodes...), virtualHolders(c, "10.99.0.251", nodes...)); len(left) > 0 {
		t.Errorf("the reset left an address on %v", left)
	}
}

func TestAVirtualAddressOnARunningCluster(t *testing.T) {
	needsImage(t, catalog.KubeVIP)
	c := labtest.Fresh(t, "cp1", "w4")
	c.RemoveHost("w4")
	c.SetGroup("kube_node", "cp1")
	c.SetVars("all", labtest.Vars{"kube_network_plugin_multus": false})
	c.MustPlaybook(t, "cluster.yml")

	scenarioStep(t, "by ARP", func(t *testing.T) {
		c.SetVars("all", labtest.Vars{"kube_vip_enabled": true, "kube_vip_controlplane_enabled": true, "kube_vip_arp_enabled": true, "kube_vip_address": virtualAddress})
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "kube_vip_address="+labtest.Address(t, "w4")), "another machine answers")
		c.MustPlaybook(t, "cluster.yml")
		virtualRequireServer(t, c, virtualAddress)
		c.Kubectl(t, "get", "nodes")
	})
	scenarioStep(t, "by BGP", func(t *testing.T) {
		const routed = "198.51.100.9"
		c.SSH(t, "w4", "apt-get update -qq && apt-get install -qq -y --no-install-recommends bird2 curl >/dev/null 2>&1")
		c.WriteFile(t, "w4", "/etc/bird/bird.conf", fmt.Sprintf(`router id %s; protocol device {} protocol kernel { ipv4 { export all; }; }
			protocol bgp { local as 65001; neighbor %s as 65002; ipv4 { import all; export none; }; }`, labtest.Address(t, "w4"), labtest.Address(t, "cp1")))
		c.SSH(t, "w4", "systemctl restart bird")
		c.SetVars("all", labtest.Vars{"kube_vip_arp_enabled": nil, "kube_vip_bgp_enabled": true, "kube_vip_address": routed, "kube_vip_local_as": 65002,
			"kube_vip_bgppeers": []string{labtest.Address(t, "w4") + ":65001::false"}})
		c.MustPlaybook(t, "cluster.yml")
		labtest.Eventually(t, time.Minute, "the router to reach the API server", func() error {
			_, err := c.TrySSH("w4", "curl --silent --show-error --fail --insecure --max-time 3 https://"+routed+":6443/readyz")
			return err
		})
		if len(virtualHolders(c, virtualAddress, "cp1")) > 0 {
			t.Error("cp1 keeps the earlier address")
		}
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
		c.SetVars("all", labtest.Vars{"kube_vip_enabled": false})
		c.MustPlaybook(t, "cluster.yml")
		if virtualRequireServer(t, c, labtest.Address(t, "cp1")); len(virtualHolders(c, routed, "cp1")) > 0 {
			t.Error("turned off, it keeps the address")
		}
	})
}
