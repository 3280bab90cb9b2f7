package settings

import (
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/kubespray"
)

// report collects what is wrong with one host's variables.
type report struct {
	refusals  problem.List
	adoptOnly problem.List
	warnings  []warning
	// alsoStop are the variables that belong to something which adoptOnly names.
	alsoStop []string
	// meant has the variables that a near miss may stand for.
	meant []string
}

// warning is about one variable. All that are ignored share a line.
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

// cannotApply is cannotBuild for a value that Kubespray could use, and Pinion cannot.
func (r *report) cannotApply(p problem.Problem) {
	r.warn(p.Variable, p.Message+"; Pinion can adopt such a cluster, but refuses to build one")
	r.adoptOnly = append(r.adoptOnly, p)
}

// stop is cannotApply for a problem that is given by its parts.
func (r *report) stop(variable, message, fix string) {
	r.cannotApply(problem.Problem{Variable: variable, Message: message, Fix: fix})
}

// notHonoured gives each variable the graver of its fates on the hosts.
func notHonoured(nodes []*loadedHost, whole *report) map[string]kubespray.Fate {
	fates, reports := map[string]kubespray.Fate{}, []*report{whole}
	for _, n := range nodes {
		reports = append(reports, &n.report)
	}
	for _, r := range reports {
		for _, w := range r.warnings {
			if w.ignored && fates[w.variable] == "" {
				fates[w.variable] = kubespray.Ignored
			}
		}
		for _, p := range r.adoptOnly {
			fates[p.Variable] = kubespray.Stops
		}
		for _, name := range r.alsoStop {
			fates[name] = kubespray.Stops
		}
	}
	return fates
}

func (r *report) refused(variables ...string) bool {
	return slices.ContainsFunc(r.refusals, func(p problem.Problem) bool { return slices.Contains(variables, p.Variable) })
}

// warningLines merges the hosts' warnings into a few lines, each of which names its hosts unless they are all the nodes.
func warningLines(all []*loadedHost, nodes int, whole []warning) []string {
	var hosts ordered.Groups[warning, string]
	for _, n := range all {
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
		if len(hosts.Of[w]) < nodes {
			p.Host = problem.Some(hosts.Of[w])
		}
		lines = append(lines, p.String())
	}
	var reasons []string
	for _, reason := range ignored.Keys {
		reasons = append(reasons, strings.Join(ignored.Of[reason], ", ")+": ignored, since "+reason)
	}
	if reasons != nil {
		lines = append(lines, strings.Join(reasons, ". "))
	}
	return lines
}
