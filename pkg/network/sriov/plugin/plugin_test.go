package plugin_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/network/sriov/plugin"
)

func TestThePodHasTheImagesThatTheNodePullsAndRequestsNoCPU(t *testing.T) {
	node := settingstest.Host(t, map[string]any{"sriov_pools": []any{map[string]any{"name": "a", "interfaces": "ens1"}},
		"sriov_device_plugin_version": "3.10.0", "sriov_device_plugin_image_repo": "a.example/dp", "sriov_cni_version": "2.9.0", "sriov_cni_image_repo": "a.example/cni"}).Catalog()
	text, err := plugin.Manifest(node)
	var set appsv1.DaemonSet
	if err == nil {
		err = yaml.UnmarshalStrict(text, &set)
	}
	if err != nil {
		t.Fatal(err)
	}
	const want = "a.example/dp:v3.10.0 a.example/cni:v2.9.0"
	pod := set.Spec.Template.Spec
	if got := pod.Containers[0].Image + " " + pod.InitContainers[0].Image; got != want || !strings.Contains(strings.Join(node.ImagesToPull(), " "), want) {
		t.Errorf("the pod has %s, and the node pulls %v", got, node.ImagesToPull())
	}
	if !pod.Containers[0].Resources.Requests.Cpu().IsZero() || !pod.InitContainers[0].Resources.Requests.Cpu().IsZero() {
		t.Error("it requests cpu")
	}
}
