package doctor

import "slices"

// addressFamilies finds, in a dual-stack cluster, the nodes and pods that have only one kind of address.
func (e *exam) addressFamilies() {
	lacking := func(wanted, have []string) string {
		if i := slices.IndexFunc(wanted, func(family string) bool { return !slices.Contains(have, family) }); i >= 0 && len(wanted) > 1 && have != nil {
			return wanted[i]
		}
		return ""
	}
	for _, n := range e.Nodes {
		if family := lacking(n.PodFamilies, n.Families); family != "" {
			e.add(Finding{Node: n.Name, Evidence: "The cluster is dual stack, and the Node has no " + family + " address, so no " + family + " Service reaches its host's pods.",
				Fix: "Give the host one, name it in ip or ip6, and run cluster.yml.", Command: playbook("cluster.yml", n.Name)})
		}
	}
	for _, pod := range e.Pods {
		if n := e.Node(pod.Node); n != nil && !pod.HostNetwork && !pod.Deleting {
			if family := lacking(n.PodFamilies, pod.Families); family != "" {
				e.add(Finding{Severity: Warning, Node: n.Name, Pod: pod.String(), Evidence: "The cluster is dual stack, and the pod has no " + family + " address.",
					Fix: "Check that the default network has both families, and make the pod anew.", Command: kubectl(pod.Namespace, "describe", "pod", pod.Name)})
			}
		}
	}
}
