package status

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/cli/clusterview"
	"pinion/pkg/cli/screen"
)

// WriteTable adds a row for each node, and then a summary, which in a long table is what stays on the screen.
func (s Status) WriteTable(p *screen.Page) {
	rows := make([]screen.Row, len(s.Nodes))
	for i, n := range s.Nodes {
		used, free := "-", "-"
		if cores := n.Isolation.Cores; cores != nil {
			used, free = strconv.Itoa(cores.Used), strconv.Itoa(cores.Free)
		}
		var pages []string
		for _, size := range n.Hugepages {
			pages = append(pages, fmt.Sprintf("%dx%s", size.Count, strings.TrimSuffix(size.Size, "i")))
		}
		rows[i] = screen.Row{Notes: n.notes(), Cells: []screen.Cell{
			{Text: n.Name}, {Text: n.Engine.String()}, n.Multus.cell(), n.Isolation.cell(),
			{Text: used}, {Text: free}, {Text: orDash(strings.Join(pages, ","))},
		}}
	}
	p.Table([]string{"NODE", "ENGINE", "MULTUS", "ISOLATION", "USED", "FREE", "HUGEPAGES"}, rows)
	if len(rows) > 0 {
		p.Blank()
	}
	s.writeSummary(p)
}

func (e Engine) String() string { return orDash(strings.TrimSpace(e.Name + " " + e.Version)) }

func tintOf(state string) screen.Tint {
	switch state {
	case OK:
		return screen.Good
	case Off:
		return screen.Plain
	case Unknown:
		return screen.Caution
	}
	return screen.Bad
}

func (m Multus) cell() screen.Cell {
	cell := screen.Cell{Text: m.Health, Tint: tintOf(m.Health)}
	if len(m.Pods) == 1 {
		cell.Text = strings.TrimPrefix(m.Pods[0].DaemonSet, "kube-multus-") + " " + m.Health
	}
	return cell
}

func (i Isolation) cell() screen.Cell {
	if i.State == OK {
		return screen.Cell{Text: i.Method, Tint: screen.Good}
	}
	return screen.Cell{Text: i.State, Tint: tintOf(i.State)}
}

func (n Node) notes() (notes []screen.Cell) {
	if !n.Ready {
		notes = append(notes, screen.Cell{Text: "not Ready", Tint: screen.Bad})
	}
	if n.Isolation.Intruders > 0 {
		notes = append(notes, screen.Cell{Text: screen.Count(n.Isolation.Intruders, "intruder") + " on exclusive cores", Tint: screen.Bad})
	}
	if n.Isolation.Impaired > 0 {
		notes = append(notes, screen.Cell{Text: screen.Count(n.Isolation.Impaired, "holder") + " throttled or on other CPUs", Tint: screen.Bad})
	}
	if n.CordonReason != "" {
		notes = append(notes, screen.Cell{Text: "cordoned by Pinion for: " + n.CordonReason, Tint: screen.Caution})
	} else if n.Cordoned {
		notes = append(notes, screen.Cell{Text: "cordoned", Tint: screen.Caution})
	}
	for _, change := range n.Pending {
		notes = append(notes, screen.Cell{Text: "pending: " + change, Tint: screen.Caution})
	}
	return notes
}

func (s Status) writeSummary(p *screen.Page) {
	engines := map[string]int{}
	var cores Cores
	var troubled, pending []string
	for _, n := range s.Nodes {
		engines[orDash(n.Engine.Name)]++
		if c := n.Isolation.Cores; c != nil {
			cores = Cores{cores.Total + c.Total, cores.Used + c.Used, cores.Free + c.Free}
		}
		if !n.Ready || n.Isolation.Intruders+n.Isolation.Impaired > 0 || tintOf(n.Multus.Health) == screen.Bad || tintOf(n.Isolation.State) == screen.Bad {
			troubled = append(troubled, n.Name)
		}
		if len(n.Pending) > 0 || n.CordonReason != "" {
			pending = append(pending, n.Name)
		}
	}
	summary := screen.Count(len(s.Nodes), "node")
	separator := ": "
	for _, engine := range slices.Sorted(maps.Keys(engines)) {
		summary, separator = fmt.Sprintf("%s%s%d %s", summary, separator, engines[engine], engine), ", "
	}
	p.Line(screen.Plain, summary+".")
	if cores.Total > 0 {
		p.Line(screen.Plain, "Exclusive cores: "+cores.String()+".")
	}
	troubled = append(troubled, s.writeWorkloads(p)...)
	if pending != nil {
		p.Item(screen.Cell{Text: "Pending: ", Tint: screen.Caution}, screen.Cell{Text: problem.Some(pending)})
	}
	if troubled != nil {
		p.Item(screen.Cell{Text: "Trouble: ", Tint: screen.Bad}, screen.Cell{Text: problem.Some(troubled) + ". Run pinion doctor."})
	}
	s.writeNotChecked(p)
}

func (c Cores) String() string {
	text := fmt.Sprintf("%d used, %d free", c.Used, c.Free)
	if withheld := c.Total - c.Used - c.Free; withheld > 0 {
		text += fmt.Sprintf(", %d withheld", withheld)
	}
	return text
}

func (s Status) writeNotChecked(p *screen.Page) {
	for _, why := range s.NotChecked {
		p.Item(screen.Cell{Text: "Not checked: ", Tint: screen.Caution}, screen.Cell{Text: why})
	}
}

// writeWorkloads gives a line to the network, to DNS and to the add-ons, and names those that lack a pod.
func (s Status) writeWorkloads(p *screen.Page) (short []string) {
	for _, role := range [][2]string{{clusterview.NetworkRole, "Network"}, {clusterview.DNSRole, "DNS"}, {clusterview.AddonRole, "Add-ons"}} {
		var parts ordered.Groups[string, *clusterview.Workload]
		for _, w := range s.Workloads {
			if w.Role == role[0] {
				parts.Add(w.Of, w)
			}
		}
		var counts []string
		for _, name := range parts.Keys {
			var ready, wanted int32
			for _, w := range parts.Of[name] {
				ready, wanted = ready+min(w.Ready, w.Wanted), wanted+w.Wanted
			}
			if counts = append(counts, fmt.Sprintf("%s %d/%d", name, ready, wanted)); ready < wanted {
				short = append(short, name)
			}
		}
		if counts != nil {
			p.Item(screen.Cell{Text: role[1] + ": "}, screen.Cell{Text: strings.Join(counts, ", ") + " ready."})
		}
	}
	return short
}
