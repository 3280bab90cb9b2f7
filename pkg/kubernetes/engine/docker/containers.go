package docker

import (
	"cmp"
	"fmt"
	"net/http"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/docker/dockerconfig"
)

// confinedState maps the id of each container that Confine changed to the cpuset that it had.
const confinedState = "pinning-docker-cpusets"

// plainContainer is one of Docker's that Kubernetes did not start. A drain does not recreate it.
type plainContainer struct {
	ID         string
	Name       string
	HostConfig struct{ Runtime, CpusetCpus string }
}

func plainContainers(h *host.Host) ([]plainContainer, error) {
	// Asking the socket would start a Docker that is stopped.
	if !h.Live() || !h.Unit(daemonUnit).Active {
		return nil, nil
	}
	var listed []struct {
		ID     string
		Labels map[string]string
	}
	if err := dockerconfig.Ask(h.Ctx, http.MethodGet, "/containers/json?all=1", nil, &listed); err != nil {
		return nil, fmt.Errorf("ask Docker for its containers: %w", err)
	}
	var plain []plainContainer
	for _, item := range listed {
		var c plainContainer
		// One that cannot be inspected has just been removed.
		if item.Labels["io.kubernetes.pod.uid"] == "" && dockerconfig.Ask(h.Ctx, http.MethodGet, "/containers/"+item.ID+"/json", nil, &c) == nil {
			plain = append(plain, c)
		}
	}
	return plain, nil
}

func (Driver) ShimUsers(h *host.Host) ([]string, error) {
	plain, err := plainContainers(h)
	var ids []string
	for _, c := range plain {
		if c.HostConfig.Runtime == shimRuntime {
			ids = append(ids, c.ID)
		}
	}
	return ids, err
}

// Confine moves containers outside Kubernetes to housekeeping without stopping them. A container keeps the
// runtime that it was created with, so those that name the stock one always need it; all do when the pools are new.
func (Driver) Confine(h *host.Host, housekeeping cpulist.Set, newPools bool) error {
	plain, err := plainContainers(h)
	if err != nil {
		return err
	}
	had := map[string]string{}
	if _, err := h.LoadState(confinedState, &had); err != nil {
		return err
	}
	for _, c := range plain {
		original, known := had[c.ID]
		if !known {
			original = c.HostConfig.CpusetCpus
		}
		asked, _ := cpulist.Parse(original) // Docker has validated it.
		want := cmp.Or(asked.Intersection(housekeeping).String(), housekeeping.String())
		have, _ := cpulist.Parse(c.HostConfig.CpusetCpus)
		if have.String() == want || !newPools && c.HostConfig.Runtime != dockerconfig.StockRuntime {
			continue
		}
		had[c.ID] = original
		if err := h.SaveState(confinedState, had); err != nil {
			return err
		}
		if err := setCpuset(h, c, want); err != nil {
			return err
		}
	}
	return nil
}

// Unconfine takes Confine back. Docker cannot clear a cpuset, so a container that had none gets every CPU.
func (Driver) Unconfine(h *host.Host) error {
	had := map[string]string{}
	if known, err := h.LoadState(confinedState, &had); err != nil || !known {
		return err
	}
	plain, err := plainContainers(h)
	if err != nil {
		return err
	}
	for _, c := range plain {
		if original, known := had[c.ID]; known {
			if err := setCpuset(h, c, cmp.Or(original, h.Text("/sys/devices/system/cpu/online"))); err != nil {
				return err
			}
		}
	}
	return h.DropState(confinedState)
}

func setCpuset(h *host.Host, c plainContainer, cpus string) error {
	return h.Log.Do(fmt.Sprintf("move Docker's container %s to CPUs %s", c.Name, cpus), func() error {
		return dockerconfig.Ask(h.Ctx, http.MethodPost, "/containers/"+c.ID+"/update", map[string]string{"CpusetCpus": cpus}, new(any))
	})
}
