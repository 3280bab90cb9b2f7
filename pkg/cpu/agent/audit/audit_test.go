package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/cpu/agent/agenttest"
	"pinion/pkg/cpu/agent/audit"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/pools/poolstest"
)

type container = agenttest.Container

var (
	core2  = []string{"cpus-2_10"}
	holder = container{Pod: "a", Name: "app", CPUs: "2,10", Devices: core2}
)

// summary audits once, and describes the findings in a line.
func summary(t *testing.T, auditor *audit.Auditor) string {
	t.Helper()
	found, err := auditor.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var parts []string
	for _, h := range found.Holders {
		parts = append(parts, fmt.Sprintf("%s holds %s", h, h.CPUs))
	}
	for _, i := range found.Intruders {
		parts = append(parts, fmt.Sprintf("%s intrudes on %s%s", i, i.CPUs, map[bool]string{true: " unconfined"}[i.Unconfined]))
	}
	for _, d := range found.Displaced {
		parts = append(parts, fmt.Sprintf("%s strays to %s", d.Workload, d.On))
	}
	for _, limited := range found.Throttled {
		parts = append(parts, fmt.Sprintf("%s throttled at %dm", limited, limited.LimitMillis))
	}
	for _, w := range found.Warnings {
		parts = append(parts, fmt.Sprintf("%s warned", w))
	}
	if found.Doubt {
		parts = append(parts, "doubt")
	}
	return strings.Join(parts, "; ")
}

func accuses(summary string) bool {
	return strings.Contains(summary, "intrudes") || strings.Contains(summary, "strays")
}

func TestFindings(t *testing.T) {
	podman, rigid := container{Name: "plain", CPUs: "0-15"}, container{Name: "plain", CPUs: "0-15", Rigid: true}
	kata := container{Pod: "vm", CPUs: "0-15", Handler: "kata"}
	for name, c := range map[string]struct {
		containers []container
		want       string
	}{
		"a holder beside its sidecar and sandbox": {
			[]container{holder, {Pod: "a", Name: "side", CPUs: poolstest.Housekeeping}, {Pod: "a", CPUs: poolstest.Housekeeping}}, "ns/a/app holds 2,10"},
		"a container that bypassed the shim": {[]container{{Pod: "b", Name: "c", CPUs: "0-15"}}, "ns/b/c intrudes on 2-3,5-7,10-11,13-15 unconfined"},
		"a sandbox that bypassed it":         {[]container{{Pod: "b", CPUs: "0-15"}}, "ns/b intrudes on 2-3,5-7,10-11,13-15 unconfined"},
		"a Podman container":                 {[]container{podman}, ""},
		"one that will not move":             {[]container{rigid}, "container " + rigid.ID()[:12] + " intrudes on 2-3,5-7,10-11,13-15 unconfined"},
		"a Kata pod":                         {[]container{kata}, ""},
		"a Kata pod that asks for a core":    {[]container{kata, {Pod: "vm", Name: "app", Devices: core2, Handler: "kata"}}, "ns/vm/app holds 2,10; ns/vm/app strays to 0,4,8,12"},
		"a holder of an unknown handler":     {[]container{{Pod: "a", Name: "app", CPUs: "2,10", Devices: core2, Handler: "gone"}}, "ns/a/app holds 2,10"},
		"a holder on housekeeping":           {[]container{{Pod: "a", Name: "app", CPUs: "0,4", Devices: core2}}, "ns/a/app holds 2,10; ns/a/app strays to 0,4"},
		"a holder between restarts":          {[]container{{Pod: "a", Name: "app", Devices: core2}, {Pod: "a", CPUs: "0,4"}}, "ns/a/app holds 2,10"},
		"a marker through hostPath":          {[]container{holder, {Pod: "b", Name: "c", CPUs: "2,10"}}, "ns/a/app holds 2,10; ns/b/c intrudes on 2,10"},
		"a holder with a core too many":      {[]container{{Pod: "a", Name: "app", CPUs: "2-3,10", Devices: core2}}, "ns/a/app holds 2,10; ns/a/app intrudes on 3"},
		"a running init container":           {[]container{{Pod: "a", Name: "init", CPUs: "2,10", Devices: core2, Init: true}}, ""},
		"init and app container both ask":    {[]container{{Pod: "a", Name: "init", Devices: core2, Init: true}, holder}, "ns/a/app holds 2,10; ns/a/init warned"},
	} {
		for _, v1 := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/v1=%t", name, v1), func(t *testing.T) {
				node := agenttest.New(t)
				node.CgroupV1 = v1
				node.Run(c.containers...)
				auditor := audit.New(node.Root, node.Config)
				if first := summary(t, auditor); accuses(first) || strings.Contains(first, "doubt") != accuses(c.want) {
					t.Errorf("the first audit found %q", first)
				}
				if got := summary(t, auditor); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		}
	}
}

