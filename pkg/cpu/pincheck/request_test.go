package pincheck

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/cpulist"
	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/pools/poolstest"
)

func TestRequestsAreComparedWithGrants(t *testing.T) {
	type world struct {
		pod    corev1.Pod
		report *agentreport.Report
	}
	ask := func(w *world, name corev1.ResourceName, amount string) {
		w.pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{name: resource.MustParse(amount)}
	}
	asInit := func(w *world) {
		spec, status := &w.pod.Spec, &w.pod.Status
		spec.InitContainers, spec.Containers, status.InitContainerStatuses, status.ContainerStatuses = spec.Containers, nil, status.ContainerStatuses, nil
		w.report.Holders = nil
	}
	for name, c := range map[string]struct {
		edit func(*world)
		want string
	}{
		"granted":             {func(*world) {}, ""},
		"too few":             {func(w *world) { ask(w, names.ExclusiveCores, "2") }, "gave it 1"},
		"the other pool":      {func(w *world) { ask(w, names.SharedPool, "1") }, "gave it none"},
		"a pool that is gone": {func(w *world) { delete(w.report.Offered, names.ExclusiveCores) }, "does not have"},
		"no agent":            {func(w *world) { w.report = nil }, "does not have"},
		"kubelet mode":        {func(w *world) { w.report.Mode = config.ModeKubelet }, "does not have"},
		"CMK's old name":      {func(w *world) { ask(w, config.CMKResource, "1") }, "does not have"},
		"a real CMK":          {func(w *world) { ask(w, config.CMKResource, "1"); w.report = nil }, ""},
		"not running":         {func(w *world) { w.report, w.pod.Status.ContainerStatuses[0].State.Running = nil, nil }, ""},
		"being deleted":       {func(w *world) { w.report, w.pod.DeletionTimestamp = nil, new(metav1.Now()) }, ""},
		"no audit":            {func(w *world) { w.report.Holders, w.report.Unaudited = nil, "no kubelet" }, ""},
		"an init container":   {asInit, ""},
		"a sidecar": {func(w *world) {
			asInit(w)
			w.pod.Spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}, "gave it none"},
		"just started": {func(w *world) {
			w.report.Holders, w.pod.Status.ContainerStatuses[0].State.Running.StartedAt = nil, metav1.Now()
		}, ""},
	} {
		w := world{report: &agentreport.Report{
			Mode: config.ModeAgent, Plan: poolstest.Plan(), Offered: map[string]int{names.ExclusiveCores: 5, names.SharedPool: 256},
			Holders: []agentreport.Holder{{Workload: agentreport.Workload{Pod: "a", Container: "app"}, Pool: agentreport.Exclusive, CPUs: cpulist.Of(2, 10)}},
		}}
		w.pod.Name, w.pod.Spec.Containers = "a", []corev1.Container{{Name: "app"}}
		w.pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
		ask(&w, names.ExclusiveCores, "1")
		c.edit(&w)
		got := ""
		for _, request := range Requests(&w.pod) {
			got += request.Unmet(w.report)
		}
		if (got == "") != (c.want == "") || !strings.HasSuffix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
