//go:build lifecycle

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/pkg/base/names"
	"pinion/test/labtest"
)

func TestBalancersStorageAndDNS(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraMetalLB, parts.ExtraLocalPath, parts.ExtraNetworkPolicies}, "cp1", "w1")
	const balancer = "10.99.0.240"
	c.SetVars("all", labtest.Vars{
		"kube_proxy_mode": "nftables", "local_path_provisioner_enabled": true, "local_path_provisioner_claim_root": "/srv/volumes", "metallb_enabled": true,
		"metallb_config": labtest.Vars{
			"address_pools": labtest.Vars{"near": labtest.Vars{"ip_range": []string{balancer + "/32"}}, "far": labtest.Vars{"ip_range": []string{"192.0.2.0/28"}, "auto_assign": false}},
			"layer2":        []string{"near"},
			"layer3": labtest.Vars{"metallb_peers": labtest.Vars{"router": labtest.Vars{"peer_address": labtest.Address(t, "cp9"), "peer_asn": 65000, "my_asn": 4200000000,
				"address_pool": []string{"far"}, "communities": []string{"no-export"}, "aggregation_length": 28}}},
		},
		"upstream_dns_servers": []string{lab.Gateway}, "dns_etchosts": "192.0.2.7 printer.site.example", "searchdomains": []string{"site.example"},
		"resolvconf_mode": "host_resolvconf", "coredns_replicas": 1,
	})
	// The controller of NetworkPolicy runs here, but can make no rule. TestNetworkModulesInGuest has it at work.
	c.SetVars("all", labtest.Vars{"enable_network_policy": nil})
	for _, node := range c.Nodes() {
		networkClaimModules(t, c, node, "nft_queue")
	}
	hostsOwn := c.SSH(t, "w1", "cat /etc/resolv.conf")
	c.MustPlaybook(t, "cluster.yml")
	clusterCheckPlainPod(t, c, "default", "w1", "w1")

	t.Run("a MetalLB address answers from another node", func(t *testing.T) {
		c.Kubectl(t, "patch", "service", "server-w1", "-p", `{"spec": {"type": "LoadBalancer"}}`)
		// This host is no node, so only an answer to its ARP brings it there.
		c.AddNodes(t, "w4")
		c.RemoveHost("w4")
		labtest.Eventually(t, time.Minute, "an answer", func() error {
			if got, err := c.TrySSH("w4", `timeout 5 bash -c 'exec 3<>/dev/tcp/`+balancer+`/80; printf "GET / HTTP/1.0\r\n\r\n" >&3; cat <&3'`); !strings.Contains(got, "from-w1") {
				return fmt.Errorf("got %q (%w)", got, err)
			}
			return nil
		})
		c.Kubectl(t, "get", "-n", "metallb-system", "bgppeer.metallb.io/router", "bgpadvertisement/router-external", "bgpadvertisement/router-local")
	})
	t.Run("pods and hosts resolve the site's names and the cluster's", func(t *testing.T) {
		networkCheckLookup(t, c, "default", "client-w1", "printer", "192.0.2.7")
		labtest.Result{Output: c.SSH(t, "w1", "getent ahostsv4 kubernetes cp1")}.RequireText(t, "10.233.0.1 ", labtest.Address(t, "cp1"))
	})
	t.Run("a rerun changes nothing", func(t *testing.T) { c.Playbook(t, "cluster.yml").RequireUnchanged(t) })
	t.Run("a Corefile that CoreDNS refuses is taken back", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "coredns_additional_configs=frobnicate"), "frobnicate", "CoreDNS is set back")
		networkCheckLookup(t, c, "default", "client-w1", "printer", "192.0.2.7")
	})
	t.Run("all of it goes again, and a volume's data stays", func(t *testing.T) {
		c.Apply(t, fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}
---
apiVersion: v1
kind: Pod
metadata: {name: writer, labels: {app: writer}}
spec:
  containers: [{name: main, image: %q, command: [sleep, "9999"], volumeMounts: [{name: data, mountPath: /data}]}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]`, c.Image))
		c.Exec(t, "default", clusterPod(t, c, "default", "app=writer").Name, "echo kept > /data/file")
		c.SSH(t, "w1", "nft add table inet kube-network-policies; nft add table inet mine")
		c.SetVars("all", labtest.Vars{"enable_network_policy": false, "local_path_provisioner_enabled": false, "metallb_enabled": false, "upstream_dns_servers": nil, "dns_etchosts": nil,
			"searchdomains": nil, "resolvconf_mode": nil, "coredns_replicas": nil})
		c.MustPlaybook(t, "cluster.yml")
		if got := c.SSH(t, "w1", "cat /srv/volumes/*/file /etc/resolv.conf"); got != "kept\n"+hostsOwn {
			t.Errorf("the volume and the resolver have %q", got)
		}
		if tables := c.SSH(t, "w1", "nft list tables"); strings.Contains(tables, "policies") || !strings.Contains(tables, "mine") {
			t.Errorf("w1 has\n%s", tables)
		}
		if left := c.Kubectl(t, "get", "-A", "-o", "name", "-l", names.AddonLabel, "deployments,daemonsets,storageclasses,ipaddresspools,secrets"); left != "" {
			t.Errorf("left:\n%s", left)
		}
		if got := c.Kubectl(t, "get", "-n", "kube-system", "configmap/coredns", "deployment/coredns", "-o", "jsonpath={.items[*].data}{.items[*].spec.replicas}"); strings.Contains(got, "Pinion") || !strings.HasSuffix(got, "2") {
			t.Errorf("CoreDNS has %s", got)
		}
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	t.Run("the operator's repair of their own Corefile stays", func(t *testing.T) {
		sound := dnsCorefile(t, c)
		dnsSetCorefile(t, c, strings.Replace(sound, "errors", "frobnicate", 1))
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "coredns_replicas=1"), "frobnicate", "cannot run with the earlier settings either")
		dnsSetCorefile(t, c, sound+"\n# repaired")
		if c.MustPlaybook(t, "cluster.yml"); !strings.HasSuffix(dnsCorefile(t, c), "# repaired") {
			t.Errorf("the Corefile is\n%s", dnsCorefile(t, c))
		}
	})
}

func TestAddonsWaitForAnUpgradeOfTheFirstReleasesCluster(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraLocalPath}, "cp1", "w1")
	c.SetVars("all", labtest.Vars{"enable_network_policy": nil, "local_path_provisioner_enabled": true, "upstream_dns_servers": []string{lab.Gateway}, "calico_mtu": 1400})
	for _, node := range c.Nodes() {
		networkClaimModules(t, c, node, "nft_queue")
	}
	c.At(t, labtest.FirstRelease).MustPlaybook(t, "cluster.yml")
	c.Apply(t, networkDenyAll)
	dnsSetCorefile(t, c, dnsCorefile(t, c)+"\n# mine")

	c.MustPlaybook(t, "cluster.yml").RequireText(t, "the cluster keeps its flannel", "upstream_dns_servers", "(run upgrade-cluster.yml)")
	clusterRequireRefusal(t, c.Playbook(t, "upgrade-cluster.yml"), "enable_network_policy", "default/deny-all", "Corefile, which someone has edited")
	if classes := c.Kubectl(t, "get", "storageclasses", "-o", "name"); classes != "" || !strings.HasSuffix(dnsCorefile(t, c), "# mine") {
		t.Fatalf("before the upgrade, the cluster has %q and the Corefile\n%s", classes, dnsCorefile(t, c))
	}

	c.SetVars("all", labtest.Vars{"enable_network_policy": false})
	c.Kubectl(t, "annotate", "-n", "kube-system", "configmap/coredns", "pinion.io/replace=yes")
	c.MustPlaybook(t, "upgrade-cluster.yml")
	c.Kubectl(t, "get", "storageclass/local-path")
	labtest.Result{Output: dnsCorefile(t, c)}.RequireText(t, "forward . "+lab.Gateway)
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}

func dnsCorefile(t *testing.T, c *labtest.Cluster) string {
	t.Helper()
	return c.Kubectl(t, "get", "-n", "kube-system", "configmap/coredns", "-o", "jsonpath={.data.Corefile}")
}

func dnsSetCorefile(t *testing.T, c *labtest.Cluster, text string) {
	t.Helper()
	c.Kubectl(t, "patch", "-n", "kube-system", "configmap/coredns", "-p", fmt.Sprintf(`{"data": {"Corefile": %q}}`, text))
}
