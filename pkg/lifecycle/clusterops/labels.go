package clusterops

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/network/defaultnet"
)

// managedAnnotation lists the labels and taints that came from the inventory, so that they go when it drops them.
const managedAnnotation = "pinion.io/managed"

// criSocketAnnotation is where kubeadm up to 1.33 looks for the engine. It must follow a change of engine.
const criSocketAnnotation = "kubeadm.alpha.kubernetes.io/cri-socket"

type managed struct {
	Format int      `json:"format"`
	Labels []string `json:"labels,omitempty"`
	Taints []string `json:"taints,omitempty"`
	// Annotations are those that the default network reads.
	Annotations []string `json:"annotations,omitempty"`
}

// Member is a host as its Node should show it.
type Member struct {
	Settings settings.Host
	Status   facts.Status
}

// label edits a Node's labels, taints and annotations, and returns warnings. Others' labels and taints stay.
func (m Member) label(node *corev1.Node) (warnings []string) {
	var old managed
	_ = json.Unmarshal([]byte(node.Annotations[managedAnnotation]), &old) // Without a record nothing is pruned.
	features, detected := m.Status.Report, m.Status.Engine.Name

	for _, key := range []string{names.EngineLabel, names.KubesprayEngineLabel} {
		for _, given := range []string{node.Labels[key], m.Settings.NodeLabels[key]} {
			if given != "" && given != detected && node.Annotations[names.CordonAnnotation] == "" {
				warnings = append(warnings, node.Name+": the label "+key+" said "+given+", but the node runs "+detected+"; it is now "+detected)
			}
		}
	}
	for _, key := range slices.Concat(old.Labels, features.StaleLabels) {
		delete(node.Labels, key)
	}
	maps.Copy(node.Labels, m.Settings.NodeLabels)
	maps.Copy(node.Labels, features.Marks)
	node.Labels[names.EngineLabel], node.Labels[names.KubesprayEngineLabel] = detected, detected

	if node.Annotations[criSocketAnnotation] != "" && !m.Status.Adopted {
		node.Annotations[criSocketAnnotation] = m.Status.Engine.Endpoint
	}

	next := managed{Format: 1, Labels: slices.Sorted(maps.Keys(m.Settings.NodeLabels))}
	for _, text := range slices.Concat(m.Settings.NodeTaints, features.Taints) {
		taint := parseTaint(text)
		next.Taints = append(next.Taints, taintID(taint))
		if i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }); i >= 0 {
			node.Spec.Taints[i].Value = taint.Value
		} else {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return !slices.Contains(next.Taints, taintID(t)) &&
			(slices.Contains(old.Taints, taintID(t)) || slices.Contains(features.StaleTaints, t.Key))
	})

	for _, key := range slices.Concat(old.Annotations, features.StaleAnnotations, []string{managedAnnotation, names.PendingAnnotation}) {
		delete(node.Annotations, key)
	}
	if annotate := defaultnet.Named(m.Settings.KubeNetworkPlugin).NodeAnnotations; annotate != nil && !m.Status.Adopted {
		maps.Copy(node.Annotations, annotate(m.Settings))
		next.Annotations = slices.Sorted(maps.Keys(annotate(m.Settings)))
	}
	if len(next.Labels)+len(next.Taints)+len(next.Annotations) > 0 {
		record, _ := json.Marshal(next) // It holds only strings.
		node.Annotations[managedAnnotation] = string(record)
	}
	if pending := slices.Concat(m.Status.Pending, m.Status.Held); len(pending) > 0 {
		node.Annotations[names.PendingAnnotation] = strings.Join(pending, "\n")
	}
	return warnings
}

func parseTaint(text string) corev1.Taint {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}

func taintID(t corev1.Taint) string { return t.Key + ":" + string(t.Effect) }

func isStartup(t corev1.Taint) bool { return t.Key == names.StartupTaint }

func starting(node *corev1.Node) bool { return slices.ContainsFunc(node.Spec.Taints, isStartup) }
