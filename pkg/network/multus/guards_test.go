package multus

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"pinion/pkg/base/names"
	"pinion/pkg/config/networkspec"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/attachment"
	"pinion/pkg/network/multusnode"
)

func readyNode(name string, status corev1.ConditionStatus, taints ...corev1.Taint) *corev1.Node {
	n := node(name, names.Docker)
	n.Spec.Taints, n.Status.Conditions = taints, []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status}}
	return n
}

func TestNoAddressIsFreedWhileItsPodMayRun(t *testing.T) {
	const held = `
{apiVersion: whereabouts.cni.cncf.io/v1alpha1, kind: IPPool, metadata: {name: lan, namespace: kube-system},
 spec: {allocations: {"1": {podref: a/evicted}, "2": {podref: a/gone}}}}
---
{apiVersion: whereabouts.cni.cncf.io/v1alpha1, kind: OverlappingRangeIPReservation, metadata: {name: one, namespace: kube-system}, spec: {podref: a/evicted}}
---
{apiVersion: whereabouts.cni.cncf.io/v1alpha1, kind: OverlappingRangeIPReservation, metadata: {name: two, namespace: kube-system}, spec: {podref: a/gone}}`
	evicted := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "evicted"}, Spec: corev1.PodSpec{NodeName: "w1"}, Status: corev1.PodStatus{
		Conditions: []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "DeletionByTaintManager"}},
	}}
	// A StatefulSet has made it under the name of the one that is gone, and no node has room for it.
	successor := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "gone"}}
	for n, gone := range map[*corev1.Node]int{
		readyNode("ready", corev1.ConditionTrue):                                                   0,
		readyNode("silent", corev1.ConditionUnknown):                                               2,
		readyNode("off", corev1.ConditionUnknown, corev1.Taint{Key: corev1.TaintNodeOutOfService}): 0,
	} {
		for pods, c := range map[string]*apiclient.Client{"no successor": client(n, evicted), "a successor": client(n, evicted, successor)} {
			c = withObjects(t, c, held)
			must(t, FreeAddresses(t.Context(), c))
			pools, err := listIn(t.Context(), c, ipPools, "")
			must(t, err)
			reserved, err := listIn(t.Context(), c, reservations, "")
			must(t, err)
			left, err := yaml.Marshal(append(pools, reserved...))
			if err != nil || strings.Count(string(left), "a/evicted") != 2 || strings.Count(string(left), "a/gone") != gone {
				t.Errorf("with a node that is %s, and %s, these are left: %s%v", n.Name, pods, left, err)
			}
		}
	}
}

func TestOnlyANewClusterIsIsolatedUnasked(t *testing.T) {
	configMap := func(name string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: " + name + "}}"
	}
	own := func() *apiclient.Client { return client(rendered(t, DefaultSpec(names.Docker))) }
	for name, tc := range map[string]struct {
		c       *apiclient.Client
		objects string
		given   *bool
		want    bool
	}{
		"new":                            {c: client(), want: true},
		"new, and told not to":           {c: client(), given: new(false)},
		"from before isolation":          {c: own()},
		"the same, with no DaemonSet":    {c: client(), objects: configMap(sharedName)},
		"the same, and told to":          {c: own(), given: new(true), want: true},
		"with Kubespray's Multus":        {c: client(daemonSet(t, "name: kube-multus-ds-amd64", "multus:4"))},
		"isolated, with its policy gone": {c: own(), objects: configMap("pinion-networks"), want: true},
	} {
		s := settings.Defaults()
		s.MultusNamespaceIsolation = tc.given
		if got, err := Isolated(t.Context(), withObjects(t, tc.c, tc.objects), s.Multus); got != tc.want || err != nil {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}

func TestPodsThatIsolationWouldRefuseAreNamed(t *testing.T) {
	pod := func(name, key, networks string) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: name, Annotations: map[string]string{key: networks}}}
	}
	s := settings.Defaults()
	s.MultusGlobalNamespaces = []string{"infra"}
	s.MultusNetworks = []networkspec.Network{{Name: "lan"}, {Name: "own", Namespace: "default"}, {Name: "wan", Namespace: "b", Shared: new(true)}}
	c := client(pod("good", attachment.NetworksKey, "x, default/lan, b/wan, infra/y"), pod("one", attachment.NetworksKey, "default/own"), pod("two", attachment.DefaultNetworkKey, "z"))
	must(t, warnOfTrespassers(t.Context(), c, s.Multus))
	if warnings := fmt.Sprint(c.Log.Warnings()); !strings.Contains(warnings, ": a/one (default/own), a/two (kube-system/z). ") {
		t.Errorf("the warnings are %s", warnings)
	}
}

func TestACopyOfADeclaredNetworkStays(t *testing.T) {
	const definition = `---
{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition,
 metadata: {name: lan, namespace: %s, labels: {pinion.io/declared: "true"}, managedFields: [{manager: %s}]}}
`
	c := withObjects(t, client(), fmt.Sprintf(definition+definition, "default", "pinion", "team", "kubectl"))
	must(t, Declare(t.Context(), c, Request{Reports: map[string]*multusnode.Report{}}))
	if left, err := listIn(t.Context(), c, Definitions, ""); err != nil || len(left) != 1 || keyOf(left[0]) != "team/lan" {
		t.Errorf("got %v, %v", left, err)
	}
}

func TestAResetBringsTheReplacedMultusBackNodeByNode(t *testing.T) {
	old := daemonSet(t, "name: kube-multus-ds-amd64", "multus:4")
	old.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelArchStable: "amd64"}
	text, err := yaml.Marshal(old)
	must(t, err)
	saved := &corev1.ConfigMap{Data: map[string]string{savedKey: string(text)}}
	saved.Namespace, saved.Name, saved.Labels = Namespace, savedPrefix+old.Name, map[string]string{savedLabel: "true"}
	w1, w2 := readyNode("w1", corev1.ConditionTrue), readyNode("w2", corev1.ConditionTrue)
	w1.Labels[corev1.LabelArchStable] = "amd64"
	c := withObjects(t, client(rendered(t, DefaultSpec(names.Docker)), saved, w1, w2),
		"{apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: kube-system, name: kube-multus-docker}}")

	for _, step := range []struct {
		node      string
		returning []string
		last      bool
	}{{node: "w1", returning: []string{"w1"}}, {node: "w2", last: true}} {
		depart := func() *Departure {
			d, err := Depart(t.Context(), c, func(n *corev1.Node) bool { return n.Name == step.node })
			must(t, err)
			return d
		}
		if got := depart().Returning(); !slices.Equal(got, step.returning) {
			t.Errorf("%s: the old Multus is awaited on %v", step.node, got)
		}
		must(t, depart().HandBack(t.Context()))
		must(t, depart().Leave(t.Context()))
		back, err := c.AppsV1().DaemonSets(Namespace).Get(t.Context(), old.Name, metav1.GetOptions{})
		must(t, err)
		own, err := c.Get(t.Context(), daemonSetRef(DaemonSetName(names.Docker)))
		must(t, err)
		if fenced := back.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType; fenced == step.last || (own == nil) != step.last {
			t.Errorf("after %s the old DaemonSet is fenced: %t, and Pinion's is gone: %t", step.node, fenced, own == nil)
		}
		if labels := fmt.Sprint(depart().Nodes()[0].Labels); strings.Contains(labels, "pinion") {
			t.Errorf("%s has %s", step.node, labels)
		}
	}
}
