//go:build drills

package e2e

import (
	"fmt"
	"io"
	"testing"

	"pinion/pkg/base/names"
	"pinion/test/labtest"
)

// drillNarrowLevel lets one request run at a time, and answers the others with 429.
const drillNarrowLevel = `{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: PriorityLevelConfiguration, metadata: {name: narrow},
  spec: {type: Limited, limited: {nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: {type: Reject}}}}`

func (d *drills) onTheCluster(t *testing.T) {
	dropDaemonSet := func(t *testing.T) {
		d.Kubectl(t, "--namespace=kube-system", "delete", "daemonset/kube-multus-containerd")
	}
	editLabel := func(t *testing.T) {
		d.Kubectl(t, "label", "--overwrite", "node/w1", names.KubesprayEngineLabel+"=docker")
	}
	onHost := func(script string) func(*testing.T) { return func(t *testing.T) { d.SSH(t, "w1", script) } }
	drift := func(cause func(*testing.T), phrase string) func(*testing.T) string {
		return func(t *testing.T) string {
			cause(t)
			d.MustPlaybook(t, "cluster.yml", "--check", "--diff").RequireText(t, phrase)
			return fmt.Sprintf("--check reported %q", phrase)
		}
	}
	d.beside(t, func(*testing.T) {}, []string{"cluster.yml"}, []drill{
		{"deleted DaemonSet", drift(dropDaemonSet, "DaemonSet kube-system/kube-multus-containerd")},
		{"edited label", drift(editLabel, "-label "+names.KubesprayEngineLabel+"=docker")},
		{"removed CNI config", drift(onHost("rm /etc/cni/net.d/10-flannel.conflist"), "after: /etc/cni/net.d/10-flannel.conflist")},
		{"corrupt module cache", drift(onHost("for file in /var/lib/pinion/cache/*; do truncate --size=1M $file; done"), "w1: pinion-node in the module cache")},
		{"unreachable worker", func(t *testing.T) string {
			editLabel(t)
			d.Stop(t, drillNew)
			defer d.Start(t, drillNew)
			saw := drillOutcome(t, d.Playbook(t, "cluster.yml"), drillNew+": could not be reached")
			clusterRequireEngine(t, d.Cluster, "w1", names.Containerd)
			return saw
		}},
		{"API server restarts", func(t *testing.T) string {
			dropDaemonSet(t)
			run := d.StartPlaybook(t, "cluster.yml")
			run.WaitForOutput(t, "Install the default network")
			d.SSH(t, "cp1", "crictl stop --timeout=0 $(crictl ps --quiet --name=kube-apiserver)")
			return drillOutcome(t, run.Wait(t))
		}},
		{"API server answers 429", func(t *testing.T) string {
			dropDaemonSet(t)
			editLabel(t)
			d.Apply(t, drillNarrowLevel)
			flowSchema(t, d.Cluster, "narrow", "narrow", 200, "configmaps, daemonsets, nodes")
			// A request whose body does not come holds the one seat for half a minute, which is more than client-go's own retries last.
			holder, err := d.Command(t.Context(), "sh", "-c", "sleep 30 | kubectl create --raw=/api/v1/namespaces/default/configmaps --filename=-")
			labtest.Must(t, err)
			holder.Stderr = io.Discard
			labtest.Must(t, holder.Start())
			saw := drillOutcome(t, d.Playbook(t, "cluster.yml"))
			_ = holder.Wait() // Its empty body is refused.
			rejected := flowCount(t, d.Cluster, "rejected", "narrow")
			if rejected == 0 {
				t.Error("the API server rejected no request")
			}
			return fmt.Sprintf("%s, past %d refusals", saw, rejected)
		}},
	})
}
