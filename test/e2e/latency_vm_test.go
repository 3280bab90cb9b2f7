//go:build vm

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pinion/pkg/base/names"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/latency"
	"pinion/test/labtest"
)

type latencyGuest struct {
	*isolationGuest
	n *pinningNode
	// untuned and tuned are the kernel's values without the realtime profile and with it.
	untuned, tuned map[string]string
}

// TestLatencyInGuest takes one node from agent mode to kubelet mode, strict NUMA and the real-time kernel, and back.
func TestLatencyInGuest(t *testing.T) {
	g := &latencyGuest{isolationGuest: &isolationGuest{Cluster: labtest.Fresh(t, "cp1", guestNode)}}
	g.bootID = g.currentBootID(t)
	g.SetHostVars(guestNode, labtest.Vars{"cpu_isolation_enabled": true, "cpu_isolation_exclusive_cpus": "2-N", "cpu_isolation_reboot": "rolling",
		"cpu_isolation_hugepages": map[string]any{"2M": map[string]int{"1": 16}}})
	g.play(t, 1)
	g.originalCmdline, g.originalGRUB, g.untuned = g.cmdline(t), g.grubFiles(t), g.values(t)
	g.n = newPinningNode(t, g.Cluster, guestNode)
	g.n.installProbe(t)
	for _, step := range []struct {
		name     string
		run      func(*testing.T)
		observes bool
	}{
		{"kubelet mode gives whole cores, and names siblings", g.kubeletMode, false},
		{"strict NUMA", g.strictNUMA, false},
		{"the real-time kernel boots with the realtime profile", g.realtime, false},
		{"a FIFO spinner leaves the node working", g.spinner, true},
		{"latency-test.yml finds a planted thread", g.latencyTest, true},
		{"the manual explains each difference from tuned", g.besideTuned, true},
		{"all of it is taken back", g.back, false},
	} {
		passed := t.Run(step.name, step.run)
		if g.n.kubectl(t, "delete", "pods", "--all"); !passed && !step.observes {
			return
		}
	}
}

// values reads every sysctl that can be set, and the files of /sys that tuned or a profile might.
func (g *latencyGuest) values(t *testing.T) map[string]string {
	const script = `cd /sys; find /proc/sys/kernel /proc/sys/vm /proc/sys/net/core /proc/sys/net/ipv4 kernel/mm/transparent_hugepage kernel/mm/ksm/run \
  bus/workqueue/devices/writeback/cpumask devices/system/machinecheck/machinecheck2/ignore_ce devices/system/cpu/cpu2/power/pm_qos_resume_latency_us \
  -maxdepth 1 -type f -perm -600 ! -name ns_last_pid ! -name tainted ! -name tcp_fastopen_key ! -name perf_event_max_sample_rate 2>/dev/null | xargs grep -H '' 2>/dev/null; true`
	values := map[string]string{}
	for line := range strings.Lines(g.SSH(t, guestNode, script)) {
		path, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		values[filepath.Base(path)+" ("+path+")"] = value
	}
	return values
}

func differing(a, b map[string]string) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(a)) {
		if value, has := b[key]; has && value != a[key] {
			lines = append(lines, fmt.Sprintf("%s: %s, %s", key, a[key], value))
		}
	}
	return lines
}

func (g *latencyGuest) kubeletMode(t *testing.T) {
	n := g.n
	g.SetHostVars(guestNode, labtest.Vars{"cpu_pinning_mode": "kubelet"})
	g.play(t, 0)
	g.wantNode(t, guestNode, "label=kernel exclusive=0 shared=false cpu=6 hugepages=32Mi")
	n.apply(t, pinningPod("du", n.spec(n.guaranteed("core", "2"), n.guaranteed("a", "1"), n.guaranteed("b", "1"), n.guaranteed("sidecar", "100m"))))
	if cpus := n.firstAct(t, "du", "core", 2).String(); !slices.Contains([]string{"2-3", "4-5", "6-7"}, cpus) {
		t.Errorf("%s is no core", cpus)
	}
	n.wantFirstAct(t, "du", "sidecar", n.housekeeping)
	g.wantEqual(t, "the quotas", n.quotas(t, "du"), "max max")
	n.wantOnlyHolders(t, 3)
	n.waitForReport(t, "a shared core and a stranded CPU", func(r *agentreport.Report, _ corev1.Node) bool { return len(r.SharedCores()) == 1 && r.Stranded == 1 })
	n.kubectl(t, "delete", "pod", "du")

	n.apply(t, pinningPod("wide", n.spec(n.guaranteed("c", "6"))))
	n.waitForReport(t, "a split pod", func(r *agentreport.Report, _ corev1.Node) bool { return len(r.Split) == 1 && r.Split[0].Pod == "wide" })
	g.Run(t, labtest.Binary(t, "pinion"), "status", guestNode).RequireText(t, "/wide is split across NUMA nodes: cpu on 0-1")
}

