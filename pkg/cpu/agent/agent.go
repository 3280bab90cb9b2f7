// Package agent is pinion-agent: it checks a node's isolation, offers the pools to kubelet while that holds, and
// reports. Pinning itself is the shim's work, and goes on while the agent is down.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"pinion/pkg/base/change"
	"pinion/pkg/base/cpulist"
	"pinion/pkg/cpu/agent/audit"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agent/deviceplugin"
	"pinion/pkg/cpu/agent/publish"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/demand"
	"pinion/pkg/cpu/isolation/interrupts"
	"pinion/pkg/cpu/tuning/knob"
	"pinion/pkg/host"
)

const (
	inspectEvery = 5 * time.Second
	// doubtPause separates the two looks that it takes to report a fault.
	doubtPause  = 2 * time.Second
	callTimeout = 5 * time.Second
	// resyncEvery is how soon a label or report that someone else removed is put back.
	resyncEvery = time.Minute
	// blindAfter is how long the last audit stands in for those that fail, as they do while kubelet restarts.
	blindAfter = 30 * time.Second
	// maxIntruders keeps the annotation small when every container on the node is one.
	maxIntruders = 32
)

// Agent is the agent of one node.
type Agent struct {
	config  *config.Config
	host    *host.Host
	auditor *audit.Auditor
	kernel  knob.Kernel
	plugins []*deviceplugin.Plugin
	// guards make kubelet refuse the pods that ask for a pool which this node lacks.
	guards []*deviceplugin.Plugin

	latest atomic.Pointer[agentreport.Report]
	// changed wakes the publisher, which must never hold up an inspection.
	changed chan struct{}
	written string
	// pods are those that the last audit saw, podsChanged wakes the reader of their specs, and ordinary is the sum that it found.
	pods        []string
	podsChanged chan struct{}
	ordinary    atomic.Int64
	// wavering is set when checks that passed have failed once, as they can while a config file is being rewritten.
	wavering bool
	// asked is when the running engine last answered, and liveBypass is the verdict on that answer.
	asked      time.Time
	liveBypass error
	// audited is when an audit last succeeded, and unaudited is the report's field.
	audited   time.Time
	unaudited string

	auditLog, mendLog, interruptLog quietLog
}

// New returns the agent of the node whose files are under root.
func New(ctx context.Context, root string, c *config.Config) *Agent {
	return &Agent{
		config: c, host: host.New(ctx, root, &change.Log{Check: true}), auditor: audit.New(root, c), kernel: knob.Kernel{Root: root},
		plugins: deviceplugin.New(c), guards: deviceplugin.Guards(c), changed: make(chan struct{}, 1), podsChanged: make(chan struct{}, 1),
	}
}

// Run works until ctx ends. It calls ready once kubelet may start: by then the first list of devices is the true one.
func (a *Agent) Run(ctx context.Context, ready func()) error {
	a.conclude(slices.Concat(a.check(ctx), a.tune(nil)), audit.Findings{})
	group, ctx := errgroup.WithContext(ctx)
	for _, plugin := range slices.Concat(a.plugins, a.guards) {
		group.Go(func() error { return plugin.Serve(ctx, a.host.Path(config.PluginDir)) })
		group.Go(func() error { plugin.Confirm(ctx, a.host.Path(a.config.KubeletRoot), inspectEvery); return nil })
	}
	if a.config.MetricsAddress != "" {
		group.Go(func() error { a.serveMetrics(ctx); return nil })
	}
	ready()
	// The first audit precedes the first write, or a restart would publish a node with no holders.
	pause := a.inspect(ctx)
	group.Go(func() error { a.keepPublished(ctx); return nil })
	group.Go(func() error { a.readPods(ctx); return nil })
	for sleep(ctx, pause, nil) {
		pause = a.inspect(ctx)
	}
	return group.Wait()
}

// sleep waits for the pause or for wake, and reports whether ctx goes on.
func sleep(ctx context.Context, pause time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}

