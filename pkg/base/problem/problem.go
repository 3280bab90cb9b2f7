// Package problem describes what an operator must fix before a run may change anything.
package problem

import (
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
)

// Problem is one fault in the settings, on a host or in the cluster.
type Problem struct {
	Host     string `json:"host,omitempty"`
	Variable string `json:"variable,omitempty"`
	Message  string `json:"message"`
	Fix      string `json:"fix,omitempty"`
}

// String gives "host: variable: message. Fix: ...", without the parts that are empty.
func (p Problem) String() string {
	parts := slices.DeleteFunc([]string{p.Host, p.Variable, p.Message}, func(s string) bool { return s == "" })
	text := strings.Join(parts, ": ")
	if p.Fix != "" {
		text = strings.TrimSuffix(text, ".") + ". Fix: " + p.Fix
	}
	return text
}

// List collects problems so that they are reported together.
type List []Problem

// Add appends a problem whose message is formatted as by fmt.Sprintf.
func (l *List) Add(variable, fix, format string, args ...any) {
	*l = append(*l, Problem{Variable: variable, Fix: fix, Message: fmt.Sprintf(format, args...)})
}

// On returns the list with host named in every problem that names none.
func (l List) On(host string) List {
	named := slices.Clone(l)
	for i := range named {
		if named[i].Host == "" {
			named[i].Host = host
		}
	}
	return named
}

// Err returns the list as an error, or nil when it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

// Error gives one line per distinct problem; hosts that share a problem share its line.
func (l List) Error() string {
	var hosts ordered.Groups[Problem, string]
	for _, p := range l {
		hosts.Add(Problem{Variable: p.Variable, Message: p.Message, Fix: p.Fix}, p.Host)
	}
	var lines []string
	for _, p := range hosts.Keys {
		p.Host = Some(hosts.Of[p])
		lines = append(lines, p.String())
	}
	if len(lines) == 1 {
		return lines[0]
	}
	return fmt.Sprintf("%d problems:\n- %s", len(lines), strings.Join(lines, "\n- "))
}

// Some names the first few hosts or things and counts the rest, so that a long list does not bury a message.
func Some(names []string) string {
	const most = 8
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
