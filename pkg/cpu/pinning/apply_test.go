package pinning_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/base/names"
	"pinion/pkg/base/shimlink"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/cmk"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/cpu/pinning"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubelet"
)

const startAgent = "enable pinion-agent, restart pinion-agent"

func pinned(t *testing.T) *testHost {
	th := newHost(t)
	th.apply(true)
	return th
}

func TestAJoinedNodeIsEnabledUnderADrain(t *testing.T) {
	th := newHost(t)
	if status := th.expectPending("start agent mode"); status.Capacity != nil || status.Labels != nil {
		t.Errorf("before the drain: %+v", status)
	}
	before := th.files()
	if _, err := th.try(true, true); err != nil || !th.Log.Changed() || th.ran != nil || !cmp.Equal(before, th.files()) {
		t.Errorf("check mode: %v, ran %q", err, th.ran)
	}
	th.apply(true)
	th.expectRan("stop kubelet, restart containerd, " + startAgent)
	status := th.expectSettled()
	if got := fmt.Sprint(status.Capacity, status.Labels); got != "map[pinion.io/exclusive-cores:5 pinion.io/shared-pool:256] map[pinion.io/cpu-isolation:cpuset]" {
		t.Errorf("status is %s", got)
	}
	if markers := th.List(pools.MarkerDir, "*"); len(markers) != 6 {
		t.Errorf("markers are %q", markers)
	}
	if unit := th.Text(names.UnitDir + "/pinion-agent.service"); !strings.Contains(unit, "CPUAffinity=0,4,8,12\n") || !strings.Contains(unit, "Before=kubelet.service") {
		t.Errorf("the unit is:\n%s", unit)
	}
}

func TestAHostWithoutIsolationIsLeftAlone(t *testing.T) {
	th := newHost(t)
	th.iso = isolation.Status{}
	if status := th.expectSettled(); slices.Contains(status.StaleResources, config.CMKResource) || slices.Contains(status.StaleTaints, "cmk") {
		t.Errorf("it would strip a real CMK: %+v", status)
	}
}

func TestWhatNeedsADrainAndWhatDoesNot(t *testing.T) {
	for reason, alter := range map[string]func(*testHost){
		"to agent mode with housekeeping 0,2,4": func(th *testHost) {
			plan := &th.iso.Plan
			plan.Housekeeping, plan.Exclusive = append(plan.Housekeeping, plan.Exclusive[0]).Sorted(), plan.Exclusive[1:]
		},
		"under CMK's names":                func(th *testHost) { th.s.CPUPinningCMKCompat = true },
		"to kubelet mode":                  func(th *testHost) { th.s.CPUPinningMode = config.ModeKubelet },
		"handler runc runs runc":           func(th *testHost) { th.write(containerdConfig, "version = 2") },
		"docker's handler runc":            func(th *testHost) { th.e = engine.Planned(names.Docker) },
		"turn kubelet's static CPU policy": func(th *testHost) { th.write(kubeletConfig, "cpuManagerPolicy: static") },
	} {
		t.Run(reason, func(t *testing.T) {
			th := pinned(t)
			alter(th)
			if status := th.expectPending(reason); status.Capacity[names.ExclusiveCores] != 5 {
				t.Errorf("the old pools must stay in force: %+v", status)
			}
			th.apply(true)
			if !slices.Contains(th.ran, "stop kubelet") || th.ran[0] != "disable --now pinion-agent" {
				t.Errorf("ran %q", th.ran)
			}
			th.expectSettled()
		})
	}
	for want, alter := range map[string]func(*testHost){
		"":                     func(th *testHost) { th.s.CPUPinningLocalMemory = true; th.write("/cache/pinion-runtime", "a new shim") },
		"restart pinion-agent": func(th *testHost) { th.write("/cache/pinion-agent", "a new agent") },
		"disable --now pinion-agent, stop kubelet, pinion-agent -retract, restart containerd, " + startAgent: func(th *testHost) { th.s.CPUPinningMode = config.ModeNone },
	} {
		th := pinned(t)
		alter(th)
		if status := th.apply(false); status.Pending != nil || !th.Log.Changed() {
			t.Errorf("%q is pending, with %d changes", status.Pending, len(th.Log.Entries()))
		}
		th.expectRan(want)
		th.expectSettled()
	}
}

