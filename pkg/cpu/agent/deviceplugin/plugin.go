// Package deviceplugin offers the pools to kubelet as devices. It keeps no record of who holds what: kubelet does.
package deviceplugin

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	api "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"pinion/pkg/base/cpulist"
)

// pool is what differs between the two resources.
type pool interface {
	// devices lists them all, with those that touch the spoiled CPUs unhealthy.
	devices(spoiled cpulist.Set) []*api.Device
	allocate(ids []string) (*api.ContainerAllocateResponse, error)
	prefer(available, required []string, size int) []string
}

// Plugin is the device plugin of one resource. It offers nothing until Offer is called.
type Plugin struct {
	api.UnimplementedDevicePluginServer
	// Resource is the extended resource's name.
	Resource string

	socket string
	pool   pool

	// dropped is set when kubelet ends its watch, which it never resumes without a new registration.
	dropped atomic.Bool
	// registered is when kubelet took the present registration, or nil while there is none.
	registered atomic.Pointer[time.Time]

	mu      sync.Mutex
	offered []*api.Device
	// changed is closed, and replaced, when offered changes.
	changed chan struct{}
}

// Offer offers the pool, less the cores that touch the spoiled CPUs, and returns how many devices are healthy.
func (p *Plugin) Offer(spoiled cpulist.Set) (healthy int) {
	devices := p.pool.devices(spoiled)
	p.set(devices)
	for _, device := range devices {
		if device.Health == api.Healthy {
			healthy++
		}
	}
	return healthy
}

// Withdraw takes the node's capacity to zero. Containers that hold cores keep them.
func (p *Plugin) Withdraw() { p.set(nil) }

func (p *Plugin) set(devices []*api.Device) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.EqualFunc(p.offered, devices, func(a, b *api.Device) bool { return proto.Equal(a, b) }) {
		return
	}
	p.offered = devices
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *Plugin) current() ([]*api.Device, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.offered, p.changed
}

// GetDevicePluginOptions implements the device plugin API.
func (p *Plugin) GetDevicePluginOptions(context.Context, *api.Empty) (*api.DevicePluginOptions, error) {
	return &api.DevicePluginOptions{GetPreferredAllocationAvailable: true}, nil
}

// ListAndWatch implements the device plugin API.
func (p *Plugin) ListAndWatch(_ *api.Empty, stream grpc.ServerStreamingServer[api.ListAndWatchResponse]) error {
	defer p.dropped.Store(true)
	for {
		devices, changed := p.current()
		if err := stream.Send(&api.ListAndWatchResponse{Devices: devices}); err != nil {
			return err
		}
		select {
		case <-changed:
		case <-stream.Context().Done():
			return nil
		}
	}
}

// GetPreferredAllocation implements the device plugin API.
func (p *Plugin) GetPreferredAllocation(_ context.Context, request *api.PreferredAllocationRequest) (*api.PreferredAllocationResponse, error) {
	response := &api.PreferredAllocationResponse{}
	for _, r := range request.ContainerRequests {
		ids := p.pool.prefer(r.AvailableDeviceIDs, r.MustIncludeDeviceIDs, int(r.AllocationSize))
		response.ContainerResponses = append(response.ContainerResponses, &api.ContainerPreferredAllocationResponse{DeviceIDs: ids})
	}
	return response, nil
}

// Allocate implements the device plugin API.
func (p *Plugin) Allocate(_ context.Context, request *api.AllocateRequest) (*api.AllocateResponse, error) {
	if devices, _ := p.current(); len(devices) == 0 {
		return nil, status.Errorf(codes.Unavailable, "%s is withdrawn because isolation is not verified; run pinion doctor", p.Resource)
	}
	response := &api.AllocateResponse{}
	for _, r := range request.ContainerRequests {
		answer, err := p.pool.allocate(r.DevicesIds)
		if err != nil {
			return nil, status.Error(codes.InvalidArgument, err.Error())
		}
		response.ContainerResponses = append(response.ContainerResponses, answer)
	}
	return response, nil
}
