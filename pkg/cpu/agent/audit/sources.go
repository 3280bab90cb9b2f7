package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/cgroup"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/kubernetes/engine/inspect"
)

// identity is the pod and container behind an engine's id. It is empty for a container outside Kubernetes.
type identity struct {
	agentreport.Workload
	podUID string
	// beyondShim marks a pod of a runtime such as Kata, whose containers run within its sandbox's cgroup.
	beyondShim bool
}

// listHolders asks kubelet's PodResources API, which leaves out init containers that run to completion.
func (a *Auditor) listHolders(ctx context.Context) (holders []agentreport.Holder, split []agentreport.Split, err error) {
	connection, err := inspect.Dial(filepath.Join(a.root, a.config.KubeletRoot, "pod-resources/kubelet.sock"))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = connection.Close() }()
	list, err := podresources.NewPodResourcesListerClient(connection).List(ctx, &podresources.ListPodResourcesRequest{})
	if err != nil {
		return nil, nil, fmt.Errorf("ask kubelet who holds CPUs: %w", err)
	}
	for _, pod := range list.PodResources {
		if nodes := a.numaNodes(pod); isSplit(nodes) {
			split = append(split, agentreport.Split{Workload: agentreport.Workload{Namespace: pod.Namespace, Pod: pod.Name}, Nodes: nodes})
		}
		for _, container := range pod.Containers {
			workload := agentreport.Workload{Namespace: pod.Namespace, Pod: pod.Name, Container: container.Name}
			exclusive, shared := a.held(container)
			for pool, cpus := range map[string]cpulist.Set{agentreport.Exclusive: exclusive, agentreport.Shared: shared} {
				if !cpus.IsEmpty() {
					holders = append(holders, agentreport.Holder{Workload: workload, Pool: pool, CPUs: cpus})
				}
			}
		}
	}
	slices.SortFunc(holders, func(a, b agentreport.Holder) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.Pool, b.Pool))
	})
	slices.SortFunc(split, func(a, b agentreport.Split) int { return cmp.Compare(a.String(), b.String()) })
	return holders, split, nil
}

// numaNodes returns where kubelet has placed each of a pod's resources. Its exclusive CPUs are under cpu.
func (a *Auditor) numaNodes(pod *podresources.PodResources) map[string]cpulist.Set {
	nodes := map[string]cpulist.Set{}
	add := func(resource string, topology *podresources.TopologyInfo) {
		for _, node := range topology.GetNodes() {
			nodes[resource] = nodes[resource].Union(cpulist.Of(int(node.ID)))
		}
	}
	for _, container := range pod.Containers {
		exclusive, _ := a.held(container)
		for _, node := range a.config.Isolation.Plan.Exclusive.Touching(exclusive).Nodes() {
			nodes["cpu"] = nodes["cpu"].Union(cpulist.Of(max(node, 0)))
		}
		for _, memory := range container.Memory {
			add(memory.MemoryType, memory.Topology)
		}
		for _, devices := range container.Devices {
			if !slices.Contains(config.Resources, devices.ResourceName) {
				add(devices.ResourceName, devices.Topology)
			}
		}
	}
	return nodes
}

func isSplit(nodes map[string]cpulist.Set) bool {
	return !nodes["cpu"].IsEmpty() && nodes["cpu"].Union(slices.Collect(maps.Values(nodes))...).Size() > 1
}

func (a *Auditor) held(container *podresources.ContainerResources) (exclusive, shared cpulist.Set) {
	plan := a.config.Isolation.Plan
	if a.config.Mode == config.ModeKubelet {
		for _, cpu := range container.CpuIds {
			exclusive = exclusive.Union(cpulist.Of(int(cpu)))
		}
	}
	for _, devices := range container.Devices {
		switch devices.ResourceName {
		case a.config.Resource():
			exclusive = exclusive.Union(pools.WithIDs(plan.Exclusive, devices.DeviceIds).CPUs())
		case names.SharedPool:
			shared = plan.Shared.CPUs()
		}
	}
	return exclusive, shared
}

