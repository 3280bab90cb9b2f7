package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/screen"
	"pinion/pkg/network/sriov/vfreport"
)

// deviceNotRequested comes before sandbox-failing, which has only the plugin's "VF pci addr is required".
func (e *exam) deviceNotRequested(pod *clusterview.Pod) {
	needed := map[string][]string{}
	for _, r := range pod.Requests {
		if resource := e.NetworkResources[r.Network()]; resource != "" && !pod.HostNetwork {
			needed[resource] = append(needed[resource], r.Network())
		}
	}
	for _, resource := range slices.Sorted(maps.Keys(needed)) {
		if networks := needed[resource]; pod.Devices[resource] < int64(len(networks)) {
			f := recreate(pod, fmt.Sprintf("Put %s: %d under resources.limits in its manifest. Then delete", resource, len(networks)))
			f.Evidence = fmt.Sprintf("The pod asks for %s, and for %d of %s. Each attachment needs one.", strings.Join(networks, " and "), pod.Devices[resource], resource)
			if pod.Phase == corev1.PodRunning && len(pod.Missing) == 0 {
				f.Severity = Warning
			}
			e.blame(pod, f)
			return
		}
	}
}

// eachVFReport leaves out the nodes whose report may be old.
func eachVFReport(visit func(*exam, *clusterview.Node)) func(*exam) {
	return eachNode(func(e *exam, n *clusterview.Node) {
		switch {
		case n.VFsError != nil:
			e.skip(n.Name, n.VFsError.Error())
		case n.VFs == nil:
		case n.NotReady != nil:
			e.skip(n.Name, "the node is not Ready, so its report of VFs may be old")
		default:
			visit(e, n)
		}
	})
}

func numbersOf(port vfreport.Port, passes func(vfreport.VF) bool) (numbers cpulist.Set, first vfreport.VF) {
	for _, vf := range slices.Backward(port.VFs) {
		if passes(vf) {
			numbers, first = numbers.Union(cpulist.Of(vf.Number)), vf
		}
	}
	return numbers, first
}

func (e *exam) vfDriver(n *clusterview.Node) {
	// VFs wait for the IOMMU on their kernel driver, and reboot-pending says so.
	if slices.ContainsFunc(n.Pending, func(what string) bool { return strings.HasPrefix(what, "reboot for sriov") }) {
		return
	}
	for _, port := range n.VFs.Ports {
		if numbers, vf := numbersOf(port, func(vf vfreport.VF) bool { return vf.Wanted != "" }); !numbers.IsEmpty() {
			e.add(Finding{Node: n.Name, Command: playbook("cluster.yml", n.Name),
				Evidence: fmt.Sprintf("On %s, VF %s of %s has %s, and not %s.", port.Name, numbers, vf.Resource, cmp.Or(vf.Driver, "no driver"), vf.Wanted),
				Fix:      "This evicts the pods of that port, and binds the VFs again:"})
		}
	}
}

func (e *exam) vfsLost(n *clusterview.Node) {
	for _, port := range n.VFs.Ports {
		if numbers, _ := numbersOf(port, func(vf vfreport.VF) bool { return vf.Address == "" }); !numbers.IsEmpty() {
			e.add(Finding{Node: n.Name, Command: playbook("cluster.yml", n.Name), Evidence: fmt.Sprintf("%s has lost VF %s.", port.Name, numbers),
				Fix: "Read journalctl -u pinion-sriov and dmesg there. This makes the VFs again:"})
		}
	}
	sound := n.VFs.Resources()
	for _, resource := range slices.Sorted(maps.Keys(sound)) {
		if offered := n.Allocatable[resource]; offered < sound[resource] {
			f := Finding{Node: n.Name, Evidence: fmt.Sprintf("The node has %s of %s, and kubelet offers %d.", screen.Count(int(sound[resource]), "VF"), resource, offered),
				Fix:     "The device plugin looks for VFs only as it starts. Read its log, and start it again:",
				Command: kubectl("kube-system", "delete", "pod", "-l", "app="+vfreport.PluginName, "--field-selector", "spec.nodeName="+n.Name)}
			if !n.VFs.Offered {
				f.Severity, f.Fix, f.Command = Warning, "Restart your own device plugin, or set the pool's resource_name to the one that it offers.", ""
			}
			e.add(f)
		}
	}
}

func (e *exam) portDown(n *clusterview.Node) {
	for _, port := range n.VFs.Ports {
		if port.Carrier {
			continue
		}
		f := Finding{Node: n.Name, Severity: Warning, Evidence: port.Name + " has no link, so its VFs reach nothing outside the node.",
			Fix: "Check its cable and the switch. If the interface is switched off, this raises it:", Command: playbook("cluster.yml", n.Name)}
		if holders := port.Holders(); holders != nil {
			f.Severity, f.Evidence = Fault, f.Evidence+" They are held by "+problem.Some(ordered.Unique(holders))+"."
		}
		e.add(f)
	}
}