func (g *latencyGuest) strictNUMA(t *testing.T) {
	n := g.n
	g.SetHostVars(guestNode, labtest.Vars{"cpu_pinning_strict_numa": true, "system_memory_reserved": "200Mi"})
	g.play(t, 0)
	g.wantOnOneNode(t)
	for cpu, reason := range map[string]string{"1": "SMTAlignmentError", "4": "TopologyAffinityError"} {
		n.apply(t, pinningPod("cpu-"+cpu, n.spec(n.guaranteed("c", cpu))))
		n.kubectl(t, "wait", "pod/cpu-"+cpu, "--for=jsonpath={.status.reason}="+reason, "--timeout="+guestPatience.String())
	}
}

// wantOnOneNode starts a pod whose hugepages only NUMA node 1 has, though node 0 has a free core.
func (g *latencyGuest) wantOnOneNode(t *testing.T) {
	n := g.n
	const script = pinningProbe + ` hugepage; awk '/^(Cpus|Mems)_allowed_list/ {print $2}' /proc/self/status; trap exit TERM; sleep 1d & wait`
	n.apply(t, pinningPod("numa", n.withProbe(n.guaranteed("c", "2", "hugepages-2Mi", "2Mi"), script)))
	got := n.log(t, "numa", "c", 3)
	if t.Log(got); !strings.Contains(got, " N1=1 ") || !strings.HasSuffix(got, "\n4-5\n1") && !strings.HasSuffix(got, "\n6-7\n1") {
		t.Error("want a hugepage, a core and the memory of node 1")
	}
}

func (g *latencyGuest) realtime(t *testing.T) {
	const totals = "grep -h MemTotal /sys/devices/system/node/node*/meminfo | xargs"
	before := g.SSH(t, guestNode, totals)
	g.SetHostVars(guestNode, labtest.Vars{"cpu_tuning_profile": "realtime", "cpu_tuning_realtime_kernel": true, "cpu_tuning_power": "held"})
	t.Log(warningsOf(g.play(t, 1).Output))
	// kubernetes 131253: kubelet has started although the totals are others.
	if after := g.SSH(t, guestNode, totals); after == before {
		t.Errorf("the other kernel has the same totals: %s", after)
	}
	labtest.Result{Output: g.SSH(t, guestNode, `uname -v; cat /proc/cmdline; echo default$(grep 'set default="gnulinux' /boot/grub/grub.cfg | grep -o -e -rt-amd64)
		for thread in ksoftirqd/2 ktimers/2 rcuc/2; do ps -o comm=,cls=,rtprio= -p $(pgrep -x $thread) | xargs; done`)}.RequireText(t,
		"PREEMPT_RT", "skew_tick=1", "panic=", "default-rt-amd64", "ksoftirqd/2 FF 11", "ktimers/2 FF 11")
	g.tuned = g.values(t)

	awake := func(want string) {
		labtest.Eventually(t, guestPatience, want+" CPUs to be awake", func() error {
			if got := g.SSH(t, guestNode, "cat /sys/devices/system/cpu/cpu*/power/pm_qos_resume_latency_us | grep -c n/a; true"); got != want {
				return fmt.Errorf("%s are", got)
			}
			return nil
		})
	}
	g.wantOnOneNode(t)
	awake("2")
	g.n.kubectl(t, "delete", "pod", "numa")
	awake("0")

	g.SSH(t, guestNode, "sysctl vm.swappiness=33")
	g.n.waitForReport(t, "the agent to notice", func(r *agentreport.Report, _ corev1.Node) bool {
		return r.Fault(agentreport.CheckTuning) == "vm.swappiness is 33, not 10"
	})
	g.SSH(t, guestNode, "sysctl vm.swappiness=10")
	g.play(t, 0).RequireUnchanged(t)
}

