package status

import (
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/network/attachment"
	"pinion/pkg/network/sriov/vfreport"
)

// Detail is what is known of a node beyond its row.
type Detail struct {
	// CPUs is nil on a node with no pools.
	CPUs *CPUs `json:"cpus,omitempty"`
	// Ports are those of sriov_pools.
	Ports []vfreport.Port `json:"ports,omitempty"`
	Pods  []Pod           `json:"pods"`
}

// CPUs is a node's cores by pool, and who is on them.
type CPUs struct {
	Pools        cpuplan.Plan             `json:"pools"`
	Holders      []agentreport.Holder     `json:"holders"`
	Intruders    []agentreport.Intruder   `json:"intruders"`
	Displaced    []agentreport.Displaced  `json:"displaced"`
	Throttled    []agentreport.Throttled  `json:"throttled"`
	Split        []agentreport.Split      `json:"split,omitempty"`
	SharedCores  []agentreport.SharedCore `json:"sharedCores,omitempty"`
	Stranded     int                      `json:"stranded,omitempty"`
	FailedChecks []agentreport.Check      `json:"failedChecks"`
}

// Pod is a pod and its networks.
type Pod struct {
	Namespace   string    `json:"namespace"`
	Name        string    `json:"name"`
	Phase       string    `json:"phase"`
	HostNetwork bool      `json:"hostNetwork"`
	Networks    []Network `json:"networks"`
	// Error says why an annotation of the pod's cannot be read.
	Error string `json:"error,omitempty"`
	// CoresMissing has a sentence for each container that runs without the CPUs it asks for.
	CoresMissing []string `json:"coresMissing,omitempty"`
}

// The values of Network.State, besides Missing.
const (
	Attached = "attached"
	Waiting  = "waiting"
)

// Network is one attachment that a pod has, or has asked for.
type Network struct {
	// Name is empty for the default network of a pod that Multus did not set up.
	Name string `json:"name"`
	// Interface is empty for a device with no link, such as one bound to vfio.
	Interface string   `json:"interface"`
	IPs       []string `json:"ips"`
	MAC       string   `json:"mac,omitempty"`
	Default   bool     `json:"default"`
	State     string   `json:"state"`
}

// OfNode describes the one node of a snapshot in full.
func OfNode(s *clusterview.Snapshot) Status {
	status, n, detail := Of(s), s.Nodes[0], &Detail{Pods: []Pod{}}
	if r := n.Report; r != nil {
		detail.CPUs = &CPUs{
			Pools: r.Plan, Holders: append([]agentreport.Holder{}, r.Holders...), Intruders: append([]agentreport.Intruder{}, r.Intruders...),
			Displaced: append([]agentreport.Displaced{}, r.Displaced...), Throttled: append([]agentreport.Throttled{}, r.Throttled...), FailedChecks: []agentreport.Check{},
			Split: r.Split, SharedCores: r.SharedCores(), Stranded: r.Stranded,
		}
		for _, check := range r.Checks {
			if !check.OK {
				detail.CPUs.FailedChecks = append(detail.CPUs.FailedChecks, check)
			}
		}
	} else if n.ReportError != nil {
		status.NotChecked = append(status.NotChecked, n.ReportError.Error())
	}
	if n.VFs != nil {
		detail.Ports = n.VFs.Ports
	} else if n.VFsError != nil {
		status.NotChecked = append(status.NotChecked, n.VFsError.Error())
	}
	for _, pod := range s.Pods {
		detail.Pods = append(detail.Pods, podOf(n, pod))
	}
	status.Nodes[0].Detail = detail
	return status
}

func podOf(n *clusterview.Node, pod *clusterview.Pod) Pod {
	p := Pod{Namespace: pod.Namespace, Name: pod.Name, Phase: string(pod.Phase), HostNetwork: pod.HostNetwork, Networks: []Network{}}
	p.CoresMissing = n.Unmet(pod)
	if pod.HostNetwork {
		return p
	}
	if pod.RequestError != nil {
		p.Error = attachment.NetworksKey + ": " + pod.RequestError.Error()
	} else if pod.StatusError != nil {
		p.Error = pod.StatusError.Error()
	}
	for _, a := range pod.Attached {
		p.Networks = append(p.Networks, Network{a.Name, a.Interface, append([]string{}, a.IPs...), a.MAC, a.Default, Attached})
	}
	lacking, state := pod.Missing, Missing
	if len(pod.Attached) == 0 && pod.IP != "" {
		p.Networks = append(p.Networks, Network{Interface: "eth0", IPs: []string{pod.IP}, Default: true, State: Attached})
	} else if len(pod.Attached) == 0 {
		lacking, state = pod.Requests, Waiting
	}
	for _, r := range lacking {
		p.Networks = append(p.Networks, Network{Name: r.Network(), Interface: r.Interface, IPs: []string{}, State: state})
	}
	return p
}
