package multus

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multusnode"
)

func TestAPodOfAnEditedTemplateIsNotTakenForThePresentOne(t *testing.T) {
	ds := rendered(t, DefaultSpec(names.Docker))
	ds.UID = "ds"
	owned := *ds.Spec.Template.ObjectMeta.DeepCopy()
	owned.Namespace, owned.OwnerReferences = Namespace, []metav1.OwnerReference{{UID: ds.UID, Controller: new(true)}}
	hashed := func(name, hash string) metav1.ObjectMeta {
		meta := *owned.DeepCopy()
		meta.Name, meta.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] = name, hash
		return meta
	}
	ready := corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	c := client(ds,
		&appsv1.ControllerRevision{ObjectMeta: hashed("by-hand", "edited"), Revision: 2},
		&appsv1.ControllerRevision{ObjectMeta: hashed("put-back", "own"), Revision: 3},
		&corev1.Pod{ObjectMeta: hashed("a", "own"), Spec: corev1.PodSpec{NodeName: "w1"}, Status: ready},
		&corev1.Pod{ObjectMeta: hashed("b", "edited"), Spec: corev1.PodSpec{NodeName: "w2"}, Status: ready})
	r := Request{Reports: map[string]*multusnode.Report{"w1": {Node: "w1", Engine: names.Docker}, "w2": {Node: "w2", Engine: names.Docker}}}
	late, err := latePods(t.Context(), c, installed{ours: map[string]*appsv1.DaemonSet{names.Docker: ds}}, r)
	if err != nil || len(late) != 1 || late["w2"] == nil {
		t.Errorf("got %v, %v", late, err)
	}

	// An upgrade from 1.33 gives the same template a new revision, and replaces no pod.
	ds.Annotations[appsv1.DeprecatedTemplateGeneration] = "1"
	untouched := hashed("a", "own")
	untouched.Labels[apiclient.TemplateGenerationLabel] = "1"
	c = client(ds, &appsv1.ControllerRevision{ObjectMeta: hashed("respelled", "new"), Revision: 2},
		&corev1.Pod{ObjectMeta: untouched, Spec: corev1.PodSpec{NodeName: "w1"}, Status: ready})
	delete(r.Reports, "w2")
	if late, err := latePods(t.Context(), c, installed{ours: map[string]*appsv1.DaemonSet{names.Docker: ds}}, r); err != nil || len(late) > 0 {
		t.Errorf("after an upgrade: got %v, %v", late, err)
	}
}

func TestAnEditOfTheDaemonSetVoidsTheProof(t *testing.T) {
	ds, report := rendered(t, DefaultSpec(names.Docker)), &multusnode.Report{}
	proven := fingerprint(ds, report)
	if ds.Generation += 2; fingerprint(ds, report) == proven {
		t.Error("pods that were replaced twice would not be verified")
	}
}

func TestANetworksLabelGoesThoughItsDefinitionWentFirst(t *testing.T) {
	stale := node("w1", names.Docker)
	stale.Labels[NetworkLabelPrefix+"lan"] = "true"
	c := withObjects(t, client(stale), "")
	must(t, Declare(t.Context(), c, Request{Reports: map[string]*multusnode.Report{"w1": {Node: "w1"}}}))
	if nodes, err := c.Nodes(t.Context()); err != nil || nodes[0].Labels[NetworkLabelPrefix+"lan"] != "" {
		t.Errorf("got %v, %v", nodes[0].Labels, err)
	}
}

func TestWhereaboutsOwnReconcilerCannotRun(t *testing.T) {
	objects, err := renderWhereabouts("image:1", "*/5 * * * *", nil, false)
	must(t, err)
	i := slices.IndexFunc(objects, func(o *object) bool { return o.GetKind() == "ClusterRole" && o.GetName() == whereaboutsName })
	var role rbacv1.ClusterRole
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(objects[i].Object, &role))
	for _, rule := range role.Rules {
		if slices.Contains(rule.Resources, "overlappingrangeipreservations") && slices.Contains(rule.Verbs, "list") {
			t.Errorf("each node may %s the reservations", strings.Join(rule.Verbs, ", "))
		}
	}
}
