package doctor

import (
	"encoding/json"
	"os"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/network/multus"
)

func TestMultusPods(t *testing.T) {
	thin := []string{"--multus-conf-file=auto"}
	run(t, []scenario{
		{name: "no label", want: "multus-missing node w2", says: "lacks the label", spoil: func(c cluster) {
			delete(c.Node("w2").Labels, names.EngineLabel)
			c.removePod("docker-w2")
		}},
		{name: "no DaemonSet", want: "multus-missing node w2", says: "kube-multus-docker does not exist", spoil: func(c cluster) { c.DaemonSets = c.DaemonSets[:2] }},
		{name: "no DaemonSet at all", want: "multus-missing node cp1", spoil: func(c cluster) { c.DaemonSets, c.Nodes = nil, c.Nodes[:1] }},
		{name: "only a user's pod with Multus's labels", want: "multus-missing node w2", says: "describe daemonset kube-multus-docker", spoil: func(c cluster) {
			c.Pod("docker-w2").OwnerReferences = nil
		}},
		{name: "taken off on purpose", spoil: func(c cluster) {
			c.Node("w2").Annotations[multus.NodeAnnotation] = `{"mode": "off"}`
			c.removePod("docker-w2")
		}},
		{name: "Windows", spoil: func(c cluster) { c.Node("cp1").Status.NodeInfo.OperatingSystem = "windows"; c.removePod("cp1") }},
		{name: "upstream's beside Pinion's", want: "multus-duplicate node w1", says: "take over from kube-multus-ds", spoil: func(c cluster) { c.other("kube-multus-ds", thin, "w1") }},
		{name: "Helm's beside Pinion's", want: "multus-duplicate node w1", says: "the Helm release net|delete daemonset multus", spoil: func(c cluster) {
			c.other("multus", thin, "w1").Annotations = map[string]string{"meta.helm.sh/release-name": "net"}
		}},
		{name: "an unfinished takeover", want: "multus-duplicate node w1", says: "began to take over", spoil: func(c cluster) {
			c.other("kube-multus-ds", thin, "w1")
			c.Node("w1").Labels["handover.pinion.io/kube-multus-ds"] = "true"
		}},
		{name: "a second that is terminating", spoil: func(c cluster) {
			c.other("kube-multus-ds", thin, "w1")
			c.Pod("ds-w1").DeletionTimestamp = new(metav1.Now())
		}},
		{name: "crashing", want: "multus-not-ready pod kube-system/kube-multus-docker-w2 on w2", says: "CrashLoopBackOff", spoil: func(c cluster) { crash(c.Pod("docker-w2")) }},
		{name: "Cilium", want: "cilium-exclusive configmap cilium/cilium-config", spoil: func(c cluster) {
			c.ConfigMaps = []*corev1.ConfigMap{{ObjectMeta: metav1.ObjectMeta{Namespace: "cilium", Name: "cilium-config"}, Data: map[string]string{"cni-exclusive": "true"}}}
		}},
	})
}

func TestPropagation(t *testing.T) {
	const crio, containerd = "pod kube-system/kube-multus-crio-w3 on w3", "pod kube-system/kube-multus-containerd-w1 on w1"
	run(t, []scenario{
		{name: "thin on CRI-O", want: "multus-propagation " + crio, says: "multus_daemonset_patch", spoil: func(c cluster) { c.mount("crio-w3", "run").MountPropagation = nil }},
		{name: "None", want: "multus-propagation " + crio, spoil: func(c cluster) { c.mount("crio-w3", "run").MountPropagation = new(corev1.MountPropagationNone) }},
		{name: "Bidirectional", spoil: func(c cluster) {
			c.mount("crio-w3", "run").MountPropagation = new(corev1.MountPropagationBidirectional)
		}},
		{name: "no mount", want: "multus-propagation " + crio, spoil: func(c cluster) { c.mount("crio-w3", "run").Name = "config" }},
		{name: "upstream's thin, which needs none", want: "?multus-propagation pod kube-system/kube-multus-ds-w3 on w3", spoil: func(c cluster) {
			c.untouched()
			c.other("kube-multus-ds", []string{"--multus-conf-file=auto"}, "cp1", "w1", "w2", "w3")
		}},
		{name: "thick on CRI-O", thick: true, want: "multus-propagation " + crio, says: "FS magic", spoil: func(c cluster) { c.mount("crio-w3", "netns").MountPropagation = nil }},
		{name: "thick on containerd, and a pod stuck for it", thick: true, want: "multus-propagation " + containerd, spoil: func(c cluster) {
			c.mount("containerd-w1", "netns").MountPropagation = nil
			c.stick(`unknown FS magic on "/var/run/netns/cni-1": 1021994`)
		}},
		{name: "no hostPID", thick: true, want: "multus-host-pid " + containerd, spoil: func(c cluster) { c.Pod("containerd-w1").Spec.HostPID = false }},
	})
}

