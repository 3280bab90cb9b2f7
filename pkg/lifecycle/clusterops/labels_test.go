package clusterops

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/lifecycle/facts"
)

func crioMember() Member {
	return Member{Settings: settings.Defaults(), Status: facts.Status{Engine: engine.Planned(names.CRIO), BootID: "b", KubeletVersion: "1.34.3"}}
}

func TestLabelsComeFromDetectionAndOnlyOursArePruned(t *testing.T) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "w1", Annotations: map[string]string{}, Labels: map[string]string{"mine": "x", names.KubesprayEngineLabel: "docker"}},
		Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "mine", Effect: corev1.TaintEffectNoSchedule}}}}
	m := crioMember()
	m.Settings.NodeLabels, m.Settings.NodeTaints = map[string]string{"rack": "r1"}, []string{"telco=yes:NoExecute"}
	if warnings := m.label(node); len(warnings) != 1 || !strings.Contains(warnings[0], "said docker") {
		t.Errorf("the warnings are %q", warnings)
	}
	for _, line := range []string{"label rack=r1", "taint telco=yes:NoExecute", "label " + names.KubesprayEngineLabel + "=crio"} {
		if !strings.Contains(outline(node), line) {
			t.Errorf("no %q in:\n%s", line, outline(node))
		}
	}
	crioMember().label(node)
	if want := "label kubespray.io/container_manager=crio\nlabel mine=x\nlabel pinion.io/container-engine=crio\ntaint mine:NoSchedule\nunschedulable false\n"; outline(node) != want {
		t.Errorf("got:\n%s", outline(node))
	}
}

func TestANodeIsReleasedOnlyWhenItShowsWhatItsHostReported(t *testing.T) {
	m := crioMember()
	m.Status.Capacity, m.Status.Hugepages = map[string]int64{names.ExclusiveCores: 2}, map[string]int64{"hugepages-2Mi": 4 << 20}
	good := corev1.Node{Status: corev1.NodeStatus{
		NodeInfo:    corev1.NodeSystemInfo{BootID: "b", KubeletVersion: "v1.34.3", ContainerRuntimeVersion: "cri-o://1.34.11"},
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		Allocatable: corev1.ResourceList{names.ExclusiveCores: resource.MustParse("2")}, Capacity: corev1.ResourceList{"hugepages-2Mi": resource.MustParse("4Mi")}}}
	if err := m.unmet(&good); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*corev1.NodeStatus){
		"reboot":        func(s *corev1.NodeStatus) { s.NodeInfo.BootID = "a" },
		"v1.34.30":      func(s *corev1.NodeStatus) { s.NodeInfo.KubeletVersion = "v1.34.30" },
		"docker://":     func(s *corev1.NodeStatus) { s.NodeInfo.ContainerRuntimeVersion = "docker://26" },
		"not Ready":     func(s *corev1.NodeStatus) { s.Conditions[0].Status = corev1.ConditionFalse },
		"offers 0":      func(s *corev1.NodeStatus) { s.Allocatable = nil },
		"hugepages-2Mi": func(s *corev1.NodeStatus) { s.Capacity = nil },
	} {
		node := good.DeepCopy()
		spoil(&node.Status)
		if err := m.unmet(node); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
