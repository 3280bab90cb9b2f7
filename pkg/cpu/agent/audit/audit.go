// Package audit compares the cpusets that the kernel enforces with the cores that kubelet gave out, and mends what the
// shim could not.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/cgroup"
)

const shortID = 12

// Findings is the result of one audit.
type Findings struct {
	Holders   []agentreport.Holder
	Displaced []agentreport.Displaced
	Intruders []agentreport.Intruder
	Throttled []agentreport.Throttled
	Warnings  []agentreport.Warning
	Split     []agentreport.Split
	// Pods are the UIDs of the pods that have a process, and Guaranteed those of that class. Both are sorted.
	Pods, Guaranteed []string
	// Doubt is set when a container looks out of place for the first time. One that is starting or ending can,
	// so it is reported only if the next audit agrees.
	Doubt bool
	// Unmended says why a limit could not be lifted, or a container not moved.
	Unmended error
}

// Auditor audits one node, again and again.
type Auditor struct {
	root   string
	config *config.Config

	last Findings
	// known names the running containers, by id.
	known map[string]identity
	// strayed holds the holders that were off their CPUs at the last audit.
	strayed map[agentreport.Workload]bool
	// seen holds the containers on exclusive CPUs at the last audit, by id.
	seen map[string]sighting
}

type sighting struct {
	identity
	// granted is remembered because kubelet forgets a force-deleted pod before its containers have stopped.
	granted cpulist.Set
	suspect bool
}

// New returns the auditor of the node whose files are under root.
func New(root string, c *config.Config) *Auditor { return &Auditor{root: root, config: c} }

// Run audits the node. When kubelet or the engine does not answer, it returns what it still knows with the error.
func (a *Auditor) Run(ctx context.Context) (Findings, error) {
	if a.config.Mode == config.ModeNone {
		return Findings{}, nil
	}
	// Containers first: one that starts later than this has its grant in what is read next.
	fs, exclusive := cgroup.Open(a.root), a.config.Isolation.Plan.Exclusive.CPUs()
	containers := containersBelow(fs, "/")
	holders, split, err := a.listHolders(ctx)
	if err != nil {
		return a.last, err
	}
	if err = a.name(ctx, containers); err != nil {
		// Without a name, a container on pool CPUs alone may be a holder. One on housekeeping too cannot be.
		containers = slices.DeleteFunc(containers, func(c running) bool {
			return a.known[c.id].Pod == "" && !c.cpus.Overlaps(a.config.Isolation.Plan.Housekeeping.CPUs())
		})
	}
	ledger := newLedger(holders, a.checkpoint())
	found, seen := Findings{Holders: holders, Split: split, Unmended: a.confineStrangers(ctx, fs, containers)}, map[string]sighting{}
	a.noteDisplaced(&found, containers)
	for _, c := range containers {
		if uid := a.known[c.id].podUID; uid != "" {
			if found.Pods = append(found.Pods, uid); cgroup.IsGuaranteed(path.Dir(c.cgroup)) {
				found.Guaranteed = append(found.Guaranteed, uid)
			}
		}
		if !c.cpus.Overlaps(exclusive) {
			continue
		}
		s := a.seen[c.id]
		s.identity = a.known[c.id]
		seen[c.id] = a.judge(&found, c, s, ledger)
		found.Unmended = errors.Join(found.Unmended, found.liftQuotas(ctx, fs, c, s.Workload, seen[c.id].granted))
		if a.config.Mode == config.ModeAgent {
			found.noteInitContainers(s.identity, ledger)
		}
	}
	found.sort()
	a.last, a.seen = found, seen
	a.last.Doubt = false
	return found, err
}

// noteDisplaced finds the holders that cannot run on all the CPUs that kubelet has on record for them.
func (a *Auditor) noteDisplaced(found *Findings, containers []running) {
	strayed := map[agentreport.Workload]bool{}
	for _, holder := range found.Holders {
		cpus := a.cpusOf(holder.Workload, containers)
		if cpus.IsEmpty() || holder.CPUs.IsSubsetOf(cpus) {
			continue
		}
		if strayed[holder.Workload] = true; a.strayed[holder.Workload] {
			found.Displaced = append(found.Displaced, agentreport.Displaced{Holder: holder, On: cpus})
		} else {
			found.Doubt = true
		}
	}
	a.strayed = strayed
}

