package node

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"pinion/pkg/distro"
	"pinion/pkg/engine"
	"pinion/pkg/engine/setup"
	"pinion/pkg/facts"
	"pinion/pkg/host"
	"pinion/pkg/isolation"
	"pinion/pkg/kubelet"
	"pinion/pkg/multusnode"
	"pinion/pkg/names"
	"pinion/pkg/pinning"
)

// Reset undoes what Pinion did to a host, from any half-built state. An adopted host stays a node.
// The record of the host's origin goes last, so an interrupted reset is finished by another.
func Reset(h *host.Host) error {
	if err := h.Lock(); err != nil {
		return err
	}
	var before origin
	built, err := h.LoadState(facts.OriginState, &before)
	if err != nil {
		return err
	}
	ownDocker, err := ownsDocker(h)
	if err != nil {
		return err
	}
	if built {
		if err := stopPods(h); err != nil {
			return err
		}
	} else if h.Exists(names.KubeletKubeconfig) && h.Exists(names.ConfigDir) {
		h.Log.Warn("Pinion did not build this host: its kubelet and engine stay, and pods that were pinned or had extra networks should be recreated")
	}
	if err := errors.Join(multusnode.Remove(h), pinning.Remove(h)); err != nil {
		return err
	}
	if status, err := isolation.Remove(h); err != nil {
		return err
	} else if status.RebootNeeded {
		h.Log.Warn("the kernel keeps its isolation arguments until the host is rebooted")
	}
	if built {
		err = unbuild(h, before, ownDocker)
	} else {
		err = kubelet.Settle(h)
	}
	if err != nil {
		return err
	}
	if _, err := h.Delete(names.ConfigDir); err != nil || h.Log.Check {
		return err
	}
	return removeState(h)
}

func stopPods(h *host.Host) error {
	if err := h.DisableService(kubelet.Unit); err != nil {
		return err
	}
	for _, name := range names.Engines {
		e := engine.Info{Name: name, Endpoint: engine.Endpoints[name]}
		if removeSandboxes(h, e) == nil {
			continue
		}
		// A pod network cannot be torn down through Multus once the API server is gone. Without a config, engines skip it.
		if err := multusnode.Remove(h); err != nil {
			return err
		}
		if err := removeSandboxes(h, e); err != nil {
			h.Log.Warn("%v", err)
		}
	}
	// Whatever an engine could not stop, or a dead engine left, is in this slice.
	return h.StopService("kubepods.slice")
}

// ownsDocker reports whether Pinion installed Docker, which the reset will then remove. It refuses while that would
// take an operator's containers along.
func ownsDocker(h *host.Host) (bool, error) {
	packages, err := distro.Added(h, distro.Read(h))
	if !slices.Contains(packages, "docker.io") && !slices.Contains(packages, "docker-ce") {
		return false, err
	}
	running, _ := h.Query("docker", "ps", "--format", "{{.Names}}") // A stopped Docker lists none.
	if theirs := slices.DeleteFunc(strings.Fields(running), func(name string) bool { return strings.HasPrefix(name, "k8s_") }); len(theirs) > 0 {
		return true, fmt.Errorf("the Docker that Pinion installed runs containers that are not Kubernetes': %s. Fix: stop them, and run this again", strings.Join(theirs, ", "))
	}
	return true, nil
}

func unbuild(h *host.Host, before origin, ownDocker bool) error {
	if ownDocker {
		for _, unit := range []string{"cri-dockerd.service", "docker.socket", "docker.service"} {
			if err := h.StopService(unit); err != nil {
				return err
			}
		}
	}
	for _, unit := range []string{"containerd.service", "crio.service"} {
		if !slices.Contains(before.Active, unit) {
			if err := h.StopService(unit); err != nil {
				return err
			}
		}
	}
	if err := cleanNetwork(h, ownDocker); err != nil {
		return err
	}
	if err := undoAll(h); err != nil {
		return err
	}
	if err := removeData(h, before); err != nil {
		return err
	}
	for _, unit := range before.Active {
		verb := "restart"
		if unit == "docker.service" {
			verb = "reload-or-restart" // A restart would stop its containers.
		}
		if err := h.Run("systemctl", verb, unit); err != nil {
			return h.WithJournal(err, unit)
		}
	}
	return nil
}

func undoAll(h *host.Host) error {
	if _, err := h.As("api-proxy").Undo(); err != nil {
		return err
	}
	for _, name := range names.Engines {
		if err := setup.Remove(h, name); err != nil {
			return err
		}
	}
	if err := distro.RemovePackages(h, distro.Read(h)); err != nil {
		return err
	}
	for _, owner := range h.Owners() {
		if _, err := h.As(owner).Undo(); err != nil {
			return err
		}
	}
	return nil
}
