package pinning

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/cpu/isolation/interrupts"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/inspect"
	"pinion/pkg/kubernetes/kubelet"
)

// Remove takes pinning off a host, as a reset does. It starts only a kubelet that was running.
func (Feature) Remove(h *host.Host) error {
	n, err := load(h)
	if err != nil || !n.known {
		return err
	}
	// An adopted host stays a node, and its kubelet would go on showing the resources.
	if h.Unit(kubelet.Unit).Active {
		err = n.forgetResources(nil)
	}
	if n.Layout != nil && n.Layout.Memory != "" && n.joined() {
		err = errors.Join(err, kubelet.RecountMemory(h))
	}
	if err == nil {
		err = n.uninstall()
	}
	if n.stoppedKubelet {
		// Not left to the caller: a reset that fails later must not leave the node down.
		err = errors.Join(err, kubelet.Settle(h))
	}
	return err
}

// disable removes pinning under running pods, which keep their CPUs until they end. Only a change of kubelet's CPU
// policy waits for a drain.
func (n *node) disable(mayDisrupt bool) ([]string, error) {
	if n.CPUManager != "" && n.Agent != nil {
		if !mayDisrupt {
			return []string{"CPU pinning: give kubelet its own CPU policy back"}, nil
		}
		if err := n.endLayout(n.Agent); err != nil {
			return nil, err
		}
	}
	if err := n.forgetResources(nil); err != nil {
		return nil, err
	}
	return nil, n.uninstall()
}

func (n *node) uninstall() error {
	if _, err := n.As(agentOwner).Undo(); err != nil {
		return err
	}
	if n.Exists(interrupts.RecordPath) {
		if err := n.Log.Do("give interrupts their old CPUs", func() error { return interrupts.Restore(n.Root) }); err != nil {
			return err
		}
	}
	if _, err := kubelet.Overlay(n.Host, overlayName, nil); err != nil {
		return err
	}
	if _, err := n.As(memoryOwner).Undo(); err != nil {
		return err
	}
	n.Layout, n.Agent, n.KeptOptions, n.CPUManager, n.TopologyManager = nil, nil, nil, "", ""
	if err := n.retireShim(); err != nil {
		return err
	}
	if len(n.Hooked) > 0 {
		return n.save()
	}
	return n.DropState(stateName)
}

// retireShim unhooks the engines. A container goes on calling the runtime that started it, so the shim stays, doing
// nothing, until a later run finds that the last of those has gone.
func (n *node) retireShim() error {
	if len(n.Hooked) == 0 {
		return nil
	}
	h := n.As(shimOwner)
	f, err := pools.Load(n.Path(pools.Path))
	first := err != nil || !f.PassThrough || n.ShimUsers == nil
	if err := writeJSON(h, pools.Path, pools.File{Version: pools.Version, PassThrough: true}); err != nil {
		return err
	}
	if _, err := n.As(cmkOwner).Undo(); err != nil {
		return err
	}
	for _, d := range engine.All {
		if err := d.Unconfine(h); err != nil {
			return err
		}
	}
	podOf := map[string]string{}
	for _, e := range n.Hooked {
		if err := engine.Named(e.Name).RemoveShim(h, e); err != nil {
			return err
		}
		if err := n.listSandboxes(e, podOf); err != nil {
			n.Log.Warn("pinion-runtime stays until a later run, because %s did not list its containers: %v", e.Name, err)
			return n.save()
		}
	}
	users := slices.Sorted(maps.Keys(podOf))
	if !first {
		users = slices.DeleteFunc(users, func(id string) bool { return !slices.Contains(n.ShimUsers, id) })
	}
	for _, id := range users {
		if podOf[id] != "" {
			n.kept = append(n.kept, podOf[id])
		}
	}
	n.listedKept = true
	if n.ShimUsers = users; len(users) > 0 {
		return n.save()
	}
	if _, err := n.Delete(pools.MarkerDir); err != nil {
		return err
	}
	if _, err := h.Undo(); err != nil {
		return err
	}
	n.Hooked, n.ShimUsers = nil, nil
	return n.save()
}

// listSandboxes adds an engine's running sandboxes to podOf, each with its pod's UID, and those of its other
// containers that name the shim, with none.
func (n *node) listSandboxes(e inspect.Location, podOf map[string]string) error {
	if !n.Live() {
		return nil
	}
	ids, err := engine.Named(e.Name).ShimUsers(n.Host)
	if err != nil {
		return err
	}
	for _, id := range ids {
		podOf[id] = ""
	}
	if e.Endpoint == "" || !n.joined() {
		return nil
	}
	return engine.Use(e.Endpoint, func(client *engine.Client) error {
		ctx, cancel := context.WithTimeout(n.Ctx, 30*time.Second)
		defer cancel()
		ready := &cri.PodSandboxFilter{State: &cri.PodSandboxStateValue{State: cri.PodSandboxState_SANDBOX_READY}}
		list, err := client.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{Filter: ready})
		for _, sandbox := range list.GetItems() {
			podOf[sandbox.Id] = sandbox.GetMetadata().GetUid()
		}
		return err
	})
}
