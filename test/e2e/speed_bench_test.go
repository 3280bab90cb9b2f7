//go:build bench

package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/test/labtest"
)

const (
	speedRounds = 3
	speedAdded  = "w5"
)

// speedNodes all run containerd, as the floor and Kubespray do.
var speedNodes = []string{"cp1", "w1", "w4"}

// speedTimes holds seconds by the name of what was measured.
type speedTimes map[string][]float64

func (s speedTimes) measure(b *testing.B, name string, do func()) {
	b.Helper()
	start := time.Now()
	do()
	s[name] = append(s[name], time.Since(start).Seconds())
}

func (s speedTimes) median(name string) float64 {
	return slices.Sorted(slices.Values(s[name]))[len(s[name])/2]
}

func (s speedTimes) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for _, name := range slices.Sorted(maps.Keys(s)) {
		b.ReportMetric(s.median(name), name+"-s")
		b.Logf("%-16s %.2f", name, s[name])
	}
}

// BenchmarkSpeed has Pinion and the floor take turns on bare nodes, and reports medians and their ratios.
// With KUBESPRAY set, Kubespray has one turn too.
func BenchmarkSpeed(b *testing.B) {
	times, dir := speedTimes{}, b.TempDir()
	for round := range speedRounds {
		c := speedPinion(b, times)
		if round == 0 {
			floorCapture(b, c, dir)
		}
		speedFloor(b, times, dir)
	}
	defer times.report(b)
	ratios := [][2]string{{"pinion-fresh", "floor-fresh"}, {"pinion-add", "floor-add"}, {"pinion-rerun", "raw"}}
	if os.Getenv("KUBESPRAY") != "" {
		k := newKubespray(b, speedNodes...)
		times.measure(b, "kubespray-fresh", func() {
			k.play(b)
			speedPods(b, k.Cluster, speedNodes...)
		})
		times.measure(b, "kubespray-rerun", func() { b.Logf("Kubespray's rerun: %+v", k.play(b).Recap) })
		ratios = append(ratios, [2]string{"kubespray-fresh", "pinion-fresh"}, [2]string{"kubespray-rerun", "pinion-rerun"})
	}
	for _, pair := range ratios {
		b.ReportMetric(times.median(pair[0])/times.median(pair[1]), pair[0]+"/"+pair[1])
	}
}

func speedPinion(b *testing.B, times speedTimes) *labtest.Cluster {
	c := labtest.Fresh(b, speedNodes...)
	c.SetGroup(lab.IsolatedGroup)
	times.measure(b, "pinion-fresh", func() {
		c.MustPlaybook(b, "cluster.yml")
		speedPods(b, c, speedNodes...)
	})
	speedSettle(b, c)
	times.measure(b, "pinion-rerun", func() { c.Playbook(b, "cluster.yml").RequireUnchanged(b) })
	times.measure(b, "raw", func() {
		if result := c.Run(b, "ansible", "all", "--module-name=raw", "--args=true"); result.Status != 0 {
			b.Fatal(result.Output)
		}
	})
	c.AddNodes(b, speedAdded)
	c.SetGroup(lab.IsolatedGroup)
	times.measure(b, "pinion-add", func() {
		c.MustPlaybook(b, "scale.yml", "--limit", speedAdded)
		speedPods(b, c, speedAdded)
	})
	return c
}

func speedFloor(b *testing.B, times speedTimes, dir string) {
	c := labtest.Fresh(b, speedNodes...)
	times.measure(b, "floor-fresh", func() {
		floorRun(b, c, "floor.sh", dir, append([]string{"build"}, speedNodes...)...)
		c.FetchKubeconfig(b, "cp1")
		speedPods(b, c, speedNodes...)
	})
	speedSettle(b, c)
	c.AddNodes(b, speedAdded)
	times.measure(b, "floor-add", func() {
		floorRun(b, c, "floor.sh", dir, "join", "cp1", speedAdded)
		speedPods(b, c, speedAdded)
	})
}

