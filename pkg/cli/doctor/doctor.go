// Package doctor finds the faults in a snapshot of a cluster, and says how to fix each. Where one fault causes
// another, it names the cause alone.
package doctor

import (
	"cmp"
	"slices"

	"github.com/kballard/go-shellquote"

	"pinion/pkg/base/ordered"
	"pinion/pkg/cli/clusterview"
)

// Version is the format of the JSON. Adding a field or a check does not change it.
const Version = 1

// The severities. Only a fault makes pinion doctor fail.
const (
	Fault   = "fault"
	Warning = "warning"
)

// Finding is one thing that is wrong.
type Finding struct {
	Check    string `json:"check"`
	Severity string `json:"severity"`
	// Node and Pod say where. Object names anything else, as KIND NAMESPACE/NAME.
	Node     string `json:"node,omitempty"`
	Pod      string `json:"pod,omitempty"`
	Object   string `json:"object,omitempty"`
	Evidence string `json:"evidence"`
	Fix      string `json:"fix"`
	// Command carries out the fix, or is its first step.
	Command string `json:"command,omitempty"`
}

// Unchecked is some checks that could not be made, on some nodes or on all.
type Unchecked struct {
	Checks []string `json:"checks"`
	Nodes  []string `json:"nodes,omitempty"`
	Reason string   `json:"reason"`
}

// Result is all that an examination found.
type Result struct {
	Version int `json:"version"`
	// Nodes and Pods count what was looked at.
	Nodes int `json:"nodes"`
	Pods  int `json:"pods"`
	// Findings has the faults first.
	Findings   []Finding   `json:"findings"`
	NotChecked []Unchecked `json:"notChecked"`
}

// Count returns the number of findings of one severity.
func (r Result) Count(severity string) (n int) {
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			n++
		}
	}
	return n
}

type check struct {
	name  string
	needs []clusterview.Source
	run   func(*exam)
}

func needs(sources ...clusterview.Source) []clusterview.Source { return sources }

var (
	nodesAlone   = needs(clusterview.Nodes)
	nodesAndPods = needs(clusterview.Nodes, clusterview.Pods)
	multusPods   = needs(clusterview.Nodes, clusterview.DaemonSets, clusterview.Pods)
)

// checks has causes before their effects.
var checks = []check{
	{"default-network", workloadPods, shortOfPods(clusterview.NetworkRole, "pods may lack their network or its policies")},
	{"node-not-ready", nodesAlone, eachNode((*exam).notReady)},
	{"left-cordoned", nodesAlone, eachNode((*exam).leftCordoned)},
	{"join-unfinished", nodesAlone, eachNode((*exam).joinUnfinished)},
	{"run-lock", needs(clusterview.Leases), (*exam).runLock},
	{"certificate-expiring", needs(clusterview.Handshake), (*exam).certificateExpiring},
	{"reboot-pending", nodesAlone, eachNode((*exam).rebootPending)},
	{"change-pending", nodesAlone, eachNode((*exam).changePending)},
	{"engine-label", nodesAlone, eachNode((*exam).engineLabel)},
	{"multus-missing", multusPods, eachNode((*exam).multusMissing)},
	{"multus-duplicate", multusPods, eachNode((*exam).multusDuplicate)},
	{"multus-propagation", multusPods, eachNode((*exam).propagation)},
	{"multus-host-pid", multusPods, eachNode((*exam).hostPID)},
	{"cni-version", append(needs(clusterview.ConfigMaps), multusPods...), (*exam).cniVersion},
	{"multus-not-ready", multusPods, eachNode((*exam).multusNotReady)},
	{"cilium-exclusive", needs(clusterview.DaemonSets, clusterview.Pods, clusterview.ConfigMaps), (*exam).ciliumExclusive},
	{"address-family", nodesAndPods, (*exam).addressFamilies},
	{"dns", workloadPods, shortOfPods(clusterview.DNSRole, "names may not resolve")},
	{"addon", workloadPods, shortOfPods(clusterview.AddonRole, "it may not work")},
	{"annotation-invalid", needs(clusterview.Pods), eachPod((*exam).annotationInvalid)},
	{"network-invalid", needs(clusterview.Pods, clusterview.Networks), (*exam).networkInvalid},
	{"network-missing", needs(clusterview.Pods, clusterview.Networks), eachPod((*exam).networkMissing)},
	{"device-not-requested", needs(clusterview.Pods, clusterview.Networks), eachPod((*exam).deviceNotRequested)},
	{"vf-driver", nodesAlone, eachVFReport((*exam).vfDriver)},
	{"vfs-lost", nodesAlone, eachVFReport((*exam).vfsLost)},
	{"port-down", nodesAlone, eachVFReport((*exam).portDown)},
	{"sandbox-failing", needs(clusterview.Pods, clusterview.Events), eachPod((*exam).sandboxFailing)},
	{"attachment-missing", needs(clusterview.Pods), eachPod((*exam).attachmentMissing)},
	{"isolation-unbacked", nodesAlone, eachKnown((*exam).unbacked)},
	{"agent-down", nodesAlone, eachKnown((*exam).agentDown)},
	{"isolation-broken", nodesAlone, eachFreshReport((*exam).isolationBroken)},
	{"intruder", nodesAlone, eachFreshReport((*exam).intruders)},
	{"cores-missing", nodesAndPods, (*exam).coresMissing},
	{"throttled", nodesAlone, eachFreshReport((*exam).throttled)},
	{"jitter", nodesAlone, eachFreshReport((*exam).jitter)},
	{"pinning-risk", nodesAlone, eachFreshReport((*exam).pinningRisks)},
	{"shared-core", nodesAlone, eachFreshReport((*exam).sharedCores)},
	{"numa-split", nodesAlone, eachFreshReport((*exam).split)},
	{"tuning", nodesAlone, eachFreshReport((*exam).tuning)},
	{"housekeeping-full", nodesAndPods, (*exam).housekeepingFull},
	{"cpus-stranded", nodesAndPods, (*exam).stranded},
	{"not-pinned", nodesAndPods, (*exam).notPinned},
	{"no-free-cores", needs(clusterview.Pods), eachPod((*exam).noFreeCores)},
}

