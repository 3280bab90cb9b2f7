package pinning

import (
	"context"
	"slices"
	"time"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"pinion/pkg/engine"
	"pinion/pkg/host"
	"pinion/pkg/kubelet"
	"pinion/pkg/names"
	"pinion/pkg/pinning/handlers"
	"pinion/pkg/pinning/hook"
	"pinion/pkg/pools"
)

// Remove takes pinning off a host whose pods are gone, as a reset does. It starts nothing.
func Remove(h *host.Host) error {
	n, err := load(h)
	if err != nil || !n.known {
		return err
	}
	return n.uninstall()
}

// disable removes pinning under running pods, which keep their CPUs until they end. Only a change of kubelet's CPU
// policy waits for a drain.
func (n *node) disable(mayDisrupt bool) ([]string, error) {
	if n.CPUManager != "" && n.Agent != nil {
		if !mayDisrupt {
			return []string{"CPU pinning: give kubelet its own CPU policy back"}, nil
		}
		if err := n.empty(n.Agent); err != nil {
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
	if _, err := kubelet.Overlay(n.Host, overlayName, nil); err != nil {
		return err
	}
	n.Layout, n.Agent, n.CPUManager, n.TopologyManager = nil, nil, "", ""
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
	if err := n.installCMK(false, programs{}); err != nil {
		return err
	}
	if err := hook.ReleaseDocker(h); err != nil {
		return err
	}
	var users []string
	for _, e := range n.Hooked {
		if err := hook.Remove(h, e); err != nil {
			return err
		}
		ids, err := n.sandboxes(e)
		if err != nil {
			n.Log.Warn("pinion-runtime stays until a later run, because %s did not list its containers: %v", e.Name, err)
			return n.save()
		}
		users = append(users, ids...)
	}
	if !first {
		users = slices.DeleteFunc(users, func(id string) bool { return !slices.Contains(n.ShimUsers, id) })
	}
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

// sandboxes lists an engine's running pods, and those of Docker's other containers that name the shim.
func (n *node) sandboxes(e handlers.Engine) (ids []string, err error) {
	if !n.Live() {
		return nil, nil
	}
	if e.Name == names.Docker {
		if ids, err = hook.DockerUsers(n.Host); err != nil {
			return nil, err
		}
	}
	if e.Endpoint == "" || !n.joined() {
		return ids, nil
	}
	client, err := engine.Dial(e.Endpoint)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(n.Ctx, 30*time.Second)
	defer cancel()
	ready := &cri.PodSandboxFilter{State: &cri.PodSandboxStateValue{State: cri.PodSandboxState_SANDBOX_READY}}
	list, err := client.ListPodSandbox(ctx, &cri.ListPodSandboxRequest{Filter: ready})
	for _, sandbox := range list.GetItems() {
		ids = append(ids, sandbox.Id)
	}
	return ids, err
}
