package doctor

import (
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/cli/clusterview"
)

// sandboxCause is a known reason for which a pod's network cannot be set up.
type sandboxCause struct {
	message *regexp.Regexp
	// check is the one that reports the cause itself, where the API shows it.
	check string
	fix   string
}

var sandboxCauses = []sandboxCause{
	{regexp.MustCompile(`unknown FS magic`), "multus-propagation", "Multus cannot see the pod's namespace. Mount /run/netns into its pod with mountPropagation: HostToContainer, or run cluster.yml."},
	{regexp.MustCompile(`incompatible CNI versions|does not support the CHECK|unsupported CNI result version`), "cni-version", "Give the network a cniVersion that its plugin supports, and give Multus the default network's."},
	{regexp.MustCompile(`Unauthorized`), "multus-missing", "Multus's token on the node has expired, or its pod is gone. Delete the node's Multus pod, or run cluster.yml."},
	{regexp.MustCompile(`multus\.sock`), "multus-not-ready", "The Multus daemon does not answer. Delete the node's Multus pod, or run cluster.yml."},
	{regexp.MustCompile(`error waiting for pod: .*(deadline exceeded|i/o timeout|connection refused|no route to host)`), "", "Multus cannot reach the API server's service address from the node. Check kube-proxy there; just after a boot, this passes."},
	{regexp.MustCompile(`failed to find plugin`), "", "The node lacks that CNI plugin. Correct the network's type, or install the plugin there."},
	{regexp.MustCompile(`no IP addresses available|Could not allocate IP`), "", "The network's range is used up. Widen it in multus_networks or in its definition."},
	{regexp.MustCompile(`Link not found|failed to lookup master|failed to find host device`), "", "The node lacks the network's interface. Correct its master or device, or keep the pod to nodes that have it."},
	{regexp.MustCompile(`namespace isolation`), "", "The network is in another namespace. Add that to multus_global_namespaces, or define the network beside the pod."},
}

var (
	// Multus appends its whole config, as text or as a list of bytes.
	stdinData = regexp.MustCompile(`(?s)'?:? *StdinData: *(\{.*\}|\[[0-9 ]*\]).*$`)
	// It also starts with the request, and every engine with the sandbox's id.
	preamble = regexp.MustCompile(`(?s)^.*(ERRORED: |failed \(add\): )`)
)

// essence cuts kubelet's message down to what the plugin said.
func essence(message string) string {
	if before, after, found := strings.Cut(message, "ERRORED: "); found && strings.Contains(before, "StdinData") {
		message = after
	}
	return strings.TrimSpace(preamble.ReplaceAllString(stdinData.ReplaceAllString(message, ""), ""))
}

func (e *exam) sandboxFailing(pod *clusterview.Pod) {
	if pod.SandboxError == "" {
		return
	}
	message := essence(pod.SandboxError)
	f := Finding{
		Evidence: "kubelet cannot make the pod's sandbox: " + message,
		Fix:      "Read the whole event, and the engine's log on the node.", Command: kubectl(pod.Namespace, "describe", "pod", pod.Name),
	}
	if i := slices.IndexFunc(sandboxCauses, func(c sandboxCause) bool { return c.message.MatchString(message) }); i >= 0 {
		if e.faults[fault{sandboxCauses[i].check, pod.Node}] {
			e.explained[pod] = true
			return
		}
		f.Fix = sandboxCauses[i].fix
	}
	e.blame(pod, f)
}