// checkpoint returns exclusive CPUs by pod UID and container, init containers included. The file is kubelet's private
// business, so it is only a second opinion: where it cannot be understood, the result is nil.
func (a *Auditor) checkpoint() map[string]map[string]cpulist.Set {
	if a.config.Mode == config.ModeKubelet {
		return a.staticCheckpoint()
	}
	var file struct {
		Data *struct {
			PodDeviceEntries []struct {
				PodUID, ContainerName, ResourceName string
				DeviceIDs                           map[string][]string
			}
		}
	}
	data, err := os.ReadFile(filepath.Join(a.root, config.Checkpoint))
	if err != nil || json.Unmarshal(data, &file) != nil || file.Data == nil {
		return nil
	}
	grants := map[string]map[string]cpulist.Set{}
	for _, entry := range file.Data.PodDeviceEntries {
		if entry.ResourceName != a.config.Resource() {
			continue
		}
		ids := slices.Concat(slices.Collect(maps.Values(entry.DeviceIDs))...)
		if grants[entry.PodUID] == nil {
			grants[entry.PodUID] = map[string]cpulist.Set{}
		}
		grants[entry.PodUID][entry.ContainerName] = pools.WithIDs(a.config.Isolation.Plan.Exclusive, ids).CPUs()
	}
	return grants
}

func (a *Auditor) staticCheckpoint() map[string]map[string]cpulist.Set {
	var file struct {
		Entries map[string]map[string]cpulist.Set
	}
	data, err := os.ReadFile(filepath.Join(a.root, a.config.KubeletRoot, config.CPUState))
	if err != nil || json.Unmarshal(data, &file) != nil {
		return nil
	}
	return file.Entries
}

// name brings a.known up to date, and asks the engine only when a pod's container is new.
func (a *Auditor) name(ctx context.Context, containers []running) error {
	if !slices.ContainsFunc(containers, func(c running) bool { return cgroup.InKubernetes(c.cgroup) && a.known[c.id].Pod == "" }) {
		return nil
	}
	fresh, err := a.identify(ctx)
	if err != nil {
		return err
	}
	// The engine may forget a container, or its sandbox, before the last process has gone.
	for _, c := range containers {
		if fresh[c.id].Pod == "" {
			fresh[c.id] = a.known[c.id]
		}
	}
	a.known = fresh
	return nil
}

// identify asks the engine for the names of its containers and sandboxes.
func (a *Auditor) identify(ctx context.Context) (map[string]identity, error) {
	connection, err := inspect.Dial(a.config.Engine.Endpoint)
	if err != nil {
		return nil, err
	}
	defer func() { _ = connection.Close() }()
	client := cri.NewRuntimeServiceClient(connection)
	containers, err := client.ListContainers(ctx, &cri.ListContainersRequest{})
	if err != nil {
		return nil, fmt.Errorf("list the engine's containers: %w", err)
	}
	sandboxes, err := client.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{})
	if err != nil {
		return nil, fmt.Errorf("list the engine's sandboxes: %w", err)
	}
	known, beyond := map[string]identity{}, map[string]bool{}
	for _, sandbox := range sandboxes.Items {
		pod := sandbox.GetMetadata()
		if _, asked := beyond[sandbox.RuntimeHandler]; !asked {
			beyond[sandbox.RuntimeHandler] = a.beyondShim(ctx, sandbox.RuntimeHandler)
		}
		who := agentreport.Workload{Namespace: pod.GetNamespace(), Pod: pod.GetName()}
		known[sandbox.Id] = identity{Workload: who, podUID: pod.GetUid(), beyondShim: beyond[sandbox.RuntimeHandler]}
	}
	for _, container := range containers.Containers {
		who := known[container.PodSandboxId]
		who.Container = container.GetMetadata().GetName()
		known[container.Id] = who
	}
	return known, nil
}