func TestAHostNamesTheResourcesThatItGivesToNobody(t *testing.T) {
	th := pinned(t)
	want := func(when string, status feature.Result, resources ...string) {
		if !slices.Equal(status.Unserved, resources) {
			t.Errorf("%s: got %q, want %q", when, status.Unserved, resources)
		}
	}
	want("with both pools", th.expectSettled(), config.CMKResource)
	plan := &th.iso.Plan
	plan.Shared, plan.Exclusive = slices.Concat(plan.Shared, plan.Exclusive).Sorted(), nil
	want("before the drain", th.apply(false))
	want("with a shared pool alone", th.apply(true), names.ExclusiveCores, config.CMKResource)
	th.iso = isolation.Status{}
	want("with isolation off", th.apply(false), names.ExclusiveCores, names.SharedPool)
}

func TestAPodThatBypassedTheShimCallsForADrain(t *testing.T) {
	th := pinned(t)
	th.write(config.ReportPath, `{"version":1,"intruders":[{"namespace":"a","pod":"b","unconfined":true}]}`)
	th.expectPending("a/b runs outside its pool")
}

func TestAPendingRebootKeepsTheOldPools(t *testing.T) {
	th := pinned(t)
	th.iso.Running, th.iso.Plan.Shared = false, nil
	if th.apply(true); th.Log.Changed() {
		t.Errorf("changed %+v", th.Log.Entries())
	}
	th.e = engine.Planned(names.Docker)
	status := th.apply(true)
	if !strings.Contains(th.Text("/etc/docker/daemon.json"), shimlink.Dir) || status.Capacity[names.SharedPool] == 0 {
		t.Errorf("a new engine must be held to the old pools: %+v", status)
	}
}

func TestAnInterruptedChangeIsMadeAgainInFull(t *testing.T) {
	th := newHost(t)
	th.failOn = "systemctl restart containerd.service"
	th.write(kubeletConfig, "healthzPort: 0")
	if _, err := th.try(false, true); err == nil {
		t.Fatal("the failure was swallowed")
	}
	th.expectRan("stop kubelet, start kubelet")
	th.failOn = ""
	th.expectPending("start agent mode")
	th.apply(true)
	th.expectSettled()
}

func TestDisablingLeavesNothing(t *testing.T) {
	for _, mode := range []string{config.ModeAgent, config.ModeKubelet, config.ModeNone} {
		t.Run(mode, func(t *testing.T) {
			th := newHost(t)
			th.write(cmk.Path, "Intel's own")
			before := th.files()
			th.s.CPUPinningMode, th.s.CPUPinningCMKCompat, th.s.CPUPinningTaint = mode, mode == config.ModeAgent, true
			taints := th.apply(true).Taints
			th.iso = isolation.Status{}
			if mode == config.ModeKubelet {
				th.expectPending("its own CPU policy")
			}
			status := th.apply(mode == config.ModeKubelet)
			if diff := cmp.Diff(before, th.files()); diff != "" || th.Exists(pools.MarkerDir) || th.Exists(shimlink.Dir) || th.enabled["pinion-agent.service"] {
				t.Errorf("left behind:\n%s", diff)
			}
			key, _, _ := strings.Cut(taints[0], "=")
			if !slices.Contains(th.ran, "pinion-agent -retract") || !slices.Contains(status.StaleTaints, key) || !slices.Contains(status.StaleAnnotations, agentreport.Annotation) {
				t.Errorf("ran %q, with status %+v", th.ran, status)
			}
			th.expectSettled()
		})
	}
}

func TestRemoveUndoesANodeThatNeverJoined(t *testing.T) {
	th := newHost(t)
	if _, err := th.Delete(names.KubeletKubeconfig); err != nil {
		t.Fatal(err)
	}
	th.write("/etc/kubernetes/kubelet.conf.d/10-pinion.conf", "")
	before := th.files()
	th.apply(true)
	th.expectRan("restart containerd, " + startAgent)
	if err := (pinning.Feature{}).Remove(th.Host); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, th.files()); diff != "" {
		t.Error(diff)
	}
}

func TestRemoveTakesTheResourcesOffAHostThatStaysANode(t *testing.T) {
	th := pinned(t)
	th.write(config.Checkpoint, `{"Data":{}}`)
	th.write(kubeletConfig, "healthzPort: 0")
	if err := (pinning.Feature{}).Remove(th.Host); err != nil || th.Exists(config.Checkpoint) || !slices.Contains(th.ran, "pinion-agent -retract") || !th.active[kubelet.Unit] {
		t.Errorf("got %v, and ran %q", err, th.ran)
	}
}

