package latency

import (
	"fmt"
	"html"
	"maps"
	"math"
	"slices"
	"strings"
)

// The size of one tool's panel, and the room around its axes.
const width, height, left, top, right, bottom = 760, 280, 64, 44, 24, 44

var colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"}

// Picture draws each tool's histogram as SVG, with a colour for each CPU. Both axes are logarithmic, so that one late sample shows
// beside millions. A limit of 0 is not drawn.
func (r Result) Picture(limit int) []byte {
	var b strings.Builder
	const perRow, rowHeight = 8, 18
	legend := len(Tools) * height
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n",
		width, legend+(len(r.CPUs)+perRow-1)/perRow*rowHeight+8)
	for i, tool := range Tools {
		fmt.Fprintf(&b, `<g transform="translate(0 %d)">`+"\n", i*height)
		r.panel(&b, tool, limit)
		b.WriteString("</g>\n")
	}
	for i, c := range r.CPUs {
		fmt.Fprintf(&b, `<text x="%d" y="%d" fill="%s">&#9679; CPU %d</text>`+"\n", left+i%perRow*84, legend+12+i/perRow*rowHeight, colours[i%len(colours)], c.CPU)
	}
	b.WriteString("</svg>\n")
	return []byte(b.String())
}

func (r Result) panel(b *strings.Builder, tool string, limit int) {
	longest, most, worst := max(float64(limit), 10), int64(10), 0.0
	for _, c := range r.CPUs {
		longest, worst = max(longest, c.Worst()), max(worst, c.Tools[tool].Max)
		most = max(most, slices.Max(append(slices.Collect(maps.Values(c.Tools[tool].Histogram)), 0)))
	}
	across, up := math.Ceil(math.Log10(longest)), math.Ceil(math.Log10(float64(most)))
	x := func(us float64) float64 { return left + math.Log10(max(us, 1))/across*(width-left-right) }
	y := func(count float64) float64 {
		return height - bottom - (math.Log10(count)+0.5)/(up+0.5)*(height-top-bottom)
	}
	fmt.Fprintf(b, `<text x="%d" y="24" font-size="14" font-weight="bold">%s: %s for %d s, worst %.0f &#181;s</text>`+"\n", left, html.EscapeString(r.Node), tool, r.Seconds, worst)
	for power := range int(across) + 1 {
		us := math.Pow10(power)
		fmt.Fprintf(b, `<path d="M%.1f %dV%d" stroke="#ddd"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%.0f</text>`+"\n", x(us), top, height-bottom, height-bottom+16, us)
	}
	for power := range int(up) + 1 {
		fmt.Fprintf(b, `<path d="M%d %.1fH%d" stroke="#ddd"/><text x="%d" y="%.1[2]f" dy="4" text-anchor="end">1e%[5]d</text>`+"\n", left, y(math.Pow10(power)), width-right, left-6, power)
	}
	fmt.Fprintf(b, `<text x="%d" y="%d" text-anchor="middle">microseconds</text><text transform="translate(16 %d) rotate(-90)" text-anchor="middle">samples</text>`+"\n", width/2, height-10, height/2)
	for i, c := range r.CPUs {
		m := c.Tools[tool]
		fmt.Fprintf(b, `<g stroke="%s" fill="%[1]s"><path stroke-width="3" stroke-linecap="round" opacity=".7" d="`, colours[i%len(colours)])
		for _, us := range slices.Sorted(maps.Keys(m.Histogram)) {
			if m.Histogram[us] > 0 {
				fmt.Fprintf(b, "M%.1f %.1fh0", x(float64(us)), y(float64(m.Histogram[us])))
			}
		}
		// The worst case can lie beyond the histogram.
		fmt.Fprintf(b, `"/><path d="M%.1f %dl-4 -8h8z"/></g>`+"\n", x(m.Max), height-bottom)
	}
	if limit > 0 {
		fmt.Fprintf(b, `<path d="M%.1f %dV%d" stroke="#c00" stroke-dasharray="4"/><text x="%.1[1]f" y="%[4]d" text-anchor="end" fill="#c00">limit</text>`+"\n", x(float64(limit)), top, height-bottom, top-4)
	}
}
