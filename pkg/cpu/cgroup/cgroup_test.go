package cgroup_test

import (
	"testing"

	"pinion/pkg/cpu/cgroup"
)

func TestOnlyAPodsCgroupIsTakenForOne(t *testing.T) {
	for _, c := range []struct {
		cgroupsPath, parent string
		pod                 bool
	}{
		{"kubepods-pod1_2.slice:crio:abc", "/kubepods.slice/kubepods-pod1_2.slice", true},
		{"kubepods-burstable-pod1.slice:docker:abc", "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1.slice", true},
		{"/kubepods/burstable/pod1-2/abc", "/kubepods/burstable/pod1-2", true},
		{"kubepods-burstable.slice:docker:abc", "/kubepods.slice/kubepods-burstable.slice", false},
		{"machine-libpod_pod_1.slice:libpod:abc", "/machine.slice/machine-libpod_pod_1.slice", false},
		{"", "/", false},
	} {
		if got := cgroup.Parent(c.cgroupsPath); got != c.parent || cgroup.IsPod(got) != c.pod {
			t.Errorf("%q is below %s, which is a pod's: %t", c.cgroupsPath, got, cgroup.IsPod(got))
		}
	}
}
