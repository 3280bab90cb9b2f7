package cluster

import (
	"context"
	"fmt"
	"net"

	"pinion/pkg/kube"
	"pinion/pkg/plan"
	"pinion/pkg/settings"
	"pinion/pkg/sources"
	"pinion/templates"
)

// Flannel renders flannel's manifests. endpoint is where every node reaches the API server.
func Flannel(s settings.Host, endpoint string) ([]byte, error) {
	address, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		return nil, err
	}
	daemon, plugin := sources.Flannel(s)
	return templates.Render("flannel/flannel.yaml", map[string]any{"Settings": s, "Daemon": daemon, "Plugin": plugin, "Host": address, "Port": port})
}

// ApplyDefaultNetwork installs flannel, the operator's own manifests, or nothing.
func ApplyDefaultNetwork(ctx context.Context, c *kube.Client, s settings.Host, run settings.Run) error {
	switch s.KubeNetworkPlugin {
	case "flannel":
		var state plan.Cluster
		if err := readKubeadmConfig(ctx, c, &state); err != nil {
			return err
		}
		manifests, err := Flannel(s, state.Endpoint)
		if err == nil {
			_, err = c.ApplyAll(ctx, manifests)
		}
		return err
	case "custom_cni":
		for i, text := range run.CustomCNIManifestsText {
			if _, err := c.ApplyAll(ctx, []byte(text)); err != nil {
				return fmt.Errorf("custom_cni_manifests: %s: %w", s.CustomCNIManifests[i], err)
			}
		}
	}
	return nil
}
