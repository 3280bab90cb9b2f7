//go:build lifecycle

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/test/labtest"
)

const adoptOld = "kube-multus-ds-" + runtime.GOARCH

// adoptRoleAlone is an operator's own playbook, as docs/adopting.md has it.
const adoptRoleAlone = `
- import_playbook: pinion.cluster.prepare
- {hosts: k8s_cluster, gather_facts: false, become: true, roles: [pinion.cluster.multus]}
- import_playbook: pinion.cluster.finish
`

func TestAdopt(t *testing.T) {
	nodes, workers := []string{"cp1", "w1", "w2"}, []string{"w1", "w2"}
	c := adoptBuild(t, nodes...)
	// The second DaemonSet is what Kubespray adds for a second engine. It matches no node until the engine labels are set.
	c.Apply(t, adoptRights+adoptThinDaemonSet(adoptOld, "kubernetes.io/arch: "+runtime.GOARCH)+
		adoptThinDaemonSet("kube-multus-containerd-"+runtime.GOARCH, "kubespray.io/container_manager: containerd"))
	c.Kubectl(t, "label", "node", "w2", "kubespray.io/container_manager=docker")
	adoptAwaitOld(t, c, adoptOld, "multus")
	b := newMultusBench(t, c)
	workloads := b.start(t, "extra@eth1", workers...)
	before := b.adoptSnapshot(t)

	t.Run("check mode shows the takeover and changes nothing", func(t *testing.T) {
		const state = "get nodes,daemonsets,configmaps --all-namespaces --output=custom-columns=:metadata.name,:metadata.labels,:metadata.generation"
		objects := c.Kubectl(t, strings.Fields(state)...)
		c.MustPlaybook(t, "cluster.yml", "--check", "--diff").RequireText(t,
			"DaemonSet kube-system/kube-multus-containerd", "/etc/cni/net.d/00-multus.conf", "type: OnDelete", "delete DaemonSet kube-system/"+adoptOld)
		if diff := cmp.Diff(objects, c.Kubectl(t, strings.Fields(state)...)); diff != "" {
			t.Errorf("the cluster changed:\n%s", diff)
		}
		c.SSH(t, "w1", "test ! -e /etc/pinion/multus.json && grep -q /etc/cni/net.d/multus.d /etc/cni/net.d/00-multus.conf")
	})

	t.Run("Cilium's cni-exclusive is refused", func(t *testing.T) {
		c.Kubectl(t, "--namespace=kube-system", "create", "configmap", "cilium-config", "--from-literal=cni-exclusive=true")
		defer c.Kubectl(t, "--namespace=kube-system", "delete", "configmap", "cilium-config")
		result := c.Playbook(t, "cluster.yml")
		result.RequireText(t, "cni-exclusive is true")
		if result.Status == 0 || c.SSH(t, "w1", "ls /etc/pinion 2>/dev/null; true") != "" {
			t.Errorf("the run ended with %d, and must stop before any change", result.Status)
		}
	})

	scenarioStep(t, "under --limit one node moves", func(t *testing.T) {
		untouched := b.multusPods(t)["w2"][0].UID
		b.churn(t, workers, func() { c.MustPlaybook(t, "cluster.yml", "--limit", "w1") })
		b.requireOwner(t, "kube-multus-containerd", "w1")
		b.requireOwner(t, adoptOld, "cp1", "w2")
		if b.multusPods(t)["w2"][0].UID != untouched {
			t.Error("the old pod on w2 was replaced")
		}
	})

	scenarioStep(t, "the rest move, and no workload restarts", func(t *testing.T) {
		b.churn(t, workers, func() { c.MustPlaybook(t, "cluster.yml").RequireText(t, "kubespray.io/container_manager") })
		b.requireAdopted(t, before, workloads)
	})

	scenarioStep(t, "a feature that the cluster lacks is refused", func(t *testing.T) {
		requireStopped(t, c.Playbook(t, "cluster.yml", "-e", "kube_oidc_auth=true"), "kube_oidc_auth", "runs without it")
	})

	scenarioStep(t, "the way back", func(t *testing.T) {
		b.churn(t, workers, func() { c.MustPlaybook(t, "restore-multus.yml") })
		b.requireOwner(t, adoptOld, nodes...)
		c.MustPlaybook(t, "verify.yml")
		c.SSH(t, "w1", "test ! -e /etc/systemd/system/pinion-multus.path && grep -q /etc/cni/net.d/multus.d /etc/cni/net.d/00-multus.conf")
	})

	t.Run("a Multus that Helm owns is left alone", func(t *testing.T) {
		c.Kubectl(t, "--namespace=kube-system", "annotate", "daemonset", adoptOld, "meta.helm.sh/release-name=networking")
		c.MustPlaybook(t, "cluster.yml").RequireText(t, "belongs to the Helm release networking")
		b.requireOwner(t, adoptOld, nodes...)
		c.SSH(t, "w1", "test ! -e /etc/pinion/multus.json")
		b.requireInterfaces(t, "w1")
	})

	scenarioStep(t, "upstream's thick DaemonSet, which deletes the config as it stops, with the role alone", func(t *testing.T) {
		c.Kubectl(t, "--namespace=kube-system", "delete", "daemonset", adoptOld, "--cascade=foreground")
		c.Apply(t, adoptThickDaemonSet)
		adoptAwaitOld(t, c, "kube-multus-ds", "multus-shim")
		playbook := filepath.Join(t.TempDir(), "own.yml")
		labtest.Must(t, os.WriteFile(playbook, []byte(adoptRoleAlone), 0o600))
		b.churn(t, workers, func() { c.MustPlaybook(t, playbook) })
		b.requireAdopted(t, before, workloads)
	})
}

