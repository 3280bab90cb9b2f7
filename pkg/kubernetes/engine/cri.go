package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/base/parallel"
	"pinion/pkg/kubernetes/engine/inspect"
)

// Client is a connection to an engine's CRI socket.
type Client struct {
	cri.RuntimeServiceClient
	cri.ImageServiceClient
}

// Use does work on one connection.
func Use(endpoint string, work func(*Client) error) error {
	conn, err := inspect.Dial(endpoint)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return work(&Client{cri.NewRuntimeServiceClient(conn), cri.NewImageServiceClient(conn)})
}

func socketPath(endpoint string) string { return strings.TrimPrefix(endpoint, "unix://") }

// Ask makes the CRI Version call, and returns the engine's name as Pinion spells it, and its version.
func Ask(ctx context.Context, endpoint string) (name, version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var reply *cri.VersionResponse
	err = Use(endpoint, func(client *Client) (err error) {
		reply, err = client.Version(ctx, &cri.VersionRequest{})
		return err
	})
	return names.EngineOf(reply.GetRuntimeName()), strings.TrimPrefix(reply.GetRuntimeVersion(), "v"), err
}

// RemoveSandboxes stops and removes every pod's sandbox, with its containers. Pods with a network of their own go
// first, since tearing it down may need the API server or a daemon that runs in one of the others.
func (c *Client) RemoveSandboxes(ctx context.Context) error {
	list, err := c.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{})
	if err != nil {
		return fmt.Errorf("listing sandboxes: %w", err)
	}
	byHostNetwork := map[bool][]*cri.PodSandbox{}
	for _, sandbox := range list.Items {
		status, _ := c.PodSandboxStatus(ctx, &cri.PodSandboxStatusRequest{PodSandboxId: sandbox.Id}) // Unknown counts as own network.
		onHost := status.GetStatus().GetLinux().GetNamespaces().GetOptions().GetNetwork() == cri.NamespaceMode_NODE
		byHostNetwork[onHost] = append(byHostNetwork[onHost], sandbox)
	}
	for _, onHost := range []bool{false, true} {
		// One that fails must not keep the others.
		remove := func(_ context.Context, sandbox *cri.PodSandbox) error { return c.removeSandbox(ctx, sandbox) }
		err = errors.Join(err, parallel.Each(ctx, 8, byHostNetwork[onHost], remove))
	}
	return err
}

// RemoveChosen does the same for some, and reports whether there was one.
func (c *Client) RemoveChosen(ctx context.Context, chosen func(*cri.PodSandbox) bool) (found bool, err error) {
	list, err := c.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{})
	for _, sandbox := range list.GetItems() {
		if chosen(sandbox) {
			found, err = true, errors.Join(err, c.removeSandbox(ctx, sandbox))
		}
	}
	return found, err
}

func (c *Client) removeSandbox(ctx context.Context, sandbox *cri.PodSandbox) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_, err := c.StopPodSandbox(ctx, &cri.StopPodSandboxRequest{PodSandboxId: sandbox.Id})
	if err == nil {
		_, err = c.RemovePodSandbox(ctx, &cri.RemovePodSandboxRequest{PodSandboxId: sandbox.Id})
	}
	if err != nil {
		return fmt.Errorf("removing the sandbox of %s/%s: %w", sandbox.GetMetadata().GetNamespace(), sandbox.GetMetadata().GetName(), err)
	}
	return nil
}
