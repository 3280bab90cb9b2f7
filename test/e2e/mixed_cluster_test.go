//go:build lab

package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/test/labtest"
)

func TestMixedCluster(t *testing.T) {
	c := labtest.Shared(t)
	workers := c.Workers()

	t.Run("each node is labelled with its engine and has that engine's Multus", func(t *testing.T) {
		engines := map[string]string{"cp1": "containerd", "w1": "containerd", "w2": "docker", "w3": "crio"}
		sets := clusterMultus(t, c)
		for _, node := range c.Nodes() {
			clusterRequireEngine(t, c, node, engines[node])
			run := "no /run mount"
			pod := sets["kube-multus-"+engines[node]].Spec.Template.Spec
			if len(pod.Containers) == 0 {
				t.Fatalf("no DaemonSet for %s", engines[node])
			}
			for _, volume := range pod.Volumes {
				for _, mount := range pod.Containers[0].VolumeMounts {
					if mount.Name == volume.Name && volume.HostPath != nil && volume.HostPath.Path == "/run" && mount.MountPropagation != nil {
						run = "/run " + string(*mount.MountPropagation)
					}
				}
			}
			if (run == "/run HostToContainer") != (engines[node] == "crio") {
				t.Errorf("%s (%s) has %s", node, engines[node], run)
			}
			t.Logf("%s: kube-multus-%s, %s", node, engines[node], run)
		}
	})

	t.Run("workers reach the API through their own proxy", func(t *testing.T) {
		for _, node := range workers {
			c.SSH(t, node, "grep -x '    server: https://127.0.0.1:6444' /etc/kubernetes/kubelet.conf")
		}
	})

	t.Run("pods get their interfaces and cores on every worker", func(t *testing.T) {
		ns := c.Namespace(t)
		c.Apply(t, clusterBridge, "-n", ns)
		for i, node := range workers {
			t.Run(node, func(t *testing.T) {
				t.Parallel()
				c.Apply(t, clusterWorkload(c, node), "-n", ns)
				clusterCheckPlainPod(t, c, ns, node, workers[(i+1)%len(workers)])
				clusterCheckWorkload(t, c, ns, node)
			})
		}
	})

	t.Run("the control plane claims no isolation", func(t *testing.T) {
		node := labtest.Get[corev1.Node](t, c, "node", "cp1")
		_, labelled := node.Labels[names.IsolationLabel]
		if _, offered := node.Status.Capacity[names.ExclusiveCores]; labelled || offered {
			t.Errorf("labels %v, capacity %v", node.Labels, node.Status.Capacity)
		}
		if _, err := c.TrySSH("cp1", "test -e /usr/local/bin/pinion-agent"); err == nil {
			t.Error("the agent is installed")
		}
	})

	t.Run("a second run changes and downloads nothing", func(t *testing.T) {
		if requests := c.Requests(t, func() { c.Playbook(t, "cluster.yml").RequireUnchanged(t) }); len(requests) > 0 {
			t.Errorf("the run asked the mirror for %v", requests)
		}
	})

	t.Run("check mode shows a changed variable and changes nothing", func(t *testing.T) {
		const dirs = "/etc /usr/local /opt /var/lib/pinion"
		state := func() []string {
			objects := c.Kubectl(t, "get", "nodes,daemonsets", "-A", "-o", `jsonpath={range .items[*]}{.metadata.name} {.metadata.generation} {.metadata.labels} {.spec.taints}{"\n"}{end}`)
			return append(clusterFiles(t, c, "w1", dirs), strings.Split(objects, "\n")...)
		}
		before := state()
		c.Playbook(t, "cluster.yml", "--check", "--diff").RequireUnchanged(t)
		result := c.MustPlaybook(t, "cluster.yml", "--check", "--diff", "-e", `{"kubelet_max_pods": 77, "node_labels": {"rack": "r1"}, "flannel_backend_type": "host-gw"}`)
		for _, line := range []string{"-maxPods: 110", "+maxPods: 77", "+label rack=r1", "host-gw"} {
			if !strings.Contains(result.Output, line) {
				t.Errorf("the diff lacks %q:\n%s", line, result.Output)
			}
		}
		if changed := clusterDifference(before, state()); len(changed) > 0 {
			t.Errorf("check mode changed:\n%s", strings.Join(changed, "\n"))
		}
	})

	t.Run("labels and taints follow the inventory", func(t *testing.T) {
		c.Kubectl(t, "label", "node", "w1", "--overwrite", "mine=kept")
		c.SetHostVars("w1", labtest.Vars{"node_labels": map[string]string{"rack": "r1"}, "node_taints": []string{"telco=yes:PreferNoSchedule"}})
		c.MustPlaybook(t, "cluster.yml", "--limit", "w1")
		if node := labtest.Get[corev1.Node](t, c, "node", "w1"); node.Labels["rack"] != "r1" || len(node.Spec.Taints) != 1 || node.Spec.Taints[0].ToString() != "telco=yes:PreferNoSchedule" {
			t.Errorf("labels %v, taints %v", node.Labels, node.Spec.Taints)
		}
		c.SetHostVars("w1", labtest.Vars{"node_labels": nil, "node_taints": nil})
		c.MustPlaybook(t, "cluster.yml", "--limit", "w1")
		if node := labtest.Get[corev1.Node](t, c, "node", "w1"); node.Labels["rack"] != "" || node.Labels["mine"] != "kept" || len(node.Spec.Taints) != 0 {
			t.Errorf("labels %v, taints %v", node.Labels, node.Spec.Taints)
		}
	})
}
