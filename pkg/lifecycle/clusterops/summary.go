package clusterops

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"pinion/pkg/base/names"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/multus"
)

// Summary returns a table with a row for each host of the run. alive lists the hosts that have not failed, and faults
// says, by host, why the run did not finish one of those.
func Summary(p plan.Plan, statuses map[string]facts.Status, nodes []*corev1.Node, alive []string) (table string, faults map[string]string) {
	faults = map[string]string{}
	if len(p.Hosts)+len(p.EtcdHosts)+len(p.Stopped)+len(p.Unreachable) == 0 {
		return "No node needed this playbook.\n", faults
	}
	byName, lives := map[string]*corev1.Node{}, sets.New(alive...)
	for _, node := range nodes {
		byName[node.Name] = node
	}
	var text strings.Builder
	rows := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = fmt.Fprintln(rows, strings.Join(cells, "\t")) }
	unfinished := func(name, state string) { row(name, "-", "-", "-", "-", state) }
	row("NODE", "KUBELET", "ENGINE", "MULTUS", "POOLS", "PENDING")
	for _, name := range p.Hosts {
		status, node := statuses[name], cmp.Or(byName[p.NodeNames[name]], &corev1.Node{})
		if !lives.Has(name) {
			unfinished(name, "failed; see its error above")
			continue
		}
		pending := slices.Concat(status.Pending, status.Held)
		if status.RolledBack != "" {
			pending, faults[name] = append(pending, "change of engine taken back"), status.RolledBack
		}
		if node.Spec.Unschedulable && node.Annotations[names.CordonAnnotation] == "" {
			pending = append(pending, "cordoned by an operator")
		}
		row(name, cmp.Or(node.Status.NodeInfo.KubeletVersion, "-"), strings.TrimSpace(status.Engine.Name+" "+status.Engine.Version),
			cmp.Or(multus.ProofOf(node).Mode, "-"), cmp.Or(status.Summary["POOLS"], "off"), cmp.Or(strings.Join(pending, "; "), "-"))
	}
	for _, name := range slices.Sorted(maps.Keys(p.EtcdVersions)) {
		row(name, "-", "etcd "+p.EtcdVersions[name], "-", "-", "-")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Stopped)) {
		unfinished(name, "left out")
		faults[name] = p.Stopped[name]
	}
	for _, name := range p.Unreachable {
		unfinished(name, "unreachable")
		faults[name] = "could not be reached; run this again once it is back"
	}
	_ = rows.Flush() // A strings.Builder takes every write.
	return text.String() + kubesprayAdvice(p.Hosts, statuses), faults
}

// kubesprayAdvice groups the hosts that need the same variables.
func kubesprayAdvice(hosts []string, statuses map[string]facts.Status) string {
	groups := map[string][]string{}
	for _, name := range hosts {
		if keep := statuses[name].Keep; keep != nil {
			variables, _ := json.Marshal(keep) // It was decoded from JSON.
			groups[string(variables)] = append(groups[string(variables)], name)
		}
	}
	if len(groups) == 0 {
		return ""
	}
	advice := "\nSo that Kubespray does not undo this, give its runs (and not Pinion's) these variables:\n"
	for _, variables := range slices.Sorted(maps.Keys(groups)) {
		advice += fmt.Sprintf("  --limit %s -e '%s'\n", strings.Join(groups[variables], ","), variables)
	}
	return advice
}
