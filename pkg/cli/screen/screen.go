// Package screen lays out text for a terminal. Anyone who can annotate a pod can put text here, so all that it writes
// is made printable first.
package screen

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"
)

const (
	defaultWidth = 80
	minWidth     = 40
)

// Style says how wide the output may be, and whether it has colour.
type Style struct {
	Width int
	Color bool
}

// StyleFor returns the style that suits w. COLUMNS overrides the width, and colour needs a terminal and no NO_COLOR.
func StyleFor(w io.Writer) Style {
	style := Style{Width: defaultWidth}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		style.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			style.Width = width
		}
	}
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		style.Width = columns
	}
	style.Width = max(style.Width, minWidth)
	return style
}

// Tint is a terminal attribute. The colours are middle tones, since the basic green, yellow and blue are each lost on
// a white background or on a black one.
type Tint string

// The tints.
const (
	Plain   Tint = ""
	Bold    Tint = "1"
	Good    Tint = "38;5;28"
	Bad     Tint = "1;31"
	Caution Tint = "38;5;164"
)

// Cell is text with a tint.
type Cell struct {
	Text string
	Tint Tint
}

// Page collects one command's output.
type Page struct {
	Style
	text strings.Builder
}

// String returns all that is on the page.
func (p *Page) String() string { return p.text.String() }

// Add adds text that is laid out and printable already.
func (p *Page) Add(text string) { p.text.WriteString(text) }

// Blank adds an empty line.
func (p *Page) Blank() { p.text.WriteByte('\n') }

// Line adds text, wrapped to the page.
func (p *Page) Line(tint Tint, text string) { p.Item(Cell{}, Cell{text, tint}) }

// Item adds a label and then text, whose further lines start where its first does.
func (p *Page) Item(label, text Cell) {
	label.Text = Printable(label.Text)
	margin := columns(label.Text)
	lead := p.Tinted(label)
	for _, line := range Wrap(Printable(text.Text), p.Width-margin) {
		p.text.WriteString(strings.TrimRight(lead+p.Tinted(Cell{line, text.Tint}), " ") + "\n")
		lead = strings.Repeat(" ", margin)
	}
}

// Command adds a shell command. One that is too long is continued with backslashes, so that it can still be pasted.
func (p *Page) Command(margin int, command string) {
	lead := strings.Repeat(" ", margin)
	line := lead
	for i, word := range strings.Split(Printable(command), " ") {
		if i > 0 {
			line += " "
			if columns(line+word+` \`) > p.Width {
				p.text.WriteString(line + "\\\n")
				line = lead + "  "
			}
		}
		line += word
	}
	p.text.WriteString(line + "\n")
}

// Tinted returns a cell's text, with its tint if the style has colour.
func (s Style) Tinted(c Cell) string {
	word := strings.TrimSpace(c.Text)
	if !s.Color || c.Tint == Plain || word == "" {
		return c.Text
	}
	return strings.Replace(c.Text, word, "\x1b["+string(c.Tint)+"m"+word+"\x1b[0m", 1)
}

// Count returns "1 node" or "2 nodes".
func Count(n int, singular string) string {
	if n == 1 {
		return "1 " + singular
	}
	return fmt.Sprintf("%d %ss", n, singular)
}
