package settings

import (
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
)

// report collects what is wrong with one host's variables.
type report struct {
	refusals  problem.List
	adoptOnly problem.List
	warnings  []warning
}

// warning is about one variable. Variables that are ignored for the same reason share a line.
type warning struct {
	variable, message string
	ignored           bool
}

// refuse stops the run. The message follows the variable's name.
func (r *report) refuse(variable, message, fix string) {
	r.refusals = append(r.refusals, problem.Problem{Variable: variable, Message: message, Fix: fix})
}

// warn adds a line to the run's one list of warnings.
func (r *report) warn(variable, message string) {
	r.warnings = append(r.warnings, warning{variable: variable, message: message})
}

func (r *report) ignore(variable, reason string) {
	r.warnings = append(r.warnings, warning{variable, reason, true})
}

// cannotBuild warns now, and leaves the refusal to a run that would have to build the cluster.
func (r *report) cannotBuild(variable, what, fix string) {
	r.warn(variable, "Pinion can adopt a cluster that has "+what+", but refuses to build one")
	r.adoptOnly = append(r.adoptOnly, problem.Problem{Variable: variable, Message: "Pinion cannot build a cluster that has " + what, Fix: fix})
}

func (r *report) refused(variables ...string) bool {
	return slices.ContainsFunc(r.refusals, func(p problem.Problem) bool { return slices.Contains(variables, p.Variable) })
}

// warningLines merges the hosts' warnings into a few lines, each of which names its hosts unless they are all of them.
func warningLines(nodes []*loadedHost, whole []warning) []string {
	var hosts ordered.Groups[warning, string]
	for _, n := range nodes {
		for _, w := range n.report.warnings {
			hosts.Add(w, n.host.Name)
		}
	}
	for _, w := range whole {
		hosts.Add(w, "")
	}
	lines := []string{}
	var ignored ordered.Groups[string, string]
	for _, w := range hosts.Keys {
		if w.ignored {
			ignored.Add(w.message, w.variable)
			continue
		}
		p := problem.Problem{Variable: w.variable, Message: w.message}
		if len(hosts.Of[w]) < len(nodes) {
			p.Host = problem.Some(hosts.Of[w])
		}
		lines = append(lines, p.String())
	}
	for _, reason := range ignored.Keys {
		lines = append(lines, strings.Join(ignored.Of[reason], ", ")+": ignored, since "+reason)
	}
	return lines
}
