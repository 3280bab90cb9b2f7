package doctor

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
)

func (e *exam) multusMissing(n *clusterview.Node) {
	if len(n.Multus) > 0 || !e.NeedsMultus(n) || e.explained[n] {
		return
	}
	f := Finding{Node: n.Name, Fix: "Run the playbook, which restores the label and the DaemonSet.", Command: playbook("cluster.yml", n.Name)}
	ours := slices.DeleteFunc(slices.Clone(e.Multus), func(ds *clusterview.DaemonSet) bool { return ds.Class != multus.Ours })
	want := multus.DaemonSetName(n.Engine)
	switch {
	case len(ours) == 0 && len(e.Multus) > 0:
		f.Evidence = "The node has no Multus pod. " + selectors(e.Multus)
		f.Fix = "Make one DaemonSet's selector and tolerations cover the node."
		f.Command = kubectl(e.Multus[0].Namespace, "describe", "daemonset", e.Multus[0].Name)
		if e.Multus[0].Class == multus.Replaceable {
			f.Fix, f.Command = "Let Pinion label the nodes and take Multus over.", "ansible-playbook cluster.yml"
		}
	case n.Labels[names.EngineLabel] == "":
		f.Evidence = "The node has no Multus pod, because it lacks the label " + names.EngineLabel + "."
	case !slices.ContainsFunc(ours, func(ds *clusterview.DaemonSet) bool { return ds.Name == want }):
		f.Evidence = "The node has no Multus pod, because the DaemonSet " + want + " does not exist."
	default:
		f.Evidence = "The node has no Multus pod, though the DaemonSet " + want + " exists."
		f.Fix = "See in its selector and events why it makes none. Look at multus_daemonset_patch, and run cluster.yml to undo an edit."
		f.Command = kubectl(multus.Namespace, "describe", "daemonset", want)
	}
	e.add(f)
}

func selectors(sets []*clusterview.DaemonSet) string {
	var sentences []string
	for _, ds := range sets {
		selector := labels.Set(ds.Spec.Template.Spec.NodeSelector).String()
		sentences = append(sentences, fmt.Sprintf("%s selects %s.", ds, cmp.Or(selector, "no label")))
	}
	return strings.Join(sentences, " ")
}

func (e *exam) multusDuplicate(n *clusterview.Node) {
	if len(n.Multus) < 2 || e.explained[n] {
		return
	}
	var pods []string
	spare := n.Multus[0].Owner
	for _, pod := range n.Multus {
		pods = append(pods, fmt.Sprintf("%s of DaemonSet %s", pod.Name, pod.Owner))
		if pod.Owner.Class > spare.Class {
			spare = pod.Owner
		}
	}
	evidence := fmt.Sprintf("The node has %d Multus pods: %s.", len(pods), strings.Join(pods, ", and "))
	if n.InHandover {
		e.unfinished(n, evidence+" Pinion began to take over from the older one.")
		return
	}
	f := Finding{Node: n.Name, Evidence: evidence, Fix: "Let Pinion take over from " + spare.Name + ".", Command: "ansible-playbook cluster.yml"}
	switch spare.Class {
	case multus.Foreign:
		f.Fix = fmt.Sprintf("Keep one. %s belongs to %s: remove it there, or narrow its selector.", spare, spare.Manager)
		f.Command = kubectl(spare.Namespace, "delete", "daemonset", spare.Name)
	case multus.Ours:
		f.Fix = "Run the playbook, which restores the DaemonSets' selectors and update strategy."
	}
	e.add(f)
}

// mend returns the fix for a DaemonSet that needs a change, which is given as an order in lower case.
func mend(ds *clusterview.DaemonSet, change string) (fix, run string) {
	switch ds.Class {
	case multus.Ours:
		return "Run the playbook, which restores the DaemonSet. If multus_daemonset_patch is the cause, correct it first.", "ansible-playbook cluster.yml"
	case multus.Replaceable:
		return "Let cluster.yml take Multus over, or " + change + ".", kubectl(ds.Namespace, "edit", "daemonset", ds.Name)
	}
	return "In " + ds.Manager + ", " + change + ".", kubectl(ds.Namespace, "edit", "daemonset", ds.Name)
}

