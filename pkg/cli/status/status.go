// Package status describes a cluster's nodes, as a table, as a page for one node, or as JSON.
package status

import (
	"cmp"

	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
)

// Version is the format of the JSON. Adding a field or a value does not change it.
const Version = 1

// The values of Multus.Health and of Isolation.State.
const (
	OK        = "ok"
	Off       = "off"
	Unknown   = "unknown"
	Missing   = "missing"
	Duplicate = "duplicate"
	Unready   = "unready"
	Broken    = "broken"
	AgentDown = "agent-down"
	Unbacked  = "unbacked"
)

// Status is the nodes of a cluster, or one of them.
type Status struct {
	Version int    `json:"version"`
	Nodes   []Node `json:"nodes"`
	// Workloads are those of the default network, of DNS and of the add-ons. The page of one node has none.
	Workloads []*clusterview.Workload `json:"workloads,omitempty"`
	// NotChecked says why something is unknown.
	NotChecked []string `json:"notChecked"`
}

// Node is one row of the table.
type Node struct {
	Name     string `json:"name"`
	Ready    bool   `json:"ready"`
	Cordoned bool   `json:"cordoned"`
	// CordonReason is set where the cordon is Pinion's.
	CordonReason string                  `json:"cordonReason,omitempty"`
	Kubelet      string                  `json:"kubelet"`
	Engine       Engine                  `json:"engine"`
	Multus       Multus                  `json:"multus"`
	Isolation    Isolation               `json:"isolation"`
	Hugepages    []clusterview.Hugepages `json:"hugepages"`
	Pending      []string                `json:"pending"`
	*Detail
}

// Engine is the container engine that kubelet reports.
type Engine struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// Multus is a node's Multus.
type Multus struct {
	Health string      `json:"health"`
	Pods   []MultusPod `json:"pods"`
}

// MultusPod is one of a node's Multus pods, of which there should be one.
type MultusPod struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	DaemonSet string `json:"daemonSet"`
	Mode      string `json:"mode"`
	Trouble   string `json:"trouble,omitempty"`
}

// Isolation is a node's CPU pools.
type Isolation struct {
	State   string `json:"state"`
	Method  string `json:"method,omitempty"`
	Pinning string `json:"pinning,omitempty"`
	// Cores is nil where nothing hands cores out.
	Cores *Cores `json:"cores,omitempty"`
	// Intruders counts the containers that can run on exclusive cores which are not theirs.
	Intruders int `json:"intruders,omitempty"`
	// Impaired counts the holders that are throttled, or that do not run on their CPUs.
	Impaired int `json:"impaired,omitempty"`
}

// Cores counts the exclusive pool. A core that is neither used nor free is withheld because of a fault.
type Cores struct {
	Total int `json:"total"`
	Used  int `json:"used"`
	Free  int `json:"free"`
}

// Of describes every node of a snapshot.
func Of(s *clusterview.Snapshot) Status {
	status := Status{Version: Version, Nodes: make([]Node, 0, len(s.Nodes)), NotChecked: []string{}, Workloads: s.Workloads}
	for _, source := range []clusterview.Source{clusterview.DaemonSets, clusterview.Workloads, clusterview.Pods} {
		if err := s.Unread(source); err != nil {
			status.NotChecked = append(status.NotChecked, err.Error())
		}
	}
	for _, n := range s.Nodes {
		node := Node{
			Name: n.Name, Ready: n.NotReady == nil, Cordoned: n.Cordoned, CordonReason: n.CordonReason, Kubelet: n.Kubelet,
			Engine: Engine{n.Engine, n.EngineVersion}, Multus: multusOf(s, n), Isolation: isolationOf(n),
			Hugepages: append([]clusterview.Hugepages{}, n.Hugepages...), Pending: append([]string{}, n.Pending...),
		}
		if n.Report != nil && n.Report.Unaudited != "" {
			status.NotChecked = append(status.NotChecked, "the containers on "+n.Name+": "+n.Report.Unaudited)
		}
		if n.Starting {
			node.Pending = append(node.Pending, "the end of its join (it has the startup taint)")
		}
		if n.InHandover {
			node.Pending = append(node.Pending, "the end of a takeover of Multus")
		}
		status.Nodes = append(status.Nodes, node)
	}
	return status
}

func multusOf(s *clusterview.Snapshot, n *clusterview.Node) Multus {
	m := Multus{Health: OK, Pods: []MultusPod{}}
	for _, pod := range n.Multus {
		entry := MultusPod{Name: pod.Name, Namespace: pod.Owner.Namespace, DaemonSet: pod.Owner.Name, Mode: pod.Owner.Mode}
		if pod.Trouble != nil {
			m.Health, entry.Trouble = Unready, pod.Trouble.Error()
		}
		m.Pods = append(m.Pods, entry)
	}
	switch {
	case s.Unread(clusterview.DaemonSets, clusterview.Pods) != nil:
		m.Health = Unknown
	case len(m.Pods) > 1:
		m.Health = Duplicate
	case !s.NeedsMultus(n):
		m.Health = Off
	case len(m.Pods) == 0:
		m.Health = Missing
	}
	return m
}

func isolationOf(n *clusterview.Node) Isolation {
	r := n.Report
	switch {
	case r != nil:
	case n.ReportError != nil:
		return Isolation{State: Unknown}
	case n.Labels[names.IsolationLabel] != "" || n.Capacity[names.ExclusiveCores]+n.Capacity[names.SharedPool] > 0:
		return Isolation{State: Unbacked}
	case n.Capacity[config.CMKResource] > 0:
		return Isolation{State: Unknown}
	default:
		return Isolation{State: Off}
	}
	i := Isolation{State: OK, Method: r.Method, Pinning: r.Mode, Intruders: len(r.Intruders), Impaired: len(r.Displaced) + len(r.Throttled)}
	switch {
	case n.AgentDown():
		i.State = AgentDown
	case !r.Verified():
		i.State = Broken
	case n.NotReady != nil || r.Unaudited != "":
		i.State = Unknown
	}
	if r.Mode != config.ModeNone {
		i.Cores = coresOf(r, i.State)
	}
	return i
}

func coresOf(r *agentreport.Report, state string) *Cores {
	cores := &Cores{Total: len(r.Plan.Exclusive), Used: len(r.Plan.Exclusive.Touching(agentreport.Held(r.Holders)))}
	if state == OK {
		cores.Free = len(r.FreeCores())
	}
	return cores
}

func orDash(text string) string { return cmp.Or(text, "-") }
