package clusterops

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"pinion/pkg/base/change"
	"pinion/pkg/kubernetes/apiclient"
)

// A Node that has just joined is written by kubelet, flannel and three controllers within a second.
func TestAnEditOutlastsOtherWritersAndKeepsTheirTaints(t *testing.T) {
	stale := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "w1"}}
	stored := stale.DeepCopy()
	stored.Spec.Taints = []corev1.Taint{{Key: "theirs"}}
	server, conflicts := fake.NewClientset(stored), 10
	server.PrependReactor("patch", "nodes", func(clienttesting.Action) (bool, runtime.Object, error) {
		conflicts--
		return conflicts >= 0, nil, apierrors.NewConflict(corev1.Resource("nodes"), "w1", errors.New("modified"))
	})
	err := edit(t.Context(), &apiclient.Client{Interface: server, Log: &change.Log{}}, stale, func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "ours"})
	})
	if err != nil || len(stale.Spec.Taints) != 2 {
		t.Errorf("got %v and the taints %v", err, stale.Spec.Taints)
	}
}
