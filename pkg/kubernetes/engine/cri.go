package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/engine/driver"
)

// Client is a connection to an engine's CRI socket.
type Client struct {
	cri.RuntimeServiceClient
	cri.ImageServiceClient
	conn *grpc.ClientConn
}

// Dial prepares a connection; the first call makes it.
func Dial(endpoint string) (*Client, error) {
	conn, err := driver.Dial(endpoint)
	if err != nil {
		return nil, err
	}
	return &Client{cri.NewRuntimeServiceClient(conn), cri.NewImageServiceClient(conn), conn}, nil
}

// Close ends the connection.
func (c *Client) Close() { _ = c.conn.Close() }

func socketPath(endpoint string) string { return strings.TrimPrefix(endpoint, "unix://") }

// Ask makes the CRI Version call, and returns the engine's name as Pinion spells it, and its version.
func Ask(ctx context.Context, endpoint string) (name, version string, err error) {
	client, err := Dial(endpoint)
	if err != nil {
		return "", "", err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	reply, err := client.Version(ctx, &cri.VersionRequest{})
	if err != nil {
		return "", "", err
	}
	return names.EngineOf(reply.RuntimeName), strings.TrimPrefix(reply.RuntimeVersion, "v"), nil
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
		var group errgroup.Group
		group.SetLimit(8)
		for _, sandbox := range byHostNetwork[onHost] {
			group.Go(func() error { return c.removeSandbox(ctx, sandbox) })
		}
		err = errors.Join(err, group.Wait())
	}
	return err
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
