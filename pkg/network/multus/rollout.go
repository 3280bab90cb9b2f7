package multus

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/defaultnet"
	"pinion/pkg/network/multusnode"
)

// AwaitRollout marks the run's nodes that a canary must verify, and waits for their pods.
// A node whose pod does not come up gets a Fault.
func AwaitRollout(ctx context.Context, c *apiclient.Client, r Request) error {
	in, nodes, err := findInstalledAndNodes(ctx, c)
	if err != nil {
		return err
	}
	r.markUnproven(in, nodes)
	for engine, ds := range in.ours {
		damaged := func(report *multusnode.Report) bool { return report.Damaged && report.Engine == engine }
		if err := r.restartOn(ctx, c, ds, nodes, damaged); err != nil {
			return err
		}
	}
	if c.Log.Check {
		return nil
	}
	var late map[string]error
	err = wait.For(ctx, "Multus's pods", r.settings().MultusTimeout.Duration, func(ctx context.Context) error {
		now, err := latePods(ctx, c, in, r)
		if err != nil {
			return err
		}
		for name := range now {
			r.Reports[name].NeedsLastSteps = true
		}
		if late = now; len(late) > 0 {
			return late[slices.Min(slices.Collect(maps.Keys(late)))]
		}
		return nil
	})
	for name, why := range late {
		r.Reports[name].Fault = fmt.Sprintf("waited %s for %v", r.settings().MultusTimeout, why)
	}
	if len(late) > 0 {
		return ctx.Err()
	}
	return err
}

func (r Request) markUnproven(in installed, nodes []*corev1.Node) {
	due := !defaultnet.Named(r.settings().KubeNetworkPlugin).ByOperator ||
		slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return apiclient.NodeReady(n) == nil })
	reports := r.byNode()
	for _, node := range nodes {
		report := reports[node.Name]
		if report == nil {
			continue
		}
		ds := in.ours[report.Engine]
		starting := slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == names.StartupTaint })
		// A node that Pinion has drained may have rebooted or changed its engine's version.
		drained := node.Annotations[names.CordonAnnotation] != ""
		report.NetworkDue = due
		report.NeedsLastSteps = ds == nil || report.Unsettled || starting || drained || InHandover(node) ||
			ProofOf(node).Fingerprint != fingerprint(ds, report)
		if ds != nil {
			report.Mode = ModeOf(ds)
		}
	}
}

// restartOn replaces the pod of each node that has lost its files. A node with no proof may only be waiting for them.
func (r Request) restartOn(ctx context.Context, c *apiclient.Client, ds *appsv1.DaemonSet, nodes []*corev1.Node,
	damaged func(*multusnode.Report) bool) error {
	reports := r.byNode()
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool {
		return reports[n.Name] == nil || !damaged(reports[n.Name]) || ProofOf(n).Fingerprint == ""
	})
	if len(nodes) == 0 {
		return nil
	}
	pods, err := podsOf(ctx, c, ds)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if pod := pods[node.Name]; apiclient.PodReady(pod) == nil {
			if _, err := c.Delete(ctx, ref("v1", "Pod", Namespace, pod.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// fingerprint has the generation, which also counts an edit that has since been undone.
func fingerprint(ds *appsv1.DaemonSet, report *multusnode.Report) string {
	return digest(string(ds.UID), fmt.Sprint(ds.Generation), ds.Spec.Template.Annotations[revisionAnnotation], report.Digest)
}

// present returns a test for the pods of a DaemonSet's live template. An edit by hand keeps Pinion's revision
// annotation, so the controller's own test counts too: a pod has the template's generation, or its hash. An upgrade of
// Kubernetes can change the hash alone, and an edit that is undone the generation alone.
func present(ctx context.Context, c *apiclient.Client, ds *appsv1.DaemonSet) (func(*corev1.Pod) bool, error) {
	live, err := c.AppsV1().DaemonSets(Namespace).Get(ctx, ds.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var newest *appsv1.ControllerRevision
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(ds.Spec.Selector)}
	err = apiclient.Each(ctx, c.AppsV1().ControllerRevisions(Namespace).List, options, func(revision *appsv1.ControllerRevision) error {
		if metav1.IsControlledBy(revision, ds) && (newest == nil || revision.Revision > newest.Revision) {
			newest = revision
		}
		return nil
	})
	const hash = appsv1.DefaultDaemonSetUniqueLabelKey
	return func(pod *corev1.Pod) bool {
		generation := pod.Labels[apiclient.TemplateGenerationLabel]
		return pod.Annotations[revisionAnnotation] == ds.Spec.Template.Annotations[revisionAnnotation] &&
			(newest == nil || generation != "" && generation == apiclient.TemplateGeneration(live) ||
				live.Status.ObservedGeneration >= live.Generation && pod.Labels[hash] == newest.Labels[hash])
	}, err
}

// latePods returns, by inventory name, why a host's node does not yet run the present pods.
func latePods(ctx context.Context, c *apiclient.Client, in installed, r Request) (map[string]error, error) {
	late := map[string]error{}
	for name, report := range r.Reports {
		if in.ours[report.Engine] == nil {
			return nil, wait.Fatal(fmt.Errorf("%s runs %s, but no Node has that in its label %s: run the node_labels role first", name, report.Engine, names.EngineLabel))
		}
	}
	sets := slices.Collect(maps.Values(in.ours))
	if in.whereabouts != nil {
		sets = append(sets, in.whereabouts)
	}
	for _, ds := range sets {
		isPresent, err := present(ctx, c, ds)
		if err != nil {
			return nil, err
		}
		pods, err := podsOf(ctx, c, ds)
		if err != nil {
			return nil, err
		}
		for name, report := range r.Reports {
			if ds != in.whereabouts && ds != in.ours[report.Engine] {
				continue
			}
			pod := pods[report.Node]
			err := apiclient.PodReady(pod)
			if err == nil && !isPresent(pod) {
				err = fmt.Errorf("%s is still the old version; a node that is down holds up a rolling update", pod.Name)
			}
			if err != nil && late[name] == nil {
				late[name] = fmt.Errorf("the pod of DaemonSet %s on %s; last seen: %w", ds.Name, report.Node, err)
			}
		}
	}
	return late, nil
}