func warningsOf(output string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return !strings.Contains(line, "tuning profile") }), "\n")
}

func (g *latencyGuest) spinner(t *testing.T) {
	n := g.n
	g.wantEqual(t, "throttling", g.SSH(t, guestNode, "sysctl -n kernel.sched_rt_runtime_us"), "-1")
	container := n.guaranteed("c", "2")
	container["command"] = []string{"sh", "-c", `trap exit TERM; sh -c 'while :; do :; done' spinner & awk '/^Cpus_allowed_list/ {print $2}' /proc/self/status; wait`}
	n.apply(t, pinningPod("spinner", n.spec(container)))
	cpu := n.firstAct(t, "spinner", "c", 2).First()
	g.SSH(t, guestNode, fmt.Sprintf(`pid=$(pgrep -nf 'done spinne[r]$'); taskset -cp %d $pid && chrt --fifo -p 10 $pid`, cpu))
	// Each of these waits for a worker on every CPU.
	g.SSH(t, guestNode, "timeout 120 sh -ec 'for i in 1 2 3; do echo 1 >/proc/sys/vm/stat_refresh; echo 1 >/proc/sys/vm/compact_memory; sleep 5; done'")
	n.apply(t, pinningPod("next", n.spec(n.guaranteed("c", "2"))))
	n.firstAct(t, "next", "c", 2)
	labtest.Result{Output: g.SSH(t, guestNode, `ps -o cls=,state= -p $(pgrep -nf 'done spinne[r]$') | xargs`)}.RequireText(t, "FF R")
}

func (g *latencyGuest) latencyTest(t *testing.T) {
	// Two cores stay free, one on each NUMA node.
	g.n.apply(t, pinningPod("busy", g.n.spec(g.n.guaranteed("c", "2", "hugepages-2Mi", "2Mi"))))
	busy := g.n.firstAct(t, "busy", "c", 2)
	g.n.wantOnlyHolders(t, 1)
	// An emulator's delays are no latencies, so the limit is far above them.
	g.SetHostVars(guestNode, labtest.Vars{"latency_duration": "10s", "latency_max_us": 2500000})
	quiet := g.MustPlaybook(t, "latency-test.yml")
	quiet.RequireText(t, "CPU 2: oslat", "interrupts: ", "Saved as")
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(g.Kubeconfig), "latency", guestNode+"-*"))
	if len(files) != 2 {
		t.Fatalf("it wrote %v", files)
	}
	var result latency.Result
	text, err := os.ReadFile(files[0])
	labtest.Must(t, err)
	labtest.Must(t, json.Unmarshal(text, &result))
	for _, c := range result.CPUs {
		if t.Log(c); busy.Contains(c.CPU) || len(result.CPUs) != 4 || c.Tools["oslat"].Max == 0 || len(c.Tools["cyclictest"].Histogram) == 0 {
			t.Errorf("CPU %d of %d is a pod's, or has no measurement", c.CPU, len(result.CPUs))
		}
	}

	// The kernel's own share for ordinary threads does not help cyclictest, which this outranks.
	g.SSH(t, guestNode, `cp /bin/bash /tmp/planted; systemd-run --unit=planted --slice=planted.slice taskset -c 2 chrt --fifo 99 /tmp/planted -c \
		'while sleep 1; do end=$((SECONDS+5)); while [ $SECONDS -lt $end ]; do :; done; done'`)
	defer g.SSH(t, guestNode, "systemctl stop planted")
	planted := g.Playbook(t, "latency-test.yml")
	if planted.RequireText(t, "latency_max_us: the worst case is above 2500000 us on the CPUs 2", "planted x"); planted.Status == 0 {
		t.Error("the playbook passed")
	}
	g.n.wantOnlyHolders(t, 1)
}