func wake(sleeper chan<- struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

// inspect looks at the node once, and returns the pause before the next look.
func (a *Agent) inspect(ctx context.Context) time.Duration {
	defer debug.FreeOSMemory()
	// Drivers set their own affinity whenever a link comes up or its queues change. A plan that the kernel no longer
	// follows says nothing of where interrupts belong.
	if a.latest.Load().Verified() {
		a.interruptLog.note("cannot move interrupts", interrupts.Move(a.host.Root, a.config.Isolation.Plan))
	}
	checks := a.check(ctx)
	auditCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	findings, err := a.auditor.Run(auditCtx)
	a.auditLog.note("cannot audit the containers", err)
	a.mendLog.note("cannot mend a cgroup", findings.Unmended)
	if err == nil {
		a.audited, a.unaudited = time.Now(), ""
	} else if a.unaudited == "" && time.Since(a.audited) > blindAfter {
		a.unaudited = err.Error()
	}

	a.notePods(findings)
	if err == nil {
		checks = append(checks, a.tune(&findings)...)
	} else {
		checks = append(checks, a.tune(nil)...)
	}

	verified := checks.OK()
	if a.wavering = !a.wavering && !verified && a.latest.Load().Verified(); a.wavering {
		return doubtPause
	}
	a.conclude(checks, findings)
	if findings.Doubt || err != nil || !verified {
		return doubtPause
	}
	return inspectEvery
}

// conclude offers what the checks allow, and hands the report on if it has changed.
func (a *Agent) conclude(checks []agentreport.Check, found audit.Findings) {
	r := &agentreport.Report{
		Version: agentreport.Version, Mode: a.config.Mode, Method: a.config.Isolation.Method, Resource: a.config.Resource(),
		Plan: a.config.Isolation.Plan, Offered: map[string]int{}, Checks: checks, Holders: found.Holders, Displaced: found.Displaced,
		Intruders: found.Intruders[:min(len(found.Intruders), maxIntruders)], Throttled: found.Throttled, Warnings: found.Warnings,
		Split: found.Split, Unaudited: a.unaudited,
	}
	r.Stranded = demand.Stranded(a.ordinary.Load(), r.Free().Size())
	var spoiled cpulist.Set
	for _, intruder := range found.Intruders {
		spoiled = spoiled.Union(intruder.CPUs)
	}
	for _, plugin := range a.plugins {
		if r.Verified() {
			r.Offered[plugin.Resource] = plugin.Offer(spoiled)
		} else {
			plugin.Withdraw()
			r.Offered[plugin.Resource] = 0
		}
	}
	text, err := json.Marshal(r)
	if err == nil && string(text) == a.written {
		return
	}
	a.written = string(text)
	a.latest.Store(r)
	wake(a.changed)
	slog.Info("report", "offered", r.Offered, "holders", len(r.Holders), "failed", r.Failed(), "intruders", r.Intruders)
	if err == nil {
		err = errors.Join(a.tellShim(r), renameio.WriteFile(a.host.Path(config.ReportPath), text, 0o600))
	}
	if err != nil {
		slog.Warn("cannot keep the report on this node", "reason", err)
	}
}

func (a *Agent) keepPublished(ctx context.Context) {
	publisher := publish.New(a.config)
	var log quietLog
	var failingSince time.Time
	for pause := time.Duration(0); sleep(ctx, pause, a.changed); {
		err := publisher.Publish(ctx, a.latest.Load())
		log.note("cannot write to the Node", err)
		switch {
		case err == nil:
			pause, failingSince = resyncEvery, time.Time{}
		case failingSince.IsZero():
			pause, failingSince = time.Second, time.Now()
		default:
			// A node that is joining is labelled promptly, and an API server that is down is not hammered.
			pause = min(max(time.Since(failingSince)/60, time.Second), 15*time.Second)
		}
	}
}

// quietLog logs a lasting failure once.
type quietLog struct{ last string }

func (q *quietLog) note(message string, err error) {
	if err == nil {
		q.last = ""
	} else if err.Error() != q.last {
		q.last = err.Error()
		slog.Warn(message, "reason", err)
	}
}
