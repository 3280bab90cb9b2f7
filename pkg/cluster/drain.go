package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/drain"

	"pinion/pkg/kube"
	"pinion/pkg/names"
	"pinion/pkg/settings"
)

// Drain is one node's drain under the run's controls.
type Drain struct {
	Node, Reason string
	Controls     settings.Run
	// Removal says that the node is leaving, and Dead that nothing on it will confirm a pod's end.
	Removal, Dead bool
}

// liftCordon leaves an operator's own cordon in place.
func liftCordon(node *corev1.Node) {
	if node.Annotations[names.CordonAnnotation] != "" {
		node.Spec.Unschedulable = false
		delete(node.Annotations, names.CordonAnnotation)
	}
}

// Run cordons the node and evicts its pods, honouring disruption budgets. The Node records that the cordon is Pinion's.
func (d Drain) Run(ctx context.Context, c *kube.Client) error {
	nodes, err := Members{d.Node: {}}.fetch(ctx, c)
	node := nodes[d.Node]
	if node == nil {
		if err == nil && !d.Removal && !c.Log.Check {
			err = fmt.Errorf("no Node is named %s", d.Node)
		}
		return err
	}
	if err := edit(ctx, c, node, func(node *corev1.Node) {
		if !node.Spec.Unschedulable {
			node.Spec.Unschedulable, node.Annotations[names.CordonAnnotation] = true, d.Reason
		}
	}); err != nil {
		return err
	}
	down := d.Dead || kube.NodeReady(node) != nil
	if !d.Controls.DrainNodes || down && !d.Removal && !d.Controls.UpgradeNodeAlwaysCordon {
		return nil
	}
	failure := c.Log.Do("drain "+d.Node, func() error { return d.evict(ctx, c, down) })
	if failure == nil {
		return nil
	}
	failure = fmt.Errorf("draining %s: %w", d.Node, failure)
	if d.Removal && d.Controls.AllowUngracefulRemoval || !d.Removal && !d.Controls.UpgradeNodeFailIfDrainFails {
		c.Log.Warn("%v", failure)
		return nil
	}
	if d.Controls.UpgradeNodeUncordonAfterDrainFailure {
		return errors.Join(failure, edit(ctx, c, node, liftCordon))
	}
	return failure
}

func (d Drain) evict(ctx context.Context, c *kube.Client, down bool) (err error) {
	run := d.Controls
	complaints := &lastLine{}
	helper := &drain.Helper{Ctx: ctx, Client: c, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, ChunkSize: 500,
		PodSelector: run.DrainPodSelector, GracePeriodSeconds: run.DrainGracePeriod, Timeout: run.DrainTimeout.Duration,
		EvictErrorRetryDelay: time.Second, Out: io.Discard, ErrOut: complaints}
	if down {
		helper.SkipWaitForDeleteTimeoutSeconds, helper.GracePeriodSeconds = 1, 1
	}
	try := func(retries int) {
		for attempt := 0; attempt <= retries && ctx.Err() == nil; attempt++ {
			if attempt > 0 {
				time.Sleep(time.Duration(run.DrainRetryDelaySeconds) * time.Second)
			}
			if err = drain.RunNodeDrain(helper, d.Node); err == nil {
				return
			}
		}
	}
	if try(run.DrainRetries); err != nil && run.DrainFallbackEnabled {
		helper.DisableEviction, helper.GracePeriodSeconds, helper.Timeout = true, run.DrainFallbackGracePeriod, run.DrainFallbackTimeout.Duration
		try(run.DrainFallbackRetries)
	}
	if err != nil {
		return fmt.Errorf("%w; last seen: %s. Fix: give those pods room elsewhere or loosen their disruption budget, or raise drain_timeout", err, complaints)
	}
	return ctx.Err()
}

// lastLine keeps the latest of the messages that evictions write side by side.
type lastLine struct {
	mu   sync.Mutex
	text string
}

func (l *lastLine) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = strings.TrimSpace(string(p))
	return len(p), nil
}

func (l *lastLine) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text
}
