//go:build drills

package e2e

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"pinion/internal/lab/command"
	"pinion/pkg/base/names"
	"pinion/test/labtest"
)

// drillSums lists the files that an installation writes, each with a checksum unless it holds a key or a token.
// A module that outlived its playbook may rename one meanwhile.
const drillSums = `find /etc/pinion /etc/kubernetes /etc/containerd /etc/cni /etc/systemd/system /etc/sysctl.d /etc/modules-load.d /etc/tmpfiles.d /usr/local/bin /usr/local/libexec /opt/cni \
	-path /etc/kubernetes/tmp -prune -o \( -type l -o -type f \( -path '*/pki/*' -o -regex '/etc/kubernetes/[^/]*\.conf' -o -name '*kubeconfig' \) \) -printf 'has %p\n' -o \
	-type f -exec cksum {} + 2>/dev/null | awk '$1 == "has" {print; next} {print "file", $3, $1}'`

const drillHost = drillSums + `
find /var/lib/pinion \( -name cache -o -name 'snapshots*' \) -prune -o -type f -printf 'has %p\n'
for unit in kubelet containerd pinion-api-proxy pinion-agent pinion-multus.path; do echo unit $unit $(systemctl is-active $unit) $(systemctl is-enabled $unit 2>/dev/null); done
dpkg-query --show --showformat='package ${Package} ${db:Status-Status}\n'`

func drillLines(t *testing.T, c *labtest.Cluster, node, script string) (lines []string) {
	t.Helper()
	for line := range strings.SplitSeq(c.SSH(t, node, script), "\n") {
		lines = append(lines, node+" "+line)
	}
	return lines
}

// drillState describes the hosts and the cluster in lines that start with a node's name, or with "cluster".
func drillState(t *testing.T, c *labtest.Cluster) (lines []string) {
	t.Helper()
	for _, node := range labtest.Get[corev1.NodeList](t, c, "nodes").Items {
		cores := node.Status.Allocatable[names.ExclusiveCores]
		notes := slices.DeleteFunc(slices.Sorted(maps.Keys(node.Annotations)), func(key string) bool { return !strings.HasPrefix(key, "pinion.io/") })
		lines = append(lines, fmt.Sprintln(node.Name, node.Status.NodeInfo.KubeletVersion, node.Labels, notes, node.Spec.Taints, "cordoned", node.Spec.Unschedulable, "cores", cores.Value()))
		lines = append(lines, drillLines(t, c, node.Name, drillHost)...)
	}
	for _, set := range labtest.Get[appsv1.DaemonSetList](t, c, "daemonsets", "--all-namespaces").Items {
		lines = append(lines, fmt.Sprintln("cluster", set.Name, set.Spec.Template.Spec.Containers[0].Image, "ready", set.Status.NumberReady, "updated", set.Status.UpdatedNumberScheduled))
	}
	lines = append(lines, "cluster DNS "+c.Kubectl(t, "--namespace=kube-system", "get", "deployment/coredns", "--output=jsonpath={.status.readyReplicas}"))
	for object := range strings.FieldsSeq(c.Kubectl(t, "--namespace=kube-system", "get", "leases,pods,configmaps", "--output=name")) {
		if strings.Contains(object, "/pinion-run") || strings.Contains(object, "/pinion-canary") {
			lines = append(lines, "cluster "+object)
		}
	}
	return append(lines, "cluster tokens "+c.Kubectl(t, "--namespace=kube-system", "get", "secrets", "--selector=pinion.io/join-token", "--output=name"))
}

// drillReference is the state after an undisturbed run, once its pods have settled.
func drillReference(t *testing.T, c *labtest.Cluster) (state []string) {
	t.Helper()
	c.Kubectl(t, "--namespace=kube-system", "rollout", "status", "daemonsets,deployments", "--timeout=2m")
	c.Kubectl(t, "--namespace=kube-system", "wait", "pods", "--selector=pinion.io/canary", "--for=delete", "--timeout=1m")
	return drillState(t, c)
}

// drillRequireState waits for the lines that start with prefix to be the reference's.
func drillRequireState(t *testing.T, c *labtest.Cluster, reference []string, prefix string) {
	t.Helper()
	labtest.Eventually(t, 90*time.Second, "the state of an undisturbed run", func() error {
		difference := slices.DeleteFunc(clusterDifference(reference, drillState(t, c)), func(line string) bool { return !strings.HasPrefix(line[2:], prefix) })
		if len(difference) > 0 {
			return fmt.Errorf("\n%s", strings.Join(difference, "\n"))
		}
		return nil
	})
}

// drillRequireWholeFiles fails on a file under its final name whose content is that of no reference.
func drillRequireWholeFiles(t *testing.T, c *labtest.Cluster, nodes []string, references []string) {
	t.Helper()
	// A script holds the place of Multus's plugin until the pod brings it.
	standIn, err := command.Output(exec.Command("cksum", filepath.Join(labtest.Root(t), "pkg/network/multusnode/templates/stand-in.sh")))
	labtest.Must(t, err)
	for _, node := range nodes {
		references = append(slices.Clip(references), node+" file /opt/cni/bin/multus "+strings.Fields(standIn)[0])
		for _, line := range drillLines(t, c, node, drillSums) {
			file := line[:strings.LastIndex(line, " ")+1]
			known := strings.HasPrefix(line, node+" file ") && slices.ContainsFunc(references, func(r string) bool { return strings.HasPrefix(r, file) })
			if known && !slices.Contains(references, line) {
				t.Errorf("%sis not whole", file)
			}
		}
	}
}