func adoptAwaitOld(t *testing.T, c *labtest.Cluster, daemonSet, plugin string) {
	t.Helper()
	c.Kubectl(t, "--namespace=kube-system", "rollout", "status", "daemonset/"+daemonSet, "--timeout=3m")
	for _, node := range c.Nodes() {
		labtest.Eventually(t, multusPatience, "the old Multus's config on "+node, func() error {
			_, err := c.TrySSH(node, fmt.Sprintf(`grep -q '"%s"' /etc/cni/net.d/00-multus.conf`, plugin))
			return err
		})
	}
}

// adoptSnapshot holds what adoption must leave alone: every container but Multus's, and the hosts' own parts.
func (b *multusBench) adoptSnapshot(t *testing.T) map[string]string {
	t.Helper()
	snapshot := map[string]string{"definition": b.Kubectl(t, "--namespace="+b.ns, "get", "net-attach-def", "extra", "--output=jsonpath={.metadata.uid} {.metadata.resourceVersion}")}
	pods, err := b.api.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: "app!=multus,name!=multus,!pinion.io/canary"})
	labtest.Must(t, err)
	for _, pod := range pods.Items {
		snapshot[pod.Name] = ""
		for _, status := range pod.Status.ContainerStatuses {
			snapshot[pod.Name] += fmt.Sprint(status.ContainerID, " restarts: ", status.RestartCount)
		}
	}
	for _, node := range b.Nodes() {
		snapshot[node] = b.SSH(t, node, `systemctl show -P MainPID kubelet containerd
			md5sum /etc/cni/net.d/10-* /etc/kubernetes/kubelet-config.yaml /etc/kubernetes/ssl/ca.crt /etc/containerd/config.toml
			stat -c '%n %Y' /usr/local/bin/kubelet /usr/local/bin/containerd /opt/cni/bin/bridge`)
	}
	return snapshot
}

func (b *multusBench) requireAdopted(t *testing.T, before map[string]string, workloads []string) {
	t.Helper()
	b.requireOwner(t, "kube-multus-containerd", b.Nodes()...)
	b.requireLinks(t, "eth0 eth1", workloads...)
	if diff := cmp.Diff(before, b.adoptSnapshot(t)); diff != "" {
		t.Errorf("adoption changed more than Multus:\n%s", diff)
	}
	if sets := b.Kubectl(t, "--namespace=kube-system", "get", "daemonsets", "--output=name"); strings.Count(sets, "multus") != 1 {
		t.Errorf("the DaemonSets are:\n%s", sets)
	}
	for _, node := range b.Nodes() {
		if files := b.SSH(t, node, "cd /etc/cni/net.d && echo *multus*.conf*"); files != "00-multus.conf" {
			t.Errorf("%s has the configs %s", node, files)
		}
	}
	b.MustPlaybook(t, "cluster.yml").RequireUnchanged(t)
}
