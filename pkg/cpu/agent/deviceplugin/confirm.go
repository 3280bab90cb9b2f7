package deviceplugin

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"pinion/pkg/kubernetes/engine/inspect"

	api "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
)

// Confirm makes Serve register again whenever kubelet has lost the devices on offer, until ctx ends.
//
// kubelet knows a plugin by its resource's name alone. When one connection ends just after the next was made, as around
// a restart of either side, it writes off the devices of the new one and tells the plugin nothing.
func (p *Plugin) Confirm(ctx context.Context, kubeletRoot string, every time.Duration) {
	var doubted *time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
		// A list may be on its way, so it takes two looks under one registration. Registering twice after a reboot
		// would take the devices away just as kubelet admits the pods that held them.
		switch registered := p.registered.Load(); {
		case registered == nil || !p.lost(ctx, kubeletRoot) || registered != p.registered.Load():
			doubted = nil
		case registered != doubted:
			doubted = registered
		default:
			slog.Warn("kubelet has lost the devices on offer", "resource", p.Resource, "registered", *registered)
			p.dropped.Store(true)
		}
	}
}

// lost is false while kubelet does not answer, since Serve follows a restart by itself.
func (p *Plugin) lost(ctx context.Context, kubeletRoot string) bool {
	offered, _ := p.current()
	if !slices.ContainsFunc(offered, func(d *api.Device) bool { return d.Health == api.Healthy }) {
		return false
	}
	connection, err := inspect.Dial(filepath.Join(kubeletRoot, "pod-resources", kubeletSocket))
	if err != nil {
		return false
	}
	defer func() { _ = connection.Close() }()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	known, err := podresources.NewPodResourcesListerClient(connection).GetAllocatableResources(ctx, &podresources.AllocatableResourcesRequest{})
	return err == nil && !slices.ContainsFunc(known.Devices, func(d *podresources.ContainerDevices) bool {
		return d.ResourceName == p.Resource && len(d.DeviceIds) > 0
	})
}
