package clusterops

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"pinion/pkg/base/change"
	"pinion/pkg/cli/clusterview/clustertest"
	"pinion/pkg/config/settings"
	"pinion/pkg/kubernetes/apiclient"
	"pinion/pkg/kubernetes/feature"
)

func TestADrainNamesWhatItDeletesForGood(t *testing.T) {
	live := clustertest.Sound(t, "thin") // net/router is a bare pod on w1.
	cache, ended := clustertest.Pod("web", "cache", "w1"), clustertest.Pod("web", "ended", "w1")
	cache.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Controller: new(true)}}
	cache.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	cache.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"pinion.io/vf": resource.MustParse("1")}}}}
	ended.Status.Phase = corev1.PodSucceeded
	live.Pods = append(live.Pods, cache, ended, clustertest.Pod("web", "elsewhere", "w2"))
	server := live.Serve(t) // It fails the test on any write.

	const want = "the pods that no controller owns (net/router), and the emptyDir data of web/cache"
	for _, c := range []struct {
		drain Drain
		want  string
	}{
		{Drain{Controls: settings.Run{DrainNodes: true}}, want},
		{Drain{Controls: settings.Run{DrainNodes: true, DrainPodSelector: "app=none"}}, ""},
		{Drain{Controls: settings.Run{DrainNodes: true}, Only: &feature.Users{Resources: []string{"pinion.io/vf"}}}, "the emptyDir data of web/cache"},
		{Drain{Controls: settings.Run{DrainNodes: true}, Only: &feature.Users{Resources: []string{"pinion.io/vf"}, Spared: []string{"web/cache"}}}, ""},
		{Drain{}, ""},
		{Drain{Removal: true}, want},
	} {
		client, err := apiclient.New(&rest.Config{Host: server.URL}, &change.Log{})
		if err != nil {
			t.Fatal(err)
		}
		c.drain.Node, c.drain.Preview = "w1", true
		lost, err := c.drain.Run(t.Context(), client)
		if warned := strings.Join(client.Log.Warnings(), ""); err != nil || lost.String() != c.want || !strings.HasSuffix(warned, c.want) {
			t.Errorf("%+v: it names %q and warns %q (%v)", c.drain, lost, warned, err)
		}
	}
}

func TestNoExampleHasAPodThatADrainWouldLose(t *testing.T) {
	examples, _ := filepath.Glob("../../../examples/*-*.yaml")
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, file := range append(examples, "../../../demo/pods.yaml") {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		objects, err := apiclient.Decode(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range objects {
			if object.GetKind() == "Pod" {
				t.Errorf("%s: no controller owns %s", file, object.GetName())
			}
		}
	}
}