func (e *exam) propagation(n *clusterview.Node) {
	if e.explained[n] {
		return
	}
	for _, pod := range n.Multus {
		if dir, evidence, severity := lackingPropagation(engine.Named(n.Engine).Traits(), pod); dir != "" {
			f := Finding{Severity: severity, Node: n.Name, Pod: pod.Owner.Namespace + "/" + pod.Name, Evidence: evidence}
			f.Fix, f.Command = mend(pod.Owner, "mount "+dir+" with mountPropagation: HostToContainer")
			e.add(f)
		}
	}
}

// lackingPropagation returns the directory of the host whose mounts the pod must see and does not, or "".
func lackingPropagation(traits driver.Traits, pod *clusterview.MultusPod) (dir, evidence, severity string) {
	find := func(is func(clusterview.Mount) bool) *clusterview.Mount {
		if i := slices.IndexFunc(pod.Mounts, is); i >= 0 {
			return &pod.Mounts[i]
		}
		return nil
	}
	thick, ours := pod.Owner.Mode == multusnode.Thick, pod.Owner.Class == multus.Ours
	if thick && traits.Name != "" && !traits.NetnsByPID {
		netns := cmp.Or(find(func(m clusterview.Mount) bool { return path.Base(m.Host) == "netns" }),
			find(func(m clusterview.Mount) bool { return m.Host == "/run" && m.Path == "/run" }))
		if netns == nil || !netns.Propagates {
			return "/run/netns", "Thick Multus on " + traits.Name +
				" does not see the host's new mounts in /run/netns, so pods fail with \"unknown FS magic\".", Fault
		}
	}
	// Upstream's thick pod mounts /run for its socket alone.
	if !traits.NeedsHostRun || thick && !ours {
		return "", "", ""
	}
	on := "Multus on " + traits.Title
	switch run := find(func(m clusterview.Mount) bool { return m.Host == "/run" }); {
	case run != nil && !run.Propagates:
		return "/run", on + " mounts /run without propagation, so it keeps a stale copy of the network namespaces there.", Fault
	case run != nil || slices.ContainsFunc(pod.Mounts, func(m clusterview.Mount) bool { return m.Propagates && strings.HasPrefix(m.Host, "/run/") }):
		return "", "", ""
	case ours:
		return "/run", on + " has lost its mount of /run with propagation.", Fault
	}
	return "/run", on + " has no mount of /run with propagation. " +
		"Thin Multus 4 works without it, but manifests for " + traits.Title + " have it.", Warning
}

func (e *exam) hostPID(n *clusterview.Node) {
	for _, pod := range n.Multus {
		if pod.Owner.Mode == multusnode.Thick && !pod.HostPID {
			f := Finding{Node: n.Name, Pod: pod.Owner.Namespace + "/" + pod.Name, Evidence: "Thick Multus runs without hostPID, so it cannot enter pods' network namespaces."}
			f.Fix, f.Command = mend(pod.Owner, "set hostPID: true")
			e.add(f)
		}
	}
}

func (e *exam) multusNotReady(n *clusterview.Node) {
	// A node is often not Ready because its Multus is not, but on one that is down no pod is.
	if e.explained[n] && !apiclient.LacksNetwork(n.NotReady) {
		return
	}
	for _, pod := range n.Multus {
		if pod.Trouble != nil && !e.explained[pod] {
			e.add(Finding{
				Node: n.Name, Pod: pod.Owner.Namespace + "/" + pod.Name, Evidence: "The pod is not ready: " + pod.Trouble.Error() + ".",
				Fix:     "Read its events and log. If its image cannot be pulled, check registry_host and multus_image_repo.",
				Command: kubectl(pod.Owner.Namespace, "describe", "pod", pod.Name),
			})
		}
	}
}

func (e *exam) ciliumExclusive() {
	if e.CiliumExclusive != "" {
		e.add(Finding{
			Object:   "configmap " + e.CiliumExclusive + "/cilium-config",
			Evidence: "cni-exclusive is true, so Cilium renames Multus's config, and pods start without their extra interfaces.",
			Fix:      "Set it to false (Helm: cni.exclusive, Kubespray: cilium_cni_exclusive), and restart Cilium.",
			Command:  kubectl(e.CiliumExclusive, "edit", "configmap", "cilium-config"),
		})
	}
}
