package change

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
)

// Origin says whose text a changed file had. Nobody knows which parts of another's text are secret.
type Origin int

// The origins.
const (
	// Own is text that Pinion wrote.
	Own Origin = iota
	// Edited is another's file, of which Pinion changes some lines.
	Edited
	// Replaced is another's file, in whose place Pinion puts its own.
	Replaced
)

const (
	// Hidden stands for a secret.
	Hidden     = "********"
	secretName = `(?i)(?:password|passwd|secret|token|auth|authorization|credentials?|(?:api|access|private|[_-])key(?:-data)?)\\*["']?`
)

var (
	urlLogin   = regexp.MustCompile(`(://)[^/\s"']+@`)
	privateKey = regexp.MustCompile(`(?s)(PRIVATE KEY-----).*?(-----END|$)`)
	// A secret's value follows its name, or stands under it, as in a container's env and kubeadm's extraArgs.
	inlineValue = regexp.MustCompile(`(` + secretName + `[ \t]*[:=][ \t]*)\S.*`)
	nameAlone   = regexp.MustCompile(`name"?: .*` + secretName + `,?\s*$`)
	anyValue    = regexp.MustCompile(`(value"?: ).*`)
)

// HoldsSecret reports whether text gives a value to a name like a secret's, as in --token=abc.
func HoldsSecret(text string) bool { return inlineValue.MatchString(text) }

// Shown returns the change as a result may show it: of another's file only the lines that change, and no value that
// is named like a secret.
func (e Entry) Shown() Entry {
	switch e.Origin {
	case Edited:
		before, after := layOut(e.Before), layOut(e.After)
		e.Before, e.After = linesNotIn(before, after), linesNotIn(after, before)
	case Replaced:
		e.Before = "(a file that Pinion did not write, of which it keeps a copy)\n"
	case Own:
	}
	return Entry{What: e.Title(), Before: mask(e.Before), After: mask(e.After)}
}

// Title is What, less the login of any address in it.
func (e Entry) Title() string { return urlLogin.ReplaceAllString(e.What, "${1}"+Hidden+"@") }

// layOut gives each value of a JSON document a line of its own.
func layOut(text string) string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(text), "", "  ") != nil {
		return text
	}
	return indented.String()
}

func linesNotIn(text, other string) string {
	bare := func(line string) string { return strings.Trim(line, " \t\r\n,") }
	count := map[string]int{}
	for line := range strings.Lines(other) {
		count[bare(line)]++
	}
	var only strings.Builder
	for line := range strings.Lines(text) {
		if count[bare(line)]--; count[bare(line)] < 0 {
			only.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return only.String()
}

func mask(text string) string {
	text = privateKey.ReplaceAllString(urlLogin.ReplaceAllString(text, "${1}"+Hidden+"@"), "${1}"+Hidden+"${2}")
	var shown strings.Builder
	// Lines that are indented deeper than this one continue a hidden value.
	hiddenBelow, named := -1, false
	for line := range strings.Lines(text) {
		indent := len(line) - len(strings.TrimLeft(line, " \t-"))
		if hiddenBelow >= 0 && indent > hiddenBelow {
			continue
		}
		masked := inlineValue.ReplaceAllString(line, "${1}"+Hidden)
		if named {
			masked = anyValue.ReplaceAllString(masked, "${1}"+Hidden)
		}
		if hiddenBelow, named = -1, nameAlone.MatchString(line); masked != line {
			hiddenBelow = indent
		}
		shown.WriteString(masked)
	}
	return shown.String()
}
