package clusterops

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
	"pinion/pkg/lifecycle/plan"
)

// drainedFor stands between a drain's node and its reason, in the title of that change.
const drainedFor = " for: "

var restarted = regexp.MustCompile(`^(?:run systemctl )?(?:restart|reload|start) (\S+)\.service$`)

// Forecast ends check mode with what a run would do to each group of like hosts, and to the cluster's objects.
func Forecast[Changes ~[]string](p plan.Plan, hosts map[string]Changes, cluster []string) string {
	var like ordered.Groups[string, string]
	for _, name := range ordered.Firsts(slices.Concat(p.Hosts, p.EtcdHosts)) {
		joins := name == p.First || slices.Contains(p.JoinControlPlanes, name) || slices.Contains(p.JoinWorkers, name)
		like.Add(cmp.Or(forecastOf(hosts[name], p.NodeNames[name], joins), "  nothing\n"), name)
	}
	text := ""
	for _, lines := range like.Keys {
		text += "\nPlan for " + problem.Some(like.Of[lines]) + ":\n" + lines
	}
	if len(cluster) > 0 {
		text += "\nPlan for the cluster:\n" + forecastLine("changes", counted(ordered.Firsts(cluster)))
	}
	return text
}

func forecastOf(titles []string, node string, joins bool) (text string) {
	var files, services, drains []string
	reboots, others := false, 0
	for _, title := range ordered.Firsts(titles) {
		reason, isDrain := strings.CutPrefix(title, "drain "+node+drainedFor)
		switch service := restarted.FindStringSubmatch(title); {
		case isDrain:
			drains = append(drains, "for "+reason)
		case service != nil:
			services = append(services, service[1])
		case strings.HasSuffix(title, "systemctl reboot"):
			reboots = true
		case strings.HasPrefix(title, "/"):
			files = append(files, title)
		// A command is only counted, since it may have the host's own name or address.
		case title != "Node "+node:
			others++
		}
	}
	if text = forecastLine("changes", counted(ordered.Unique(files))); others > 0 {
		text += fmt.Sprintf("  takes other steps: %d\n", others)
	}
	text += forecastLine("restarts", strings.Join(ordered.Unique(services), ", ")) + forecastLine("is drained", strings.Join(drains, "; "))
	if reboots {
		text += "  reboots\n"
	}
	if joins {
		text += "  becomes a node\n"
	}
	return text
}

func forecastLine(verb, what string) string {
	if what == "" {
		return ""
	}
	return "  " + verb + " " + what + "\n"
}

// counted names the first few.
func counted(items []string) string {
	const most = 3
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
