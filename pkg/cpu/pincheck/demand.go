package pincheck

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"pinion/pkg/cpu/demand"
)

// Demand returns what a pod asks of cpu.
func Demand(pod *corev1.Pod) demand.Demand {
	amounts := func(list corev1.ResourceList) map[string]resource.Quantity {
		byName := make(map[string]resource.Quantity, len(list))
		for name, amount := range list {
			byName[string(name)] = amount
		}
		return byName
	}
	containers := func(all []corev1.Container) (parts []demand.Container) {
		for i := range all {
			parts = append(parts, demand.Container{Name: all[i].Name, RestartPolicy: string(ptr.Deref(all[i].RestartPolicy, "")),
				Resources: demand.Resources{Requests: amounts(all[i].Resources.Requests)}})
		}
		return parts
	}
	var p demand.Pod
	p.Spec.InitContainers, p.Spec.Containers, p.Spec.Overhead = containers(pod.Spec.InitContainers), containers(pod.Spec.Containers), amounts(pod.Spec.Overhead)
	p.Spec.Resources.Requests = amounts(ptr.Deref(pod.Spec.Resources, corev1.ResourceRequirements{}).Requests)
	p.Status.Phase, p.Status.QOSClass = string(pod.Status.Phase), string(pod.Status.QOSClass)
	return demand.Of(p)
}
