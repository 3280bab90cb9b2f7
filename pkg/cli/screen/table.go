package screen

import (
	"slices"
	"strings"
)

const (
	// headerEvery keeps the columns' names in sight in a long table.
	headerEvery = 50
	rowIndent   = "  "
)

// Row is a line of a table, and the notes under it.
type Row struct {
	Cells []Cell
	Notes []Cell
}

type layout struct {
	widths []int
	gap    int
}

func (l layout) width() int {
	total := l.gap * (len(l.widths) - 1)
	for _, width := range l.widths {
		total += width
	}
	return total
}

// Table adds a table in which nothing is cut short. Where the page is too narrow, the columns move closer, and then a
// cell that is too wide ends its line, and the row goes on below it.
func (p *Page) Table(header []string, rows []Row) {
	var heading []Cell
	l := layout{gap: 2}
	for _, name := range header {
		heading, l.widths = append(heading, Cell{name, Bold}), append(l.widths, columns(name))
	}
	least := slices.Clone(l.widths)
	for _, row := range rows {
		for i, cell := range row.Cells {
			l.widths[i] = max(l.widths[i], columns(Printable(cell.Text)))
		}
	}
	if l.width()-(len(header)-1) <= p.Width && l.width() > p.Width {
		l.gap = 1
	}
	for l.width() > p.Width {
		// The first column gives way first: a long name on a line of its own still reads as a heading.
		i := 0
		if l.widths[0] == least[0] {
			for j := range l.widths {
				if l.widths[j]-least[j] > l.widths[i]-least[i] {
					i = j
				}
			}
		}
		if l.widths[i] == least[i] {
			break
		}
		l.widths[i]--
	}
	for i, row := range rows {
		if i%headerEvery == 0 {
			if i > 0 {
				p.Blank()
			}
			p.row(l, heading)
		}
		p.row(l, row.Cells)
		for _, note := range row.Notes {
			p.Item(Cell{rowIndent + "! ", note.Tint}, note)
		}
	}
}

func (p *Page) row(l layout, cells []Cell) {
	line, used, start := "", 0, 0
	flush := func() {
		if line != "" {
			p.text.WriteString(strings.TrimRight(line, " ") + "\n")
		}
		line, used = "", 0
	}
	for i, cell := range cells {
		cell.Text = Printable(cell.Text)
		size, at := columns(cell.Text), start
		start += l.widths[i] + l.gap
		if size == 0 {
			continue
		}
		if used > 0 && used >= at || at+size > p.Width {
			flush()
		}
		at = max(0, min(at, p.Width-size))
		if size > p.Width {
			p.Line(cell.Tint, cell.Text)
			continue
		}
		line, used = line+strings.Repeat(" ", at-used)+p.Tinted(cell), at+size
	}
	flush()
}