type exam struct {
	*clusterview.Snapshot
	result  Result
	current string
	run     runState
	// managed says that Pinion's playbooks have run on the cluster, so a fix can name them.
	managed bool
	// explained holds the nodes, pods and Multus pods whose network trouble has a finding already.
	explained map[any]bool
	faults    map[fault]bool
	gaps      ordered.Groups[gap, string]
	// byName indexes the networks by their name alone, once one is found missing.
	byName map[string]string
}

// fault is a check that has failed on a node.
type fault struct{ check, node string }

// gap is a check that could not be made, for one reason. Its group holds the nodes.
type gap struct{ check, reason string }

// Examine runs every check. hostname is this machine's, on which a run that holds the cluster may be alive.
func Examine(s *clusterview.Snapshot, hostname string) Result {
	e := &exam{
		Snapshot: s, run: stateOfRun(s.Lock, hostname), managed: managed(s), explained: map[any]bool{}, faults: map[fault]bool{},
		result: Result{Version: Version, Nodes: len(s.Nodes), Pods: len(s.Pods), Findings: []Finding{}, NotChecked: []Unchecked{}},
	}
	for _, c := range checks {
		e.current = c.name
		if err := s.Unread(c.needs...); err != nil {
			e.skip("", clusterview.WithHint(err).Error())
		} else {
			c.run(e)
		}
	}
	slices.SortStableFunc(e.result.Findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	for _, g := range e.gaps.Keys {
		list, nodes := e.result.NotChecked, slices.Compact(e.gaps.Of[g])
		if i := slices.IndexFunc(list, func(u Unchecked) bool { return u.Reason == g.reason && slices.Equal(u.Nodes, nodes) }); i >= 0 {
			list[i].Checks = append(list[i].Checks, g.check)
		} else {
			e.result.NotChecked = append(list, Unchecked{[]string{g.check}, nodes, g.reason})
		}
	}
	return e.result
}

// add records a finding of the current check. It is a fault unless it says otherwise.
func (e *exam) add(f Finding) {
	f.Check, f.Severity = e.current, cmp.Or(f.Severity, Fault)
	e.result.Findings = append(e.result.Findings, f)
	if f.Severity == Fault {
		e.faults[fault{f.Check, f.Node}] = true
	}
}

// skip records that the current check was not made on a node, or with "" that it was not made at all.
func (e *exam) skip(node, reason string) { e.gaps.Add(gap{e.current, reason}, node) }

func eachNode(visit func(*exam, *clusterview.Node)) func(*exam) {
	return func(e *exam) {
		for _, node := range e.Nodes {
			visit(e, node)
		}
	}
}

// eachPod leaves out the pods that are being deleted, and those that have a finding already.
func eachPod(visit func(*exam, *clusterview.Pod)) func(*exam) {
	return func(e *exam) {
		for _, pod := range e.Pods {
			if !pod.Deleting && !e.explained[pod] {
				visit(e, pod)
			}
		}
	}
}

// command quotes its words, since some come from annotations.
func command(words ...string) string { return shellquote.Join(words...) }

func playbook(name, node string) string { return command("ansible-playbook", name, "--limit", node) }

func kubectl(namespace string, words ...string) string {
	return command(append([]string{"kubectl", "-n", namespace}, words...)...)
}
