package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cli/screen"
	"pinion/pkg/network/sriov/vfreport"
)

// portsByNode has a line of the CPU map for each port.
func portsByNode(ports []vfreport.Port) map[int][]string {
	lines := map[int][]string{}
	for _, port := range ports {
		lines[port.Node] = append(lines[port.Node], fmt.Sprintf("port %s: %s, %d held", port.Name, screen.Count(len(port.VFs), "VF"), len(port.Holders())))
	}
	return lines
}

func writePorts(p *screen.Page, ports []vfreport.Port) {
	var rows []screen.Row
	for _, port := range ports {
		first, node := len(rows), "-"
		rows = append(rows, vfRows(port)...)
		if port.Node >= 0 {
			node = strconv.Itoa(port.Node)
		}
		if first == len(rows) {
			continue
		}
		rows[first].Cells[0].Text, rows[first].Cells[1].Text = port.Name, node
		if !port.Carrier {
			rows[len(rows)-1].Notes = []screen.Cell{{Text: port.Name + " has no link", Tint: screen.Bad}}
		}
	}
	if rows != nil {
		p.Blank()
		p.Table([]string{"PORT", "NUMA", "VFS", "RESOURCE", "DRIVER", "HELD BY"}, rows)
	}
}

// vfRows gives the VFs that are alike one row.
func vfRows(port vfreport.Port) (rows []screen.Row) {
	var numbers []cpulist.Set
	for _, vf := range port.VFs {
		driver := screen.Cell{Text: vf.Driver}
		if vf.Address == "" {
			driver = screen.Cell{Text: "VF lost", Tint: screen.Bad}
		} else if vf.Wanted != "" {
			driver = screen.Cell{Text: cmp.Or(vf.Driver, "none") + ", not " + vf.Wanted, Tint: screen.Bad}
		}
		cells := []screen.Cell{{}, {}, {}, {Text: vf.Resource}, driver, {Text: orDash(vf.Holder)}}
		i := slices.IndexFunc(rows, func(row screen.Row) bool { return slices.Equal(row.Cells[3:], cells[3:]) })
		if i < 0 {
			i, rows, numbers = len(rows), append(rows, screen.Row{Cells: cells}), append(numbers, cpulist.Set{})
		}
		numbers[i] = numbers[i].Union(cpulist.Of(vf.Number))
		rows[i].Cells[2].Text = numbers[i].String()
	}
	return rows
}
