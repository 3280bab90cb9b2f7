//go:build lifecycle

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/internal/lab"
	"pinion/internal/lab/parts"
	"pinion/pkg/network/attachment"
	"pinion/test/labtest"
)

const multusOperatorsConfig = `{"cniVersion": "0.3.1", "name": "mine", "plugins": [
	{"type": "bridge", "bridge": "br-mine", "isGateway": true, "ipam": {"type": "host-local", "subnet": "192.0.2.0/24"}}]}`

func TestNetworkGuards(t *testing.T) {
	c := labtest.FreshWith(t, []string{parts.ExtraWhereabouts}, "cp1", "w1")
	c.SetGroup(lab.IsolatedGroup)
	c.SetVars("all", labtest.Vars{"whereabouts_reconcile_schedule": "* * * * *", "multus_networks": []labtest.Vars{
		{"name": "lan", "type": "macvlan", "master": "eth0", "ipam": labtest.Vars{"type": "whereabouts", "range": "198.18.0.0/24"}},
		{"name": "private", "namespace": "default", "type": "bridge"},
	}})
	c.WriteFile(t, "w1", "/etc/cni/net.d/05-mine.conflist", multusOperatorsConfig)
	c.MustPlaybook(t, "cluster.yml")
	b := newMultusBench(t, c)

	t.Run("the inventory's network is the default", func(t *testing.T) {
		pods := b.start(t, "", "w1")
		if address := c.Exec(t, b.ns, pods[0], "ip -4 addr show eth0"); !strings.Contains(address, " 10.233.") {
			t.Errorf("the pod is not on flannel: %s", address)
		}
	})
	t.Run("a pod may ask only for its namespace's networks and the shared ones", b.requireIsolation)
	t.Run("a run repairs what has drifted, and leaves a copy of a declared network", b.requireRepairs)
	t.Run("a setting that crashes flannel is taken back", b.requireFlannelRollback)
	t.Run("a restore reissues no address that a pod got since the backup", b.requireAddressesRestored)
	t.Run("the pods of a node that is cut off keep their addresses", b.requireAddressesKept)
}

func (b *multusBench) requireIsolation(t *testing.T) {
	const asDefault = "v1.multus-cni.io/default-network"
	for _, key := range []string{attachment.NetworksKey, asDefault} {
		for value, allowed := range map[string]bool{
			"extra":                          key != asDefault, // That annotation's own namespace is kube-system.
			b.ns + "/extra@eth1":             true,
			" default / lan @eth1":           true,
			"default/private":                false,
			"default/lan, default/private":   false,
			"kube-system/pinion-canary@eth1": false,

			`[{"name": "extra", "ips": ["203.0.113.9/24"]}]`:                                 key != asDefault,
			`[{"name": "lan", "namespace": "default", "cni-args": {"a": {"name": "\"}"}}}]`:  true,
			`[{"name": "private", "namespace": "default", "cni-args": {"name": "lan"}}]`:     false,
			`[{"name": "lan", "namespace": "default"}, {"name": "lan", "namespace": "far"}]`: false,
			`[{"Name": "private", "NameSpace": "default"}]`:                                  false,
			`[{"name": "lan", "name": "private", "namespace": "default"}]`:                   false,
			`[{"name": "private", "n\u0061mespace": "default"}]`:                             false,
			`[{"name": "private", "nameſpace": "default"}]`:                                  false,
		} {
			pod := b.pod("w1", "", "true")
			pod.Annotations = map[string]string{key: value}
			_, err := b.api.CoreV1().Pods(b.ns).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if (err == nil) != allowed || err != nil && !strings.Contains(err.Error(), "shared: true") {
				t.Errorf("%s: %s: got %v, want it allowed: %t", key, value, err, allowed)
			}
		}
	}
	pods := b.start(t, "default/lan@eth1, extra@eth2", "w1")
	b.requireLinks(t, "eth0 eth1 eth2", pods...)
	if _, err := b.TryKubectl("--namespace="+b.ns, "annotate", "pod", pods[0], asDefault+"=default/private"); err == nil {
		t.Error("a running pod could ask for a closed network, which its next sandbox would get")
	}
	b.remove(t, pods...)
}

