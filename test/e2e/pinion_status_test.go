//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pinion/internal/lab"
	"pinion/pkg/base/names"
	"pinion/pkg/cli/doctor"
	"pinion/pkg/cli/status"
	"pinion/pkg/network/multus"
	"pinion/test/labtest"
)

// TestStatusOfASoundCluster compares what pinion says with the inventory, the nodes and the pods themselves.
func TestStatusOfASoundCluster(t *testing.T) {
	c := labtest.Shared(t)
	isolated := c.Inventory.Groups[lab.IsolatedGroup]
	if len(isolated) == 0 {
		t.Skip("this machine has one physical core, so no lab node can isolate one")
	}
	namespace, node := c.Namespace(t), isolated[0]
	c.Apply(t, multusNetwork+doctorPod(c, "router", node, "extra@eth1", names.ExclusiveCores+": 1", ""), "--namespace="+namespace)
	c.Kubectl(t, "--namespace="+namespace, "wait", "pod/router", "--for=condition=Ready", "--timeout=90s")

	t.Run("the map", func(t *testing.T) { doctorCheckMap(t, c, node, namespace, "router", "b", "a") })
	t.Run("a pod's networks", func(t *testing.T) {
		pods := doctorStatus(t, c, node).Nodes[0].Pods
		networks := pods[slices.IndexFunc(pods, func(p status.Pod) bool { return p.Namespace == namespace })].Networks
		if len(networks) != 2 || networks[1].Name != namespace+"/extra" {
			t.Fatalf("got %+v", networks)
		}
		for _, n := range networks {
			if links := c.Exec(t, namespace, "router", "ip addr show "+n.Interface); !strings.Contains(links, "inet "+n.IPs[0]+"/") {
				t.Errorf("status has %+v, and the pod has:\n%s", n, links)
			}
		}
	})
	t.Run("the table", func(t *testing.T) { doctorCheckTable(t, c, node) })
	t.Run("doctor finds nothing", func(t *testing.T) {
		doctorAwaitNothing(t, c)
		text, _ := doctorRun(t, c, "doctor")
		t.Log("\n" + text)
	})
	t.Run("the viewer's role is enough, and less is reported", func(t *testing.T) {
		role := filepath.Join(labtest.Root(t), "examples", "viewer-role.yaml")
		c.Kubectl(t, "apply", "--filename="+role)
		defer c.Kubectl(t, "delete", "--filename="+role)
		c.Kubectl(t, "create", "clusterrolebinding", namespace, "--clusterrole=pinion-viewer", "--user=viewer")
		defer c.Kubectl(t, "delete", "clusterrolebinding", namespace)
		doctorAwaitNothing(t, c, "--as=viewer")
		c.Kubectl(t, "patch", "clusterrole", "pinion-viewer", "--type=json", `--patch=[{"op": "remove", "path": "/rules/1"}]`)
		labtest.Eventually(t, doctorWait, "doctor to miss the DaemonSets", func() error {
			r, found := doctorFindings(t, c, func(doctor.Finding) bool { return true }, "--as=viewer")
			if found != nil || len(r.NotChecked) != 1 || !strings.Contains(r.NotChecked[0].Reason, "daemonsets.apps is forbidden") {
				return fmt.Errorf("%+v", r)
			}
			return nil
		})
	})
	t.Run("kubectl pinion", func(t *testing.T) {
		dir := t.TempDir()
		for _, name := range []string{"kubectl-pinion", "kubectl_complete-pinion"} {
			if err := os.Symlink(labtest.Binary(t, "pinion"), filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
		out := c.Run(t, "sh", "-c", `PATH=$0:$PATH; kubectl pinion status && kubectl __complete pinion status cp`, dir).Output
		if !strings.HasPrefix(out, "NODE") || !strings.Contains(out, "\ncp1\n:4\n") {
			t.Errorf("got\n%s", out)
		}
	})
}

// doctorCheckTable wants one core held on busy, and none elsewhere.
func doctorCheckTable(t *testing.T, c *labtest.Cluster, busy string) {
	text, _ := doctorRun(t, c, "status")
	t.Log("\n" + text)
	nodes := doctorStatus(t, c).Nodes
	if len(nodes) != len(c.Nodes()) {
		t.Errorf("%d rows for %v", len(nodes), c.Nodes())
	}
	for _, n := range nodes {
		in := func(group string) bool { return slices.Contains(c.Inventory.Groups[group], n.Name) }
		engine, program, pools := names.Containerd, "containerd", "off - -"
		if in(lab.DockerGroup) {
			engine, program = names.Docker, "dockerd"
		} else if in(lab.CRIOGroup) {
			engine, program = names.CRIO, "crio"
		}
		if n.Name == busy {
			pools = "cpuset 1 0"
		} else if in(lab.IsolatedGroup) {
			pools = "cpuset 0 1"
		}
		want := fmt.Sprintf(" %s %s %s %[2]s ok %[4]s ", n.Name, engine, n.Engine.Version, pools)
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) || n.Multus.Pods[0].DaemonSet != multus.DaemonSetName(engine) || len(n.Pending) > 0 {
			t.Errorf("want the row%s, got %+v", want, n)
		}
		if version := c.SSH(t, n.Name, program+" --version"); n.Engine.Version == "" || !strings.Contains(version, n.Engine.Version) {
			t.Errorf("%s has %s, and status says %s", n.Name, version, n.Engine.Version)
		}
	}
}
