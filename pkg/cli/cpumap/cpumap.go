// Package cpumap draws a machine's NUMA nodes, cores and threads by pool.
package cpumap

import (
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/ordered"
	"pinion/pkg/cli/screen"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
)

const (
	indent = "  "
	// reversed makes a held core stand out.
	reversed = "7"
)

type pool struct {
	name, letter string
	// tint says no more than the letter, so nothing is lost without colour.
	tint  screen.Tint
	cores topology.Cores
}

type drawing struct {
	strings.Builder
	screen.Style
	held  cpulist.Set
	pools []pool
}

// Draw returns a cell for each core, such as E[2,18] for an exclusive core with threads 2 and 18, and then a legend.
// A core that has one of the held CPUs gets a star. devices has lines to put under each NUMA node's cores.
func Draw(plan cpuplan.Plan, style screen.Style, held cpulist.Set, devices map[int][]string) string {
	d := &drawing{Style: style, held: held, pools: []pool{
		{cpuplan.Housekeeping, "H", screen.Plain, plan.Housekeeping},
		{cpuplan.Shared, "S", screen.Caution, plan.Shared},
		{cpuplan.Exclusive, "E", screen.Good, plan.Exclusive},
	}}
	cores := plan.Cores()
	d.grid(cores, devices)
	d.legend(cores)
	return d.String()
}

func (d *drawing) grid(cores topology.Cores, devices map[int][]string) {
	owner, cellWidth := map[int]pool{}, 0
	for _, p := range d.pools {
		for _, core := range p.cores {
			owner[core.CPUs.First()] = p
			cellWidth = max(cellWidth, len(d.cell(p, core)))
		}
	}
	perRow := max(1, (d.Width-len(indent)+1)/(cellWidth+1))
	if perRow > 4 {
		// Neighbouring cores are easier to count in pairs.
		perRow -= perRow % 2
	}
	for _, node := range cores.Nodes() {
		onNode := cores.OnNode(node)
		title := fmt.Sprintf("NUMA node %d", node)
		if node == topology.NoNode {
			title = "No NUMA node"
		}
		fmt.Fprintf(&d.Builder, "%s: %s, %s\n", title, screen.Count(len(onNode), "core"), screen.Count(onNode.CPUs().Size(), "CPU"))
		for _, group := range byKind(onNode) {
			if group.title != "" {
				d.WriteString(indent + group.title + "\n")
			}
			for row := range slices.Chunk(group.cores, perRow) {
				line := indent
				for _, core := range row {
					p := owner[core.CPUs.First()]
					cell := d.cell(p, core)
					if core.CPUs.Overlaps(d.held) {
						p.tint = screen.Tint(strings.TrimSuffix(reversed+";"+string(p.tint), ";"))
					}
					line += d.Tinted(screen.Cell{Text: cell, Tint: p.tint}) + strings.Repeat(" ", cellWidth-len(cell)+1)
				}
				d.WriteString(strings.TrimRight(line, " ") + "\n")
			}
		}
		for _, line := range devices[node] {
			d.WriteString(indent + line + "\n")
		}
	}
}

type kind struct {
	title string
	cores topology.Cores
}

// byKind splits the cores of a hybrid machine, the fastest first.
func byKind(cores topology.Cores) []kind {
	var speeds []int
	for _, core := range cores {
		speeds = append(speeds, core.Speed)
	}
	speeds = ordered.Unique(speeds)
	if len(speeds) == 1 {
		return []kind{{cores: cores}}
	}
	var kinds []kind
	for _, speed := range slices.Backward(speeds) {
		kinds = append(kinds, kind{"slower cores", cores.Where(func(c topology.Core) bool { return c.Speed == speed })})
	}
	kinds[0].title = "fastest cores"
	return kinds
}

func (d *drawing) cell(p pool, core topology.Core) string {
	cell := p.letter + "[" + core.CPUs.String() + "]"
	if core.CPUs.Overlaps(d.held) {
		cell += "*"
	}
	return cell
}

func (d *drawing) legend(cores topology.Cores) {
	d.WriteString("\n")
	digits := len(fmt.Sprint(len(cores)))
	for _, p := range d.pools {
		if len(p.cores) == 0 {
			continue
		}
		number, noun, _ := strings.Cut(screen.Count(len(p.cores), "core"), " ")
		label := fmt.Sprintf(" %-12s  %*s %-5s  CPUs ", p.name, digits, number, noun)
		margin := len(p.letter + label)
		lines := screen.Wrap(p.cores.CPUs().String(), d.Width-margin)
		letter := d.Tinted(screen.Cell{Text: p.letter, Tint: p.tint})
		d.WriteString(letter + label + strings.Join(lines, "\n"+strings.Repeat(" ", margin)) + "\n")
	}
}
