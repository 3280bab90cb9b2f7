package clusterops

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/defaultnet"
)

// ApplyDefaultNetwork installs the chosen network, the operator's own manifests, or nothing.
func ApplyDefaultNetwork(ctx context.Context, c *apiclient.Client, s settings.Cluster, run settings.Run) error {
	if s.KubeNetworkPlugin == "custom_cni" {
		for i, text := range run.CustomCNIManifestsText {
			if _, err := c.ApplyAll(ctx, []byte(text)); err != nil {
				return fmt.Errorf("custom_cni_manifests: %s: %w", s.CustomCNIManifests[i], err)
			}
		}
	}
	driver := defaultnet.Named(s.KubeNetworkPlugin)
	if driver.Manifests == nil {
		return nil
	}
	var state plan.Cluster
	if err := readKubeadmConfig(ctx, c, &state); err != nil {
		return err
	}
	manifests, err := driver.Manifests(s, state.Endpoint)
	if err != nil {
		return err
	}
	return networkRollout{c, driver}.run(ctx, manifests)
}

// installedNetwork names the default network that Pinion has installed, and so not one that the operator applied by hand.
func installedNetwork(ctx context.Context, c *apiclient.Client) (string, error) {
	for _, driver := range defaultnet.All {
		if driver.Manifests == nil {
			continue
		}
		config, err := c.CoreV1().ConfigMaps(driver.Namespace).Get(ctx, driver.ConfigMap, metav1.GetOptions{})
		if err == nil && apiclient.Applied(config) {
			return driver.Name, nil
		} else if err != nil && !apierrors.IsNotFound(err) {
			return "", fmt.Errorf("reading %s's ConfigMap: %w", driver.Name, err)
		}
	}
	return "", nil
}
