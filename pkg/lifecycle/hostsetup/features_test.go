package hostsetup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/base/kernelargs"
	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/cpu/agent"
	"pinion/pkg/cpu/agent/config"
	"pinion/pkg/cpu/agentreport"
	"pinion/pkg/cpu/isolation/isolationtest"
	"pinion/pkg/cpu/isolation/verify"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/host"
	"pinion/pkg/host/bootloader"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/feature"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/lifecycle/facts"
	"pinion/pkg/lifecycle/plan"
)

// What the node is like after a boot. Its cores are (0,4) (1,5) on NUMA node 0, and (2,6) (3,7) on node 1.
const (
	withOneCore  = "offers 1 of 1,5; reserved 2500m; workqueues dd"
	withTwoCores = "offers 2 of 1,3,5,7; reserved 4500m; workqueues 55"
	notIsolated  = "no agent; reserved 500m; workqueues ff"

	cpuManagerState = "/var/lib/kubelet/cpu_manager_state"
)

// isolatedNode takes a simulated host through the passes that the playbooks make.
type isolatedNode struct {
	isolationtest.Host
	settings settings.Host
	parked   bool
	// onCommand sees each command that changes the host, before it runs. With it, kubelet and the agent show as running.
	onCommand func(argv []string)
}

func newIsolatedNode(t *testing.T) *isolatedNode {
	n := &isolatedNode{Host: isolationtest.New(t, topologytest.Server(2, 2, 2)), settings: settings.Defaults()}
	n.settings.Name, n.settings.CPUIsolationEnabled, n.settings.CPUIsolationExclusiveCores = "w1", true, settings.CountOf(1)
	n.Write(map[string]string{"/etc/containerd/config.toml": "version = 2", "/cache/pinion-agent": "agent", "/cache/pinion-runtime": "shim", config.ReportPath: ""})
	return n
}

// copyFor returns the node with its disk as it is at this moment.
func (n *isolatedNode) copyFor(t *testing.T) *isolatedNode {
	twin := &isolatedNode{Host: isolationtest.Host{T: t, Root: t.TempDir()}, settings: n.settings}
	if err := os.CopyFS(twin.Root, os.DirFS(n.Root)); err != nil {
		t.Fatal(err)
	}
	return twin
}

func (n *isolatedNode) host() *host.Host {
	h := host.New(n.Context(), n.Root, &change.Log{})
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if n.onCommand == nil {
			return "", nil
		}
		if c.Argv[1] != "show" {
			n.onCommand(c.Argv)
		} else if unit := c.Argv[len(c.Argv)-1]; unit == kubelet.Unit || unit == "pinion-agent.service" {
			return "ActiveState=active\nUnitFileState=enabled", nil
		}
		return "", nil
	}
	return h
}

func (n *isolatedNode) pass(action string, drained bool) facts.Status {
	n.Helper()
	e := engine.Planned(names.Containerd)
	e.Endpoint = "unix://" + n.Root + "/cri.sock"
	setup := Setup{
		Host: n.host(), Settings: n.settings, Orders: plan.Orders{Action: action, Parked: n.parked}, Drained: drained,
		Binary: func(name string) (string, error) { return filepath.Join(n.Root, "cache", name), nil },
		status: facts.Status{Joined: true, Adopted: true, Engine: e},
	}
	if err := setup.applyFeatures(); err != nil {
		n.Fatal(err)
	}
	return setup.status
}

// play runs a playbook, and returns what it did to the node.
func (n *isolatedNode) play(action string) (did string) {
	n.Helper()
	status := n.pass(action, false)
	if len(status.Pending) > 0 || action != plan.Install {
		status, did = n.pass(action, true), "drained"
	}
	if status.Reboot || action == plan.Reboot {
		n.Boot()
		status, did = n.pass(action, true), did+" rebooted"
	}
	if status.Reboot {
		n.Fatalf("the node still needs a reboot: %+v", status)
	}
	if len(status.Held) > 0 {
		did += " held"
	}
	return strings.TrimSpace(did)
}

