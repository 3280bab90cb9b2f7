package former

import (
	"cmp"
	"maps"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"pinion/pkg/addon"
	"pinion/pkg/config/live"
)

// Extras describes what an operator may have added to a workload's pods, beside their first container.
func Extras(pod corev1.PodTemplateSpec) addon.Map {
	found, spec := addon.Map{}, pod.Spec
	for key, value := range pod.Annotations {
		found["annotations/"+key] = value
	}
	for _, toleration := range spec.Tolerations {
		found["tolerations/"+cmp.Or(toleration.Key, "any")] = "present"
	}
	for _, alias := range spec.HostAliases {
		found["hostAliases/"+alias.IP] = alias.Hostnames
	}
	for _, secret := range spec.ImagePullSecrets {
		found["imagePullSecrets/"+secret.Name] = "present"
	}
	for _, spread := range spec.TopologySpreadConstraints {
		found["topologySpreadConstraints/"+spread.TopologyKey] = "present"
	}
	for _, volume := range spec.Volumes {
		found["volumes/"+volume.Name] = "present"
	}
	if spec.DNSConfig != nil {
		found["dnsConfig"] = "present"
	}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		found["nodeAffinity"] = "present"
	}
	return found
}

// Grants describes a role's rules by their resources.
func Grants(rules []rbacv1.PolicyRule) addon.Map {
	found := addon.Map{}
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			for _, group := range rule.APIGroups {
				found[path.Join("rules", strings.TrimSuffix(resource+"."+group, "."))] = "granted"
			}
		}
	}
	return found
}

// CompareExtras lists those of either kind that would go. Volumes, rules and affinities differ between any two
// installers' manifests, so they are listed and stop nothing.
func CompareExtras(part string, before, after addon.Map) live.Differences {
	after = maps.Clone(after)
	maps.DeleteFunc(after, func(key string, _ any) bool { return before[key] == nil })
	return live.Comparison{Part: part, Live: before, Wanted: after, Own: "volumes rules nodeAffinity",
		Ignored: "annotations/createdby annotations/checksum annotations/kubectl.kubernetes.io annotations/pinion.io tolerations/node-role.kubernetes.io/master"}.Differences()
}
