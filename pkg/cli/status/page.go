package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cli/cpumap"
	"pinion/pkg/cli/screen"
	"pinion/pkg/cpu/agentreport"
)

// WriteNode adds the page of a status that OfNode made.
func (s Status) WriteNode(p *screen.Page) {
	n := s.Nodes[0]
	n.writeFacts(p)
	if n.CPUs != nil {
		p.Blank()
		n.writeCPUs(p)
	}
	writePorts(p, n.Ports)
	writePods(p, n.Pods)
	if len(s.NotChecked) > 0 {
		p.Blank()
		s.writeNotChecked(p)
	}
}

func (n Node) writeFacts(p *screen.Page) {
	fact := func(label string, value screen.Cell) {
		p.Item(screen.Cell{Text: fmt.Sprintf("%-11s", label), Tint: screen.Bold}, value)
	}
	fact("Node", screen.Cell{Text: n.Name + ", kubelet " + orDash(n.Kubelet)})
	fact("Engine", screen.Cell{Text: n.Engine.String()})
	multus := n.Multus.Health
	for _, pod := range n.Multus.Pods {
		multus += fmt.Sprintf(", %s/%s (%s)", pod.Namespace, pod.DaemonSet, pod.Mode)
	}
	fact("Multus", screen.Cell{Text: multus, Tint: tintOf(n.Multus.Health)})
	for _, pod := range n.Multus.Pods {
		if pod.Trouble != "" {
			fact("", screen.Cell{Text: pod.Trouble})
		}
	}
	isolation := n.Isolation.State
	if n.Isolation.Method != "" {
		isolation += fmt.Sprintf(", method %s, pinning mode %s", n.Isolation.Method, n.Isolation.Pinning)
	}
	fact("Isolation", screen.Cell{Text: isolation, Tint: tintOf(n.Isolation.State)})
	if n.CPUs != nil {
		for _, check := range n.CPUs.FailedChecks {
			verdict := " fails: "
			if check.Advisory {
				verdict = " may cost jitter: "
			}
			fact("", screen.Cell{Text: check.Name + verdict + check.Detail})
		}
	}
	if cores := n.Isolation.Cores; cores != nil {
		fact("Cores", screen.Cell{Text: fmt.Sprintf("%d exclusive: %s", cores.Total, cores)})
	}
	var pages []string
	for _, size := range n.Hugepages {
		pages = append(pages, fmt.Sprintf("%d of %s", size.Count, size.Size))
	}
	fact("Hugepages", screen.Cell{Text: cmp.Or(strings.Join(pages, ", "), "none")})
	for _, note := range n.notes() {
		fact("Note", note)
	}
	for _, pod := range n.Pods {
		for _, fault := range pod.CoresMissing {
			fact("Note", screen.Cell{Text: pod.Namespace + "/" + pod.Name + ": " + fault, Tint: screen.Bad})
		}
	}
	for _, caution := range n.CPUs.cautions() {
		fact("Note", screen.Cell{Text: caution, Tint: screen.Caution})
	}
	if n.Isolation.State == AgentDown {
		fact("Note", screen.Cell{Text: "the map is from before the agent went down", Tint: screen.Caution})
	}
}

func (c *CPUs) cautions() (lines []string) {
	if c == nil {
		return nil
	}
	if c.Stranded > 0 {
		lines = append(lines, "ordinary requests for cpu strand "+screen.Count(c.Stranded, "exclusive CPU"))
	}
	for _, core := range c.SharedCores {
		lines = append(lines, core.String())
	}
	for _, pod := range c.Split {
		lines = append(lines, fmt.Sprintf("%s is split across NUMA nodes: %s", pod.Workload, pod.Where()))
	}
	return lines
}

// tenant is a line under the map.
type tenant struct {
	mark string
	cpus cpulist.Set
	who  screen.Cell
}

func (n Node) writeCPUs(p *screen.Page) {
	var exclusive, others []tenant
	for _, holder := range n.CPUs.Holders {
		who := screen.Cell{Text: holder.String()}
		if i := slices.IndexFunc(n.CPUs.Throttled, func(t agentreport.Throttled) bool { return t.Workload == holder.Workload }); i >= 0 {
			who = screen.Cell{Text: fmt.Sprintf("%s, throttled at %dm", holder.Workload, n.CPUs.Throttled[i].LimitMillis), Tint: screen.Bad}
		}
		if i := slices.IndexFunc(n.CPUs.Displaced, func(d agentreport.Displaced) bool { return d.Workload == holder.Workload }); i >= 0 {
			who = screen.Cell{Text: fmt.Sprintf("%s, but it runs on %s", holder.Workload, n.CPUs.Displaced[i].On), Tint: screen.Bad}
		}
		if holder.Pool == agentreport.Exclusive {
			exclusive = append(exclusive, tenant{"*", holder.CPUs, who})
		} else {
			others = append(others, tenant{"S", holder.CPUs, who})
		}
	}
	for _, intruder := range n.CPUs.Intruders {
		others = append(others, tenant{"!", intruder.CPUs, screen.Cell{Text: intruder.String() + ", an intruder", Tint: screen.Bad}})
	}
	p.Add(cpumap.Draw(n.CPUs.Pools, p.Style, agentreport.Held(n.CPUs.Holders), portsByNode(n.Ports)))
	slices.SortStableFunc(exclusive, func(a, b tenant) int { return cmp.Compare(a.cpus.First(), b.cpus.First()) })
	var rows []screen.Row
	for _, t := range slices.Concat(exclusive, others) {
		rows = append(rows, screen.Row{Cells: []screen.Cell{{Text: t.mark + " " + t.cpus.String()}, t.who}})
	}
	if rows != nil {
		p.Blank()
		p.Table([]string{"  CPUS", "HELD BY"}, rows)
	}
}

func writePods(p *screen.Page, pods []Pod) {
	var rows []screen.Row
	onHost := 0
	for _, pod := range pods {
		if pod.HostNetwork {
			onHost++
		} else {
			rows = append(rows, pod.rows()...)
		}
	}
	if len(pods) > 0 {
		p.Blank()
	}
	p.Table([]string{"POD", "LINK", "NETWORK", "ADDRESSES"}, rows)
	if onHost > 0 {
		p.Line(screen.Plain, screen.Count(onHost, "pod")+" on the host's network.")
	}
}

func (pod Pod) rows() (rows []screen.Row) {
	for _, network := range pod.Networks {
		name, addresses := network.Name, screen.Cell{Text: orDash(strings.Join(network.IPs, " "))}
		if network.Default {
			name = "(default)"
		}
		switch network.State {
		case Missing:
			addresses = screen.Cell{Text: Missing, Tint: screen.Bad}
		case Waiting:
			addresses = screen.Cell{Text: Waiting, Tint: screen.Caution}
		}
		rows = append(rows, screen.Row{Cells: []screen.Cell{{}, {Text: orDash(network.Interface)}, {Text: name}, addresses}})
	}
	if rows == nil {
		rows = []screen.Row{{Cells: []screen.Cell{{}, {Text: "-"}, {Text: "-"}, {Text: Waiting, Tint: screen.Caution}}}}
	}
	rows[0].Cells[0].Text = pod.Namespace + "/" + pod.Name
	if pod.Error != "" {
		rows[len(rows)-1].Notes = []screen.Cell{{Text: pod.Error, Tint: screen.Bad}}
	}
	return rows
}