func (n *isolatedNode) wantPlay(action, want string) {
	n.Helper()
	if got := n.play(action); got != want {
		n.Fatalf("%s: the node was %q; want %q", action, got, want)
	}
}

// afterPowerCut boots the host as its disk is, starts the agent, and describes the node.
func (n *isolatedNode) afterPowerCut() string {
	n.Helper()
	n.Boot()
	reserved, _ := kubelet.Find(n.host()).Config["systemReserved"].(map[string]any)
	rest := fmt.Sprintf("; reserved %v; workqueues %s", reserved["cpu"], n.Read(verify.WorkqueueMask))
	if n.Read(config.Path) == "" {
		return "no agent" + rest
	}
	c, err := config.Load(filepath.Join(n.Root, config.Path))
	if err != nil {
		n.Fatal(err)
	}
	c.Kubeconfig = filepath.Join(n.Root, c.Kubeconfig)
	n.Remove(config.ReportPath)
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	ctx, stop := context.WithCancel(n.Context())
	defer stop()
	var first string
	// Its first report is what kubelet starts with. With no kubelet here, how the agent ends says nothing.
	_ = agent.New(ctx, n.Root, c).Run(ctx, func() {
		first = n.Read(config.ReportPath)
		stop()
	})
	r, err := agentreport.Parse(first)
	if err != nil {
		n.Fatal(err)
	}
	return fmt.Sprintf("offers %d of %s%s", r.Offered[names.ExclusiveCores], r.Plan.Exclusive.CPUs(), rest)
}

func (n *isolatedNode) wantAfterPowerCut(want string) {
	n.Helper()
	if got := n.afterPowerCut(); got != want {
		n.Fatalf("after a power cut: %s; want: %s", got, want)
	}
}

