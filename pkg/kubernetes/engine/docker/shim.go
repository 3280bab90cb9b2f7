package docker

import (
	"maps"
	"slices"

	"pinion/pkg/base/shimlink"
	"pinion/pkg/base/tree"
	"pinion/pkg/host"
	"pinion/pkg/host/keyedit"
	"pinion/pkg/kubernetes/engine/docker/dockerconfig"
	"pinion/pkg/kubernetes/engine/driver"
	"pinion/pkg/kubernetes/engine/inspect"
)

const (
	// shimRuntime stands in for Docker's stock runtime, whose name is reserved.
	shimRuntime = "pinion"
	shimEdit    = "pinning-docker"
	defaultKey  = "default-runtime"
)

var shimRuntimeKey = []string{"runtimes", shimRuntime, "path"}

func (d Driver) AddShim(h *host.Host, e inspect.Location) (bool, error) {
	found, err := d.Handlers(h, e)
	if err != nil {
		return false, err
	}
	values := map[string]any{}
	for _, handler := range found {
		if handler.Name == dockerconfig.StockRuntime || handler.Name == shimRuntime {
			tree.Put(values, shimRuntimeKey, shimlink.Wrap("runc"))
		} else {
			tree.Put(values, handler.Key, shimlink.Wrap(handler.Runtime))
		}
		// An operator's own default, such as NVIDIA's, stays the default.
		if handler.Name == dockerconfig.StockRuntime || handler.Name == shimRuntime && handler.Default {
			values[defaultKey] = shimRuntime
		}
	}
	return keyedit.Set(h, shimEdit, e.Config, values)
}

// RemoveShim takes two steps, because a reload leaves a setting as it was when its key is gone from the file.
// Pinion's runtime stays defined while a container names it: Docker could not start that container otherwise.
func (d Driver) RemoveShim(h *host.Host, e inspect.Location) error {
	users, err := d.ShimUsers(h)
	if err != nil {
		return err
	}
	final := map[string]any{}
	if len(users) > 0 {
		tree.Put(final, shimRuntimeKey, shimlink.Wrap("runc"))
	}
	passes := func(found []inspect.Handler) error {
		return inspect.NoneWrapped(slices.DeleteFunc(found, func(handler inspect.Handler) bool {
			return handler.Name == shimRuntime && !handler.Default && len(users) > 0
		}))
	}
	if running := driver.Running(h, d, e); passes(slices.Clone(running)) != nil {
		explicit := map[string]any{"runtimes": map[string]any{}}
		maps.Copy(explicit, final)
		if slices.ContainsFunc(running, func(handler inspect.Handler) bool { return handler.Name == shimRuntime && handler.Default }) {
			explicit[defaultKey] = dockerconfig.StockRuntime
		}
		if _, err := keyedit.Set(h, shimEdit, e.Config, explicit); err != nil {
			return err
		}
		if err := driver.Reload(h, d, e, "drop pinion-runtime", passes); err != nil {
			return err
		}
	}
	changed, err := keyedit.Set(h, shimEdit, e.Config, final)
	if err != nil || !changed {
		return err
	}
	return driver.Reload(h, d, e, "drop pinion-runtime", passes)
}
