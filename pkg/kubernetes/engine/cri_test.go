package engine

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// slowToEnd answers as Docker does while a killed process lingers.
type slowToEnd struct {
	cri.RuntimeServiceClient
	ends time.Time
}

func (slowToEnd) StopPodSandbox(context.Context, *cri.StopPodSandboxRequest, ...grpc.CallOption) (*cri.StopPodSandboxResponse, error) {
	return &cri.StopPodSandboxResponse{}, nil
}

func (e slowToEnd) RemovePodSandbox(context.Context, *cri.RemovePodSandboxRequest, ...grpc.CallOption) (*cri.RemovePodSandboxResponse, error) {
	if time.Sleep(min(time.Until(e.ends), 10*time.Second)); time.Now().Before(e.ends) {
		return nil, errors.New("PID 7 is zombie")
	}
	return &cri.RemovePodSandboxResponse{}, nil
}

func TestARemovalOutlastsAProcessThatIsSlowToEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		remove := func(lingers time.Duration) error {
			client := &Client{RuntimeServiceClient: slowToEnd{ends: time.Now().Add(lingers)}}
			return client.removeSandbox(t.Context(), &cri.PodSandbox{Metadata: &cri.PodSandboxMetadata{Namespace: "a", Name: "p"}})
		}
		if err := remove(45 * time.Second); err != nil {
			t.Errorf("a process that ends after 45 s: %v", err)
		}
		if err := remove(time.Hour); err == nil || !strings.Contains(err.Error(), "a/p") || !strings.Contains(err.Error(), "PID 7 is zombie") {
			t.Errorf("a process that stays: got %v, want the pod and the engine's words", err)
		}
	})
}
