package staticpod

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
)

// EachContainer visits the containers of one name in kube-system.
func EachContainer(ctx context.Context, endpoint, name string, visit func(*engine.Client, *cri.Container) error) error {
	return engine.Use(endpoint, func(client *engine.Client) error {
		list, err := client.ListContainers(ctx, &cri.ListContainersRequest{Filter: &cri.ContainerFilter{
			LabelSelector: map[string]string{"io.kubernetes.container.name": name, "io.kubernetes.pod.namespace": "kube-system"}}})
		for _, c := range list.GetContainers() {
			err = errors.Join(err, visit(client, c))
		}
		return err
	})
}

// Running lists those of them that run.
func Running(ctx context.Context, endpoint, name string) (running []*cri.Container, err error) {
	err = EachContainer(ctx, endpoint, name, func(_ *engine.Client, c *cri.Container) error {
		if c.State == cri.ContainerState_CONTAINER_RUNNING {
			running = append(running, c)
		}
		return nil
	})
	return running, err
}

// AwaitGone waits until no container of these components runs.
func AwaitGone(h *host.Host, endpoint string, components ...string) error {
	return h.Await(strings.Join(components, ", ")+" to stop", 3*time.Minute, func(ctx context.Context) error {
		for _, name := range components {
			if running, err := Running(ctx, endpoint, name); err != nil || len(running) > 0 {
				return errors.Join(err, errors.New(name+" still runs"))
			}
		}
		return nil
	})
}

// notBefore allows for an engine that gives whole seconds.
func notBefore(created int64, since time.Time) bool {
	return created >= since.Truncate(time.Second).UnixNano()
}

// StartedBefore reports whether a component's running container is older than a file that it read at its start.
func StartedBefore(h *host.Host, endpoint, name, file string) bool {
	info, err := os.Stat(h.Path(file))
	if err != nil || !h.Live() {
		return false
	}
	running, _ := Running(h.Ctx, endpoint, name) // The wait for the control plane reports a silent engine.
	return slices.ContainsFunc(running, func(c *cri.Container) bool { return !notBefore(c.CreatedAt, info.ModTime()) })
}

// Stop stops a component's containers.
func Stop(h *host.Host, endpoint, name string) error {
	if err := EachContainer(h.Ctx, endpoint, name, func(client *engine.Client, c *cri.Container) error { return stop(h.Ctx, client, c) }); err != nil {
		return fmt.Errorf("stopping %s: %w", name, err)
	}
	return nil
}

func stop(ctx context.Context, client *engine.Client, c *cri.Container) (err error) {
	if c.State != cri.ContainerState_CONTAINER_EXITED {
		_, err = client.StopContainer(ctx, &cri.StopContainerRequest{ContainerId: c.Id, Timeout: 15})
	}
	return err
}

// Restart stops a component's container, and waits for kubelet to start it again.
func Restart(h *host.Host, endpoint, name string) error {
	return h.Log.Do("restart "+name, func() error {
		since := time.Now()
		// kubelet would take a container that has exited for a crash, and rest twice as long after each.
		if err := EachContainer(h.Ctx, endpoint, name, func(client *engine.Client, c *cri.Container) error {
			err := stop(h.Ctx, client, c)
			if err == nil {
				_, _ = client.RemoveContainer(h.Ctx, &cri.RemoveContainerRequest{ContainerId: c.Id}) // One that stays only costs time.
			}
			return err
		}); err != nil {
			return fmt.Errorf("stopping %s: %w", name, err)
		}
		return withLog(h, name, h.Await("a new "+name+" container", 5*time.Minute, func(ctx context.Context) error {
			running, err := Running(ctx, endpoint, name)
			if err == nil && !slices.ContainsFunc(running, func(c *cri.Container) bool { return notBefore(c.CreatedAt, since) }) {
				return fmt.Errorf("%d older ones run", len(running))
			}
			return err
		}))
	})
}
