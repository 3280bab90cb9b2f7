package deviceplugin

import (
	"fmt"
	"maps"
	"path"
	"slices"

	api "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/cmk"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/topology"
)

// maxHintNode is the highest NUMA node that Topology Manager's bit mask can hold.
const maxHintNode = 63

// New returns the plugins of the pools that the node has.
func New(c *config.Config) []*Plugin {
	var plugins []*Plugin
	add := func(resource, socket string, p pool) {
		if c.Capacity()[resource] > 0 {
			plugins = append(plugins, &Plugin{Resource: resource, socket: socket, pool: p, changed: make(chan struct{})})
		}
	}
	add(c.Resource(), "pinion-exclusive.sock", exclusive{cores: c.Isolation.Plan.Exclusive, cmk: c.CMK})
	add(names.SharedPool, "pinion-shared.sock", shared{cpus: c.Isolation.Plan.Shared.CPUs()})
	return plugins
}

// Guards returns a plugin with no devices for each resource that the node lacks. kubelet ignores a request for a resource
// that no plugin has registered, and would run the container on housekeeping. The scheduler sends no such pod here, but a
// restore, a DaemonSet's old pod or a nodeName can.
func Guards(c *config.Config) []*Plugin {
	var plugins []*Plugin
	for i, resource := range c.Refused() {
		plugins = append(plugins, &Plugin{
			Resource: resource, socket: fmt.Sprintf("pinion-guard-%d.sock", i), pool: exclusive{}, changed: make(chan struct{}),
		})
	}
	return plugins
}

func marker(name string) *api.Mount {
	return &api.Mount{HostPath: path.Join(pools.MarkerDir, name), ContainerPath: path.Join(pools.MarkerMountDir, name), ReadOnly: true}
}

// exclusive has one device for each core.
type exclusive struct {
	cores topology.Cores
	cmk   bool
}

func (e exclusive) devices(spoiled cpulist.Set) []*api.Device {
	var devices []*api.Device
	for _, core := range e.cores {
		device := &api.Device{ID: pools.ID(core), Health: api.Healthy}
		if core.CPUs.Overlaps(spoiled) {
			device.Health = api.Unhealthy
		}
		if core.Node != topology.NoNode && core.Node <= maxHintNode {
			device.Topology = &api.TopologyInfo{Nodes: []*api.NUMANode{{ID: int64(core.Node)}}}
		}
		devices = append(devices, device)
	}
	return devices
}

func (e exclusive) allocate(ids []string) (*api.ContainerAllocateResponse, error) {
	cores := pools.WithIDs(e.cores, ids)
	if len(cores) != len(ids) || len(ids) == 0 {
		return nil, fmt.Errorf("%v are not all cores of the exclusive pool, which has CPUs %s", ids, e.cores.CPUs())
	}
	cpus := cores.CPUs()
	answer := &api.ContainerAllocateResponse{Envs: map[string]string{pools.EnvCPUs: cpus.String(), pools.EnvExclusive: cpus.String()}}
	if e.cmk {
		maps.Copy(answer.Envs, cmk.AssignedVariables(cpus))
	}
	for _, core := range cores {
		answer.Mounts = append(answer.Mounts, marker(pools.ID(core)))
	}
	return answer, nil
}

func (e exclusive) prefer(available, required []string, size int) []string {
	var ids []string
	for _, core := range pick(pools.WithIDs(e.cores, available), pools.WithIDs(e.cores, required), size) {
		ids = append(ids, pools.ID(core))
	}
	return ids
}

// shared has slots, each of which grants the whole pool. They carry no NUMA hint: the pool may span nodes, and a hint
// would drag a container's exclusive cores and NICs to it.
type shared struct{ cpus cpulist.Set }

func (shared) devices(cpulist.Set) []*api.Device {
	devices := make([]*api.Device, pools.SharedSlots)
	for slot := range devices {
		devices[slot] = &api.Device{ID: fmt.Sprintf("slot-%d", slot), Health: api.Healthy}
	}
	return devices
}

func (s shared) allocate([]string) (*api.ContainerAllocateResponse, error) {
	return &api.ContainerAllocateResponse{
		Envs:   map[string]string{pools.EnvCPUs: s.cpus.String(), pools.EnvShared: s.cpus.String()},
		Mounts: []*api.Mount{marker(pools.SharedMarker)},
	}, nil
}

// prefer leaves the choice to kubelet, since slots are all alike.
func (shared) prefer(_, required []string, _ int) []string { return slices.Clone(required) }
