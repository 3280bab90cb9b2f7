package staticpod

import (
	"context"
	"errors"
	"fmt"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/wait"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
)

// provingTime is how long a changed component must keep running. The controller manager reads most of its settings
// only once it leads, which takes until its predecessor's lease of 15 seconds has run out.
var provingTime = map[string]time.Duration{ControllerManager: 22 * time.Second, Scheduler: 3 * time.Second}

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
	containers, err := Containers(ctx, endpoint, w.name)
	if err != nil {
		return time.Time{}, err
	}
	client, err := engine.Dial(endpoint)
	if err != nil {
		return time.Time{}, err
	}
	defer client.Close()
	var created time.Time
	state := errors.New("kubelet has not started its pod")
	for _, candidate := range containers {
		pod, _ := client.PodSandboxStatus(ctx, &cri.PodSandboxStatusRequest{PodSandboxId: candidate.PodSandboxId}) // One that is gone is old.
		switch {
		case !notBefore(pod.GetStatus().GetCreatedAt(), w.since):
		case candidate.State == cri.ContainerState_CONTAINER_RUNNING:
			created = time.Unix(0, candidate.CreatedAt)
		case candidate.State == cri.ContainerState_CONTAINER_EXITED:
			w.crashed[candidate.Id], state = true, errors.New("it has exited")
		}
	}
	if created.IsZero() {
		return created, state
	}
	return created, nil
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
	ctx, stop := context.WithCancel(h.Ctx)
	found := make(chan string, 1)
	var watches []restartWatch
	for _, name := range Components {
		watches = append(watches, newRestartWatch(name, time.Now()))
	}
	go func() {
		defer close(found)
		for h.Live() {
			for _, watch := range watches {
				if _, err := watch.look(ctx, endpoint); err != nil && watch.crashLoops() {
					found <- quoteLog(h, watch.name)
					return
				}
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(2 * time.Second):
			}
		}
	}()
	return func() string { stop(); return <-found }
}