// speedSettle lets the cluster's own start-up leave the CPUs before the next measurement.
func speedSettle(b *testing.B, c *labtest.Cluster) {
	c.Kubectl(b, "wait", "nodes", "--all", "--for=condition=Ready", "--timeout=2m")
	time.Sleep(3 * time.Second)
}

// speedPods is the common finishing line: on each node a pod runs, which ends at once if it lacks its second interface.
func speedPods(b *testing.B, c *labtest.Cluster, nodes ...string) {
	b.Helper()
	manifests := []string{`{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition, metadata: {name: extra}, spec: {config: '{"cniVersion": "0.3.1", "type": "bridge", "bridge": "br-extra", "ipam": {}}'}}`}
	for _, node := range nodes {
		manifests = append(manifests, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {k8s.v1.cni.cncf.io/networks: extra}},
  spec: {nodeName: %[1]s, tolerations: [{operator: Exists}], containers: [{name: main, image: %q, command: [sh, -c, "grep -q net1: /proc/net/dev && exec sleep 1d"]}]}}`, node, c.Image))
	}
	c.Apply(b, "---\n"+strings.Join(manifests, "\n---\n"), "--validate=false")
	c.Kubectl(b, "wait", "pods", "--all", "--for=condition=ContainersReady", "--timeout=3m")
}

// BenchmarkReruns measures a run with nothing to change on 3 and on 12 nodes.
func BenchmarkReruns(b *testing.B) {
	c, times := labtest.Fresh(b, speedNodes...), speedTimes{}
	for _, added := range [][]string{nil, strings.Fields("w5 w6 w7 w8 w9 w10 w11 w12 w13")} {
		if added != nil {
			c.AddNodes(b, added...)
		}
		c.SetGroup(lab.IsolatedGroup)
		c.MustPlaybook(b, "cluster.yml")
		speedSettle(b, c)
		name := fmt.Sprint("nodes=", len(c.Nodes()))
		for range speedRounds {
			run := c.StartPlaybook(b, "cluster.yml")
			b.ReportMetric(run.PeakMiB(), name+"-MiB")
			result := run.Wait(b)
			result.RequireUnchanged(b)
			times[name] = append(times[name], result.Elapsed.Seconds())
		}
	}
	times.report(b)
}

// BenchmarkUpgrade has Pinion and a script each upgrade three control planes and three workers, which Pinion has built.
func BenchmarkUpgrade(b *testing.B) {
	times, dir := speedTimes{}, b.TempDir()
	upgrade := func(name string, do func(*labtest.Cluster)) *labtest.Cluster {
		c := labtest.FreshWith(b, []string{parts.ExtraKubernetes133}, "cp1", "cp2", "cp3", "w1", "w4", "w5")
		c.SetGroup(lab.IsolatedGroup)
		c.MustPlaybook(b, "cluster.yml", "--extra-vars=kube_version="+parts.PreviousKubeVersion)
		speedSettle(b, c)
		times.measure(b, name, func() {
			do(c)
			c.Kubectl(b, "rollout", "status", "--namespace=kube-system", "daemonset/kube-proxy", "--timeout=5m")
			speedPods(b, c, c.Nodes()...)
		})
		return c
	}
	defer times.report(b)
	floorCaptureUpgrade(b, upgrade("pinion", func(c *labtest.Cluster) {
		run := c.StartPlaybook(b, "upgrade-cluster.yml")
		b.ReportMetric(run.LongestSilence().Seconds(), "silence-s")
		if result := run.Wait(b); result.Status != 0 {
			b.Fatal(result.Output)
		}
	}), dir)
	upgrade("floor", func(c *labtest.Cluster) {
		floorRun(b, c, "upgrade.sh", dir, append([]string{parts.PreviousKubeVersion, parts.KubeVersion}, c.Nodes()...)...)
	})
	b.ReportMetric(times.median("pinion")/times.median("floor"), "pinion/floor")
}
