package multus

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/base/names"
	"pinion/pkg/base/problem"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/network/multusnode"
)

const (
	ciliumConfig    = "cilium-config"
	ciliumExclusive = "cni-exclusive"
)

// Preflight returns what in the cluster would keep Multus from working. It changes nothing.
// s is any host's settings. c is nil where there is no cluster yet.
func Preflight(ctx context.Context, c *apiclient.Client, s settings.Host, run settings.Run) (problems problem.List, err error) {
	if !s.KubeNetworkPluginMultus {
		return nil, nil
	}
	declared := declaresCilium(run.CustomCNIManifestsText, &problems)
	problems = append(problems, CheckPatch(s)...)
	if c == nil {
		return problems, nil
	}
	in, err := findInstalled(ctx, c)
	if err != nil {
		return nil, err
	}
	problems = append(problems, in.rivalry()...)
	if !declared {
		options := metav1.ListOptions{FieldSelector: "metadata.name=" + ciliumConfig}
		err = apiclient.Each(ctx, c.CoreV1().ConfigMaps("").List, options, func(config *corev1.ConfigMap) error {
			if config.Data[ciliumExclusive] == "true" {
				refuseCilium(&problems, "cilium_cni_exclusive", config.Namespace)
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("looking for Cilium's ConfigMap: %w", err)
		}
	}
	if len(s.MultusNetworks) == 0 {
		return problems, nil
	}
	live, err := listIn(ctx, c, Definitions, "")
	return append(problems, clashes(s.MultusNetworks, live)...), err
}

// CheckPatch tries a host's multus_daemonset_patch on its engine's DaemonSet.
func CheckPatch(s settings.Host) (problems problem.List) {
	if len(s.MultusDaemonSetPatch) == 0 {
		return nil
	}
	spec := DefaultSpec(cmp.Or(s.ContainerManager, names.DefaultEngine))
	spec.Mode, spec.Pod = s.MultusMode, multusnode.Pod{Patch: s.MultusDaemonSetPatch}
	if _, err := spec.daemonSet(); err != nil && !errors.As(err, &problems) {
		problems.Add("multus_daemonset_patch", "", "%v", err)
	}
	return problems.On(s.Name)
}

// declaresCilium reports whether the user's manifests hold Cilium's config, which then replaces the live one.
func declaresCilium(manifests []string, problems *problem.List) (declared bool) {
	for _, text := range manifests {
		objects, _ := apiclient.Decode([]byte(text)) // The default network's step reports a manifest that does not parse.
		for _, o := range objects {
			if o.GetKind() != "ConfigMap" || o.GetName() != ciliumConfig {
				continue
			}
			declared = true
			if value, _, _ := unstructured.NestedString(o.Object, "data", ciliumExclusive); value == "true" {
				refuseCilium(problems, "custom_cni_manifests", o.GetNamespace())
			}
		}
	}
	return declared
}

func refuseCilium(problems *problem.List, variable, namespace string) {
	problems.Add(variable, "set it to false (Helm: cni.exclusive, Kubespray: cilium_cni_exclusive) and restart Cilium's pods",
		"%s is true in the ConfigMap %s/%s, so Cilium renames Multus's config and pods start without their extra interfaces",
		ciliumExclusive, namespace, ciliumConfig)
}