// besideTuned gives the same boot to each of tuned's profiles in turn. Their kernel arguments are read, and not written.
func (g *latencyGuest) besideTuned(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(labtest.Root(t), "docs/latency.md"))
	labtest.Must(t, err)
	_, explained, _ := strings.Cut(string(manual), "## Beside tuned")
	args := g.cmdline(t)
	g.SetHostVars(guestNode, labtest.Vars{"cpu_tuning_profile": nil, "cpu_tuning_power": nil, "cpu_isolation_reboot": "new"})
	g.play(t, 0)
	g.SetHostVars(guestNode, labtest.Vars{"cpu_isolation_reboot": "rolling"})
	restored := g.values(t)
	changed := differing(g.tuned, restored)
	t.Logf("with the profile, and without:\n%s", strings.Join(changed, "\n"))
	for _, line := range changed {
		if key, _, _ := strings.Cut(line, ": "); g.untuned[key] != restored[key] && !strings.Contains(key, "transparent_hugepage") {
			t.Errorf("%s was %s before the profile", line, g.untuned[key])
		}
	}
	g.wantEqual(t, "ksoftirqd", g.SSH(t, guestNode, "ps -o cls= -p $(pgrep -x ksoftirqd/2) | xargs"), "TS")

	g.SSH(t, guestNode, "mkdir -p /etc/tuned; echo manual >/etc/tuned/profile_mode; "+hostInstall+"-o Dpkg::Options::=--force-confold tuned")
	defer g.SSH(t, guestNode, "tuned-adm off; systemctl disable --now tuned; rm -f /etc/tuned/bootcmdline /etc/grub.d/00_tuned")
	for _, name := range []string{"realtime", "cpu-partitioning"} {
		theirs := g.SSH(t, guestNode, fmt.Sprintf(`set -e; mkdir -p /etc/tuned/profiles/only-%[1]s; echo isolated_cores=2-7 >/etc/tuned/%[1]s-variables.conf
printf '[main]\ninclude=%[1]s\n[bootloader]\nenabled=false\n[scheduler]\nenabled=false\n' >/etc/tuned/profiles/only-%[1]s/tuned.conf
tuned-adm off; tuned-adm profile only-%[1]s
cd /usr/lib/tuned/profiles; sed -n 's/^cmdline[a-z_]*=+\?//p' %[1]s/tuned.conf network-latency/tuned.conf | sed 's/\${[a-z_]*}//g'`, name))
		differences := differing(g.tuned, g.values(t))
		for arg := range strings.FieldsSeq(theirs) {
			if !strings.Contains(args, " "+arg) {
				differences = append(differences, arg+" (an argument)")
			}
		}
		t.Logf("Pinion's realtime, and tuned's %s:\n%s", name, strings.Join(differences, "\n"))
		for _, line := range differences {
			if knob, _, _ := strings.Cut(line, " "); !strings.Contains(explained, knob) {
				t.Errorf("the manual does not explain %s", line)
			}
		}
		if len(differences) == 0 {
			t.Error("tuned's profile changed nothing")
		}
	}
}

func (g *latencyGuest) back(t *testing.T) {
	g.SetHostVars(guestNode, labtest.Vars{"cpu_pinning_mode": nil, "cpu_pinning_strict_numa": nil, "cpu_tuning_realtime_kernel": nil, "cpu_tuning_profile": nil, "cpu_tuning_power": nil})
	g.play(t, 1)
	g.wantEqual(t, "the command line", g.cmdline(t), g.originalCmdline)
	g.wantEqual(t, "GRUB's files", g.grubFiles(t), g.originalGRUB)
	g.wantEqual(t, "the real-time kernel's files", g.SSH(t, guestNode, "ls /boot | grep -e -rt-; true"), "")
	now := g.values(t)
	for _, line := range differing(g.untuned, now) {
		// Some values follow the memory that a boot finds. None that the profile had set may differ.
		if key, _, _ := strings.Cut(line, ": "); now[key] == g.tuned[key] {
			t.Errorf("not restored: %s", line)
		}
	}
	g.n.apply(t, pinningPod("agent", g.n.spec(g.n.container("c", names.ExclusiveCores, "1"))))
	g.n.firstAct(t, "agent", "c", 2)
	g.n.waitUntilOffered(t, 1)
}
