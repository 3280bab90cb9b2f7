package hook

import (
	"slices"

	"pinion/pkg/cpu/pinning/handlers"
	"pinion/pkg/cpu/shim"
	"pinion/pkg/host"
	"pinion/pkg/host/keyedit"
)

const (
	// dockerRuntime stands in for Docker's stock runtime, whose name is reserved.
	dockerRuntime = "pinion"
	dockerEdit    = "pinning-docker"
	defaultKey    = "default-runtime"
)

var dockerRuntimeKey = []string{"runtimes", dockerRuntime, "path"}

func hookDocker(h *host.Host, e handlers.Engine) (bool, error) {
	found, err := handlers.Configured(h, e)
	if err != nil {
		return false, err
	}
	values := map[string]any{}
	for _, handler := range found {
		if handler.Name == handlers.DockerStock || handler.Name == dockerRuntime {
			put(values, dockerRuntimeKey, shim.Wrap("runc"))
		} else {
			put(values, handler.Key, shim.Wrap(handler.Runtime))
		}
		// An operator's own default, such as NVIDIA's, stays the default.
		if handler.Name == handlers.DockerStock || handler.Name == dockerRuntime && handler.Default {
			values[defaultKey] = dockerRuntime
		}
	}
	return keyedit.Set(h, dockerEdit, e.Config, values)
}

// unhookDocker takes two steps, because a reload leaves a setting as it was when its key is gone from the file.
// Pinion's runtime stays defined while a container names it: Docker could not start that container otherwise.
func unhookDocker(h *host.Host, e handlers.Engine) error {
	users, err := DockerUsers(h)
	if err != nil {
		return err
	}
	final := map[string]any{}
	if len(users) > 0 {
		put(final, dockerRuntimeKey, shim.Wrap("runc"))
	}
	passes := func(found []handlers.Handler) error {
		return noneWrapped(slices.DeleteFunc(found, func(handler handlers.Handler) bool {
			return handler.Name == dockerRuntime && !handler.Default && len(users) > 0
		}))
	}
	if running := live(h, e); passes(slices.Clone(running)) != nil {
		explicit := map[string]any{"runtimes": map[string]any{}}
		if len(users) > 0 {
			put(explicit, dockerRuntimeKey, shim.Wrap("runc"))
		}
		if slices.ContainsFunc(running, func(handler handlers.Handler) bool { return handler.Name == dockerRuntime && handler.Default }) {
			explicit[defaultKey] = handlers.DockerStock
		}
		if _, err := keyedit.Set(h, dockerEdit, e.Config, explicit); err != nil {
			return err
		}
		if err := reload(h, e, "drop pinion-runtime", passes); err != nil {
			return err
		}
	}
	changed, err := keyedit.Set(h, dockerEdit, e.Config, final)
	if err != nil || !changed {
		return err
	}
	return reload(h, e, "drop pinion-runtime", passes)
}
