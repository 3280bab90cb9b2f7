package doctor

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/network/attachment"
)

const router = " pod net/router on w1"

func annotate(key, value string) func(cluster) {
	return func(c cluster) { c.Pod("router").Annotations[key] = value }
}

func TestAttachments(t *testing.T) {
	bypass := annotate(attachment.StatusKey, "")
	run(t, []scenario{
		{name: "bypassed", spoil: bypass, want: "attachment-missing" + router, says: "without net/data@net1|made without Multus|kubectl -n net delete pod router"},
		{name: "bypassed after a reboot", spoil: func(c cluster) { c.Pod("router").Status.PodIP = "10.233.64.99" }, want: "attachment-missing" + router},
		{name: "asked for later", spoil: annotate(attachment.NetworksKey, "data,data@eth2"), want: "attachment-missing" + router, says: "without net/data@eth2.|changed after"},
		{name: "no Multus", spoil: func(c cluster) { c.untouched(); bypass(c) }, want: "attachment-missing" + router, says: "kube_network_plugin_multus"},
		{name: "vfio", spoil: annotate(attachment.StatusKey, `[{"name": "cbr0", "interface": "eth0", "ips": ["10.233.64.7"], "default": true}, {"name": "net/data", "device-info": {"type": "pci"}}]`)},
		{name: "terminating", spoil: func(c cluster) { bypass(c); c.Pod("router").DeletionTimestamp = new(metav1.Now()) }},
		{name: "on the host's network", spoil: func(c cluster) { c.Pod("router").Spec.HostNetwork = true }, want: "?attachment-missing" + router},
		{name: "a damaged status", spoil: annotate(attachment.StatusKey, "{"), want: "-attachment-missing w1"},
	})
}

func TestAnnotations(t *testing.T) {
	stuck := func(networks string) func(cluster) {
		return func(c cluster) { annotate(attachment.NetworksKey, networks)(c); c.stick("Multus refuses") }
	}
	run(t, []scenario{
		{name: "not JSON", spoil: stuck(`[{"name": "data"}`), want: "annotation-invalid" + router, says: "not a JSON list"},
		{name: "a misspelt network", spoil: stuck("data,dta,dta"), want: "network-missing" + router, says: "for net/dta, and|multus_networks"},
		{name: "another namespace's", spoil: stuck("default/data"), want: "network-missing" + router, says: "There is a net/data"},
		{name: "no CRD", spoil: func(c cluster) { c.Networks = nil }, want: "network-missing" + router, says: "cannot start again"},
		{name: "a broken network", spoil: func(c cluster) { c.Networks["net/data"], c.Networks["net/spare"] = "{,}", "[]"; stuck("data,data")(c) },
			want: "network-invalid network net/data; ?network-invalid network net/spare", says: "by 1 pod."},
		{name: "a network that is a file on the node", spoil: func(c cluster) { c.Networks["net/data"] = "" }},
		{name: "no cores", want: "?no-free-cores pod net/router", says: "exclusive-cores.\n", spoil: func(c cluster) {
			pod := c.Pod("router")
			pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
				{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: "0/4 nodes are available: 3 Insufficient pinion.io/exclusive-cores. preemption: 0/4 nodes are available."},
			}}
		}},
	})
}

func TestSandboxes(t *testing.T) {
	stick := func(message string) func(cluster) { return func(c cluster) { c.stick(message) } }
	const failing = "sandbox-failing" + router
	run(t, []scenario{
		{name: "a known cause", spoil: stick(`error adding container to network "data": Link not found`), want: failing, says: "lacks the network's interface"},
		{name: "no way to the API", want: failing, says: "kube-proxy",
			spoil: stick(`Multus: [net/router/1]: error waiting for pod: Get "https://10.233.0.1:443/api/v1/namespaces/net/pods/router": context deadline exceeded`)},
		{name: "an unknown cause", spoil: stick("no space left"), want: failing, says: "no space left|describe pod router"},
		{name: "a cause that the DaemonSet does not show", spoil: stick("unknown FS magic"), want: failing, says: "HostToContainer"},
		{name: "an event that is over", spoil: func(c cluster) { c.event("Link not found") }},
		{name: "a new sandbox after a reboot", want: failing, spoil: func(c cluster) {
			c.event("Unauthorized")
			c.Pod("router").Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionFalse}}
		}},
		{name: "the latest event", want: failing, says: "newer", spoil: func(c cluster) {
			c.stick("newer")
			c.Events[0].LastTimestamp = metav1.Now()
			c.event("older")
		}},
	})
}

func TestEssence(t *testing.T) {
	const (
		lead  = `Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "3f": `
		cause = `[net/router/1:data]: error adding container to network "data": Link not found`
	)
	for _, message := range []string{
		cause,
		lead + `plugin type="multus" name="multus-cni-network" failed (add): ` + cause,
		lead + `plugin type="multus-shim" failed (add): CmdAdd (shim): CNI request failed with status 400: 'ContainerID:"3f" ERRORED: ` + cause + "\n': StdinData: {\"type\":\"multus-shim\"}",
		lead + `failed (add): CNI request failed with status 400: '&{ContainerID:3f StdinData:[123 125]} ERRORED: ` + cause,
	} {
		if got := essence(message); got != cause {
			t.Errorf("%s\ngives %s", message, got)
		}
	}
}
