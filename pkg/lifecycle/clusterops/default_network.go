package clusterops

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/addon/helm"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/addons"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/defaultnet"
)

// ApplyDefaultNetwork installs a network whose manifests are Pinion's or the operator's own. Any other is an add-on.
func ApplyDefaultNetwork(ctx context.Context, c *apiclient.Client, s settings.Cluster, run settings.Run) error {
	if s.KubeNetworkPlugin == "custom_cni" {
		for i, text := range run.CustomCNIManifestsText {
			if _, err := c.ApplyAll(ctx, []byte(text)); err != nil {
				return fmt.Errorf("custom_cni_manifests: %s: %w", s.CustomCNIManifests[i], err)
			}
		}
	}
	driver := defaultnet.Named(s.KubeNetworkPlugin)
	if !driver.Installed() {
		return nil
	}
	// The plan could not see the network of a cluster that has just been built from a backup.
	own, ownErr := installedNetwork(ctx, c)
	releases, err := helm.List(ctx, c)
	if installed := cmp.Or(own, addons.InstalledNetwork(releases), driver.Name); installed != driver.Name {
		return fmt.Errorf("kube_network_plugin is %s, but the cluster runs %s and cannot change its default network. Fix: set it to %[2]s", driver.Name, installed)
	} else if err := cmp.Or(ownErr, err); err != nil || driver.Manifests == nil {
		return err
	}
	endpoint, err := Endpoint(ctx, c)
	if err != nil {
		return err
	}
	manifests, err := driver.Manifests(s, endpoint)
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

// Endpoint is where nodes reach the API server, as HOST:PORT.
func Endpoint(ctx context.Context, c *apiclient.Client) (string, error) {
	var state plan.Cluster
	err := readKubeadmConfig(ctx, c, &state)
	return state.Endpoint, err
}