// cpusOf returns where a pod's container runs, which is nowhere between its restarts.
func (a *Auditor) cpusOf(w agentreport.Workload, containers []running) (cpus cpulist.Set) {
	pod := agentreport.Workload{Namespace: w.Namespace, Pod: w.Pod}
	for _, c := range containers {
		if who := a.known[c.id]; who.Workload == w || who.beyondShim && who.Workload == pod {
			cpus = cpus.Union(c.cpus)
		}
	}
	return cpus
}

// ledger is kubelet's account of the exclusive pool.
type ledger struct {
	listed     map[agentreport.Workload]cpulist.Set
	all        cpulist.Set
	checkpoint map[string]map[string]cpulist.Set
}

func newLedger(holders []agentreport.Holder, checkpoint map[string]map[string]cpulist.Set) ledger {
	l := ledger{listed: map[agentreport.Workload]cpulist.Set{}, checkpoint: checkpoint}
	for _, holder := range holders {
		if holder.Pool == agentreport.Exclusive {
			l.listed[holder.Workload], l.all = holder.CPUs, l.all.Union(holder.CPUs)
		}
	}
	return l
}

func (a *Auditor) judge(found *Findings, c running, s sighting, l ledger) sighting {
	plan := a.config.Isolation.Plan
	unconfined := c.cpus.Overlaps(plan.Housekeeping.CPUs())
	listed, isListed := l.listed[s.Workload]
	s.granted = s.granted.Difference(l.all).Union(listed, l.checkpoint[s.podUID][s.Container])
	taken := c.cpus.Intersection(plan.Exclusive.CPUs()).Difference(s.granted)
	mayBeInit := l.checkpoint == nil && s.Container != "" && !isListed && !unconfined
	wasSuspect := s.suspect
	if s.suspect = !taken.IsEmpty() && !mayBeInit; s.suspect && wasSuspect {
		found.Intruders = append(found.Intruders, agentreport.Intruder{Workload: s.Workload, ID: c.id[:shortID], CPUs: taken, Unconfined: unconfined})
	}
	found.Doubt = found.Doubt || s.suspect && !wasSuspect
	return s
}

// noteInitContainers warns of a kubelet fault: after a restart it may admit such a pod again, find no free core for
// the init container that has long finished, and end the pod.
func (f *Findings) noteInitContainers(who identity, l ledger) {
	for _, name := range slices.Sorted(maps.Keys(l.checkpoint[who.podUID])) {
		init := agentreport.Workload{Namespace: who.Namespace, Pod: who.Pod, Container: name}
		_, listed := l.listed[init]
		_, holds := l.listed[who.Workload]
		if holds && !listed && !slices.ContainsFunc(f.Warnings, func(w agentreport.Warning) bool { return w.Workload == init }) {
			f.Warnings = append(f.Warnings, agentreport.Warning{Workload: init, Message: fmt.Sprintf(
				"init container %s asks for exclusive cores, so a kubelet restart may end this pod; ask for them in the app container only", name)})
		}
	}
}

func (f *Findings) sort() {
	f.Pods, f.Guaranteed = slices.Compact(slices.Sorted(slices.Values(f.Pods))), slices.Compact(slices.Sorted(slices.Values(f.Guaranteed)))
	slices.SortFunc(f.Intruders, func(a, b agentreport.Intruder) int { return cmp.Compare(a.String()+a.ID, b.String()+b.ID) })
	slices.SortFunc(f.Throttled, func(a, b agentreport.Throttled) int { return cmp.Compare(a.String(), b.String()) })
	slices.SortFunc(f.Warnings, func(a, b agentreport.Warning) int { return cmp.Compare(a.String(), b.String()) })
}
