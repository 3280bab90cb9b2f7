package former

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"pinion/pkg/addon"
	"pinion/pkg/base/tree"
	"pinion/pkg/config/live"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/kubernetes/staticpod"
)

// parts has an object's settings, by the name of the part that each is in.
type parts map[string]addon.Map

const extras = "extras"

func isWorkload(object *unstructured.Unstructured) bool {
	return object.GetKind() == "DaemonSet" || object.GetKind() == "Deployment"
}

// describe gives nothing for an object that only serves others, such as a binding. beside are the ConfigMaps that a workload may read.
func describe(object *unstructured.Unstructured, beside []*unstructured.Unstructured) (parts, error) {
	switch kind := object.GetKind(); {
	case isWorkload(object):
		return describeWorkload(object, beside)
	case kind == "ConfigMap":
		return describeData(tree.Table(object.Object, "data")), nil
	case kind == "ClusterRole", kind == "Role":
		var role rbacv1.ClusterRole
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role)
		return parts{extras: Grants(role.Rules)}, err
	case kind == "StorageClass":
		return parts{"": {"reclaimPolicy": object.Object["reclaimPolicy"], "provisioner": object.Object["provisioner"],
			"default": object.GetAnnotations()["storageclass.kubernetes.io/is-default-class"] == "true"}}, nil
	case strings.Contains(object.GroupVersionKind().Group, ".") && !strings.HasSuffix(object.GroupVersionKind().Group, ".k8s.io"):
		return parts{"": addon.Layered(tree.Table(object.Object, "spec"), addon.Map{"name": object.GetName()})}, nil
	}
	return nil, nil
}

// describeWorkload looks at the first container, which is the add-on's own.
func describeWorkload(object *unstructured.Unstructured, beside []*unstructured.Unstructured) (parts, error) {
	var template corev1.PodTemplateSpec
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(tree.Table(object.Object, "spec", "template"), &template)
	pod, spec := template.Spec, tree.Table(object.Object, "spec", "template", "spec")
	if err != nil || len(pod.Containers) == 0 {
		return nil, err
	}
	main := pod.Containers[0]
	found := parts{extras: Extras(template), "env": {}, "references": {}, "flags": live.Flags(kubelet.ParseFlags(slices.Concat(main.Command, main.Args))),
		"resources": tree.Table(spec["containers"].([]any)[0].(addon.Map), "resources"),
		"pod": {"version": strings.TrimPrefix(staticpod.Pod{Image: main.Image}.Tag(), "v"), "replicas": tree.At(object.Object, "spec", "replicas"),
			"containers": len(pod.Containers), "hostNetwork": pod.HostNetwork, "nodeSelector": spec["nodeSelector"]}}
	for _, variable := range main.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
			found["env"][variable.Name] = variable.Value
		case from.ConfigMapKeyRef != nil:
			for _, config := range beside {
				if config.GetKind() == "ConfigMap" && config.GetName() == from.ConfigMapKeyRef.Name {
					found["env"][variable.Name] = tree.At(config.Object, "data", from.ConfigMapKeyRef.Key)
				}
			}
		case from.FieldRef != nil:
			found["references"][variable.Name] = from.FieldRef.FieldPath
		default:
			found["references"][variable.Name] = "a reference"
		}
	}
	return found, nil
}

func describeData(data addon.Map) parts {
	found := parts{"data": {}}
	for key, value := range data {
		var document addon.Map
		if text := fmt.Sprint(value); !strings.HasPrefix(strings.TrimSpace(text), "{") || yaml.Unmarshal([]byte(text), &document) != nil {
			found["data"][key] = strings.TrimSpace(text)
			continue
		}
		// Those of a CNI config go by their types.
		plugins, _ := document["plugins"].([]any)
		delete(document, "plugins")
		for _, item := range plugins {
			plugin, _ := item.(addon.Map)
			document[tree.Text(plugin, "type")] = plugin
		}
		found[key] = document
	}
	return found
}