func TestANodeWorksAfterAnyReboot(t *testing.T) {
	base := newIsolatedNode(t)
	base.settings.CPUIsolationHugepages = map[string]settings.Count{"1G": {PerNode: map[int]int{0: 2}}}
	base.wantPlay(plan.Reboot, "drained rebooted")
	base.wantAfterPowerCut(withOneCore)
	step := func(name string, run func(*isolatedNode)) { t.Run(name, func(t *testing.T) { run(base.copyFor(t)) }) }
	twoCores := func(s *settings.Host) { s.CPUIsolationExclusiveCores = settings.CountOf(2) }

	for name, edit := range map[string]func(*settings.Host){
		"more cores":        twoCores,
		"other cores":       func(s *settings.Host) { s.CPUIsolationExclusiveCores = settings.Count{PerNode: map[int]int{1: 1}} },
		"a shared pool":     func(s *settings.Host) { s.CPUIsolationSharedCores = settings.CountOf(1) },
		"no load balancing": func(s *settings.Host) { s.CPUIsolationLoadBalancing = false },
		"the cpuset method": func(s *settings.Host) { s.CPUIsolationMethod = verify.MethodCpuset },
		"no hugepages":      func(s *settings.Host) { s.CPUIsolationHugepages = nil },
		"nosmt":             func(s *settings.Host) { s.CPUIsolationExtraKernelArgs = []string{"nosmt"} },
	} {
		step("a change that waits: "+name, func(n *isolatedNode) {
			entry := n.Options()
			edit(&n.settings)
			n.wantPlay(plan.Install, "held")
			n.wantAfterPowerCut(withOneCore)
			if n.Options() != entry || n.Pages("1G") != "2 0" {
				n.Errorf("the node booted %s, with the pages %s", n.Options(), n.Pages("1G"))
			}
		})
	}
	step("a drain for something else leaves it waiting", func(n *isolatedNode) {
		twoCores(&n.settings)
		n.wantPlay(plan.Upgrade, "drained held")
		n.wantAfterPowerCut(withOneCore)
	})
	step("a rolling reboot that has not reached the node", func(n *isolatedNode) {
		twoCores(&n.settings)
		n.settings.CPUIsolationReboot = "rolling"
		n.pass(plan.Install, false)
		n.wantAfterPowerCut(withOneCore)
		n.wantPlay(plan.Install, "drained rebooted")
		n.wantAfterPowerCut(withTwoCores)
		n.wantPlay(plan.Install, "")
	})
	step("the boot that ends a change needs no further pass", func(n *isolatedNode) {
		twoCores(&n.settings)
		n.pass(plan.Reboot, true)
		n.wantAfterPowerCut(withTwoCores)
	})
	step("an operator drains and reboots", func(n *isolatedNode) {
		twoCores(&n.settings)
		n.settings.CPUIsolationReboot, n.parked = "never", true
		n.wantPlay(plan.Install, "drained held")
		n.wantPlay(plan.Install, "held")
		n.wantAfterPowerCut(withTwoCores)
		n.parked = false
		n.wantPlay(plan.Install, "")
	})
	step("a change is taken back before its reboot", func(n *isolatedNode) {
		twoCores(&n.settings)
		n.pass(plan.Reboot, true)
		n.settings = base.settings
		n.wantPlay(plan.Install, "drained")
		n.wantAfterPowerCut(withOneCore)
	})
	step("arguments that an earlier release wrote ahead of the plan", func(n *isolatedNode) {
		ahead := kernelargs.Parse("isolcpus=managed_irq,1,3,5,7 nohz_full=1,3,5,7 rcu_nocbs=1,3,5,7 irqaffinity=0,2,4,6 systemd.cpu_affinity=0,2,4,6 hugepagesz=1G hugepages=0:2")
		if _, err := bootloader.Apply(n.host(), bootloader.Request{Owner: bootloader.OwnerIsolation, Args: ahead}); err != nil {
			n.Fatal(err)
		}
		n.Write(map[string]string{"/etc/tmpfiles.d/pinion-cpu-isolation.conf": "w- " + verify.WorkqueueMask + " - - - - 55"})
		twoCores(&n.settings)
		n.wantPlay(plan.Install, "held")
		n.wantAfterPowerCut(withOneCore)
	})
	step("isolation is turned off", func(n *isolatedNode) {
		n.settings.CPUIsolationEnabled = false
		n.wantPlay(plan.Install, "held")
		n.wantAfterPowerCut(notIsolated)
	})
	for _, method := range []string{verify.MethodKernel, verify.MethodCpuset} {
		step("a power cut while the pods are ended: "+method, func(n *isolatedNode) {
			n.settings.CPUIsolationMethod = method
			n.play(plan.Reboot)
			twoCores(&n.settings)
			var cut *isolatedNode
			n.onCommand = func(argv []string) {
				switch line := strings.Join(argv, " "); {
				case cut != nil:
				case line == "systemctl stop "+kubelet.Unit:
					cut = n.copyFor(n.T)
				case argv[1] == "disable":
					n.Errorf("%s came while the pods ran", line)
				}
			}
			if n.pass(plan.Reboot, true); cut == nil {
				n.Fatal("the pass did not stop kubelet")
			}
			cut.wantAfterPowerCut(withOneCore)
			if cut.pass(plan.Install, true).Held != nil {
				cut.wantAfterPowerCut(withTwoCores)
			}
			cut.wantPlay(plan.Install, "")
			cut.wantAfterPowerCut(withTwoCores)
		})
	}
	step("a power cut anywhere in the drained pass", func(n *isolatedNode) {
		twoCores(&n.settings)
		var cuts []*isolatedNode
		n.onCommand = func([]string) { cuts = append(cuts, n.copyFor(n.T)) }
		n.pass(plan.Reboot, true)
		if len(cuts) == 0 {
			n.Fatal("the pass ran no command")
		}
		for i, cut := range cuts {
			// The node is cordoned, so it may offer nothing. It may never offer cores that are not isolated.
			got := cut.afterPowerCut()
			if isolated := cut.Read("/sys/devices/system/cpu/nohz_full"); isolated != "1,5" || !strings.HasPrefix(got, "offers 0 ") && !strings.HasPrefix(got, "offers 1 of 1,5;") {
				n.Errorf("cut %d: %s, on a kernel that isolates %s", i, got, isolated)
			}
			// Any playbook resumes a node that Pinion has cordoned.
			cut.pass(plan.Install, true)
			cut.wantAfterPowerCut(withTwoCores)
		}
	})
}

