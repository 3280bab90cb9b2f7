//go:build drills

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

// drillNew is the worker that the drills add, time after time.
const drillNew = "w4"

var drillScale = []string{"scale.yml", "--limit", drillNew}

// drills holds what undisturbed runs gave, and the table so far.
type drills struct {
	*labtest.Cluster
	seed uint64
	// installed and scaled are the states with two and three nodes.
	installed, scaled      []string
	installTime, scaleTime time.Duration
	rows                   []string
}

// drill is one fault. disturb causes it, lets a run meet it, lifts it, and says what happened.
type drill struct {
	name    string
	disturb func(*testing.T) string
}

// TestDrills disturbs a run in one way at a time, and wants one rerun to end where an undisturbed run does.
// DRILL_SEED chooses the points at which runs are killed.
func TestDrills(t *testing.T) {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("DRILL_SEED"), "1"), 10, 64)
	if err != nil {
		t.Fatalf("DRILL_SEED must be a whole number: %v", err)
	}
	d := &drills{seed: seed, Cluster: labtest.FreshWith(t, []string{parts.ExtraKubernetes133, parts.ExtraWhereabouts}, "cp1", "w1")}
	defer d.printTable()
	d.installTime = d.MustPlaybook(t, "cluster.yml").Elapsed
	d.installed = drillReference(t, d.Cluster)
	d.Apply(t, clusterBridge+"---"+clusterWorkload(d.Cluster, "w1"), "-n", "default")
	d.AddNodes(t, drillNew)
	d.scaleTime = d.MustPlaybook(t, drillScale[0], drillScale[1:]...).Elapsed
	d.scaled = drillReference(t, d.Cluster)

	t.Run("cluster", d.onTheCluster)
	t.Run("scale", d.onScale)
	t.Run("power", d.onPower) // This leaves whereabouts on the nodes, so it is the last on this cluster.
	t.Run("install", d.onInstall)
	t.Run("upgrade", d.onUpgrade)
}

// row runs one drill, whose body returns the table's middle columns.
func (d *drills) row(t *testing.T, name string, body func(t *testing.T, saw *string, rerun *time.Duration)) {
	group := t.Name()[strings.LastIndex(t.Name(), "/")+1:]
	t.Run(name, func(t *testing.T) {
		saw, rerun := "-", time.Duration(0)
		defer func() {
			verdict, took := "passed", "none"
			if t.Failed() {
				verdict = "FAILED"
				d.Dump(t)
			}
			if rerun > 0 {
				took = rerun.Round(time.Second).String()
			}
			d.rows = append(d.rows, strings.Join([]string{group + ": " + name, saw, took, verdict}, "\t"))
		}()
		body(t, &saw, &rerun)
	})
}

func (d *drills) printTable() {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "\nDRILL (seed %d)\tWHAT HAPPENED\tRERUN\tRESULT\n%s\n\n", d.seed, strings.Join(d.rows, "\n"))
	_ = table.Flush()
}

// workload identifies the containers of the pod on w1, which no drill but a loss of power may touch.
func (d *drills) workload(t *testing.T) string {
	clusterPod(t, d.Cluster, "default", "work=w1")
	return d.Kubectl(t, "get", "pods", "--selector=work=w1", "--output=jsonpath={..containerID} {..restartCount}")
}

// beside runs drills beside the workload, each followed by one rerun of the playbook.
func (d *drills) beside(t *testing.T, prepare func(*testing.T), playbook []string, list []drill) {
	for _, each := range list {
		d.row(t, each.name, func(t *testing.T, saw *string, rerun *time.Duration) {
			before := d.workload(t)
			prepare(t)
			*saw = each.disturb(t)
			drillRequireWholeFiles(t, d.Cluster, []string{drillNew}, d.scaled)
			*rerun = d.MustPlaybook(t, playbook[0], playbook[1:]...).Elapsed
			drillRequireState(t, d.Cluster, d.scaled, "")
			if after := d.workload(t); after != before {
				t.Errorf("the workload's containers were %s, and are %s", before, after)
			}
		})
	}
}

func (d *drills) onScale(t *testing.T) {
	list := d.hostFaults()
	for point := range 3 {
		list = append(list, drill{fmt.Sprint("kill ", point+1), func(t *testing.T) string {
			return d.kill(t, d.point(4+point, point, 3, d.scaleTime), []string{drillNew, "cp1"}, drillScale...)
		}})
	}
	d.beside(t, func(t *testing.T) {
		d.Wipe(t, drillNew)
		d.Kubectl(t, "delete", "node", drillNew, "--ignore-not-found")
		d.Kubectl(t, "delete", "pods", "--all-namespaces", "--field-selector=spec.nodeName="+drillNew, "--force")
	}, drillScale, list)
}

func (d *drills) onInstall(t *testing.T) {
	for point := range 4 {
		d.row(t, fmt.Sprint("kill ", point+1), func(t *testing.T, saw *string, rerun *time.Duration) {
			d.Cluster = labtest.Fresh(t, "cp1", "w1")
			*saw = d.kill(t, d.point(point, point, 4, d.installTime), d.Nodes(), "cluster.yml")
			drillRequireWholeFiles(t, d.Cluster, d.Nodes(), d.installed)
			*rerun = d.MustPlaybook(t, "cluster.yml").Elapsed
			drillRequireState(t, d.Cluster, d.installed, "")
		})
	}
}

// onUpgrade kills each node's upgrade once. A drain moves pods, so here the workload is a Service that must always answer.
// The state to reach is that of a cluster that was built at the new version.
func (d *drills) onUpgrade(t *testing.T) {
	d.Cluster = labtest.Fresh(t, "cp1", "w1", drillNew)
	d.MustPlaybook(t, "cluster.yml", "--extra-vars=kube_version="+upgradeFrom)
	versions := slices.Concat(drillReference(t, d.Cluster), d.scaled)
	callers := startCallers(t, d.Cluster, "cp1")
	for point, node := range d.Nodes() {
		d.row(t, "kill on "+node, func(t *testing.T, saw *string, rerun *time.Duration) {
			// kubeadm replaces four static pods on a control plane, which takes longer than an installation.
			span, compared := d.scaleTime, node+" "
			if node == "cp1" {
				span = 2 * d.installTime
			}
			*saw = d.kill(t, d.point(7+point, 0, 1, span), []string{node, "cp1"}, "upgrade-cluster.yml", "--limit", node)
			drillRequireWholeFiles(t, d.Cluster, []string{node}, versions)
			*rerun = d.MustPlaybook(t, "upgrade-cluster.yml", "--limit", node).Elapsed
			if node == drillNew {
				compared = ""
				callers.requireNoLoss(t)
			}
			drillRequireState(t, d.Cluster, d.scaled, compared)
		})
	}
}
