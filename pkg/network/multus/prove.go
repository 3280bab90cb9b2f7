package multus

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multusnode"
)

// Prove runs a canary on each node that NeedsLastSteps, retires an older Multus there, and records the proof on the Node.
// A node that fails gets a Fault, and keeps its older Multus pod.
func Prove(ctx context.Context, c *apiclient.Client, r Request) error {
	due := r.byNode()
	maps.DeleteFunc(due, func(_ string, report *multusnode.Report) bool {
		return !report.NeedsLastSteps || report.Leaving || report.Fault != "" || report.Network == nil && !c.Log.Check
	})
	in, err := findInstalled(ctx, c)
	if len(due) == 0 || err != nil {
		return err
	}
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return err
	}
	if c.Log.Check {
		return planRetirement(ctx, c, in, nodes, due)
	}
	deadline := r.settings().MultusTimeout.Duration
	// try drops from due the nodes that fail, and returns the others.
	try := func(nodes []*corev1.Node) ([]*corev1.Node, error) {
		failed := func(n *corev1.Node) bool { return due[n.Name] == nil }
		nodes = slices.DeleteFunc(slices.Clone(nodes), failed)
		faults, err := runCanaries(ctx, c, in, namesOf(nodes), deadline)
		for node, fault := range faults {
			due[node].Fault = fault.Error()
			delete(due, node)
		}
		return slices.DeleteFunc(nodes, failed), err
	}
	proven, err := try(nodes)
	if err != nil {
		return err
	}
	retired, err := retire(ctx, c, in, proven, deadline)
	if err != nil {
		return err
	}
	// The old pod takes its token with it, and may delete files as it exits.
	if _, err := try(retired); err != nil {
		return err
	}
	if err := deleteReplaced(ctx, c, in.replaceable, nodes); err != nil {
		return err
	}
	return editNodes(ctx, c, proven, func(node *corev1.Node) nodeEdit {
		report := due[node.Name]
		if report == nil || in.ours[report.Engine] == nil {
			return nodeEdit{}
		}
		proof := Proof{
			Mode: report.Mode, CNIVersion: report.Network.CNIVersion, DefaultNetwork: report.Network.File,
			Fingerprint: fingerprint(in.ours[report.Engine], report),
		}
		return nodeEdit{annotations: map[string]string{NodeAnnotation: proof.String()}}
	})
}

func namesOf[T metav1.Object](objects []T) (list []string) {
	for _, o := range objects {
		list = append(list, o.GetName())
	}
	return list
}