// iommu is a feature that needs nothing but a kernel argument.
type iommu struct {
	feature.Feature
	args kernelargs.Line
}

func (f iommu) Apply(feature.Pass) (feature.Result, error) {
	return feature.Result{KernelArgs: &bootloader.Request{Owner: "iommu", Args: f.args}}, nil
}

func TestAnyFeatureCanAskForKernelArgumentsAndAReboot(t *testing.T) {
	n := newIsolatedNode(t)
	n.play(plan.Reboot)
	isolated := n.Options()
	pass := func(policy string, args ...string) string {
		n.settings.CPUIsolationReboot = policy
		setup := Setup{Host: n.host(), Settings: n.settings, status: facts.Status{Joined: true}}
		if err := errors.Join(setup.applyFeature(iommu{args: args}), setup.prepareBoot()); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(setup.status.Reboot, setup.status.Pending, setup.status.Held)
	}
	for policy, want := range map[string]string{
		"rolling": "true [reboot for iommu] []",
		"new":     "false [] [reboot for iommu (reboot the host, or run reboot.yml)]",
	} {
		if got := pass(policy, "iommu=pt"); got != want {
			t.Errorf("%s: got %s, want %s", policy, got, want)
		}
	}
	n.wantAfterPowerCut(withOneCore)
	n.wantPlay(plan.Install, "")
	if got := pass("rolling", "iommu=pt"); got != "false [] []" || !kernelargs.Parse(n.Options()).Has("iommu=pt") {
		t.Errorf("after the reboot: %s, with %s", got, n.Options())
	}
	if got := pass("rolling"); got != "true [reboot for iommu] []" || n.Options() != isolated {
		t.Errorf("after its removal: %s, with %s", got, n.Options())
	}
}

func TestIsolatingANodeInServiceWaitsWhole(t *testing.T) {
	n := newIsolatedNode(t)
	n.settings.CPUIsolationHugepages = map[string]settings.Count{"1G": settings.CountOf(2)}
	n.wantPlay(plan.Install, "held")
	n.wantAfterPowerCut(notIsolated)
	if n.Options() != "ro" {
		t.Errorf("the node booted %s", n.Options())
	}
}

// kubelet refuses to start on assignments that name other CPUs or hugepages than the machine has.
func TestKubeletForgetsItsAssignmentsOnlyInTheBootThatChangesTheMachine(t *testing.T) {
	n := newIsolatedNode(t)
	n.settings.CPUPinningMode = config.ModeKubelet
	assignments := map[string]string{cpuManagerState: `{"policyName":"static","defaultCpuSet":"0-7"}`}
	n.pass(plan.Reboot, true)
	n.Write(assignments)
	if n.Boot(); n.Read(cpuManagerState) != "" {
		t.Error("they outlived the change")
	}
	n.pass(plan.Reboot, true)
	n.Write(assignments)
	if n.Boot(); n.Read(cpuManagerState) == "" {
		t.Error("an ordinary boot lost them")
	}
	n.settings.CPUIsolationEnabled = false
	n.pass(plan.Install, false)
	if n.Boot(); n.Read(cpuManagerState) != "" {
		t.Error("they outlived the end of isolation")
	}
}

func TestADrainIsNarrowOnlyWhereNothingElseWaits(t *testing.T) {
	vfs := feature.Result{Pending: []string{"VFs"}, Only: &feature.Users{}}
	for name, c := range map[string]struct {
		other   feature.Result
		pending []string
	}{"": {}, "a feature's": {other: feature.Result{Pending: []string{"pools"}}}, "a program's": {pending: []string{"kubelet"}},
		"a held one": {other: feature.Result{Pending: []string{"hugepages"}, NeedsReboot: true}}} {
		n := Setup{Settings: settings.Defaults(), results: []feature.Result{c.other, vfs}, status: facts.Status{Joined: true, Pending: c.pending}}
		if err := n.prepareBoot(); err != nil {
			t.Fatal(err)
		}
		if n.narrowDrain(); (n.status.Only != nil) != (name == "") {
			t.Errorf("beside %q change: %+v", name, n.status)
		}
	}
}
