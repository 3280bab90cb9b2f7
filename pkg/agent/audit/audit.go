// Package audit compares the cpusets that the kernel enforces with the cores that kubelet gave out.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"pinion/pkg/agent/config"
	"pinion/pkg/cpulist"
	"pinion/pkg/report"
)

const shortID = 12

// Findings is the result of one audit.
type Findings struct {
	Holders   []report.Holder
	Intruders []report.Intruder
	Throttled []report.Throttled
	Warnings  []report.Warning
	// Doubt is set when a container looks like an intruder for the first time. One that is starting or ending can,
	// so it is reported only if the next audit agrees.
	Doubt bool
}

// Auditor audits one node, again and again.
type Auditor struct {
	root   string
	config *config.Config

	last Findings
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
	fs, exclusive := openCgroups(a.root), a.config.Isolation.Plan.Exclusive.CPUs()
	var containers []running
	if a.config.Mode == config.ModeAgent {
		containers = slices.DeleteFunc(fs.containers("/"), func(c running) bool { return !c.cpus.Overlaps(exclusive) })
	}
	holders, err := a.listHolders(ctx)
	if err != nil {
		return a.last, err
	}
	var fresh map[string]identity
	if slices.ContainsFunc(containers, func(c running) bool { return a.seen[c.id].Pod == "" }) {
		if fresh, err = a.identify(ctx); err != nil {
			// Without a name, a container on pool CPUs alone may be a holder. One on housekeeping too cannot be.
			containers = slices.DeleteFunc(containers, func(c running) bool {
				return a.seen[c.id].Pod == "" && !c.cpus.Overlaps(a.config.Isolation.Plan.Housekeeping.CPUs())
			})
		}
	}
	ledger := newLedger(holders, a.checkpoint())
	found, seen := Findings{Holders: holders}, map[string]sighting{}
	for _, c := range containers {
		s := a.seen[c.id]
		if who, ok := fresh[c.id]; ok {
			s.identity = who
		}
		seen[c.id] = a.judge(&found, c, s, ledger)
		found.noteQuota(fs, c, s.Workload, seen[c.id].granted)
		found.noteInitContainers(s.identity, ledger)
	}
	found.sort()
	a.last, a.seen = found, seen
	a.last.Doubt = false
	return found, err
}

// ledger is kubelet's account of the exclusive pool.
type ledger struct {
	listed     map[report.Workload]cpulist.Set
	all        cpulist.Set
	checkpoint map[string]map[string]cpulist.Set
}

func newLedger(holders []report.Holder, checkpoint map[string]map[string]cpulist.Set) ledger {
	l := ledger{listed: map[report.Workload]cpulist.Set{}, checkpoint: checkpoint}
	for _, holder := range holders {
		if holder.Pool == report.Exclusive {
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
		found.Intruders = append(found.Intruders, report.Intruder{Workload: s.Workload, ID: c.id[:shortID], CPUs: taken, Unconfined: unconfined})
	}
	found.Doubt = found.Doubt || s.suspect && !wasSuspect
	return s
}

// noteQuota looks at the container's quota, which the shim lifts, and at its pod's, which belongs to kubelet.
func (f *Findings) noteQuota(fs cgroups, c running, who report.Workload, granted cpulist.Set) {
	if granted.IsEmpty() {
		return
	}
	for _, cgroup := range []string{c.cgroup, filepath.Dir(c.cgroup)} {
		if millis, hit := fs.quota(cgroup); hit || millis > 0 && millis < int64(granted.Size())*1000 {
			f.Throttled = append(f.Throttled, report.Throttled{Workload: who, CPUs: granted, LimitMillis: millis})
			return
		}
	}
}

// noteInitContainers warns of a kubelet fault: after a restart it may admit such a pod again, find no free core for
// the init container that has long finished, and end the pod.
func (f *Findings) noteInitContainers(who identity, l ledger) {
	for _, name := range slices.Sorted(maps.Keys(l.checkpoint[who.podUID])) {
		init := report.Workload{Namespace: who.Namespace, Pod: who.Pod, Container: name}
		_, listed := l.listed[init]
		_, holds := l.listed[who.Workload]
		if holds && !listed && !slices.ContainsFunc(f.Warnings, func(w report.Warning) bool { return w.Workload == init }) {
			f.Warnings = append(f.Warnings, report.Warning{Workload: init, Message: fmt.Sprintf(
				"init container %s asks for exclusive cores, so a kubelet restart may end this pod; ask for them in the app container only", name)})
		}
	}
}

func (f *Findings) sort() {
	slices.SortFunc(f.Intruders, func(a, b report.Intruder) int { return cmp.Compare(a.String()+a.ID, b.String()+b.ID) })
	slices.SortFunc(f.Throttled, func(a, b report.Throttled) int { return cmp.Compare(a.String(), b.String()) })
	slices.SortFunc(f.Warnings, func(a, b report.Warning) int { return cmp.Compare(a.String(), b.String()) })
}
