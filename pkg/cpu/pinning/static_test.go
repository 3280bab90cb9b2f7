package pinning_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/pinning"
	"pinion/pkg/cpu/pools"
	"pinion/pkg/cpu/shim"
	"pinion/pkg/kubernetes/kubelet"
)

const (
	cpuState, memoryState = "/var/lib/kubelet/cpu_manager_state", "/var/lib/kubelet/memory_manager_state"
	memoryAtBoot          = "/etc/tmpfiles.d/pinion-memory-manager.conf"
)

func (th *testHost) kubeletMode(more map[string]any) {
	vars := map[string]any{"cpu_isolation_enabled": true, "cpu_isolation_method": "cpuset", "cpu_isolation_exclusive_cpus": "2-3,5-7,10-11,13-15", "cpu_pinning_mode": "kubelet"}
	maps.Copy(vars, more)
	*th.s = settingstest.Host(th.t, vars)
}

func (th *testHost) expectKubelet(want string, keys ...string) {
	th.t.Helper()
	var values []any
	for _, key := range keys {
		values = append(values, kubelet.Find(th.Host).Config[key])
	}
	if got, _ := json.Marshal(values); string(got) != want {
		th.t.Errorf("kubelet's %v:\ngot  %s\nwant %s", keys, got, want)
	}
}

func TestSwitchingToKubeletModeAndBack(t *testing.T) {
	th := pinned(t)
	for _, c := range [][2]string{{config.ModeKubelet, `["static",null,"0-1,4,8-9,12"]`}, {config.ModeAgent, `[null,null,null]`}} {
		th.write(cpuState, "{}")
		th.s.CPUPinningMode = c[0]
		th.expectPending("to " + c[0] + " mode")
		status := th.apply(true)
		th.expectKubelet(c[1], "cpuManagerPolicy", "cpuManagerPolicyOptions", "reservedSystemCPUs")
		f, err := pools.Load(th.Path(pools.Path))
		if byKubelet := c[0] == config.ModeKubelet; err != nil || f.ByKubelet != byKubelet || f.PassThrough || !th.Exists(shim.Binary) ||
			th.Exists(cpuState) || slices.Contains(status.StaleResources, names.ExclusiveCores) != byKubelet {
			t.Errorf("%s mode: the pool file is %+v, %v, and the status %+v", c[0], f, err, status)
		}
		th.expectSettled()
	}
}

func TestANodeWithAStaticPolicyKeepsItsOptionsAndIsConfinedUnderADrain(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(*testHost)
		own     bool
	}{
		"adopted": {func(th *testHost) {
			th.write(kubeletConfig, "cpuManagerPolicy: static\ncpuManagerPolicyOptions: {full-pcpus-only: 'true'}\nreservedSystemCPUs: '0'")
		}, true},
		"the first release's": {func(th *testHost) {
			values := map[string]any{"cpuManagerPolicy": "static", "cpuManagerPolicyOptions": map[string]any{"full-pcpus-only": "true"}, "reservedSystemCPUs": "0,4,8,12"}
			stored := map[string]any{"layout": map[string]any{"mode": "kubelet", "pools": th.iso.Plan.String()}, "cpuManager": "static"}
			if _, err := kubelet.Overlay(th.Host, "pinning", values); err != nil || th.SaveState("pinning", stored) != nil {
				th.t.Fatal(err)
			}
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			th := newHost(t)
			c.prepare(th)
			th.kubeletMode(nil)
			if problems := (pinning.Feature{}).Check(th.pass()); problems != nil || pinning.Confines(th.Host, th.s) != 6 {
				t.Errorf("it is to be confined to %d CPUs, with the problems %v", pinning.Confines(th.Host, th.s), problems)
			}
			th.expectPending("full-pcpus-only=true")
			th.apply(true)
			th.expectKubelet(`["static",{"full-pcpus-only":"true"},"0-1,4,8-9,12"]`, "cpuManagerPolicy", "cpuManagerPolicyOptions", "reservedSystemCPUs")
			if th.expectSettled(); pinning.Confines(th.Host, th.s) != 0 || pinning.HasOwnStaticPolicy(th.Host, kubelet.Find(th.Host)) != c.own {
				t.Error("it is to be confined again, or the policy has changed hands")
			}
		})
	}
}

func TestAnAdoptedKubeletThatWouldDefeatTheModeIsRefused(t *testing.T) {
	for own, want := range map[string]string{
		"cpuManagerPolicyOptions: {strict-cpu-reservation: 'true'}":    "strict-cpu-reservation",
		"featureGates: {InPlacePodVerticalScalingExclusiveCPUs: true}": "InPlacePodVerticalScalingExclusiveCPUs",
		"cgroupsPerQOS: false":            "cgroupsPerQOS",
		"kubeReservedCgroup: /kube.slice": "kubeReservedCgroup",
	} {
		th := newHost(t)
		th.write(kubeletConfig, "cpuManagerPolicy: static\n"+own)
		th.kubeletMode(nil)
		if problems := (pinning.Feature{}).Check(th.pass()); len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v", own, problems)
		}
	}
}

func TestStrictNUMAReservesAllThatKubeletDoes(t *testing.T) {
	const reservation = `[{"limits":{"memory":"%dMi"},"numaNode":0},{"limits":{"memory":"%dMi"},"numaNode":1}]`
	th := newHost(t)
	th.write("/sys/devices/system/node/has_memory", "0-1")
	th.write(kubeletConfig, "kubeReserved: {cpu: 100m, memory: 257Mi}\nsystemReserved: {memory: 1Gi}")
	th.kubeletMode(map[string]any{"cpu_pinning_strict_numa": true})
	th.apply(true)
	th.expectKubelet(`["single-numa-node","pod","Static",{"full-pcpus-only":"true"},null,`+fmt.Sprintf(reservation, 691, 690)+"]",
		"topologyManagerPolicy", "topologyManagerScope", "memoryManagerPolicy", "cpuManagerPolicyOptions", "evictionHard", "reservedMemory")
	if th.expectSettled(); !strings.HasSuffix(th.Text(memoryAtBoot), "r! "+memoryState) {
		t.Errorf("a boot does %q", th.Text(memoryAtBoot))
	}

	th.write(memoryState, "{}")
	th.kubeletMode(nil)
	th.expectPending("strict NUMA")
	th.apply(true)
	th.expectKubelet(`["best-effort",null,null,null,{"cpu":"100m","memory":"257Mi"}]`, "topologyManagerPolicy", "memoryManagerPolicy", "cpuManagerPolicyOptions", "reservedMemory", "kubeReserved")
	if th.expectSettled(); th.Exists(memoryState) || th.Exists(memoryAtBoot) {
		t.Error("the memory manager's record, or its removal at boot, is left")
	}
}

func TestANewReservationWaitsForTheSameDrainAsItsSum(t *testing.T) {
	const own = "/etc/kubernetes/kubelet.conf.d/10-pinion.conf"
	th := newHost(t)
	th.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--config-dir=/etc/kubernetes/kubelet.conf.d")
	th.write(own, "maxPods: 110")
	th.kubeletMode(map[string]any{"cpu_pinning_strict_numa": true})
	th.apply(true)
	th.write(own, "systemReserved: {memory: 1Gi}")
	th.expectPending("1124Mi")
	th.expectKubelet(`[{"memory":"0"},{"memory.available":"100Mi"}]`, "systemReserved", "evictionHard")
	th.apply(true)
	th.expectKubelet(`[{"memory":"1Gi"}]`, "systemReserved")
}
