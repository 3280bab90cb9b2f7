package doctor

import (
	"fmt"
	"strings"

	"pinion/pkg/cli/clusterview"
	"pinion/pkg/kubernetes/apiclient"
)

var workloadPods = needs(clusterview.Nodes, clusterview.DaemonSets, clusterview.Workloads, clusterview.Pods)

// shortOfPods reports the workloads of one role that lack a ready pod, for another reason than a node's.
func shortOfPods(role, consequence string) func(*exam) {
	return func(e *exam) {
		for _, w := range e.Workloads {
			if w.Role != role || w.Ready >= w.Wanted {
				continue
			}
			severity, object := Fault, w.Kind+" "+w.Namespace+"/"+w.Name
			if w.Ready > 0 && w.Kind != "DaemonSet" {
				severity = Warning // Its other pods still serve.
			}
			evidence := fmt.Sprintf("%s has %d of %d pods ready, so %s", w.Of, w.Ready, w.Wanted, consequence)
			if len(w.Unready) == 0 {
				e.add(Finding{Severity: severity, Object: object, Evidence: evidence, Fix: "Read why its pods are not made.",
					Command: kubectl(w.Namespace, "describe", strings.ToLower(w.Kind), w.Name)})
			}
			for _, pod := range w.Unready {
				node := e.Node(pod.Node)
				// The default network is the cause of a node that lacks one.
				isCause := role == clusterview.NetworkRole && w.Kind == "DaemonSet" && node != nil && apiclient.LacksNetwork(node.NotReady)
				if isCause || node == nil || node.NotReady == nil && !e.explained[node] {
					e.add(Finding{Severity: severity, Node: pod.Node, Pod: w.Namespace + "/" + pod.Name, Evidence: evidence + ": " + pod.Why.Error(),
						Fix: "Read the pod's events and log, correct the inventory, and run cluster.yml.", Command: kubectl(w.Namespace, "describe", "pod", pod.Name)})
				}
				if isCause {
					e.explained[node] = true
				}
			}
		}
	}
}
