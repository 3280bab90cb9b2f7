package clusterview

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"pinion/pkg/base/names"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/lifecycle/plan"
	"pinion/pkg/network/attachment"
	"pinion/pkg/network/defaultnet"
	"pinion/pkg/network/multus"
	"pinion/pkg/network/multusnode"
	"pinion/pkg/network/netdriver"
)

// cniVersion stands in for a JSON parser, since Calico's config is a template with bare placeholders.
var cniVersion = regexp.MustCompile(`"cniVersion"\s*:\s*"([^"]+)"`)

// DefaultNetwork is the config of the network that every pod gets.
type DefaultNetwork struct {
	// ConfigMap is its namespace/name.
	ConfigMap  string
	CNIVersion string
}

func versionIn(config *corev1.ConfigMap) string {
	for _, key := range slices.Sorted(maps.Keys(config.Data)) {
		if match := cniVersion.FindStringSubmatch(config.Data[key]); match != nil {
			return match[1]
		}
	}
	return ""
}

func (s *Snapshot) readConfigs(ctx context.Context, c *apiclient.Client) error {
	if len(s.Multus) == 0 {
		return nil
	}
	each := func(namespace, name string, visit func(*corev1.ConfigMap)) error {
		return apiclient.Each(ctx, c.CoreV1().ConfigMaps(namespace).List, where(metav1.ObjectNameField, name), func(config *corev1.ConfigMap) error {
			visit(config)
			return nil
		})
	}
	// Canal is no choice of kube_network_plugin, but a cluster may run it.
	for _, network := range slices.Concat(defaultnet.All, []netdriver.Driver{{ConfigMap: "canal-config"}}) {
		if network.ConfigMap == "" {
			continue
		}
		if err := each("", network.ConfigMap, func(config *corev1.ConfigMap) {
			if version := versionIn(config); version != "" && s.DefaultNetwork == nil {
				s.DefaultNetwork = &DefaultNetwork{config.Namespace + "/" + config.Name, version}
			}
		}); err != nil {
			return err
		}
	}
	for _, ds := range s.Multus {
		// Pinion's own config holds a version that is never used, and stock thin pods mount one that they ignore.
		if ds.Class == multus.Ours || ds.Mode != multusnode.Thick {
			continue
		}
		for _, volume := range ds.Spec.Template.Spec.Volumes {
			if volume.ConfigMap == nil {
				continue
			}
			if err := each(ds.Namespace, volume.ConfigMap.Name, func(config *corev1.ConfigMap) {
				if version := versionIn(config); version != "" {
					ds.ConfigVersion, ds.ConfigName = version, config.Name
				}
			}); err != nil {
				return err
			}
		}
	}
	return each("", "cilium-config", func(config *corev1.ConfigMap) {
		if config.Data["cni-exclusive"] == "true" {
			s.CiliumExclusive = config.Namespace
		}
	})
}

func (s *Snapshot) readNetworks(ctx context.Context, c *apiclient.Client) error {
	networks, resources := map[string]string{}, map[string]string{}
	err := apiclient.Each(ctx, c.Dynamic.Resource(multus.Definitions).List, metav1.ListOptions{}, func(o *unstructured.Unstructured) error {
		networks[o.GetNamespace()+"/"+o.GetName()], _, _ = unstructured.NestedString(o.Object, "spec", "config")
		resources[o.GetNamespace()+"/"+o.GetName()] = o.GetAnnotations()[attachment.ResourceNameKey]
		return nil
	})
	// A cluster without the CRD has no networks.
	if apiclient.IgnoreNotFound(err) != nil {
		return err
	}
	s.Networks, s.NetworkResources = networks, resources
	return nil
}

func (s *Snapshot) readLock(ctx context.Context, c *apiclient.Client) error {
	lease, err := c.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, names.LockLease, metav1.GetOptions{})
	if err != nil {
		return apiclient.IgnoreNotFound(err)
	}
	s.Lock = &plan.Holder{}
	return json.Unmarshal([]byte(lease.Annotations[names.LockHolder]), s.Lock)
}
