package doctor

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
)

func TestRequestsForCPU(t *testing.T) {
	ask := func(c cluster, node, cpu string, class corev1.PodQOSClass) *corev1.Pod {
		pod := clustertest.Pod("vendor", "du", node)
		pod.Spec.Containers = []corev1.Container{{Name: "app", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu)}}}}
		pod.Status.QOSClass, c.Pods = class, append(c.Pods, pod)
		return pod
	}
	kubeletMode := func(c cluster, edit func(*agentreport.Report)) {
		c.Pod("containerd-w1").Spec.Containers[0].Resources, c.Pod("containerd-w1").Spec.InitContainers = corev1.ResourceRequirements{}, nil
		clustertest.Offer(c.Node("w1"), names.ExclusiveCores, 0, 0)
		clustertest.Offer(c.Node("w1"), names.SharedPool, 0, 0)
		c.report("w1", func(r *agentreport.Report) {
			r.Mode, r.Resource, r.Offered, r.Holders = config.ModeKubelet, "", nil, nil
			edit(r)
		})
	}
	ordinary := func(cpu string) func(cluster) {
		return func(c cluster) {
			kubeletMode(c, func(*agentreport.Report) {})
			ask(c, "w1", cpu, corev1.PodQOSBurstable)
		}
	}
	const unseen = "; -agent-down w1"
	run(t, []scenario{
		{name: "a vendor's pod in agent mode", spoil: func(c cluster) { ask(c, "w1", "2", corev1.PodQOSGuaranteed) },
			want: "?not-pinned pod vendor/du on w1", says: "cpu: 2|cpu_pinning_mode: kubelet|" + names.ExclusiveCores},
		{name: "the same on a node without pools", spoil: func(c cluster) { ask(c, "cp1", "2", corev1.PodQOSGuaranteed) }},
		{name: "the same while it waits", want: "?not-pinned pod vendor/du", says: "no node with that much cpu", spoil: func(c cluster) {
			ask(c, "", "8", corev1.PodQOSGuaranteed).Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: corev1.PodQOSGuaranteed,
				Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: "3 Insufficient cpu."}}}
		}},
		{name: "a small request strands a CPU", spoil: ordinary("50m"), want: "?cpus-stranded node w1" + unseen, says: "give out 1 of the|vendor/du (50m)"},
		{name: "a large one overfills housekeeping", spoil: ordinary("60"), want: "housekeeping-full node w1" + unseen, says: "60000m"},
		{name: "siblings and a split pod", want: "?shared-core node w1; ?numa-split pod ns/a on w1" + unseen, says: "ns/a/app and ns/b/app share|cpu on 0, memory on 1",
			spoil: func(c cluster) {
				kubeletMode(c, func(r *agentreport.Report) {
					clustertest.Hold(r, "ns", "a", r.Plan.Exclusive[:1])
					clustertest.Hold(r, "ns", "b", r.Plan.Exclusive[:1])
					r.Split = []agentreport.Split{{Workload: agentreport.Workload{Namespace: "ns", Pod: "a"}, Nodes: map[string]cpulist.Set{"cpu": cpulist.Of(0), "memory": cpulist.Of(1)}}}
				})
			}},
	})
}
