package multus

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
)

// The selectors of Pinion's pods.
const (
	multusPods      = "app=multus," + names.EngineLabel
	whereaboutsPods = "app=whereabouts," + managedByLabel + "=" + names.FieldManager
)

// Uninstall deletes Pinion's Multus and whereabouts. The CRDs and every definition but the canary's stay.
// In a playbook it holds back while a node outside the run still sends its pods through Multus.
func Uninstall(ctx context.Context, c *apiclient.Client, r Request) error {
	in, err := findInstalled(ctx, c)
	if err != nil {
		return err
	}
	unsettled := false
	for _, report := range r.Reports {
		unsettled = unsettled || report.Unsettled
	}
	if r.Settings != nil && len(in.ours) == 0 && !unsettled {
		return removeIsolation(ctx, c) // It also serves another manager's Multus.
	}
	nodes, err := c.Nodes(ctx)
	if err != nil {
		return err
	}
	reports := r.byNode()
	if users := stillUsing(in, nodes, r); len(users) > 0 && r.Settings != nil {
		c.Log.Warn("%s: pods there still go through Multus, so its DaemonSets stay until a run includes them.", problem.Some(users))
		inRun := slices.DeleteFunc(nodes, func(n *corev1.Node) bool { return reports[n.Name] == nil })
		return editNodes(ctx, c, inRun, func(*corev1.Node) nodeEdit {
			return nodeEdit{annotations: map[string]string{NodeAnnotation: Proof{Mode: modeOff}.String()}}
		})
	} else if len(users) > 0 {
		c.Log.Warn("%s: new pods cannot start there until cluster.yml runs with kube_network_plugin_multus false.", problem.Some(users))
	}
	if err := deleteObjects(ctx, c, in); err != nil {
		return err
	}
	// Another Multus goes on serving the declared networks.
	if !in.survey().Others() {
		if err := removeWhereabouts(ctx, c); err != nil {
			return err
		}
	}
	err = editNodes(ctx, c, nodes, func(node *corev1.Node) nodeEdit {
		return nodeEdit{labels: withoutPrefix(node, NetworkLabelPrefix), annotations: map[string]string{NodeAnnotation: ""}}
	})
	if err != nil || !unsettled {
		return err
	}
	for _, report := range reports {
		report.NeedsLastSteps = report.Unsettled
	}
	return awaitGone(ctx, c, slices.Collect(maps.Keys(reports)), r.settings().MultusTimeout.Duration, multusPods)
}

func stillUsing(in installed, nodes []*corev1.Node, r Request) (users []string) {
	reports := r.byNode()
	for _, node := range nodes {
		if reports[node.Name] == nil && in.ours[node.Labels[names.EngineLabel]] != nil && !ProofOf(node).Off() {
			users = append(users, node.Name)
		}
	}
	return users
}

func deleteObjects(ctx context.Context, c *apiclient.Client, in installed) error {
	m, err := Render(nil)
	if err != nil {
		return err
	}
	doomed := append(m.Shared, ref(definitionVersion, definitionKind, Namespace, canaryName))
	for _, engine := range names.Engines {
		if in.ours[engine] != nil {
			doomed = append(doomed, daemonSetRef(DaemonSetName(engine)))
		}
	}
	if err := deleteAll(ctx, c, doomed); err != nil {
		return err
	}
	return removeIsolation(ctx, c)
}

// awaitGone waits for the pods on these nodes, which would write again what the hosts are about to remove.
func awaitGone(ctx context.Context, c *apiclient.Client, nodes []string, deadline time.Duration, selectors ...string) error {
	if c.Log.Check {
		return nil
	}
	slices.Sort(nodes)
	return wait.For(ctx, "the Multus pods to go", deadline, func(ctx context.Context) error {
		for _, selector := range selectors {
			err := apiclient.Each(ctx, c.CoreV1().Pods(Namespace).List, metav1.ListOptions{LabelSelector: selector}, func(pod *corev1.Pod) error {
				if _, there := slices.BinarySearch(nodes, pod.Spec.NodeName); there {
					return fmt.Errorf("%s is still on %s", pod.Name, pod.Spec.NodeName)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
