package lab

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCgroupDirs(t *testing.T) {
	own := "9:name=systemd:/user.slice\n4:memory:/a:b\n1:cpu,cpuacct:/\n0::/\n"
	want := []string{
		"/sys/fs/cgroup/systemd/user.slice/pinion-lab",
		"/sys/fs/cgroup/memory/a:b/pinion-lab",
		"/sys/fs/cgroup/cpu/pinion-lab",
		"/sys/fs/cgroup/unified/pinion-lab",
	}
	if diff := cmp.Diff(want, cgroupDirs(own, false)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"/sys/fs/cgroup/pinion-lab"}, cgroupDirs("0::/user.slice\n", true)); diff != "" {
		t.Error(diff)
	}
}

func TestContainerSpecFollowsTheHostsCgroups(t *testing.T) {
	for v2, path := range map[bool]string{false: "pinion-lab/w1", true: "/pinion-lab/w1"} {
		spec := containerSpec(mustNodes(t, "w1")[0], "/state/w1", hostFacts{cgroupV2: v2})
		if legacy := slices.Contains(spec.Process.Args, "systemd.unified_cgroup_hierarchy=0"); legacy == v2 || spec.Linux.CgroupsPath != path {
			t.Errorf("v2=%t: got the arguments %q and the cgroup %s", v2, spec.Process.Args, spec.Linux.CgroupsPath)
		}
	}
}

func TestNodesGetNoPowerOverTheHost(t *testing.T) {
	granted := readHostFacts().capabilities
	if len(granted) == 0 {
		t.Skip("this process's capability bounding set is empty")
	}
	for _, name := range []string{"CAP_SYS_BOOT", "CAP_SYS_MODULE", "CAP_SYS_TIME", "CAP_SYS_RAWIO", "CAP_SYS_RESOURCE", "CAP_MAC_ADMIN"} {
		if slices.Contains(granted, name) {
			t.Errorf("nodes get %s", name)
		}
	}
}