func TestOnlyAHoldersPodLosesItsCPULimit(t *testing.T) {
	for v1, file := range map[bool]string{false: "/sys/fs/cgroup/kubepods.slice/pod-%s.slice/cpu.max", true: "/sys/fs/cgroup/cpu/kubepods.slice/pod-%s.slice/cpu.cfs_quota_us"} {
		node := agenttest.New(t)
		node.CgroupV1 = v1
		limited := holder
		limited.PodQuota = 200000
		node.Run(limited, container{Pod: "b", Name: "c", CPUs: poolstest.Housekeeping, PodQuota: 50000})
		auditor := audit.New(node.Root, node.Config)
		if got := summary(t, auditor) + "; " + summary(t, auditor); got != "ns/a/app holds 2,10; ns/a/app holds 2,10" {
			t.Errorf("found %q", got)
		}
		if a, b := node.Read(fmt.Sprintf(file, "a")), node.Read(fmt.Sprintf(file, "b")); a != "max" && a != "-1" || !strings.HasPrefix(b, "50000") {
			t.Errorf("the holder's pod has the quota %q, and the other %q", a, b)
		}
		// systemd would otherwise write the limit back at its next reload.
		if got := node.Read(agenttest.Systemctl + ".log"); got != "set-property --runtime -- pod-a.slice CPUQuota=" {
			t.Errorf("systemd was told %q", got)
		}
		node.Remove(agenttest.Systemctl)
		node.Run(limited)
		if got := summary(t, auditor); got != "ns/a/app holds 2,10; ns/a/app throttled at 2000m" {
			t.Errorf("where systemd cannot be told: %q", got)
		}
	}
}

func TestAForceDeletedPodIntrudesOnlyOnceItsCoreIsGivenAgain(t *testing.T) {
	node := agenttest.New(t)
	auditor := audit.New(node.Root, node.Config)
	node.Run(holder)
	summary(t, auditor)
	dying := container{Pod: "a", Name: "app", CPUs: "2,10"}
	node.Run(dying)
	if got := summary(t, auditor); got != "" {
		t.Errorf("with the core free: %q", got)
	}
	node.Run(dying, container{Pod: "b", Name: "app", CPUs: "2,10", Devices: core2})
	summary(t, auditor)
	if got := summary(t, auditor); got != "ns/b/app holds 2,10; ns/a/app intrudes on 2,10" {
		t.Errorf("with the core given again: %q", got)
	}
}

func TestACheckpointOfAnotherFormatAccusesNoInitContainer(t *testing.T) {
	node := agenttest.New(t)
	node.Run(container{Pod: "a", Name: "init", CPUs: "2,10", Devices: core2, Init: true})
	node.Write(config.Checkpoint, `{"Data":{"PodDeviceEntries":[{"DeviceIDs":["cpus-2_10"]}]}}`)
	if got := summary(t, audit.New(node.Root, node.Config)); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestHoldersAreKeptWhileKubeletIsAway(t *testing.T) {
	node := agenttest.New(t)
	node.Run(holder)
	auditor := audit.New(node.Root, node.Config)
	summary(t, auditor)
	node.Remove("/var/lib/kubelet/pod-resources")
	if found, err := auditor.Run(t.Context()); err == nil || len(found.Holders) != 1 {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestAnEngineThatDoesNotAnswerHidesNoUnconfinedContainer(t *testing.T) {
	node := agenttest.New(t)
	stray := container{Pod: "b", Name: "c", CPUs: "0-15"}
	node.Run(holder, stray)
	node.Remove("/cri.sock")
	auditor := audit.New(node.Root, node.Config)
	_, firstErr := auditor.Run(t.Context())
	found, err := auditor.Run(t.Context())
	if firstErr == nil || err == nil || len(found.Intruders) != 1 || found.Intruders[0].ID != stray.ID()[:12] {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestAContainerThatIsStillBeingCreatedIsNoIntruder(t *testing.T) {
	node := agenttest.New(t)
	node.Run(container{Pod: "b", Name: "c", CPUs: "0-15"})
	for name, suspect := range map[string]bool{"runc:[1:CHILD]": false, "runc:[2:INIT]": false, "crun": false, "runcible": true} {
		node.Write("/proc/42/comm", name)
		if got := summary(t, audit.New(node.Root, node.Config)); (got == "doubt") != suspect {
			t.Errorf("with the process %s: %q", name, got)
		}
	}
}
