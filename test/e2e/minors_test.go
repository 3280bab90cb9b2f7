//go:build lifecycle

package e2e

import (
	"slices"
	"strings"
	"testing"

	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
	"pinion/test/labtest"
)

// minorsRequireKubeadmsImages compares the catalogue with what that kubeadm would choose.
func minorsRequireKubeadmsImages(t *testing.T, c *labtest.Cluster, version string) {
	t.Helper()
	known := catalog.Node{KubeVersion: version, ControlPlane: true, ProxyMode: "iptables"}.UpstreamImages()
	listed := strings.Fields(c.SSH(t, "cp1", "kubeadm config images list --kubernetes-version "+version))
	if slices.Sort(known); !slices.Equal(known, slices.Sorted(slices.Values(listed))) {
		t.Errorf("kubeadm has %q, and the catalogue %q", listed, known)
	}
}

func TestAClusterGoesThroughEveryMinorVersion(t *testing.T) {
	later := parts.LaterKubeVersions
	extras := []string{parts.ExtraLaterEtcd}
	for _, version := range later {
		extras = append(extras, parts.ExtraKubernetes(version))
	}
	c := labtest.FreshWith(t, extras, "cp1", "w1", "w2")
	c.MustPlaybook(t, "cluster.yml")
	c.Apply(t, clusterBridge+"---"+clusterWorkload(c, "w1")+"---"+clusterWorkload(c, "w2"))
	require := func(t *testing.T, version, etcd string) {
		t.Helper()
		if got := c.Kubectl(t, "get", "nodes", "--output=jsonpath={.items[*].status.nodeInfo.kubeletVersion}"); got != strings.TrimSpace(strings.Repeat("v"+version+" ", 3)) {
			t.Errorf("the kubelets run %s", got)
		}
		// The second number is the one that the members have agreed on.
		got := c.Kubectl(t, "exec", "--namespace=kube-system", "etcd-cp1", "--", "wget", "-qO-", "http://127.0.0.1:2381/metrics")
		labtest.Result{Output: got}.RequireText(t, `server_version="`+etcd+`"} 1`, `cluster_version="`+etcd[:3]+`"} 1`)
		clusterCheckWorkload(t, c, "default", "w1")
		clusterCheckWorkload(t, c, "default", "w2")
		minorsRequireKubeadmsImages(t, c, version)
	}

	scenarioStep(t, "with no version set, an upgrade keeps the minor version and an etcd that cannot go on", func(t *testing.T) {
		c.SetVars("all", labtest.Vars{"kube_version": nil, "etcd_image_tag": nil})
		result := c.Playbook(t, "upgrade-cluster.yml")
		result.RequireUnchanged(t)
		result.RequireText(t, "etcd stays at 3.5.16-0", "3.5.26")
		clusterRequireRefusal(t, c.Playbook(t, "upgrade-cluster.yml", "-e", "etcd_image_tag="+parts.LaterEtcd[1]+"-0"), "etcd_image_tag", "3.5.26")
		require(t, parts.KubeVersion, "3.5.16")
	})
	if c.SSH(t, "cp1", "stat -fc %T /sys/fs/cgroup") != "cgroup2fs" {
		clusterRequireRefusal(t, c.Playbook(t, "upgrade-cluster.yml", "-e", "kube_version="+later[0]), "kubelet_fail_cgroup_v1", "cgroup v1")
		c.SetVars("all", labtest.Vars{"kubelet_fail_cgroup_v1": false})
	}
	for i, etcd := range []string{parts.LaterEtcd[0], parts.LaterEtcd[1], "3.7.0"} {
		scenarioStep(t, later[i], func(t *testing.T) {
			if c.SetVars("all", labtest.Vars{"kube_version": later[i], "etcd_image_tag": nil}); i < len(parts.LaterEtcd) {
				c.SetVars("all", labtest.Vars{"etcd_image_tag": etcd + "-0"})
			}
			c.MustPlaybook(t, "upgrade-cluster.yml")
			require(t, later[i], etcd)
		})
	}
	c.SetVars("all", labtest.Vars{"kube_version": nil})
	c.Playbook(t, "cluster.yml").RequireUnchanged(t)
}

func TestTheFirstReleasesBackupBuildsItsOwnVersion(t *testing.T) {
	c := labtest.Fresh(t, "cp1")
	c.SetGroup("kube_node", "cp1")
	released := c.At(t, labtest.FirstRelease)
	released.MustPlaybook(t, "cluster.yml")
	c.Kubectl(t, "create", "configmap", "saved")
	file := backupTake(t, released, t.TempDir())
	c.Wipe(t, "cp1")

	// Each of these would give a new cluster something else.
	c.SetVars("all", labtest.Vars{"kube_version": nil, "enable_network_policy": nil, "calico_mtu": 1400})
	c.MustPlaybook(t, "cluster.yml", "-e", "backup_file="+file)
	c.Kubectl(t, "get", "configmap", "saved")
	if got := c.Kubectl(t, "get", "node", "cp1", "--output=jsonpath={.status.nodeInfo.kubeletVersion}"); got != "v"+parts.KubeVersion || parts.KubeVersion == parts.DefaultKubeVersion {
		t.Errorf("the node runs %s, and a new one would %s", got, parts.DefaultKubeVersion)
	}
	if sets := c.Kubectl(t, "get", "daemonsets", "--all-namespaces", "--output=name"); !strings.Contains(sets, "flannel") || strings.Contains(sets, "calico") || strings.Contains(sets, "policies") {
		t.Errorf("the DaemonSets are:\n%s", sets)
	}
	if timers := c.SSH(t, "cp1", "systemctl list-timers --no-legend 'pinion-*'"); timers != "" {
		t.Errorf("the host has the timers:\n%s", timers)
	}
	clusterCheckPlainPod(t, c, "default", "cp1", "cp1")
}
