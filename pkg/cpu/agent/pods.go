package agent

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"pinion/pkg/cpu/agent/audit"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agent/publish"
	"pinion/pkg/cpu/demand"
)

// notePods wakes readPods when the pods that matter in the node's mode are others.
func (a *Agent) notePods(found audit.Findings) {
	pods := found.Guaranteed
	if a.config.Mode == config.ModeKubelet {
		pods = found.Pods
	}
	if !slices.Equal(pods, a.pods) {
		a.pods = pods
		wake(a.podsChanged)
	}
}

// readPods asks the API server for what only the pods' specs say. In kubelet mode that is their ordinary requests, which a resize
// changes too. In agent mode it is which of them expect CPUs that they do not get.
func (a *Agent) readPods(ctx context.Context) {
	const never, retry = time.Duration(math.MaxInt64), 15 * time.Second
	publisher := publish.New(a.config)
	var log quietLog
	for pause := never; sleep(ctx, pause, a.podsChanged); {
		pods, err := publisher.Pods(ctx)
		var ordinary int64
		for _, pod := range pods {
			d := demand.Of(pod)
			if ordinary += d.OrdinaryMillis; a.config.Mode == config.ModeAgent && d.Unpinned() != "" {
				err = errors.Join(err, publisher.WarnOnce(ctx, pod, "NotPinned", d.Unpinned()+" "+demand.BothWays))
			}
		}
		switch log.note("cannot read this node's pods, or warn one", err); {
		case err != nil:
			pause = retry
		case a.config.Mode == config.ModeKubelet:
			pause = resyncEvery
			a.ordinary.Store(ordinary)
		default:
			pause = never
		}
	}
}
