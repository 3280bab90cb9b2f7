package clusterops

import (
	"context"
	"embed"
	"fmt"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/render"
	"pinion/pkg/base/wait"
	"pinion/pkg/config/settings"
	"pinion/pkg/config/sources"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/plan"
)

//go:embed templates
var templates embed.FS

// Flannel renders flannel's manifests. endpoint is where every node reaches the API server.
func Flannel(s settings.Host, endpoint string) ([]byte, error) {
	address, port, err := net.SplitHostPort(endpoint)
	if err != nil {
		return nil, err
	}
	daemon, plugin := sources.Flannel(s)
	return render.Template(templates, "flannel.yaml", map[string]any{"Settings": s, "Daemon": daemon, "Plugin": plugin, "Host": address, "Port": port})
}

// ApplyDefaultNetwork installs flannel, the operator's own manifests, or nothing.
func ApplyDefaultNetwork(ctx context.Context, c *apiclient.Client, s settings.Host, run settings.Run) error {
	switch s.KubeNetworkPlugin {
	case "flannel":
		var state plan.Cluster
		if err := readKubeadmConfig(ctx, c, &state); err != nil {
			return err
		}
		manifests, err := Flannel(s, state.Endpoint)
		if err != nil {
			return err
		}
		before, getErr := c.AppsV1().DaemonSets(flannelNamespace).Get(ctx, flannelDaemonSet, metav1.GetOptions{})
		switch changed, err := c.ApplyAll(ctx, manifests); {
		case err != nil || c.Log.Check || apierrors.IsNotFound(getErr):
			return err // A new flannel is proven as each node is released.
		case getErr != nil:
			return getErr
		case changed:
			return awaitFlannel(ctx, c, before)
		case before.Status.NumberAvailable < before.Status.DesiredNumberScheduled:
			return wait.For(ctx, "flannel to run", 2*time.Minute, func(ctx context.Context) error { return flannelRuns(ctx, c, before) })
		}
	case "custom_cni":
		for i, text := range run.CustomCNIManifestsText {
			if _, err := c.ApplyAll(ctx, []byte(text)); err != nil {
				return fmt.Errorf("custom_cni_manifests: %s: %w", s.CustomCNIManifests[i], err)
			}
		}
	}
	return nil
}
