package multus

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/attachment"
)

// Multus opens whole namespaces only, and does not check the annotation that replaces the default network at all.
// So an admission policy judges each network that a pod names, and Multus's own check stands behind it.

const (
	// jsonText matches a JSON string. The policy's language has no JSON parser.
	jsonText = `"(?:[^"\\]|\\.)*"`
	// jsonDepth is how deep an entry's objects may nest, as in cni-args. A deeper one is refused.
	jsonDepth = 6
)

func jsonObject(depth int) string {
	inner := ""
	if depth > 1 {
		inner = "|" + jsonObject(depth-1)
	}
	return `\{(?:` + jsonText + inner + `|[^{}"])*\}`
}

func sharedNetworks(s settings.Multus) []string {
	shared := []string{}
	for _, n := range s.MultusNetworks {
		if n.IsShared() {
			shared = append(shared, n.Key())
		}
	}
	return shared
}

func renderIsolation(s settings.Multus) ([]*object, error) {
	return renderObjects("isolation.yaml", map[string]any{
		"Global": s.MultusGlobalNamespaces, "Shared": sharedNetworks(s), "Text": jsonText, "Object": jsonObject(jsonDepth),
		// Namespace is an expression for that of a name which has none.
		"Annotations": []map[string]string{
			{"Name": "secondary", "Key": attachment.NetworksKey, "Namespace": "request.namespace"},
			{"Name": "primary", "Key": attachment.DefaultNetworkKey, "Namespace": "'" + Namespace + "'"},
		},
	})
}

// Isolated reports whether pods are to be kept from other namespaces' networks. Where the inventory does not say,
// a cluster that has a Multus keeps what it has, and any other gets isolation.
func Isolated(ctx context.Context, c *apiclient.Client, s settings.Multus) (bool, error) {
	if s.MultusNamespaceIsolation != nil {
		return *s.MultusNamespaceIsolation, nil
	}
	objects, err := renderIsolation(s)
	if err != nil {
		return false, err
	}
	// Any one of them is enough, so that deleting the policy is drift and not a decision.
	for _, o := range objects {
		if live, err := c.Get(ctx, o); live != nil || err != nil {
			return true, err
		}
	}
	if config, err := c.Get(ctx, ref("v1", "ConfigMap", Namespace, sharedName)); config != nil || err != nil {
		return false, err
	}
	in, err := findInstalled(ctx, c)
	return len(in.all()) == 0, err
}

// reconcileIsolation must come before Multus's other objects, which would make a new cluster look like an existing one.
func reconcileIsolation(ctx context.Context, c *apiclient.Client, s settings.Multus) error {
	isolated, err := Isolated(ctx, c, s)
	if err != nil {
		return err
	}
	if !isolated {
		return removeIsolation(ctx, c)
	}
	objects, err := renderIsolation(s)
	if err != nil {
		return err
	}
	before := len(c.Log.Entries())
	if err := applyAll(ctx, c, objects); err != nil || len(c.Log.Entries()) == before {
		return err
	}
	return warnOfTrespassers(ctx, c, s)
}

func removeIsolation(ctx context.Context, c *apiclient.Client) error {
	objects, err := renderIsolation(settings.Multus{})
	if err != nil {
		return err
	}
	return deleteAll(ctx, c, objects)
}

// warnOfTrespassers names the running pods whose replacements the policy would refuse.
func warnOfTrespassers(ctx context.Context, c *apiclient.Client, s settings.Multus) error {
	var pods []string
	shared := sharedNetworks(s)
	err := c.EachPod(ctx, runningPods, func(pod *corev1.Pod) {
		secondary, _ := attachment.Parse(pod.Annotations[attachment.NetworksKey], pod.Namespace)
		primary, _ := attachment.Parse(pod.Annotations[attachment.DefaultNetworkKey], Namespace)
		for _, r := range append(secondary, primary...) {
			if r.Namespace != pod.Namespace && !slices.Contains(s.MultusGlobalNamespaces, r.Namespace) && !slices.Contains(shared, r.Network()) {
				pods = append(pods, keyOf(pod)+" ("+r.Network()+")")
			}
		}
	})
	if len(pods) > 0 {
		c.Log.Warn("multus_namespace_isolation: these pods keep another namespace's network, but could not start again: %s. "+
			"Give the network shared: true in multus_networks, or list its namespace in multus_global_namespaces.", problem.Some(pods))
	}
	return err
}
