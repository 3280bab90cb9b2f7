package containerd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	introspection "github.com/containerd/containerd/api/services/introspection/v1"
	versions "github.com/containerd/containerd/api/services/version/v1"
	"github.com/pelletier/go-toml/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"pinion/pkg/base/wait"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/engine/inspect"
)

// criDisabled reports whether the config file turns the CRI plugin off, as some packages' files do.
func criDisabled(h *host.Host) bool {
	var config struct {
		Disabled []string `toml:"disabled_plugins"`
	}
	return toml.Unmarshal([]byte(h.Text(configFile)), &config) == nil && slices.ContainsFunc(config.Disabled, isCRIPlugin)
}

func isCRIPlugin(id string) bool {
	return id == "cri" || strings.HasSuffix(id, ".cri") || strings.HasPrefix(id, "io.containerd.cri.")
}

// Explain asks containerd's own API, since the CRI answers Unimplemented whether its plugin is off or broken.
func (Driver) Explain(h *host.Host, endpoint string, cause error) string {
	if cause == nil && criDisabled(h) {
		return configFile + " has cri in disabled_plugins"
	} else if status.Code(cause) != codes.Unimplemented {
		return status.Convert(cause).Message()
	}
	version, faults, err := health(h.Ctx, endpoint)
	switch {
	case err != nil:
		return err.Error()
	case criDisabled(h):
		return fmt.Sprintf("containerd %s runs with cri in disabled_plugins of %s", version, configFile)
	case len(faults) > 0:
		return fmt.Sprintf("containerd %s could not load %s; see %s", version, strings.Join(faults, "; "), configFile)
	}
	return fmt.Sprintf("containerd %s does not serve CRI v1; see %s", version, configFile)
}

func (Driver) Healthy(ctx context.Context) error {
	version, faults, err := health(ctx, endpoint)
	if len(faults) > 0 {
		return wait.Fatal(fmt.Errorf("containerd %s could not load %s", version, strings.Join(faults, "; ")))
	}
	return err
}

// health returns containerd's version, and the errors of the plugins that Kubernetes needs.
func health(ctx context.Context, endpoint string) (version string, faults []string, err error) {
	connection, err := inspect.Dial(endpoint)
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = connection.Close() }()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	about, err := versions.NewVersionClient(connection).Version(ctx, &emptypb.Empty{})
	if err != nil {
		return "", nil, err
	}
	plugins, err := introspection.NewIntrospectionClient(connection).Plugins(ctx, &introspection.PluginsRequest{})
	if err != nil {
		return "", nil, err
	}
	for _, plugin := range plugins.Plugins {
		if id := plugin.Type + "." + plugin.ID; plugin.InitErr != nil && (isCRIPlugin(id) || plugin.ID == "overlayfs") {
			faults = append(faults, id+": "+plugin.InitErr.Message)
		}
	}
	return strings.TrimPrefix(about.Version, "v"), faults, nil
}
