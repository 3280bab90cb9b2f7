package kubeadm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/host"
	"pinion/pkg/kubernetes/apiproxy"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/staticpod"
)

// APIReady returns nil when this host's own API server is ready, and its kubeconfigs have a way to one.
func APIReady(ctx context.Context, h *host.Host) error {
	return errors.Join(staticpod.APIServerReady(ctx, h), apiproxy.Stopped(h))
}

// AwaitAPI waits for this host's own API server.
func AwaitAPI(h *host.Host) error {
	ready := func(ctx context.Context) error { return staticpod.APIServerReady(ctx, h) }
	return staticpod.Explain(h, h.Await("this host's API server", 5*time.Minute, ready))
}

// AwaitControlPlane waits until the static pods run as the present kubelet wants them, and the API server is ready.
// A kubelet of another version gives them new UIDs, and replaces them all some seconds after its start.
func AwaitControlPlane(h *host.Host, n Node) error {
	node := n.Settings.NodeName()
	return staticpod.Explain(h, h.Await("this host's control plane", 5*time.Minute, func(ctx context.Context) error {
		pods, err := kubectl(h, "get", "--request-timeout=10s", "--raw", "/api/v1/nodes/"+node+"/proxy/pods")
		if err != nil {
			return err
		}
		for _, name := range n.components() {
			containers, err := staticpod.Running(ctx, n.CRISocket, name)
			if err == nil {
				err = runsAsWanted(pods, name+"-"+node, containers)
			}
			if err != nil {
				return err
			}
		}
		return staticpod.APIServerReady(ctx, h)
	}))
}

// runsAsWanted returns nil if exactly one container runs, and it belongs to the named pod of kubelet's list.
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
		running = append(running, c.Labels["io.kubernetes.pod.uid"])
	}
	if len(wanted) != 1 || !slices.Equal(wanted, running) {
		return fmt.Errorf("kubelet wants %s with the UID %v, and %v runs", pod, wanted, running)
	}
	return nil
}

// StepDown ends a control plane's API server ahead of a reboot, which would take its etcd and its network at the same
// moment. kubelet goes first, or it would start another.
func StepDown(h *host.Host) error {
	if !staticpod.Read(h, staticpod.APIServer).Exists() {
		return nil
	}
	return h.Quietly(func() error {
		endpoint := engine.Detect(h).Endpoint
		if _, err := h.Query("systemctl", "stop", "kubelet.service"); err != nil {
			return err
		}
		return staticpod.Stop(h, endpoint, staticpod.APIServer)
	})
}
