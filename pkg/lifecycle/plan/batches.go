package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"pinion/pkg/base/ordered"
	"pinion/pkg/base/problem"
)

var batchSize, noSize = regexp.MustCompile(`^\d+%?$`), regexp.MustCompile(`^(-\d+|0+)%?$`)

// readSerial takes the play's serial: sizes as Ansible knows them, or the key of a label.
func (p *planner) readSerial() {
	words := strings.FieldsFunc(p.Serial, func(r rune) bool { return strings.ContainsRune(`[], "'`, r) })
	switch {
	case len(words) == 0:
		p.Plan.Batches = []string{cmp.Or(p.does.batch, "1")}
	// Ansible would take such a size for every host at once.
	case slices.ContainsFunc(words, noSize.MatchString):
		p.refuse("", "serial", "give 1 or more, or 100% to drain every worker at once", "%q has a batch of no workers", p.Serial)
	case !slices.ContainsFunc(words, func(word string) bool { return !batchSize.MatchString(word) }):
		p.Plan.Batches = words
	case validation.IsQualifiedName(p.Serial) == nil:
		p.Plan.Batches, p.Plan.BatchLabel = []string{"1"}, p.Serial
	default:
		p.refuse("", "serial", "give a number, a share such as 20%, or a label such as topology.kubernetes.io/zone", "%q is neither a size nor a label's key", p.Serial)
	}
}

// batchOf is a worker's value of the label. The inventory's comes first, since the run sets it before any drain.
func (p *planner) batchOf(name string) string {
	node, _ := p.node(name)
	return cmp.Or(p.host(name).NodeLabels[p.Plan.BatchLabel], node.Batch)
}

func (p *planner) checkBatchLabel() {
	lacking := slices.DeleteFunc(slices.Clone(p.Plan.Hosts), func(name string) bool {
		return p.Plan.BatchLabel == "" || p.host(name).ControlPlane || p.Facts[name].Member != nil || !p.Facts[name].Joined || p.batchOf(name) != ""
	})
	if len(lacking) > 0 {
		p.refuse(problem.Some(lacking), "serial", "set that label in node_labels or on the Node, or give serial a number", "the node has no label %s", p.Plan.BatchLabel)
	}
}

// unfinishedFirst moves the nodes at which an earlier run stopped ahead, so that no other is drained beside them.
func (p *planner) unfinishedFirst(hosts []string) []string {
	first := slices.DeleteFunc(append([]string{}, hosts...), func(name string) bool { return !p.unfinished(name) })
	return ordered.Firsts(append(first, hosts...))
}

func (p *planner) unfinished(name string) bool {
	node := p.cluster.Nodes[p.Plan.NodeNames[name]]
	return node.Cordoned || node.Evicted
}

// inBatches puts the workers that share the label's value together, and makes each such group a batch.
func (p *planner) inBatches(workers []string) []string {
	if p.Plan.BatchLabel == "" || len(workers) == 0 {
		return workers
	}
	var groups ordered.Groups[string, string]
	for _, name := range workers {
		groups.Add(p.batchOf(name), name)
	}
	workers, p.Plan.Batches = nil, nil
	for _, value := range groups.Keys {
		workers, p.Plan.Batches = append(workers, groups.Of[value]...), append(p.Plan.Batches, strconv.Itoa(len(groups.Of[value])))
	}
	return workers
}
