// Package plugin runs upstream's device plugin, and installs sriov-cni, on the nodes that have pools.
package plugin

import (
	"context"
	"embed"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/addon"
	"pinion/pkg/base/render"
	"pinion/pkg/config/catalog"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/sriov"
	"pinion/pkg/network/sriov/vfreport"
)

//go:embed templates
var templates embed.FS

// Manifest returns the DaemonSet. Its pods take each node's own config from the host.
func Manifest(images catalog.Node) ([]byte, error) {
	return render.Template(templates, "daemonset.yaml", map[string]string{"Name": vfreport.PluginName, "Label": vfreport.PluginLabel,
		"Plugin": images.Image(catalog.SRIOVPlugin), "CNI": images.Image(catalog.SRIOVCNI), "ConfigDir": sriov.PluginDir, "BinDir": sriov.PluginBin})
}

// Apply gives the cluster the DaemonSet if it is wanted, and else takes one away that no Node needs.
func Apply(ctx context.Context, c *apiclient.Client, images catalog.Node, wanted bool) (changed bool, err error) {
	if !wanted {
		if _, err := c.AppsV1().DaemonSets(metav1.NamespaceSystem).Get(ctx, vfreport.PluginName, metav1.GetOptions{}); err != nil {
			return false, apiclient.IgnoreNotFound(err)
		}
		return RemoveUnused(ctx, c)
	}
	text, err := Manifest(images)
	if err != nil {
		return false, err
	}
	return c.ApplyAll(ctx, text)
}

// RemoveUnused deletes the DaemonSet unless a Node has its label.
func RemoveUnused(ctx context.Context, c *apiclient.Client) (bool, error) {
	nodes, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: vfreport.PluginLabel, Limit: 1})
	if err != nil || len(nodes.Items) > 0 {
		return false, err
	}
	set := &unstructured.Unstructured{Object: addon.Object("apps/v1", "DaemonSet", metav1.NamespaceSystem+"/"+vfreport.PluginName, nil)}
	return c.Delete(ctx, set)
}
