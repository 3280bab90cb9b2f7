package clusterops

import (
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pinion/pkg/config/settings"
)

func TestARestoredNodeWorksOnlyByWhatItHasDoneSince(t *testing.T) {
	r := Restored{Settings: settings.Defaults().Cluster, Revision: 1000, Hosts: map[string]RestoredHost{"w1": {Name: "w1", Reached: true, Joined: true}}}
	r.Settings.KubeNetworkPlugin = "flannel"
	for want, spoil := range map[string]func(*signsOfLife){
		"a new Service answers":       func(*signsOfLife) {},
		"FAILED: its kubelet has not": func(s *signsOfLife) { s.lease.ResourceVersion = "999" },
		"FAILED: the controller":      func(s *signsOfLife) { s.probe = nil },
		"FAILED: a new pod does not":  func(s *signsOfLife) { s.probe.Status = corev1.PodStatus{Phase: corev1.PodPending} },
		"FAILED: a new Service does":  func(s *signsOfLife) { s.probe.Status.Conditions = nil },
		"FAILED: a new pod got":       func(s *signsOfLife) { s.probe.Status.PodIP = "10.1.2.2" },
	} {
		s := &signsOfLife{
			node: &corev1.Node{Spec: corev1.NodeSpec{PodCIDR: "10.1.1.0/24"},
				Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}},
			lease: &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1001"}},
			probe: &corev1.Pod{Spec: corev1.PodSpec{NodeName: "w1"}, Status: corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "10.1.1.2",
				Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}},
		}
		spoil(s)
		table, faults, awaited := r.tabulate(map[string]*signsOfLife{"w1": s}, time.Hour)
		if failed := strings.HasPrefix(want, "FAILED"); !strings.Contains(table, want) || (len(faults) > 0) != failed || (len(awaited) > 0) != failed {
			t.Errorf("want %q, got the faults %v and:\n%s", want, faults, table)
		}
	}
}
