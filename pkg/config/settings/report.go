package settings

import (
	"slices"
	"strings"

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

// warningList merges the hosts' warnings into a few lines.
type warningList struct {
	order []warning
	hosts map[warning][]string
}

func (l *warningList) add(host string, warnings []warning) {
	if l.hosts == nil {
		l.hosts = map[warning][]string{}
	}
	for _, w := range warnings {
		if _, seen := l.hosts[w]; !seen {
			l.order = append(l.order, w)
			l.hosts[w] = nil
		}
		if host != "" {
			l.hosts[w] = append(l.hosts[w], host)
		}
	}
}

// lines names a warning's hosts unless they are all of them.
func (l *warningList) lines(hostCount int) []string {
	lines := []string{}
	var reasons []string
	ignored := map[string][]string{}
	for _, w := range l.order {
		if w.ignored {
			if ignored[w.message] == nil {
				reasons = append(reasons, w.message)
			}
			ignored[w.message] = append(ignored[w.message], w.variable)
			continue
		}
		p := problem.Problem{Variable: w.variable, Message: w.message}
		if len(l.hosts[w]) < hostCount {
			p.Host = problem.Hosts(l.hosts[w])
		}
		lines = append(lines, p.String())
	}
	for _, reason := range reasons {
		lines = append(lines, strings.Join(ignored[reason], ", ")+": ignored, since "+reason)
	}
	return lines
}
