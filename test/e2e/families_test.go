//go:build lifecycle

package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// familiesNetwork hands out IPv6 addresses across the nodes.
var familiesNetwork = labtest.Vars{"multus_networks": []labtest.Vars{{"name": "lan", "type": "macvlan", "master": "eth0",
	"ipam": labtest.Vars{"type": "whereabouts", "range": "2001:db8:5::/112"}}}}

// familiesCheck wants two nodes and their pods to have these families. A pod reaches one on the other node in each, directly and
// through a Service's name, and over familiesNetwork.
func familiesCheck(t *testing.T, c *labtest.Cluster, ns, node, peer string, families ...corev1.IPFamily) {
	t.Helper()
	for name, on := range map[string]string{"near": node, "far": peer} {
		c.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, labels: {end: %[1]s}, annotations: {k8s.v1.cni.cncf.io/networks: default/lan}},
			spec: {nodeSelector: {kubernetes.io/hostname: %[2]s}, terminationGracePeriodSeconds: 0,
			containers: [{name: main, image: "%[3]s", command: [sh, -c, "mkdir /www; echo %[1]s >/www/index.html; exec httpd -f -h /www"]}]}}`, name, on, c.Image), "-n", ns)
	}
	clusterPod(t, c, ns, "end=near")
	far, own := clusterPod(t, c, ns, "end=far"), labtest.Get[corev1.Node](t, c, "node", peer).Status.Addresses
	if len(far.Status.PodIPs) != len(families) || len(own) != len(families)+1 {
		t.Fatalf("the pod has %v, and its node %v; want %v", far.Status.PodIPs, own, families)
	}
	targets := []string{c.Exec(t, ns, "far", `ip -6 address show net1 | grep -o '2001:db8:5:[0-9a-f:]*'`)}
	for i, family := range families {
		if want := map[corev1.IPFamily]string{corev1.IPv4Protocol: labtest.Address(t, peer), corev1.IPv6Protocol: labtest.Address6(t, peer)}[family]; own[i].Address != want {
			t.Errorf("%s has %v, want %s", peer, own, want)
		}
		service := strings.ToLower(string(family))
		c.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ipFamilies: [%s], selector: {end: far}, ports: [{port: 80}]}}`, service, family), "-n", ns)
		targets = append(targets, far.Status.PodIPs[i].IP, service+"."+ns+".svc.cluster.local")
	}
	for _, target := range targets {
		labtest.Eventually(t, time.Minute, "an answer from "+target, func() error {
			got, err := c.TryKubectl("exec", "-n", ns, "near", "--", "wget", "-T", "3", "-qO-", "http://"+net.JoinHostPort(strings.TrimSpace(target), "80"))
			if strings.TrimSpace(got) != "far" {
				return fmt.Errorf("got %q (%w)", got, err)
			}
			return nil
		})
	}
	doctorAwaitNothing(t, c)
	c.Kubectl(t, "delete", "pods", "-n", ns, "near", "far")
}

func TestAClusterWithoutIPv4(t *testing.T) {
	needsImage(t, catalog.FlannelPlugin)
	c := labtest.FreshWith(t, []string{parts.ExtraWhereabouts}, "cp1", "w1")
	bare := resetState(t, c, "w1")
	c.SetGroup("kube_node", "cp1", "w1")
	c.SetVars("all", familiesNetwork)
	c.SetVars("all", labtest.Vars{"ipv4_stack": false, "ipv6_stack": true, "skip_confirmation": true})
	scenarioStep(t, "it is built", func(t *testing.T) {
		c.MustPlaybook(t, "cluster.yml")
		familiesCheck(t, c, "default", "w1", "cp1", corev1.IPv6Protocol)
		labtest.Result{Output: c.SSH(t, "w1", "ss -Htn state established '( dport = :6443 )'")}.RequireText(t, "["+labtest.Address6(t, "cp1")+"]:6443")
		c.Playbook(t, "cluster.yml").RequireUnchanged(t)
	})
	scenarioStep(t, "its families cannot change", func(t *testing.T) {
		clusterRequireRefusal(t, c.Playbook(t, "cluster.yml", "-e", "ipv4_stack=true"), "ipv4_stack")
	})
	scenarioStep(t, "it takes a control plane and a restore", func(t *testing.T) {
		c.AddNodes(t, "cp2")
		c.MustPlaybook(t, "scale.yml")
		c.MustPlaybook(t, "restore.yml", "-e", "backup_file="+backupTake(t, c, t.TempDir()))
	})
	c.MustPlaybook(t, "reset.yml")
	resetRequireBare(t, c, "w1", bare)
}

func TestCalicoWithBothFamilies(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraWhereabouts}, "cp1", "w1")
	networkNeeds(t, c, catalog.CalicoManifest)
	for _, node := range c.Nodes() {
		c.SSH(t, node, calicoAsOnAServer)
	}
	c.SetGroup("kube_node", "cp1", "w1")
	c.SetGroup(lab.IsolatedGroup)
	c.SetVars("all", familiesNetwork)
	c.SetVars("all", labtest.Vars{"kube_network_plugin": "calico", "ipv6_stack": true})
	c.MustPlaybook(t, "cluster.yml")
	familiesCheck(t, c, "default", "w1", "cp1", corev1.IPv4Protocol, corev1.IPv6Protocol)
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}
