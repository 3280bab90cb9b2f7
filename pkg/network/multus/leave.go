package multus

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
)

// Departure is the reset of some or all nodes of a cluster that goes on running. It is a takeover backwards:
// the replaced Multus starts beside Pinion's, and Pinion's goes with each node's engine label.
type Departure struct {
	c       *apiclient.Client
	in      installed
	nodes   []*corev1.Node
	leaving []*corev1.Node
	// saved is what Pinion's Multus replaced. It is empty once that Multus no longer runs.
	saved []*appsv1.DaemonSet
}

// Depart reads the cluster for the reset of the chosen nodes.
func Depart(ctx context.Context, c *apiclient.Client, chosen func(*corev1.Node) bool) (d *Departure, err error) {
	d = &Departure{c: c}
	if d.in, d.nodes, err = findInstalledAndNodes(ctx, c); err != nil {
		return nil, err
	}
	d.leaving = slices.DeleteFunc(slices.Clone(d.nodes), func(n *corev1.Node) bool { return !chosen(n) })
	if len(d.in.ours) > 0 && len(d.in.foreign) == 0 {
		d.saved, err = loadSaved(ctx, c)
	}
	return d, err
}

// Nodes returns those that leave.
func (d *Departure) Nodes() []*corev1.Node { return d.leaving }

// Returning names the leaving nodes on which the replaced Multus will start.
func (d *Departure) Returning() []string {
	return namesOf(slices.DeleteFunc(slices.Clone(d.leaving), func(n *corev1.Node) bool {
		own := maps.Clone(n.Labels)
		for key := range withoutKubesprayLabel(n) {
			delete(own, key)
		}
		return !managed(n) || apiclient.NodeReady(n) != nil || !slices.ContainsFunc(d.saved, func(ds *appsv1.DaemonSet) bool {
			return labels.SelectorFromSet(ds.Spec.Template.Spec.NodeSelector).Matches(labels.Set(own))
		})
	}))
}

func managed(n *corev1.Node) bool { return n.Labels[names.EngineLabel] != "" }

// last reports whether no node of Pinion's stays.
func (d *Departure) last() bool {
	leaving := sets.New(namesOf(d.leaving)...)
	return !slices.ContainsFunc(d.nodes, func(n *corev1.Node) bool { return managed(n) && !leaving.Has(n.Name) })
}

// withoutKubesprayLabel returns an edit that removes Kubespray's engine label where it was Pinion that set it.
func withoutKubesprayLabel(n *corev1.Node) map[string]string {
	if slices.ContainsFunc(n.ManagedFields, func(f metav1.ManagedFieldsEntry) bool {
		return f.Manager == names.FieldManager && f.FieldsV1 != nil && bytes.Contains(f.FieldsV1.GetRawBytes(), []byte(`"f:`+names.KubesprayEngineLabel+`"`))
	}) {
		return map[string]string{names.KubesprayEngineLabel: ""}
	}
	return map[string]string{}
}

// HandBack starts the replaced Multus on the leaving nodes. While others stay, it is fenced off those.
func (d *Departure) HandBack(ctx context.Context) error {
	last := d.last()
	err := editNodes(ctx, d.c, d.leaving, func(n *corev1.Node) nodeEdit {
		edit := nodeEdit{labels: withoutKubesprayLabel(n)}
		for _, ds := range d.saved {
			if managed(n) && !last {
				edit.labels[handoverPrefix+ds.Name] = "true"
			}
		}
		return edit
	})
	if err != nil {
		return err
	}
	if last {
		return bringBack(ctx, d.c, d.in, d.saved)
	}
	for _, ds := range d.saved {
		if !slices.ContainsFunc(d.in.replaceable, func(live *appsv1.DaemonSet) bool { return live.Name == ds.Name }) {
			fence(ds)
			if err := createDaemonSet(ctx, d.c, ds); err != nil {
				return err
			}
		}
	}
	return nil
}

// Leave takes Pinion's pods off the leaving nodes, and with the last node all its objects out of the cluster.
func (d *Departure) Leave(ctx context.Context) error {
	err := editNodes(ctx, d.c, d.leaving, func(n *corev1.Node) nodeEdit {
		edit := nodeEdit{labels: withoutKubesprayLabel(n), annotations: map[string]string{NodeAnnotation: ""}}
		for _, prefix := range []string{names.EngineLabel, handoverPrefix, NetworkLabelPrefix} {
			maps.Copy(edit.labels, withoutPrefix(n, prefix))
		}
		return edit
	})
	if err != nil || !d.last() {
		return err
	}
	if err := bringBack(ctx, d.c, d.in, d.saved); err != nil {
		return err
	}
	for _, ds := range d.saved {
		if _, err := d.c.Delete(ctx, ref("v1", "ConfigMap", Namespace, savedPrefix+ds.Name)); err != nil {
			return err
		}
	}
	definitions, err := listIn(ctx, d.c, Definitions, "")
	if err != nil {
		return err
	}
	// A pod could not even be deleted while its definition named a whereabouts that is gone.
	if err := dropDefinitions(ctx, d.c, slices.DeleteFunc(definitions, func(o *object) bool { return !isDeclared(o) })); err != nil {
		return err
	}
	if err := removeWhereabouts(ctx, d.c); err != nil {
		return err
	}
	return deleteObjects(ctx, d.c, d.in)
}

// Await waits until Pinion's pods have left the nodes that are Ready.
func (d *Departure) Await(ctx context.Context, deadline time.Duration) error {
	ready := namesOf(slices.DeleteFunc(slices.Clone(d.leaving), func(n *corev1.Node) bool { return apiclient.NodeReady(n) != nil }))
	return awaitGone(ctx, d.c, ready, deadline, multusPods, whereaboutsPods)
}