func TestKubeletsCheckpointGoesOnlyWhenItIsAllOurs(t *testing.T) {
	for resource, kept := range map[string]bool{names.ExclusiveCores: false, "intel.com/sriov": true} {
		th := pinned(t)
		th.write(config.Checkpoint, `{"Data":{"PodDeviceEntries":[{"ResourceName":"`+resource+`"}]}}`)
		th.iso = isolation.Status{}
		if th.apply(false); th.Exists(config.Checkpoint) != kept {
			t.Errorf("with %s, kept is %t", resource, !kept)
		}
	}
}

func TestTopologyManagerPolicy(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*testHost)
		want    any
	}{
		"unset":        {func(*testHost) {}, "best-effort"},
		"the variable": {func(th *testHost) { th.s.KubeletTopologyManagerPolicy = "none" }, "none"},
		"an extra argument": {func(th *testHost) {
			th.s.KubeletConfigExtraArgs = map[string]any{"topologyManagerPolicy": "restricted"}
		}, "restricted"},
		"an adopted node's own": {func(th *testHost) { th.write(kubeletConfig, "topologyManagerPolicy: single-numa-node") }, "single-numa-node"},
		"nine NUMA nodes": {func(th *testHost) {
			cores := topologytest.Server(9, 1, 1).Cores
			th.iso.Plan.Housekeeping, th.iso.Plan.Shared, th.iso.Plan.Exclusive = cores[:1], nil, cores[1:]
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			th := newHost(t)
			c.prepare(th)
			th.apply(true)
			th.expectSettled()
			if got := kubelet.Find(th.Host).Config["topologyManagerPolicy"]; got != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestTopologyManagerScopeReachesKubelet(t *testing.T) {
	th := newHost(t)
	*th.s = settingstest.Host(t, map[string]any{"cpu_isolation_enabled": true, "kubelet_topology_manager_scope": "pod"})
	th.apply(true)
	if got := kubelet.Find(th.Host).Config["topologyManagerScope"]; got != "pod" {
		t.Errorf("got %v", got)
	}
}

func TestADockerBesideTheEngineIsHookedToo(t *testing.T) {
	th := pinned(t)
	th.active["docker.service"] = true
	th.apply(false)
	th.expectRan("reload docker")
	th.expectSettled()
}

func TestAnotherPinnerIsRefusedUnlessMigrating(t *testing.T) {
	process := func(argv string) func(*testHost) {
		return func(th *testHost) { th.write("/proc/77/cmdline", strings.ReplaceAll(argv, " ", "\x00")+"\x00") }
	}
	for name, c := range map[string]struct {
		prepare func(*testHost)
		want    string
	}{
		"CMK's workload": {process("/opt/bin/cmk isolate --pool=exclusive testpmd"), "CMK (process 77) is pinning"},
		"CMK's daemon":   {process("/usr/bin/python3 /cmk/cmk.py reconcile --publish"), "CMK (process 77)"},
		"CPU-Pooler":     {process("/cpusetter --poolconfigs=/etc"), "CPU-Pooler"},
		"an NRI policy":  {process("/bin/nri-resource-policy-balloons"), "NRI"},
		"the static policy": {func(th *testHost) {
			th.write(kubeletConfig, "cpuManagerPolicy: static\ncpuManagerPolicyOptions: {a: b}")
		}, "static CPU policy is pinning"},
		"a word about CMK":   {process("less cmk isolate"), ""},
		"python with no job": {process("python3"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			th := newHost(t)
			c.prepare(th)
			problems := (pinning.Feature{}).Check(th.pass())
			if (problems == nil) != (c.want == "") || !strings.Contains(problems.Error(), c.want) || th.Log.Changed() {
				t.Errorf("got %v", problems)
			}
			*th.s = settingstest.Host(t, map[string]any{"cpu_isolation_enabled": true, "cpu_pinning_migrate": true})
			if problems := (pinning.Feature{}).Check(th.pass()); problems != nil {
				t.Errorf("when migrating: %v", problems)
			}
			th.apply(true)
			th.s.CPUPinningMigrate = false
			status := th.expectSettled()
			if live := kubelet.Find(th.Host).Config; live["cpuManagerPolicy"] == "static" || live["cpuManagerPolicyOptions"] != nil || !slices.Contains(status.StaleResources, config.CMKResource) {
				t.Errorf("after migrating: %v, %+v", live, status)
			}
		})
	}
}

func TestAFlagThatBeatsTheConfigIsRefusedEvenWhenMigrating(t *testing.T) {
	th := newHost(t)
	th.s.CPUPinningMigrate = true
	th.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--cpu-manager-policy=static")
	if problems := (pinning.Feature{}).Check(th.pass()); len(problems) != 1 || !strings.Contains(problems[0].Fix, "remove that flag") {
		t.Errorf("got %v", problems)
	}
}
