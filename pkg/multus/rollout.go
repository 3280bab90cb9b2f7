package multus

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/kube"
	"pinion/pkg/multusnode"
	"pinion/pkg/names"
	"pinion/pkg/wait"
)

var errNoPod = errors.New("it has no pod there")

// AwaitRollout marks as Pending the run's nodes that a canary must verify, and waits for their pods.
// A node whose pod does not come up gets a Fault.
func AwaitRollout(ctx context.Context, c *kube.Client, r Request) error {
	in, err := findInstalled(ctx, c)
	if err != nil {
		return err
	}
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return err
	}
	r.markPending(in, nodes)
	if err := restartOnDamaged(ctx, c, in, r, nodes); err != nil || c.Log.Check {
		return err
	}
	var late map[string]error
	err = wait.For(ctx, "Multus's pods", r.settings().MultusTimeout.Duration, func(ctx context.Context) error {
		now, err := latePods(ctx, c, in, r)
		if err != nil {
			return err
		}
		for name := range now {
			r.Reports[name].Pending = true
		}
		if late = now; len(late) > 0 {
			return errNoPod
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

func (r Request) markPending(in installed, nodes []*corev1.Node) {
	// With cni or none the operator brings the network, and no node is Ready before that.
	due := !slices.Contains([]string{"cni", "none"}, r.settings().KubeNetworkPlugin) ||
		slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return kube.NodeReady(n) == nil })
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
		report.Pending = ds == nil || report.Unsettled || starting || drained || len(withoutPrefix(node, handoverPrefix)) > 0 ||
			ProofOf(node).Fingerprint != fingerprint(ds, report)
		if ds != nil {
			report.Mode = ModeOf(ds)
		}
	}
}

// restartOnDamaged replaces the pod of a node that has lost its files. A node with no proof may only be waiting for them.
func restartOnDamaged(ctx context.Context, c *kube.Client, in installed, r Request, nodes []*corev1.Node) error {
	reports := r.byNode()
	for _, node := range nodes {
		report := reports[node.Name]
		if report == nil || !report.Damaged || ProofOf(node).Fingerprint == "" || in.ours[report.Engine] == nil {
			continue
		}
		pods, err := podsOf(ctx, c, in.ours[report.Engine])
		if err != nil {
			return err
		}
		if pod := pods[node.Name]; podReady(pod) == nil {
			if _, err := c.Delete(ctx, ref("v1", "Pod", Namespace, pod.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func fingerprint(ds *appsv1.DaemonSet, report *multusnode.Report) string {
	return digest(string(ds.UID), ds.Spec.Template.Annotations[revisionAnnotation], report.Digest)
}

// latePods returns, by inventory name, why a host's node does not yet run the present pods.
func latePods(ctx context.Context, c *kube.Client, in installed, r Request) (map[string]error, error) {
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
		pods, err := podsOf(ctx, c, ds)
		if err != nil {
			return nil, err
		}
		for name, report := range r.Reports {
			if ds != in.whereabouts && ds != in.ours[report.Engine] {
				continue
			}
			pod := pods[report.Node]
			err := podReady(pod)
			if err == nil && pod.Annotations[revisionAnnotation] != ds.Spec.Template.Annotations[revisionAnnotation] {
				err = fmt.Errorf("%s is still the old version; a node that is down holds up a rolling update", pod.Name)
			}
			if err != nil && late[name] == nil {
				late[name] = fmt.Errorf("the pod of DaemonSet %s on %s; last seen: %w", ds.Name, report.Node, err)
			}
		}
	}
	return late, nil
}