func TestCNIVersion(t *testing.T) {
	thin := func(args ...string) func(cluster) {
		return func(c cluster) {
			c.untouched()
			c.Nodes = c.Nodes[:3]
			c.other("kube-multus-ds-amd64", args, "cp1", "w1", "w2")
		}
	}
	thick := func(multus, network string) func(cluster) {
		return func(c cluster) {
			c.untouched()
			c.other("kube-multus-ds", nil, "cp1", "w1", "w2", "w3")
			c.ConfigMaps = []*corev1.ConfigMap{
				{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "pinion-multus"}, Data: map[string]string{"daemon-config.json": `{"cniVersion": "` + multus + `"}`}},
				{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "calico-config"}, Data: map[string]string{"cni_network_config": `{"cniVersion":"` + network + `", "mtu": __CNI_MTU__}`}},
			}
		}
	}
	const found = "cni-version daemonset kube-system/kube-multus-ds"
	run(t, []scenario{
		{name: "the flag", spoil: thin("--cni-version=0.4.0"), want: found + "-amd64", says: "0.4.0 (--cni-version) on 3 nodes|0.3.1 (ConfigMap kube-flannel/kube-flannel-cfg)|multus_cni_version"},
		{name: "the flag in two words", spoil: thin("--cni-version", "0.3.0"), want: found + "-amd64"},
		{name: "the flag agrees", spoil: thin("--cni-version=0.3.1")},
		{name: "the flag is empty", spoil: thin("--cni-version=", "--multus-conf-file=auto")},
		{name: "an unknown network", spoil: func(c cluster) { thin("--cni-version=0.4.0")(c); c.ConfigMaps = nil }, want: "-cni-version cp1,w1,w2"},
		{name: "thick and newer", spoil: thick("1.0.0", "0.3.1"), want: found, says: "set cniVersion to 0.3.1"},
		{name: "thick and older", spoil: thick("0.3.1", "1.0.0"), want: "?" + found},
		{name: "an edit of Pinion's, which crashes for it", want: "cni-version daemonset kube-system/kube-multus-docker on w2", says: "10-flannel.conflist", spoil: func(c cluster) {
			pod := c.Pod("docker-w2")
			pod.Spec.Containers[0].Args, c.ConfigMaps = []string{"--cni-version=0.4.0"}, nil
			crash(pod)
		}},
	})
}

// Kubespray's DaemonSets for several engines select a label that nothing sets.
func TestKubesprayWithSeveralEngines(t *testing.T) {
	data, err := os.ReadFile("../../../../shared/inputs/kubespray-cluster/multus-daemonsets.json")
	if os.IsNotExist(err) {
		t.Skip("the DaemonSets captured from a Kubespray cluster are not beside the checkout")
	}
	var list appsv1.DaemonSetList
	if err := json.Unmarshal(data, &list); err != nil {
		t.Fatal(err)
	}
	run(t, []scenario{{name: "captured", want: "multus-missing node w2", says: "kubespray.io/container_manager=crio|ansible-playbook cluster.yml", spoil: func(c cluster) {
		c.untouched()
		for _, ds := range list.Items {
			ds.UID = types.UID(ds.Name)
			c.DaemonSets = append(c.DaemonSets, &ds)
		}
		c.Pods = append(c.Pods, clustertest.PodOf(c.DaemonSets[0], "cp1"), clustertest.PodOf(c.DaemonSets[0], "w1"), clustertest.PodOf(c.DaemonSets[1], "w3"))
	}}})
}
