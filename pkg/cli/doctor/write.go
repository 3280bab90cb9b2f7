package doctor

import (
	"fmt"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/cli/screen"
)

const (
	// mostPerCheck keeps one fault on a thousand pods from burying the others.
	mostPerCheck = 5
	mostEvidence = 600
	margin       = 9
)

// Write adds the findings and then a summary. Unless all is set, it cuts long evidence and long runs of one check short.
func (r Result) Write(p *screen.Page, all bool) {
	var runs ordered.Groups[string, Finding]
	for _, f := range r.Findings {
		runs.Add(f.Severity+" "+f.Check, f)
	}
	for _, key := range runs.Keys {
		writeRun(p, runs.Of[key], all)
	}
	for _, u := range r.NotChecked {
		title := strings.Join(u.Checks, ", ")
		if len(u.Nodes) > 0 {
			title += " on " + problem.Some(u.Nodes)
		}
		p.Item(screen.Cell{Text: "NOT CHECKED ", Tint: screen.Caution}, screen.Cell{Text: title, Tint: screen.Bold})
		p.Item(label("  why", screen.Plain), screen.Cell{Text: u.Reason})
		p.Blank()
	}
	r.writeSummary(p)
}

func label(text string, tint screen.Tint) screen.Cell {
	return screen.Cell{Text: fmt.Sprintf("%-*s", margin, text), Tint: tint}
}

func writeRun(p *screen.Page, findings []Finding, all bool) {
	for i, f := range findings {
		if i == mostPerCheck && !all {
			p.Line(screen.Plain, fmt.Sprintf("... and %d more of %s. --all shows them.", len(findings)-i, f.Check))
			p.Blank()
			return
		}
		tint := screen.Bad
		if f.Severity == Warning {
			tint = screen.Caution
		}
		if runes := []rune(f.Evidence); len(runes) > mostEvidence && !all {
			// The end of a chain of errors is its cause.
			f.Evidence = string(runes[:mostEvidence/3]) + " [...] " + string(runes[len(runes)-mostEvidence*2/3:])
		}
		p.Item(label(strings.ToUpper(f.Severity), tint), screen.Cell{Text: f.Check + ": " + f.subject(), Tint: screen.Bold})
		p.Item(label("  seen", screen.Plain), screen.Cell{Text: f.Evidence})
		p.Item(label("  fix", screen.Plain), screen.Cell{Text: f.Fix})
		if f.Command != "" {
			p.Command(margin+2, f.Command)
		}
		p.Blank()
	}
}

func (f Finding) subject() string {
	subject := f.Object
	if f.Pod != "" {
		subject = "pod " + f.Pod
	}
	switch {
	case f.Node == "":
		return subject
	case subject == "":
		return "node " + f.Node
	}
	return subject + " on " + f.Node
}

func (r Result) writeSummary(p *screen.Page) {
	verdict := screen.Cell{Text: "No faults", Tint: screen.Good}
	if faults := r.Count(Fault); faults > 0 {
		verdict = screen.Cell{Text: screen.Count(faults, Fault), Tint: screen.Bad}
	}
	rest := fmt.Sprintf("in %s and %s.", screen.Count(r.Nodes, "node"), screen.Count(r.Pods, "pod"))
	if warnings := r.Count(Warning); warnings > 0 {
		rest += " " + screen.Count(warnings, Warning) + "."
	}
	verdict.Text += " "
	p.Item(verdict, screen.Cell{Text: rest})
	var skipped []string
	for _, u := range r.NotChecked {
		skipped = ordered.Unique(skipped, u.Checks)
	}
	if len(skipped) > 0 {
		p.Line(screen.Caution, fmt.Sprintf("%d of %d checks were not made in full.", len(skipped), len(checks)))
	}
}
