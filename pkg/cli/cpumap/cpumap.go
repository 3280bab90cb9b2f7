// Package cpumap draws a machine's NUMA nodes, cores and threads by pool.
package cpumap

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cli/screen"
	"pinion/pkg/cpu/cpuplan"
	"pinion/pkg/cpu/topology"
)

const (
	defaultWidth = 80
	indent       = "  "
	// reversed makes a held core stand out.
	reversed = "7"
)

// Options say how to draw. The zero value is plain text of 80 columns.
type Options struct {
	Width int
	// Color tints each pool. Its letter says the same, so nothing is lost without it.
	Color bool
	// Held marks each core that has one of these CPUs with a star.
	Held cpulist.Set
}

// OptionsFor returns the options that suit w: its width and colour if it is a terminal, unless NO_COLOR is set.
func OptionsFor(w io.Writer) Options {
	style := screen.StyleFor(w)
	return Options{Width: style.Width, Color: style.Color}
}

type pool struct {
	name, letter, tint string
	cores              topology.Cores
}

type drawing struct {
	strings.Builder
	Options
	pools []pool
}

// Draw writes a cell for each core, such as E[2,18] for an exclusive core with threads 2 and 18, and then a legend.
func Draw(w io.Writer, plan cpuplan.Plan, options Options) error {
	options.Width = cmp.Or(options.Width, defaultWidth)
	d := &drawing{Options: options, pools: []pool{
		{cpuplan.Housekeeping, "H", "", plan.Housekeeping},
		{cpuplan.Shared, "S", string(screen.Caution), plan.Shared},
		{cpuplan.Exclusive, "E", string(screen.Good), plan.Exclusive},
	}}
	cores := plan.Cores()
	d.grid(cores)
	d.legend(cores)
	_, err := io.WriteString(w, d.String())
	return err
}

func (d *drawing) grid(cores topology.Cores) {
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
		fmt.Fprintf(&d.Builder, "%s: %s, %s\n", title, count(len(onNode), "core"), count(onNode.CPUs().Size(), "CPU"))
		for _, group := range byKind(onNode) {
			if group.title != "" {
				d.WriteString(indent + group.title + "\n")
			}
			for row := range slices.Chunk(group.cores, perRow) {
				line := indent
				for _, core := range row {
					p := owner[core.CPUs.First()]
					cell := d.cell(p, core)
					if core.CPUs.Overlaps(d.Held) {
						p.tint = strings.TrimSuffix(reversed+";"+p.tint, ";")
					}
					line += d.tinted(p, cell) + strings.Repeat(" ", cellWidth-len(cell)+1)
				}
				d.WriteString(strings.TrimRight(line, " ") + "\n")
			}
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
	speeds = slices.Compact(slices.Sorted(slices.Values(speeds)))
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
	if core.CPUs.Overlaps(d.Held) {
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
		label := fmt.Sprintf(" %-12s  %*s  CPUs ", p.name, digits+len(" cores"), fmt.Sprintf("%d %-5s", len(p.cores), noun(len(p.cores), "core")))
		margin := len(p.letter + label)
		lines := wrap(p.cores.CPUs().String(), d.Width-margin)
		d.WriteString(d.tinted(p, p.letter) + label + strings.Join(lines, "\n"+strings.Repeat(" ", margin)) + "\n")
	}
}

func (d *drawing) tinted(p pool, text string) string {
	if !d.Color || p.tint == "" {
		return text
	}
	return "\x1b[" + p.tint + "m" + text + "\x1b[0m"
}

// wrap breaks a CPU list after commas.
func wrap(list string, width int) []string {
	lines := []string{""}
	for item := range strings.SplitAfterSeq(list, ",") {
		if last := lines[len(lines)-1]; last != "" && len(last)+len(item) > width {
			lines = append(lines, "")
		}
		lines[len(lines)-1] += item
	}
	return lines
}

func count(n int, singular string) string { return fmt.Sprintf("%d %s", n, noun(n, singular)) }

func noun(n int, singular string) string {
	if n == 1 {
		return singular
	}
	return singular + "s"
}
