package pinning

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/cmk"
	"pinion/pkg/cpu/pinning/hook"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/shim"
	"pinion/pkg/cpu/topology"
	"pinion/pkg/host"
	"pinion/pkg/host/rendered"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/engine/inspect"
)

//go:embed templates
var templates embed.FS

const (
	agentUnit   = "pinion-agent.service"
	agentBinary = names.BinDir + "/pinion-agent"

	// The three parts are removed at different times, so each has its own record.
	agentOwner = "pinning-agent"
	shimOwner  = "pinning-shim"
	cmkOwner   = "pinning-cmk"
)

// fetch returns the files to install from. It comes before any change, since asking for a program may end the module
// and repeat it.
func fetch(binary func(name string) (string, error), mode string) (agent, runtime string, err error) {
	if agent, err = binary(filepath.Base(agentBinary)); err == nil && mode != config.ModeNone {
		runtime, err = binary(filepath.Base(shim.Binary))
	}
	return agent, runtime, err
}

func writeJSON(h *host.Host, path string, value any) error {
	data, err := json.MarshalIndent(value, "", " ")
	if err == nil {
		_, err = h.WriteFile(path, append(data, '\n'), 0o644)
	}
	return err
}

func (n *node) installAgent(c *config.Config, program string) error {
	h, unitFile := n.As(agentOwner), filepath.Join(names.UnitDir, agentUnit)
	if _, err := h.Install(agentBinary, program); err != nil {
		return err
	}
	if err := writeJSON(h, config.Path, c); err != nil {
		return err
	}
	data := map[string]any{"Binary": agentBinary, "Housekeeping": c.Isolation.Plan.Housekeeping.CPUs()}
	if err := rendered.Write(h, templates, map[string]string{unitFile: agentUnit}, data); err != nil {
		return err
	}
	return h.EnsureService(host.Service{Unit: agentUnit, Inputs: []string{agentBinary, config.Path, unitFile}})
}

// installShim goes from the inside out, so that at no moment does an engine name something that is not there.
func (n *node) installShim(c *config.Config, s *settings.Host, program string, newPools bool) error {
	h := n.As(shimOwner)
	engines := hook.WithNeighbours(n.Host, c.Engine)
	left := slices.DeleteFunc(slices.Clone(n.Hooked), func(e inspect.Location) bool {
		return slices.ContainsFunc(engines, func(kept inspect.Location) bool { return kept.Name == e.Name })
	})
	n.Hooked, n.ShimUsers = slices.Concat(engines, left), nil
	if err := n.save(); err != nil {
		return err
	}
	if _, err := h.Install(shim.Binary, program); err != nil {
		return err
	}
	if err := n.installCMK(c.CMK, program); err != nil {
		return err
	}
	if err := writePools(h, c, s.CPUPinningLocalMemory); err != nil {
		return err
	}
	for _, e := range engines {
		changed, err := hook.Install(h, e)
		if err == nil {
			err = engine.Named(e.Name).Confine(h, c.Isolation.Plan.Housekeeping.CPUs(), newPools || changed)
		}
		if err != nil {
			return fmt.Errorf("putting pinion-runtime into %s's config: %w", e.Name, err)
		}
	}
	for _, e := range left {
		if err := engine.Named(e.Name).RemoveShim(h, e); err != nil {
			return err
		}
	}
	n.Hooked = engines
	return nil
}

func (n *node) installCMK(wanted bool, program string) (err error) {
	if wanted {
		_, err = n.As(cmkOwner).Install(cmk.Path, program)
	} else {
		_, err = n.As(cmkOwner).Undo()
	}
	return err
}

func writePools(h *host.Host, c *config.Config, localMemory bool) error {
	f := &pools.File{Version: pools.Version, Plan: c.Isolation.Plan, Markers: pools.MarkerDir, CMK: c.CMK, ByKubelet: c.Mode == config.ModeKubelet}
	if h.Live() {
		f.Markers = h.Path(pools.MarkerDir)
	}
	if localMemory {
		// A container that is bound to a node without memory cannot start.
		nodes, err := topology.ReadList(h.Root, "/sys/devices/system/node/has_memory")
		if err != nil {
			h.Log.Warn("cpu_pinning_local_memory binds nothing, because this kernel shows no NUMA nodes: %v", err)
		}
		f.LocalMemory = nodes.List()
	}
	if err := f.Validate(); err != nil {
		return fmt.Errorf("the pools %s: %w", f.Plan, err)
	}
	if err := writeMarkers(h, f.MarkerNames()); err != nil {
		return err
	}
	return writeJSON(h, pools.Path, f)
}

// writeMarkers treats the markers as one change, since a large machine has hundreds.
func writeMarkers(h *host.Host, markers []string) error {
	var paths []string
	for _, name := range markers {
		paths = append(paths, filepath.Join(pools.MarkerDir, name))
	}
	slices.Sort(paths)
	have := h.List(pools.MarkerDir, "*")
	if slices.Equal(have, paths) {
		return nil
	}
	return h.Log.Do("write the markers in "+pools.MarkerDir, func() (err error) {
		for _, path := range have {
			if !slices.Contains(paths, path) {
				err = errors.Join(err, os.RemoveAll(h.Path(path)))
			}
		}
		for _, path := range paths {
			err = errors.Join(err, os.MkdirAll(h.Path(path), 0o755))
		}
		return err
	})
}
