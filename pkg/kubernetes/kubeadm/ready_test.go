package kubeadm

import (
	"testing"

	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

func TestAStaticPodThatKubeletIsAboutToReplaceIsNotUp(t *testing.T) {
	const pods = `{"items": [{"metadata": {"name": "etcd-cp1", "uid": "new"}}, {"metadata": {"name": "kube-proxy-x", "uid": "old"}}]}`
	container := func(uid string) *cri.Container {
		return &cri.Container{Labels: map[string]string{"io.kubernetes.pod.uid": uid}}
	}
	for name, c := range map[string]struct {
		pods       string
		containers []*cri.Container
		up         bool
	}{
		"replaced":                    {pods, []*cri.Container{container("new")}, true},
		"not yet replaced":            {pods, []*cri.Container{container("old")}, false},
		"both run":                    {pods, []*cri.Container{container("new"), container("old")}, false},
		"between the two":             {pods, nil, false},
		"kubelet has not read it yet": {`{"items": null}`, nil, false},
	} {
		if err := runsAsWanted(c.pods, "etcd-cp1", c.containers); (err == nil) != c.up {
			t.Errorf("%s: %v", name, err)
		}
	}
}
