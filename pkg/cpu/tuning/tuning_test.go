package tuning_test

import (
	"context"
	"maps"
	"strings"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/base/cpulist"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/cpu/isolation"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/pools/poolstest"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/cpu/tuning"
	"pinion/pkg/cpu/tuning/knob"
	"pinion/pkg/cpu/tuning/profile"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/feature"
)

const (
	swappiness, throttle = "/proc/sys/vm/swappiness", "/proc/sys/kernel/sched_rt_runtime_us"
	steering, osrelease  = "/proc/sys/net/core/rps_default_mask", "/proc/sys/kernel/osrelease"
	idle2, idle3         = "/sys/devices/system/cpu/cpu2/power/pm_qos_resume_latency_us", "/sys/devices/system/cpu/cpu3/power/pm_qos_resume_latency_us"
)

type node struct {
	*host.Host
	t *testing.T
}

func newNode(t *testing.T) *node {
	n := &node{host.New(t.Context(), t.TempDir(), &change.Log{}), t}
	n.write(map[string]string{swappiness: "60", throttle: "950000", steering: "0000", knob.HugePages: "[always] madvise never", idle2: "0", idle3: "0", osrelease: "6.12.9+deb13-amd64"})
	return n
}

func (n *node) write(files map[string]string) { topologytest.WriteFiles(n.t, n.Root, files) }

func (n *node) apply(check bool, more map[string]any) feature.Result {
	n.t.Helper()
	vars := map[string]any{"cpu_isolation_enabled": true}
	maps.Copy(vars, more)
	s := settingstest.Host(n.t, vars)
	n.Host = host.New(n.t.Context(), n.Root, &change.Log{Check: check})
	n.Exec = func(context.Context, host.Command) (string, error) { return "ActiveState=active", nil }
	iso := &isolation.Feature{Status: isolation.Status{Enabled: true, Running: true, Want: verify.Want{Plan: poolstest.Plan()}}}
	result, err := tuning.Feature{Isolation: iso}.Apply(feature.Pass{Host: n.Host, Settings: &s})
	if err != nil {
		n.t.Fatal(err)
	}
	return result
}

func (n *node) want(want string, paths ...string) {
	n.t.Helper()
	var got []string
	for _, path := range paths {
		got = append(got, n.Text(path))
	}
	if strings.Join(got, " ") != want {
		n.t.Errorf("%v are %q, want %s", paths, got, want)
	}
}

func (n *node) wantWarning(text string) {
	n.t.Helper()
	if got := strings.Join(n.Log.Warnings(), "\n"); !strings.Contains(got, text) {
		n.t.Errorf("no warning has %q:\n%s", text, got)
	}
}

func TestAProfileIsSetAndTakenBack(t *testing.T) {
	n, realtime := newNode(t), map[string]any{"cpu_tuning_profile": "realtime", "cpu_tuning_power": "performance"}
	if n.apply(true, realtime); !n.Log.Changed() {
		t.Error("check mode foresees no change")
	}
	n.want("60", swappiness)

	args := n.apply(false, realtime).KernelArgs.Args.String()
	n.want("10 -1 1111 never n/a", swappiness, throttle, steering, knob.HugePages, idle2)
	n.wantWarning("kernel.numa_balancing")
	if !strings.Contains(args, "rcutree.kthread_prio=11") || strings.Contains(args, "mce") {
		t.Errorf("the arguments are %s", args)
	}
	if n.apply(false, realtime); n.Log.Changed() {
		t.Errorf("a rerun changed %v", n.Log.Entries())
	}

	n.apply(false, map[string]any{"cpu_tuning_profile": "low-latency"})
	n.want("10 950000 0", swappiness, throttle, idle2)
	const inherited, own = "/sys/class/net/veth0/queues/rx-0/rps_cpus", "/sys/class/net/eth0/queues/rx-0/rps_cpus"
	n.write(map[string]string{inherited: "1111", own: "0001"})
	n.apply(false, nil)
	n.want("0000 0001", inherited, own)
	n.want("60 0000 always ", swappiness, steering, knob.HugePages, profile.Path)
}

func TestThrottlingStaysWhereAPollerCouldHangTheNode(t *testing.T) {
	n := newNode(t)
	n.write(map[string]string{osrelease: "6.1.0-28-rt-amd64"})
	n.apply(false, map[string]any{"cpu_tuning_profile": "realtime"})
	n.want("950000", throttle)
	n.wantWarning("safe from Linux 6.12")
}

func TestWhatOthersSetIsLeftToThem(t *testing.T) {
	n := newNode(t)
	n.write(map[string]string{
		"/etc/tuned/active_profile":               "site",
		"/etc/tuned/profiles/site/tuned.conf":     "[main]\ninclude=site\n[pages]\ntype=vm\ntransparent_hugepages=always",
		"/usr/lib/tuned/profiles/site/tuned.conf": "[sysctl]\n# kernel.sched_rt_runtime_us=1\nvm.swappiness = 30",
	})
	n.apply(false, map[string]any{"cpu_tuning_profile": "realtime", "additional_sysctl": []any{map[string]any{"name": "net.core.rps_default_mask", "value": "0"}}})
	n.want("60 [always] madvise never 0000 -1", swappiness, knob.HugePages, steering, throttle)
	n.wantWarning("tuned sets vm.swappiness")
}

func TestTheAgentSetsOnceInABootAndThenOnlyWatches(t *testing.T) {
	n := newNode(t)
	n.apply(false, map[string]any{"cpu_tuning_profile": "low-latency", "cpu_tuning_power": "held"})
	w, err := profile.Load(n.Root)
	if _, removeErr := n.Delete(knob.RecordDir); err != nil || removeErr != nil {
		t.Fatal(err, removeErr)
	}
	kernel := &knob.Kernel{Root: n.Root}
	for _, want := range []string{"10", "5"} {
		n.write(map[string]string{swappiness: "5"})
		outcome, err := w.Set(kernel, &change.Log{}, false)
		if n.want(want, swappiness); err != nil || (strings.Join(outcome.Differing, "") == "vm.swappiness is 5, not 10") != (want == "5") {
			t.Errorf("got %v, %v", outcome, err)
		}
	}
	for _, step := range []struct {
		held cpulist.Set
		want string
	}{{cpulist.Of(2), "n/a 0"}, {cpulist.Of(3), "0 n/a"}} {
		if _, err := w.Follow(kernel, &change.Log{}, step.held); err != nil {
			t.Fatal(err)
		}
		n.want(step.want, idle2, idle3)
	}
	n.apply(false, nil)
	n.want("0 0 5", idle2, idle3, swappiness)
}