func (b *multusBench) requireRepairs(t *testing.T) {
	const definitions = "crd/network-attachment-definitions.k8s.cni.cncf.io"
	b.Kubectl(t, "--namespace="+b.ns, "label", "net-attach-def", "extra", "pinion.io/declared=true", "app.kubernetes.io/managed-by=pinion")
	b.Kubectl(t, "delete", "validatingadmissionpolicies,validatingadmissionpolicybindings", "--selector=app.kubernetes.io/managed-by=pinion")
	b.Kubectl(t, "patch", definitions, "--type=merge", `--patch={"spec": {"names": {"shortNames": ["net-attach-def"]}}}`)
	b.SSH(t, "w1", "mv /opt/cni/bin/whereabouts /root/")
	defer b.SSH(t, "w1", "test -e /opt/cni/bin/whereabouts || mv /root/whereabouts /opt/cni/bin/")
	b.MustPlaybook(t, "cluster.yml")

	if _, err := b.TryKubectl("--namespace="+b.ns, "get", "net-attach-def", "extra"); err != nil {
		t.Errorf("the operator's definition is gone: %v", err)
	}
	if short := b.Kubectl(t, "get", definitions, "--output=jsonpath={.spec.names.shortNames}"); !strings.Contains(short, `"nad"`) {
		t.Errorf("the CRD still has the short names %s", short)
	}
	if _, err := b.api.CoreV1().Pods(b.ns).Create(t.Context(), b.pod("w1", "default/private", "true"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err == nil {
		t.Error("isolation is not back")
	}
	labtest.Eventually(t, 10*time.Second, "the whereabouts plugin to be back", func() error {
		_, err := b.TrySSH("w1", "test -x /opt/cni/bin/whereabouts")
		return err
	})
	b.MustPlaybook(t, "cluster.yml").RequireUnchanged(t)
}

func (b *multusBench) requireFlannelRollback(t *testing.T) {
	template := func() string {
		return b.Kubectl(t, "--namespace=kube-flannel", "get", "daemonset", "kube-flannel-ds", "--output=jsonpath={.spec.template}")
	}
	before := template()
	result := b.Playbook(t, "cluster.yml", "-e", "flannel_interface=none0")
	result.RequireText(t, "flannel keeps exiting on", "set back to what it last worked with")
	if after := template(); after != before {
		t.Fatalf("flannel's pod was\n%s\nand is\n%s", before, after)
	}
	b.Kubectl(t, "--namespace=kube-flannel", "rollout", "status", "daemonset/kube-flannel-ds", "--timeout=5s")
	pods := b.Kubectl(t, "--namespace=kube-flannel", "get", "pods", "--output=name")
	b.MustPlaybook(t, "cluster.yml")
	if now := b.Kubectl(t, "--namespace=kube-flannel", "get", "pods", "--output=name"); now != pods {
		t.Errorf("the next run replaced %s with %s", pods, now)
	}
}

func (b *multusBench) requireAddressesRestored(t *testing.T) {
	first := b.start(t, "default/lan@eth1", "w1")
	pod := b.pod("w1", "default/lan@eth1", "trap exit TERM; sleep 3600 & wait")
	pod.Spec.RestartPolicy = corev1.RestartPolicyAlways
	moved, err := b.api.CoreV1().Pods(b.ns).Create(t.Context(), pod, metav1.CreateOptions{})
	labtest.Must(t, err)
	b.awaitRunning(t, moved.Name)
	b.remove(t, first...)
	backup := backupTake(t, b.Cluster, t.TempDir())

	// Its next sandbox gets the lowest address, which is free in the backup.
	const lowest = " 198.18.0.1/"
	b.SSH(t, "w1", "crictl stopp $(crictl pods --quiet --state ready --name "+moved.Name+")")
	labtest.Eventually(t, time.Minute, "the pod to get another address", func() error {
		address, err := b.TryKubectl("--namespace="+b.ns, "exec", moved.Name, "--", "ip", "-4", "addr", "show", "eth1")
		if err == nil && !strings.Contains(address, lowest) {
			return fmt.Errorf("it has %s", address)
		}
		return err
	})
	b.MustPlaybook(t, "restore.yml", "-e", "skip_confirmation=true backup_file="+backup)
	next := b.start(t, "default/lan@eth1", "w1")
	if address := b.Exec(t, b.ns, next[0], "ip -4 addr show eth1"); strings.Contains(address, lowest) {
		t.Errorf("a new pod got the address of %s: %s", moved.Name, address)
	}
	b.remove(t, moved.Name, next[0])
	labtest.Eventually(t, 2*time.Minute, "the addresses to be freed", b.holds(t, 0))
}

func (b *multusBench) holds(t *testing.T, want int) func() error {
	return func() error {
		text := b.Kubectl(t, "--namespace=kube-system", "get", "ippools,overlappingrangeipreservations", "--output=yaml")
		if count := strings.Count(text, "podref:"); count != want {
			return fmt.Errorf("the pool and the reservations hold %d entries, want %d", count, want)
		}
		return nil
	}
}

func (b *multusBench) requireAddressesKept(t *testing.T) {
	// Evicted from a silent node, the first stays Terminating. The second, with no grace period, vanishes from the API.
	var pods []string
	for _, grace := range []int64{1, 0} {
		pod := b.pod("w1", "default/lan@eth1", "trap exit TERM; sleep 3600 & wait")
		pod.Spec.TerminationGracePeriodSeconds = &grace
		pod.Spec.Tolerations = []corev1.Toleration{{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(0))}}
		created, err := b.api.CoreV1().Pods(b.ns).Create(t.Context(), pod, metav1.CreateOptions{})
		labtest.Must(t, err)
		pods = append(pods, created.Name)
	}
	b.awaitRunning(t, pods...)
	labtest.Must(t, b.holds(t, 4)())

	b.SSH(t, "w1", "iptables -I OUTPUT -d "+labtest.Address(t, "cp1")+" -p tcp --dport 6443 -j DROP")
	b.Kubectl(t, "--namespace="+b.ns, "wait", "pod/"+pods[0], "--for=condition=DisruptionTarget", "--timeout=3m")
	nextSchedule := time.Until(time.Now().Add(2 * time.Second).Truncate(time.Minute).Add(time.Minute))
	labtest.Consistently(t, nextSchedule+10*time.Second, "the addresses to stay held", b.holds(t, 4))
	if running := b.SSH(t, "w1", "crictl ps --quiet --label io.kubernetes.pod.name="+pods[0]); running == "" {
		t.Error("the pod no longer runs, so this showed nothing")
	}

	b.Stop(t, "w1")
	b.Kubectl(t, "taint", "node", "w1", corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute")
	labtest.Eventually(t, 2*time.Minute, "the addresses to be freed", b.holds(t, 0))
}
