package labtest

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"pinion/internal/lab"
	"pinion/internal/lab/fault"
	"pinion/internal/lab/parts"
	"pinion/pkg/config/catalog"
)

// Vars are Ansible variables.
type Vars = lab.Vars

// Cluster is some lab nodes and a test's own inventory of them.
type Cluster struct {
	// Inventory is written to InventoryDir before each playbook or Run.
	Inventory    *lab.Inventory
	InventoryDir string
	// Kubeconfig is what Kubectl uses. It starts as the file that cluster.yml writes for this inventory.
	Kubeconfig string
	// Image names a busybox image.
	Image string
	// Parts describes what the mirror and the registry serve.
	Parts parts.Set
	// Env has extra NAME=value entries for playbooks and Run. They win over the lab's.
	Env []string

	lab   *lab.Lab
	root  string
	nodes []string
}

// Fresh returns these nodes, bare, or the default ones if none are named. Any other node is stopped.
func Fresh(t testing.TB, nodes ...string) *Cluster {
	t.Helper()
	return FreshWith(t, nil, nodes...)
}

// FreshWith is Fresh in a lab that also serves these extras, such as parts.ExtraKubernetes133.
func FreshWith(t testing.TB, extras []string, nodes ...string) *Cluster {
	t.Helper()
	l, before := open(t), current(t)
	forgetShared(t, l)
	if len(nodes) == 0 && len(before.Nodes) > 0 {
		nodes = lab.DefaultNodes(before.Supplies.Parts.CRIO || os.Getenv("CRIO_BUNDLE") != "")
	}
	if others := slices.DeleteFunc(before.Running(), func(n string) bool { return slices.Contains(nodes, n) }); len(others) > 0 {
		Must(t, l.Do(context.Background(), lab.NodeRequest{Action: lab.Stop, Nodes: others}))
	}
	makeBare(t, l, nodes, extras)
	return newCluster(t, l, current(t).Running())
}

// makeBare wipes those of the nodes that exist, and creates the rest.
func makeBare(t testing.TB, l *lab.Lab, nodes, extras []string) {
	t.Helper()
	var used []string
	for _, node := range current(t).Nodes {
		if slices.Contains(nodes, node.Name) {
			used = append(used, node.Name)
		}
	}
	if len(used) > 0 {
		Must(t, l.Do(context.Background(), lab.NodeRequest{Action: lab.Wipe, Nodes: used}))
	}
	up(t, nodes, extras)
}

func newCluster(t testing.TB, l *lab.Lab, names []string) *Cluster {
	t.Helper()
	nodes, err := lab.ParseNodes(names...)
	Must(t, err)
	// Under the lab's state, the inventory is there to look at for as long as the lab is.
	dir, err := os.MkdirTemp(l.StateDir, "test-")
	Must(t, err)
	supplies := current(t).Supplies
	c := &Cluster{
		Inventory: l.Inventory(supplies, nodes), InventoryDir: dir, Kubeconfig: lab.Kubeconfig(dir),
		Image: supplies.Image(), Parts: supplies.Parts,
		lab: l, root: Root(t), nodes: names,
	}
	// This makes "pinion-lab run kubectl" reach the latest test's cluster.
	artifacts := filepath.Dir(lab.Kubeconfig(l.InventoryDir()))
	Must(t, os.RemoveAll(artifacts))
	Must(t, os.Symlink(filepath.Dir(c.Kubeconfig), artifacts))
	c.ClearFaults(t)
	t.Cleanup(func() {
		if t.Failed() {
			c.Dump(t)
		}
	})
	return c
}

// Nodes names the test's nodes, in the inventory or not.
func (c *Cluster) Nodes() []string { return slices.Clone(c.nodes) }

// Workers names the hosts in kube_node.
func (c *Cluster) Workers() []string { return slices.Clone(c.Inventory.Groups["kube_node"]) }

// Address is a node's IP address.
func Address(t testing.TB, node string) string {
	t.Helper()
	nodes, err := lab.ParseNodes(node)
	Must(t, err)
	return nodes[0].Address()
}

