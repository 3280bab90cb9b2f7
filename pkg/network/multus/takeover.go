package multus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multusnode"
)

// A takeover moves one node at a time, with both pods side by side until Pinion's is proven. Each old DaemonSet is
// fenced to the nodes that either have no engine label or carry its handover label. So the engine labels neither
// evict it nor wake one of Kubespray's that matched no node, and removing the handover label retires it there.
const (
	handoverPrefix   = "handover.pinion.io/"
	fencedAnnotation = "pinion.io/fenced"
)

// InHandover reports whether a node is in mid-takeover, and so has an older Multus pod beside Pinion's.
func InHandover(node *corev1.Node) bool { return len(withoutPrefix(node, handoverPrefix)) > 0 }

// Survey says which other Multus the cluster has.
func Survey(ctx context.Context, c *apiclient.Client) (multusnode.Survey, error) {
	in, err := findInstalled(ctx, c)
	return in.survey(), err
}

// Fence saves the DaemonSets that Pinion replaces and readies them for the nodes that are about to get an engine label.
// No pod restarts.
func Fence(ctx context.Context, c *apiclient.Client, moving []string) (multusnode.Survey, error) {
	in, err := findInstalled(ctx, c)
	survey := in.survey()
	if err != nil || !survey.Replaceable || survey.Foreign != "" {
		return survey, errors.Join(err, in.rivalry().Err())
	}
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return survey, err
	}
	if len(in.ours) == 0 {
		if err := shelveSaved(ctx, c, in.replaceable); err != nil {
			return survey, err
		}
	}
	inRun := sets.New(moving...)
	for _, ds := range in.replaceable {
		pods, err := podsOf(ctx, c, ds)
		if err != nil {
			return survey, err
		}
		if ds.Annotations[fencedAnnotation] == "" {
			if err := save(ctx, c, ds, len(pods) > 0); err != nil {
				return survey, err
			}
		}
		err = editNodes(ctx, c, nodes, func(node *corev1.Node) nodeEdit {
			pod := pods[node.Name]
			if pod == nil || pod.DeletionTimestamp != nil || !inRun.Has(node.Name) && node.Labels[names.EngineLabel] == "" {
				return nodeEdit{}
			}
			return nodeEdit{labels: map[string]string{handoverPrefix + ds.Name: "true"}}
		})
		if err != nil {
			return survey, err
		}
		if err := updateDaemonSet(ctx, c, ds, fence); err != nil {
			return survey, err
		}
	}
	if c.Log.Check {
		return survey, nil
	}
	return survey, deleteReplaced(ctx, c, in.replaceable, nodes)
}

func fence(ds *appsv1.DaemonSet) {
	// The affinity changes the template, and a rolling update would restart the pods on every other node.
	ds.Spec.UpdateStrategy = appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType}
	metav1.SetMetaDataAnnotation(&ds.ObjectMeta, fencedAnnotation, "true")
	pod := &ds.Spec.Template.Spec
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.NodeAffinity = cmp.Or(pod.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	terms := []corev1.NodeSelectorTerm{{}}
	if required := pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms = required.NodeSelectorTerms
	}
	alternatives := []corev1.NodeSelectorRequirement{
		{Key: names.EngineLabel, Operator: corev1.NodeSelectorOpDoesNotExist},
		{Key: handoverPrefix + ds.Name, Operator: corev1.NodeSelectorOpExists},
	}
	var fenced []corev1.NodeSelectorTerm
	for _, term := range terms {
		if slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return r.Key == alternatives[1].Key }) {
			return
		}
		for _, alternative := range alternatives {
			narrowed := term.DeepCopy()
			narrowed.MatchExpressions = append(narrowed.MatchExpressions, alternative)
			fenced = append(fenced, *narrowed)
		}
	}
	pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: fenced}
}

// updateDaemonSet edits another's DaemonSet in place, where an apply would take over its fields.
func updateDaemonSet(ctx context.Context, c *apiclient.Client, ds *appsv1.DaemonSet, edit func(*appsv1.DaemonSet)) error {
	edited := ds.DeepCopy()
	edit(edited)
	before, err := yaml.Marshal(apiclient.Portable(ds))
	if err != nil {
		return err
	}
	after, err := yaml.Marshal(apiclient.Portable(edited))
	if err != nil || string(before) == string(after) {
		return err
	}
	if c.Log.Diff("DaemonSet "+ds.Namespace+"/"+ds.Name, string(before), string(after)); c.Log.Check {
		return nil
	}
	client := c.AppsV1().DaemonSets(ds.Namespace)
	err = apiclient.RetryOnConflict(func() error {
		latest, err := client.Get(ctx, ds.Name, metav1.GetOptions{})
		if err == nil {
			edit(latest)
			_, err = client.Update(ctx, latest, metav1.UpdateOptions{FieldManager: names.FieldManager})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("updating the DaemonSet %s: %w", ds.Name, err)
	}
	return nil
}

// retire takes the old pods off these nodes, and returns the nodes that had one.
func retire(ctx context.Context, c *apiclient.Client, in installed, nodes []*corev1.Node, deadline time.Duration) ([]*corev1.Node, error) {
	handed := slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool { return !InHandover(n) })
	err := editNodes(ctx, c, handed, func(node *corev1.Node) nodeEdit { return nodeEdit{labels: withoutPrefix(node, handoverPrefix)} })
	if err != nil {
		return nil, err
	}
	return handed, wait.For(ctx, "the old Multus pods to go", deadline, func(ctx context.Context) error {
		for _, ds := range in.replaceable {
			pods, err := podsOf(ctx, c, ds)
			if err != nil {
				return err
			}
			for _, node := range nodes {
				if pod := pods[node.Name]; pod != nil {
					return fmt.Errorf("%s is still on %s", pod.Name, node.Name)
				}
			}
		}
		return nil
	})
}

// deleteReplaced deletes each fenced DaemonSet that no node can match any more.
func deleteReplaced(ctx context.Context, c *apiclient.Client, replaced []*appsv1.DaemonSet, nodes []*corev1.Node) error {
	for _, ds := range replaced {
		if !slices.ContainsFunc(nodes, func(n *corev1.Node) bool {
			return n.Labels[names.EngineLabel] == "" || n.Labels[handoverPrefix+ds.Name] != ""
		}) {
			if _, err := c.Delete(ctx, daemonSetRef(ds.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// planRetirement reports what a takeover would do after the canaries, which check mode does not run.
func planRetirement(ctx context.Context, c *apiclient.Client, in installed, nodes []*corev1.Node, due map[string]*multusnode.Report) error {
	for _, ds := range in.replaceable {
		pods, err := podsOf(ctx, c, ds)
		if err != nil {
			return err
		}
		for _, node := range slices.Sorted(maps.Keys(pods)) {
			if due[node] != nil {
				c.Log.Note("stop the pod %s on %s, once a canary has got its interface from Pinion's Multus", pods[node].Name, node)
			}
		}
	}
	staying := slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool { return due[n.Name] != nil })
	return deleteReplaced(ctx, c, in.replaceable, staying)
}
