package multus

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"pinion/pkg/base/names"
)

func daemonSet(t *testing.T, metadata, image string) *appsv1.DaemonSet {
	t.Helper()
	ds := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace}}
	must(t, yaml.UnmarshalStrict([]byte("{"+metadata+"}"), &ds.ObjectMeta))
	ds.Spec.Template.Spec.Containers = []corev1.Container{{Image: image}}
	return ds
}

func TestClassify(t *testing.T) {
	const image = "ghcr.io/k8snetworkplumbingwg/multus-cni:v4.2.2"
	for metadata, want := range map[string]string{
		"name: kube-multus-ds":         "",
		"name: kube-multus-ds-arm64":   "",
		"name: kube-multus-crio-amd64": "",
		"name: kube-multus-ds, annotations: {meta.helm.sh/release-name: net}": "the Helm release net",
		"name: kube-multus-ds, labels: {app.kubernetes.io/managed-by: cnao}":  "cnao",
		"name: kube-multus-ds, labels: {kustomize.toolkit.fluxcd.io/name: x}": "Flux",
		"name: multus, ownerReferences: [{kind: Network, name: cluster}]":     "an operator, through Network cluster",
		"name: rke2-multus":                        "RKE2",
		"name: kube-multus-ds, namespace: network": "a manifest that Pinion does not know",
		"name: kube-multus-crio":                   "a manifest that Pinion does not know",
	} {
		ds := daemonSet(t, metadata, image)
		if class, manager := Classify(ds); !IsMultus(ds) || manager != want || (class == Replaceable) != (want == "") {
			t.Errorf("%s: class %d of %q, want %q", metadata, class, manager, want)
		}
	}
	for image, want := range map[string]bool{
		"rancher/hardened-multus-cni:v4": true, "registry:5000/nfvpe/multus@sha256:0": true,
		"busybox": false, "multus/test:1": false, "ghcr.io/x/multus-dynamic-networks-controller:1": false,
	} {
		if IsMultus(daemonSet(t, "name: mine, labels: {app: multus}", image)) != want {
			t.Errorf("%s is Multus: %t", image, !want)
		}
	}
}

func TestKubespraysDaemonSetsAreReplaceable(t *testing.T) {
	data, err := os.ReadFile("../../../../shared/inputs/kubespray-cluster/multus-daemonsets.json")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the DaemonSets captured from Kubespray are not part of the project, and are not beside this checkout")
	}
	var list appsv1.DaemonSetList
	must(t, errors.Join(err, json.Unmarshal(data, &list)))
	var in installed
	for _, ds := range list.Items {
		if IsMultus(&ds) {
			in.add(&ds)
		}
	}
	if len(in.replaceable) != 3 {
		t.Errorf("%d of the 3 are replaceable", len(in.replaceable))
	}
}

// admits evaluates the two operators that fence adds, and In.
func admits(ds *appsv1.DaemonSet, labels map[string]string) bool {
	terms := ds.Spec.Template.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	return slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			value, has := labels[r.Key]
			return has == (r.Operator == corev1.NodeSelectorOpDoesNotExist) || len(r.Values) > 0 && !slices.Contains(r.Values, value)
		})
	})
}

func TestFenceKeepsTheOldPodUntilItsNodeIsProven(t *testing.T) {
	ds := daemonSet(t, "name: kube-multus-ds", "")
	must(t, yaml.Unmarshal([]byte(`{affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}}}`), &ds.Spec.Template.Spec))
	fence(ds)
	for _, tc := range []struct {
		labels map[string]string
		want   bool
	}{
		{map[string]string{"zone": "a"}, true},
		{map[string]string{"zone": "b"}, false},
		{map[string]string{"zone": "a", names.EngineLabel: "crio", handoverPrefix + ds.Name: "true"}, true},
		{map[string]string{"zone": "a", names.EngineLabel: "crio", handoverPrefix + "another": "true"}, false},
		{map[string]string{"zone": "a", names.EngineLabel: "crio"}, false},
	} {
		if admits(ds, tc.labels) != tc.want {
			t.Errorf("it runs on %v: %t", tc.labels, !tc.want)
		}
	}
	again := ds.DeepCopy()
	fence(again)
	if diff := cmp.Diff(ds, again); diff != "" || ds.Spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
		t.Errorf("the strategy is %s, and a second fence changes:\n%s", ds.Spec.UpdateStrategy.Type, diff)
	}
}

func TestWayBackLeadsOnlyToTheLastTakeover(t *testing.T) {
	saved := func(name string) *corev1.ConfigMap {
		return &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: savedPrefix + name, Labels: map[string]string{savedLabel: "true"}},
			Data:       map[string]string{savedKey: "metadata: {name: " + name + "}"},
		}
	}
	c := client(saved("kube-multus-ds-amd64"), saved("kube-multus-ds"))
	must(t, shelveSaved(t.Context(), c, []*appsv1.DaemonSet{daemonSet(t, "name: kube-multus-ds", "")}))
	if sets, err := loadSaved(t.Context(), c); err != nil || len(sets) != 1 || sets[0].Name != "kube-multus-ds" {
		t.Errorf("it would restore %d DaemonSets: %v", len(sets), err)
	}
}
