package kubeadm

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/wait"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
)

// Components are the control plane's static pods, each named as its container, in the order in which they start.
var Components = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}

// Containers lists the containers of one name in kube-system.
func Containers(ctx context.Context, endpoint, name string) ([]*cri.Container, error) {
	client, err := engine.Dial(endpoint)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	list, err := client.ListContainers(ctx, &cri.ListContainersRequest{Filter: &cri.ContainerFilter{
		LabelSelector: map[string]string{"io.kubernetes.container.name": name, "io.kubernetes.pod.namespace": "kube-system"}}})
	return list.GetContainers(), err
}

// awaitContainer waits until a container of this name runs that was created after since.
func awaitContainer(h *host.Host, endpoint, name string, since time.Time) error {
	if h.Log.Check {
		return nil
	}
	return withWords(h, name, wait.For(h.Ctx, "a new "+name+" container", 5*time.Minute, func(ctx context.Context) error {
		containers, err := Containers(ctx, endpoint, name)
		if err != nil {
			return err
		}
		for _, c := range containers {
			if c.State == cri.ContainerState_CONTAINER_RUNNING && notBefore(c.CreatedAt, since) {
				return nil
			}
		}
		return fmt.Errorf("%d older or stopped ones", len(containers))
	}))
}

// notBefore allows for Docker, which gives whole seconds.
func notBefore(created int64, since time.Time) bool {
	return since.IsZero() || created >= since.Truncate(time.Second).UnixNano()
}

// AwaitControlPlane waits until the static pods run as the present kubelet wants them, and the API server is ready.
// A kubelet of another version gives them new UIDs, and replaces them all some seconds after its start.
func AwaitControlPlane(h *host.Host, n Node) error {
	if h.Log.Check {
		return nil
	}
	node := n.Settings.NodeName()
	return Explain(h, wait.For(h.Ctx, "this host's control plane", 5*time.Minute, func(ctx context.Context) error {
		pods, err := kubectl(h, "get", "--request-timeout=10s", "--raw", "/api/v1/nodes/"+node+"/proxy/pods")
		if err != nil {
			return err
		}
		for _, name := range Components {
			containers, err := Containers(ctx, n.CRISocket, name)
			if err == nil {
				err = runsAsWanted(pods, name+"-"+node, containers)
			}
			if err != nil {
				return err
			}
		}
		return APIReady(ctx, h)
	}))
}

// runsAsWanted returns nil if exactly one of the containers runs, and belongs to the named pod of kubelet's list.
func runsAsWanted(podList, pod string, containers []*cri.Container) error {
	var list struct {
		Items []struct{ Metadata struct{ Name, UID string } }
	}
	if err := json.Unmarshal([]byte(podList), &list); err != nil {
		return fmt.Errorf("reading kubelet's pods: %w", err)
	}
	var wanted, running []string
	for _, item := range list.Items {
		if item.Metadata.Name == pod {
			wanted = append(wanted, item.Metadata.UID)
		}
	}
	for _, c := range containers {
		if c.State == cri.ContainerState_CONTAINER_RUNNING {
			running = append(running, c.Labels["io.kubernetes.pod.uid"])
		}
	}
	if len(wanted) != 1 || !slices.Equal(wanted, running) {
		return fmt.Errorf("kubelet wants %s with the UID %v, and %v runs", pod, wanted, running)
	}
	return nil
}

// restartContainer stops a static pod's container, and waits for kubelet to start it again.
func restartContainer(h *host.Host, endpoint, name string) error {
	return h.Log.Do("restart "+name, func() error {
		containers, err := Containers(h.Ctx, endpoint, name)
		if err != nil {
			return err
		}
		client, err := engine.Dial(endpoint)
		if err != nil {
			return err
		}
		defer client.Close()
		since := time.Now()
		for _, c := range containers {
			if _, err := client.StopContainer(h.Ctx, &cri.StopContainerRequest{ContainerId: c.Id, Timeout: 10}); err != nil {
				return fmt.Errorf("stopping %s: %w", name, err)
			}
		}
		return awaitContainer(h, endpoint, name, since)
	})
}