// Address6 is its IPv6 address.
func Address6(t testing.TB, node string) string {
	t.Helper()
	nodes, err := lab.ParseNodes(node)
	Must(t, err)
	return nodes[0].Address6()
}

// File is the release file of a component that the mirror serves.
func (c *Cluster) File(component string) catalog.File {
	variable := catalog.Named(component).VersionVariable
	return catalog.File{Component: component, Version: fmt.Sprint(c.Parts.Vars[variable]), Arch: runtime.GOARCH}
}

// SetVars sets variables of a group, or of "all". A nil value removes the variable.
func (c *Cluster) SetVars(group string, vars Vars) { merge(c.Inventory.GroupVars, group, vars) }

// SetHostVars sets variables of one host, which win over any group's. A nil value removes the variable.
func (c *Cluster) SetHostVars(host string, vars Vars) { merge(c.Inventory.HostVars, host, vars) }

func merge(all map[string]Vars, name string, vars Vars) {
	if all[name] == nil {
		all[name] = Vars{}
	}
	maps.Copy(all[name], vars)
	maps.DeleteFunc(all[name], func(_ string, value any) bool { return value == nil })
}

// SetGroup makes these hosts a group's only members.
func (c *Cluster) SetGroup(group string, hosts ...string) { c.Inventory.Groups[group] = hosts }

// RemoveHost takes a host out of the inventory. The node goes on running.
func (c *Cluster) RemoveHost(host string) {
	delete(c.Inventory.HostVars, host)
	for group, hosts := range c.Inventory.Groups {
		c.Inventory.Groups[group] = slices.DeleteFunc(slices.Clone(hosts), func(h string) bool { return h == host })
	}
}

// AddNodes brings up bare nodes, wiping any that exist, and puts them last in their usual groups.
func (c *Cluster) AddNodes(t testing.TB, names ...string) {
	t.Helper()
	forgetShared(t, c.lab)
	makeBare(t, c.lab, names, nil)
	nodes, err := lab.ParseNodes(names...)
	Must(t, err)
	for _, name := range names {
		c.RemoveHost(name)
		if !slices.Contains(c.nodes, name) {
			c.nodes = append(c.nodes, name)
		}
	}
	added := c.lab.Inventory(current(t).Supplies, nodes)
	maps.Copy(c.Inventory.HostVars, added.HostVars)
	for group, hosts := range added.Groups {
		c.Inventory.Groups[group] = append(c.Inventory.Groups[group], hosts...)
	}
}

// AddExtras makes the running lab serve more parts, and gives the inventory their checksums.
func (c *Cluster) AddExtras(t testing.TB, extras ...string) {
	t.Helper()
	up(t, current(t).Running(), extras)
	c.Parts = current(t).Supplies.Parts
	c.SetVars("all", Vars{"file_checksums": c.Parts.Vars["file_checksums"]})
}

// SetFault makes the mirror or the registry misbehave until ClearFaults or the end of the test.
func (c *Cluster) SetFault(t testing.TB, f fault.Fault) {
	t.Helper()
	Must(t, c.lab.SetFault(context.Background(), f))
	t.Cleanup(func() { c.ClearFaults(t) })
}

// ClearFaults makes the mirror and the registry healthy.
func (c *Cluster) ClearFaults(t testing.TB) {
	t.Helper()
	for _, target := range []fault.Target{fault.Mirror, fault.Registry} {
		Must(t, c.lab.SetFault(context.Background(), fault.Fault{Target: target, Mode: fault.None}))
	}
}

// Requests returns the requests that reach the mirror and the registry while do runs.
func (c *Cluster) Requests(t testing.TB, do func()) []fault.Request {
	t.Helper()
	before, err := fault.ReadLog(c.lab.RequestLog())
	Must(t, err)
	do()
	after, err := fault.ReadLog(c.lab.RequestLog())
	Must(t, err)
	return after[len(before):]
}
