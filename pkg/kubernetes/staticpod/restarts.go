package staticpod

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/wait"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
)

// provingTime is how long a changed component must keep running. The controller manager reads most of its settings
// only once it leads, which takes until its predecessor's lease of 15 seconds has run out.
var provingTime = map[string]time.Duration{ControllerManager: 22 * time.Second, Scheduler: 3 * time.Second, KubeVIP: 3 * time.Second}

// restartWatch follows the containers of one component in the pods that were made after since.
type restartWatch struct {
	name    string
	since   time.Time
	crashed map[string]bool
}

func newRestartWatch(name string, since time.Time) restartWatch {
	return restartWatch{name: name, since: since, crashed: map[string]bool{}}
}

// crashLoops is not true after one crash, which may have been for want of another component.
func (w restartWatch) crashLoops() bool { return len(w.crashed) > 1 }

// look returns when the running container was created. It goes by the pod's age, since kubelet may still restart
// a container of the pod that is being replaced.
func (w restartWatch) look(ctx context.Context, endpoint string) (time.Time, error) {
	var created time.Time
	state := errors.New("kubelet has not started its pod")
	err := EachContainer(ctx, endpoint, w.name, func(client *engine.Client, candidate *cri.Container) error {
		pod, _ := client.PodSandboxStatus(ctx, &cri.PodSandboxStatusRequest{PodSandboxId: candidate.PodSandboxId}) // One that is gone is old.
		switch {
		case !notBefore(pod.GetStatus().GetCreatedAt(), w.since):
		case candidate.State == cri.ContainerState_CONTAINER_RUNNING:
			created = time.Unix(0, candidate.CreatedAt)
		case candidate.State == cri.ContainerState_CONTAINER_EXITED:
			w.crashed[candidate.Id], state = true, errors.New("it has exited")
		}
		return nil
	})
	if err == nil && created.IsZero() {
		return created, state
	}
	return created, err
}

// AwaitChanged waits for a component whose manifest was written at since, and gives up early on a crash loop.
func AwaitChanged(h *host.Host, endpoint, name string, since time.Time) error {
	pod, watch := Read(h, name), newRestartWatch(name, since)
	return withLog(h, name, h.Await(name+" to return", host.TrialDeadline, func(ctx context.Context) error {
		created, err := watch.look(ctx, endpoint)
		switch {
		case err != nil && watch.crashLoops():
			return wait.Fatal(errors.New("it keeps exiting"))
		case err != nil:
			return err
		case time.Since(created) < provingTime[name]:
			return fmt.Errorf("it must keep running for %s", provingTime[name])
		}
		return pod.works(ctx, h)
	}))
}

// WatchCrashes follows the control plane until lastWords is called, which returns those of the first component
// that has gone into a crash loop, or "".
func WatchCrashes(h *host.Host, endpoint string) (lastWords func() string) {
	watches := map[string]restartWatch{}
	for _, name := range Components {
		watches[name] = newRestartWatch(name, time.Now())
	}
	_, lastWords = follow(h.Ctx, func(ctx context.Context, name string) string {
		if !h.Live() {
			return ""
		} else if _, err := watches[name].look(ctx, endpoint); err == nil || !watches[name].crashLoops() {
			return ""
		}
		return quoteLog(h, name, time.Time{})
	})
	return lastWords
}

// badFlag matches what a component says of a command line that it will never start with.
var badFlag = regexp.MustCompile(`(?m)^(Error: unknown flag|Error: invalid argument|.*unrecognized feature gate).*`)

// StopAtBadFlag ends the commands of work as soon as a component refuses one of its flags, and returns that component and
// its words. Any other crash may be for want of a component that is still starting.
func StopAtBadFlag(h *host.Host, work func(*host.Host) error) (component, words string, err error) {
	watched, since := *h, time.Now()
	ctx, found := follow(h.Ctx, func(_ context.Context, name string) string {
		component = name
		return badFlag.FindString(quoteLog(h, name, since))
	})
	watched.Ctx = ctx
	err = work(&watched)
	words = found()
	return component, words, err
}

// follow looks at each component every two seconds, until look finds something or the function that returns that is called.
// The context ends then.
func follow(ctx context.Context, look func(ctx context.Context, name string) string) (context.Context, func() string) {
	ctx, stop := context.WithCancel(ctx)
	found := make(chan string, 1)
	go func() {
		defer stop()
		defer close(found)
		for ctx.Err() == nil {
			for _, name := range Components {
				if text := look(ctx, name); text != "" {
					found <- text
					return
				}
			}
			select {
			case <-ctx.Done():
			case <-time.After(2 * time.Second):
			}
		}
	}()
	return ctx, func() string { stop(); return <-found }
}
