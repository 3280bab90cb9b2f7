//go:build drills

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pinion/test/labtest"
)

const drillOutOfService = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"

// drillOnNewWorker is a pinned StatefulSet and a plain pod, each with a whereabouts address.
const drillOnNewWorker = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: poller}
spec:
  selector: {matchLabels: {app: poller}}
  template:
    metadata: {labels: {app: poller}, annotations: {k8s.v1.cni.cncf.io/networks: lan@eth1}}
    spec:
      nodeSelector: {kubernetes.io/hostname: %[1]s}
      terminationGracePeriodSeconds: 0
      containers: [{name: main, image: "%[2]s", command: [sleep, 1d], resources: {limits: {pinion.io/exclusive-cores: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: plain, labels: {app: plain}, annotations: {k8s.v1.cni.cncf.io/networks: lan@eth1}}
spec:
  nodeSelector: {kubernetes.io/hostname: %[1]s}
  terminationGracePeriodSeconds: 0
  containers: [{name: main, image: "%[2]s", command: [sleep, 1d]}]
`

func (d *drills) onPower(t *testing.T) {
	d.SetVars("all", labtest.Vars{"whereabouts_reconcile_schedule": "* * * * *", "multus_networks": []labtest.Vars{{
		"name": "lan", "type": "macvlan", "master": "eth0", "ipam": labtest.Vars{"type": "whereabouts", "range": "198.18.0.0/24"},
	}}})
	d.MustPlaybook(t, "cluster.yml")
	reference := drillReference(t, d.Cluster)
	d.Apply(t, fmt.Sprintf(drillOnNewWorker, drillNew, d.Image))
	clusterPod(t, d.Cluster, "default", "app=plain")
	d.requirePoller(t)

	// These are the steps of docs/recovery.md.
	d.row(t, "one worker stays down", func(t *testing.T, saw *string, rerun *time.Duration) {
		before, start := d.workload(t), time.Now()
		if held := d.addresses(t); held != 2 {
			t.Fatalf("the pool holds %d addresses for two pods", held)
		}
		d.Stop(t, drillNew)
		d.Kubectl(t, "wait", "node/"+drillNew, "--for=condition=Ready=Unknown", "--timeout=3m")
		d.Kubectl(t, "taint", "node", drillNew, drillOutOfService)
		labtest.Eventually(t, 4*time.Minute, "the addresses to be freed", func() error {
			if held := d.addresses(t); held > 0 {
				return fmt.Errorf("%d are held", held)
			}
			return nil
		})
		*saw = fmt.Sprintf("addresses free after %.0f s; the StatefulSet came back pinned", time.Since(start).Seconds())
		d.Start(t, drillNew)
		d.Kubectl(t, "wait", "node/"+drillNew, "--for=condition=Ready", "--timeout=3m")
		d.Kubectl(t, "taint", "node", drillNew, drillOutOfService+"-")
		d.requirePoller(t)
		*rerun = d.MustPlaybook(t, "cluster.yml").Elapsed
		drillRequireState(t, d.Cluster, reference, "")
		if after := d.workload(t); after != before {
			t.Errorf("the workload's containers were %s, and are %s", before, after)
		}
	})

	d.row(t, "every node at once", func(t *testing.T, saw *string, _ *time.Duration) {
		d.Stop(t, d.Nodes()...)
		start := time.Now()
		d.Start(t, d.Nodes()...)
		for _, selector := range []string{"work=w1", "app=poller"} {
			// Until kubelet reports, the API server still shows the containers from before.
			labtest.Eventually(t, 5*time.Minute, "new containers for "+selector, func() error {
				pods, err := labtest.TryGet[corev1.PodList](d.Cluster, "pods", "--selector="+selector)
				if err != nil {
					return err
				}
				for _, pod := range pods.Items {
					if s := pod.Status.ContainerStatuses; len(s) > 0 && s[0].State.Running != nil && s[0].State.Running.StartedAt.After(start) {
						return nil
					}
				}
				return fmt.Errorf("none among %d pods", len(pods.Items))
			})
		}
		clusterCheckWorkload(t, d.Cluster, "default", "w1")
		d.requirePoller(t)
		*saw = fmt.Sprintf("networks and pinning back after %.0f s", time.Since(start).Seconds())
		drillRequireState(t, d.Cluster, reference, "")
	})
}

func (d *drills) addresses(t *testing.T) int {
	return strings.Count(d.Kubectl(t, "--namespace=kube-system", "get", "ippools", "--output=yaml"), "podref:")
}

func (d *drills) requirePoller(t *testing.T) {
	t.Helper()
	pod := clusterPod(t, d.Cluster, "default", "app=poller").Name
	if links := clusterLinks(t, d.Cluster, "default", pod); links != "eth0 eth1" {
		t.Errorf("the StatefulSet's pod has %s", links)
	}
	n := &pinningNode{Cluster: d.Cluster, name: drillNew}
	n.readPools(t)
	n.wantPromise(t, 1)
}
