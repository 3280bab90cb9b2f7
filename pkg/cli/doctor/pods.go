package doctor

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/screen"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/network/attachment"
)

// blame records a pod's one finding.
func (e *exam) blame(pod *clusterview.Pod, f Finding) {
	f.Node, f.Pod, e.explained[pod] = pod.Node, pod.String(), true
	e.add(f)
}

// recreate is the last step of most fixes: a pod gets its networks only when its sandbox is made.
func recreate(pod *clusterview.Pod, first string) Finding {
	f := Finding{Fix: first + " the pod, and create it again.", Command: kubectl(pod.Namespace, "delete", "pod", pod.Name)}
	if pod.Controlled {
		f.Fix = first + " the pod, and its controller makes a new one."
	}
	return f
}

func (e *exam) annotationInvalid(pod *clusterview.Pod) {
	if pod.RequestError != nil && !pod.HostNetwork {
		f := recreate(pod, "Correct it in the manifest, to a list of [namespace/]name[@interface] or to JSON. Then delete")
		f.Evidence = fmt.Sprintf("%s does not parse: %v.", attachment.NetworksKey, pod.RequestError)
		e.blame(pod, f)
	}
}

func (e *exam) networkInvalid() {
	users := map[string][]*clusterview.Pod{}
	for _, pod := range e.Pods {
		for _, r := range pod.Requests {
			if list := users[r.Network()]; !pod.HostNetwork && (len(list) == 0 || list[len(list)-1] != pod) {
				users[r.Network()] = append(list, pod)
			}
		}
	}
	for _, network := range slices.Sorted(maps.Keys(e.Networks)) {
		// With no config, Multus looks for a file on the node.
		config := e.Networks[network]
		err := json.Unmarshal([]byte(config), new(map[string]any))
		if config == "" || err == nil {
			continue
		}
		namespace, name, _ := strings.Cut(network, "/")
		f := Finding{
			Object:   "network " + network,
			Evidence: fmt.Sprintf("Its config is not a JSON object: %v. It is asked for by %s.", err, screen.Count(len(users[network]), "pod")),
			Fix:      "Correct it, or declare it in multus_networks, which is validated.", Command: kubectl(namespace, "edit", "net-attach-def", name),
		}
		if len(users[network]) == 0 {
			f.Severity = Warning
		}
		for _, pod := range users[network] {
			e.explained[pod] = e.explained[pod] || pod.SandboxError != ""
		}
		e.add(f)
	}
}

func (e *exam) networkMissing(pod *clusterview.Pod) {
	var missing []string
	for _, r := range pod.Requests {
		if _, defined := e.Networks[r.Network()]; !defined && !slices.Contains(missing, r.Network()) {
			missing = append(missing, r.Network())
		}
	}
	if missing == nil || pod.HostNetwork {
		return
	}
	f := Finding{
		Evidence: "The pod asks for " + strings.Join(missing, " and ") + ", and there is no such NetworkAttachmentDefinition.",
		Fix:      "Correct the name, or add the network to multus_networks and run cluster.yml.", Command: "kubectl get net-attach-def --all-namespaces",
	}
	if namesake := e.namesake(path.Base(missing[0])); namesake != "" {
		f.Fix = "There is a " + namesake + ": to use it, give its namespace in the annotation. Or add the network to multus_networks and run cluster.yml."
	}
	if pod.Phase == corev1.PodRunning && len(pod.Missing) == 0 {
		f.Evidence += " It has its interfaces now, and cannot start again."
	}
	e.blame(pod, f)
}

// namesake returns a network of this name in any namespace, or "".
func (e *exam) namesake(name string) string {
	if e.byName == nil {
		e.byName = map[string]string{}
		for _, network := range slices.Backward(slices.Sorted(maps.Keys(e.Networks))) {
			e.byName[path.Base(network)] = network
		}
	}
	return e.byName[name]
}

func (e *exam) attachmentMissing(pod *clusterview.Pod) {
	switch {
	case len(pod.Requests) == 0:
		return
	case pod.HostNetwork:
		e.blame(pod, Finding{
			Severity: Warning, Evidence: "The pod asks for " + listed(pod.Requests) + ", but it is on the host's network, where Multus does nothing.",
			Fix: "Remove hostNetwork or the annotation from its manifest.",
		})
		return
	case pod.StatusError != nil:
		e.skip(pod.Node, "a pod's "+attachment.StatusKey+" does not parse; pinion status NODE shows which")
		return
	case len(pod.Missing) == 0:
		return
	}
	f, cause := recreate(pod, "Delete"), " Its sandbox was made without Multus."
	if len(pod.Attached) > 0 {
		cause = " The annotation was changed after it started."
	} else if len(e.Multus) == 0 && e.Unread(clusterview.DaemonSets) == nil {
		f, cause = recreate(pod, "Set kube_network_plugin_multus: true and run cluster.yml. Then delete"), " The cluster has no Multus DaemonSet."
	} else {
		f.Fix += " If that one lacks it too, run cluster.yml, which restores the node's Multus config."
	}
	f.Evidence = "The pod runs without " + listed(pod.Missing) + "." + cause
	e.blame(pod, f)
}

func listed(requests []attachment.Request) string {
	words := make([]string, len(requests))
	for i, r := range requests {
		words[i] = r.String()
	}
	return strings.Join(words, ", ")
}

func (e *exam) noFreeCores(pod *clusterview.Pod) {
	for _, resource := range config.Resources {
		if strings.Contains(pod.Unschedulable, "Insufficient "+resource) {
			// What follows the first sentence is about preemption.
			why, _, _ := strings.Cut(pod.Unschedulable, ". ")
			e.blame(pod, Finding{
				Severity: Warning, Evidence: "The scheduler says: " + strings.TrimSuffix(why, ".") + ".", Command: "pinion status",
				Fix: "Uncordon a node that has free cores, free some, or raise cpu_isolation_exclusive_cores (or _shared_cores) and run cluster.yml. This shows where they are:",
			})
			return
		}
	}
}
