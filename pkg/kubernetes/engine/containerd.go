package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	containerd "github.com/containerd/containerd/v2/client"
	"github.com/pelletier/go-toml/v2"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"pinion/pkg/base/names"
	"pinion/pkg/host"
)

// ContainerdConfig is containerd's main config file.
const ContainerdConfig = "/etc/containerd/config.toml"

// criDisabledIn returns the config file if it turns the CRI plugin off, as Docker's package does.
func criDisabledIn(h *host.Host) string {
	var config struct {
		Disabled []string `toml:"disabled_plugins"`
	}
	if toml.Unmarshal([]byte(h.Text(ContainerdConfig)), &config) == nil && slices.ContainsFunc(config.Disabled, isCRIPlugin) {
		return ContainerdConfig
	}
	return ""
}

func isCRIPlugin(id string) bool {
	return id == "cri" || strings.HasSuffix(id, ".cri") || strings.HasPrefix(id, "io.containerd.cri.")
}

// diagnose explains a failed Version call. containerd answers Unimplemented whether its CRI plugin is off or
// broken, and only its own API can tell which.
func diagnose(h *host.Host, endpoint string, cause error) string {
	if status.Code(cause) != codes.Unimplemented || nameOf(endpoint) != names.Containerd {
		return status.Convert(cause).Message()
	}
	version, faults, err := ContainerdHealth(h.Ctx, endpoint)
	switch file := criDisabledIn(h); {
	case err != nil:
		return err.Error()
	case file != "":
		return fmt.Sprintf("containerd %s runs with cri in disabled_plugins of %s", version, file)
	case len(faults) > 0:
		return fmt.Sprintf("containerd %s could not load %s; see %s", version, strings.Join(faults, "; "), ContainerdConfig)
	}
	return fmt.Sprintf("containerd %s does not serve CRI v1; see %s", version, ContainerdConfig)
}

// ContainerdHealth returns containerd's version, and the errors of the plugins that Kubernetes needs.
func ContainerdHealth(ctx context.Context, endpoint string) (version string, faults []string, err error) {
	client, err := containerd.New(socketPath(endpoint), containerd.WithTimeout(5*time.Second))
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = client.Close() }()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	about, err := client.Version(ctx)
	if err != nil {
		return "", nil, err
	}
	plugins, err := client.IntrospectionService().Plugins(ctx)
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
