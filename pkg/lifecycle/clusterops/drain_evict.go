package clusterops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubectl/pkg/drain"

	"pinion/pkg/base/wait"
	"pinion/pkg/kubernetes/apiclient"
)

// evict calls the drain off once the node is open again, since whoever uncordoned it wants its pods to stay.
func (d Drain) evict(ctx context.Context, callOff context.CancelCauseFunc, c *apiclient.Client, down bool) (err error) {
	run := d.Controls
	var complaints *lastLine
	cordoned := func() bool {
		if node, err := c.CoreV1().Nodes().Get(ctx, d.Node, metav1.GetOptions{}); err == nil && !node.Spec.Unschedulable {
			callOff(errors.New("someone has uncordoned it. Fix: run the playbook again when its pods may go"))
		}
		return ctx.Err() == nil
	}
	helper := &drain.Helper{Ctx: ctx, Client: c, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, ChunkSize: 500,
		PodSelector: run.DrainPodSelector, GracePeriodSeconds: run.DrainGracePeriod, Timeout: run.DrainTimeout.Duration,
		EvictErrorRetryDelay: time.Second, Out: io.Discard, OnPodDeletionOrEvictionStarted: func(*corev1.Pod, bool) { cordoned() }}
	helper.AdditionalFilters = []drain.PodFilter{func(pod corev1.Pod) drain.PodDeleteStatus { return drain.PodDeleteStatus{Delete: d.takes(&pod)} }}
	if down {
		helper.SkipWaitForDeleteTimeoutSeconds, helper.GracePeriodSeconds = 1, 1
	} else if err := errors.Join(awaitServices(ctx, c), d.spareDNS(ctx, c, helper, cordoned)); err != nil {
		// The drain may be for the change that mends this.
		c.Log.Warn("the drain of %s may cost requests: %v", d.Node, err)
	}
	try := func(retries int) {
		for attempt := 0; attempt <= retries && ctx.Err() == nil; attempt++ {
			if attempt > 0 {
				time.Sleep(time.Duration(run.DrainRetryDelaySeconds) * time.Second)
			}
			if !cordoned() {
				return
			}
			seen, done := wait.Announce(ctx, fmt.Sprintf("the pods to leave %s, in attempt %d of %d, for up to %s", d.Node, attempt+1, retries+1, helper.Timeout))
			complaints = &lastLine{seen: seen}
			helper.ErrOut = complaints
			err = drain.RunNodeDrain(helper, d.Node)
			if done(); err == nil {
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
	seen func(error)
}

func (l *lastLine) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = strings.TrimRight(string(p), ". \n")
	l.seen(errors.New(l.text))
	return len(p), nil
}

func (l *lastLine) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text
}
