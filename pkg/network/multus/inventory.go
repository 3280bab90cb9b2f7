package multus

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/problem"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multusnode"
)

// installed is the cluster's DaemonSets that bear on Multus.
type installed struct {
	// ours is by engine.
	ours        map[string]*appsv1.DaemonSet
	replaceable []*appsv1.DaemonSet
	foreign     []*appsv1.DaemonSet
	// whereabouts is Pinion's, and otherWhereabouts the operator's own.
	whereabouts, otherWhereabouts *appsv1.DaemonSet
}

func findInstalled(ctx context.Context, c *apiclient.Client) (installed, error) {
	found := installed{ours: map[string]*appsv1.DaemonSet{}}
	err := apiclient.Each(ctx, c.AppsV1().DaemonSets("").List, metav1.ListOptions{}, func(ds *appsv1.DaemonSet) error {
		switch {
		case ds.DeletionTimestamp != nil:
		case ds.Namespace == Namespace && ds.Name == whereaboutsName:
			found.whereabouts = ds
		case IsMultus(ds):
			found.add(ds)
		case isWhereabouts(ds):
			found.otherWhereabouts = ds
		}
		return nil
	})
	if err != nil {
		return found, fmt.Errorf("listing DaemonSets: %w", err)
	}
	return found, nil
}

func findInstalledAndNodes(ctx context.Context, c *apiclient.Client) (in installed, nodes []*corev1.Node, err error) {
	if in, err = findInstalled(ctx, c); err == nil {
		nodes, err = c.Nodes(ctx)
	}
	return in, nodes, err
}

func (in *installed) add(ds *appsv1.DaemonSet) {
	switch class, _ := Classify(ds); class {
	case Ours:
		in.ours[engineOf(ds)] = ds
	case Replaceable:
		in.replaceable = append(in.replaceable, ds)
	case Foreign:
		in.foreign = append(in.foreign, ds)
	}
}

// all lists every Multus DaemonSet, Pinion's last.
func (in installed) all() []*appsv1.DaemonSet {
	return slices.Concat(in.foreign, in.replaceable, slices.Collect(maps.Values(in.ours)))
}

func (in installed) survey() multusnode.Survey {
	var foreign []string
	for _, ds := range in.foreign {
		_, manager := Classify(ds)
		foreign = append(foreign, fmt.Sprintf("DaemonSet %s/%s belongs to %s", ds.Namespace, ds.Name, manager))
	}
	return multusnode.Survey{Foreign: strings.Join(foreign, "; "), Replaceable: len(in.replaceable) > 0}
}

// rivalry refuses to go on where another manager's Multus has appeared beside Pinion's: either could be the one that is wanted.
func (in installed) rivalry() problem.List {
	if len(in.foreign) == 0 || len(in.ours) == 0 {
		return nil
	}
	return problem.List{{
		Variable: "kube_network_plugin_multus", Message: "Pinion's Multus is running, and so is another: " + in.survey().Foreign,
		Fix: "remove that one, or set this to false to remove Pinion's",
	}}
}

// pods returns the pods of every Multus by node, Pinion's last.
func (in installed) pods(ctx context.Context, c *apiclient.Client) (map[string][]*corev1.Pod, error) {
	byNode := map[string][]*corev1.Pod{}
	for _, ds := range in.all() {
		pods, err := podsOf(ctx, c, ds)
		if err != nil {
			return nil, err
		}
		for node, pod := range pods {
			byNode[node] = append(byNode[node], pod)
		}
	}
	return byNode, nil
}

// podsOf returns a DaemonSet's pods by node. It goes by their owner, since Kubespray's DaemonSets share one selector.
func podsOf(ctx context.Context, c *apiclient.Client, ds *appsv1.DaemonSet) (map[string]*corev1.Pod, error) {
	pods := map[string]*corev1.Pod{}
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(ds.Spec.Selector)}
	err := apiclient.Each(ctx, c.CoreV1().Pods(ds.Namespace).List, options, func(pod *corev1.Pod) error {
		if node := apiclient.NodeOf(pod); metav1.IsControlledBy(pod, ds) && (pods[node] == nil || pod.DeletionTimestamp == nil) {
			pods[node] = pod
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing the pods of %s: %w", ds.Name, err)
	}
	return pods, nil
}
