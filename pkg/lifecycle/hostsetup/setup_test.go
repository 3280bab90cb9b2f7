package hostsetup

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pinion/pkg/base/names"
	"pinion/pkg/host/hosttest"
	"pinion/pkg/kubernetes/engine"
	"pinion/pkg/kubernetes/kubelet"
	"pinion/pkg/lifecycle/facts"
)

// disk returns the host's files, less the kernel's own and Pinion's state.
func (b *bareHost) disk() map[string]string {
	all := hosttest.Files(b, b.call(true))
	maps.DeleteFunc(all, func(path, _ string) bool {
		return strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/")
	})
	return all
}

// wantInOrder checks that the last pass ran commands that start with these, among others.
func (b *bareHost) wantInOrder(commands ...string) {
	b.Helper()
	rest := b.ran
	for _, command := range commands {
		at := slices.IndexFunc(rest, func(line string) bool { return strings.HasPrefix(line, command) })
		if at < 0 {
			b.Fatalf("%q is missing, or out of its place in %q:\n%s", command, commands, strings.Join(b.ran, "\n"))
		}
		rest = rest[at+1:]
	}
}

func (b *bareHost) wantCheckModeToOnlyForesee() {
	b.Helper()
	before := hosttest.Files(b, b.call(true))
	if !b.pass(true).Changed || b.ran != nil {
		b.Errorf("check mode foresaw %d changes, and ran %q", len(b.log.Entries()), b.ran)
	}
	h := b.call(true)
	if diff := cmp.Diff(before, hosttest.Files(b, h)); diff != "" || h.Exists(names.StateDir) {
		b.Errorf("check mode left state, or changed:\n%s", diff)
	}
}

func (b *bareHost) wantSettled() (status facts.Status) {
	b.Helper()
	for _, check := range []bool{true, false} {
		if status = b.pass(check); status.Changed || b.ran != nil || status.Pending != nil || status.Held != nil || status.Reboot {
			b.Fatalf("a rerun, in check mode %t, changed %+v, ran %q and gave %+v", check, b.log.Entries(), b.ran, status)
		}
	}
	return status
}

func (b *bareHost) wantResetTo(bare map[string]string) {
	b.Helper()
	h := b.call(false)
	if left, err := Reset(h); err != nil || left != nil {
		b.Errorf("reset left %q, %v", left, err)
	}
	if b.settings.CPUIsolationEnabled {
		// The kernel has its arguments until a reboot, and their record stays for as long.
		if state := h.List(names.StateDir, "*"); len(state) != 1 || !strings.Contains(fmt.Sprint(b.log.Warnings()), "until the host is rebooted") {
			b.Errorf("reset left %q, and warned %q", state, b.log.Warnings())
		}
		b.Remove(names.StateDir + "/kernel-args.json")
		h.RemoveEmpty(names.StateDir)
	}
	if diff := cmp.Diff(bare, b.disk()); diff != "" || h.Exists(names.StateDir) || b.Read(ipForward) != "0" {
		b.Errorf("after a reset, forwarding is %s, Pinion's state is %q, and the disk differs:\n%s", b.Read(ipForward), h.List(names.StateDir, "*"), diff)
	}
	for unit := range b.enabled {
		if b.enabled[unit] || b.active[unit] {
			b.Errorf("%s outlasts the reset", unit)
		}
	}
}

func TestANewWorkerFromBareToReset(t *testing.T) {
	for _, name := range names.Engines {
		for _, isolated := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " isolated ", isolated), func(t *testing.T) {
				t.Parallel()
				b := newBareHost(t, map[string]any{
					"container_manager": name, "kube_network_plugin_multus": true,
					"cpu_isolation_enabled": isolated, "cpu_isolation_exclusive_cores": 1,
				})
				b.settings.ControlPlane = false
				bare, unit := b.disk(), engine.Named(name).Traits().Unit
				b.wantCheckModeToOnlyForesee()

				status := b.pass(false)
				b.wantInOrder("modprobe br_netfilter", "systemctl restart "+unit, "systemctl restart pinion-api-proxy",
					"systemctl enable kubelet", "systemctl restart pinion-multus.path")
				if status.Engine.Name != name || status.Joined || status.Reboot != isolated || b.Read(ipForward) != "1" {
					t.Fatalf("got %+v, with forwarding %s", status, b.Read(ipForward))
				}
				if b.Read(names.BinDir+"/kubelet") != "kubelet" || b.Read(names.BinDir+"/kubectl") != "" {
					t.Error("a worker has kubelet, and no kubectl")
				}
				if isolated {
					b.wantInOrder("systemctl enable kubelet", "systemctl restart pinion-agent", "systemctl restart pinion-multus.path")
					b.Boot()
					b.pass(false)
				}
				b.becomeNode()
				if err := kubelet.Started(b.call(false)); err != nil {
					t.Fatal(err)
				}

				status = b.wantSettled()
				want := map[bool]string{false: "0 off", true: "1 kernel: housekeeping 0,2-4,6-7, exclusive 1,5"}[isolated]
				if got := fmt.Sprint(status.Capacity[names.ExclusiveCores], " ", status.Summary["POOLS"]); got != want || !status.Joined {
					t.Errorf("got %q in %+v; want %q", got, status, want)
				}
				b.wantResetTo(bare)
			})
		}
	}
}

func TestAFirstControlPlaneStartsTheClusterOnceItIsIsolated(t *testing.T) {
	t.Parallel()
	b := newBareHost(t, map[string]any{"container_manager": names.DefaultEngine, "cpu_isolation_enabled": true, "cpu_isolation_exclusive_cores": 1})
	b.orders.Init = true
	bare := b.disk()
	b.wantCheckModeToOnlyForesee()
	if status := b.pass(false); !status.Reboot || status.Joined || b.active[kubelet.Unit] {
		t.Fatalf("before its reboot: %+v", status)
	}
	b.Boot()
	if status := b.pass(false); status.Reboot || !status.Joined {
		t.Fatalf("after its reboot: %+v", status)
	}
	b.wantInOrder("kubeadm init --config")
	b.wantSettled()
	b.wantResetTo(bare)
}

func TestTheRebootPolicyOfANewHost(t *testing.T) {
	t.Parallel()
	for policy, want := range map[string]string{
		"rolling": "true []",
		"never":   "false [reboot for CPU isolation (reboot the host, or run reboot.yml)]",
	} {
		b := newBareHost(t, map[string]any{
			"container_manager": names.DefaultEngine, "cpu_isolation_enabled": true, "cpu_isolation_exclusive_cores": 1, "cpu_isolation_reboot": policy,
		})
		status := b.pass(false)
		if got := fmt.Sprint(status.Reboot, status.Held); got != want || !strings.Contains(b.Options(), "nohz_full=1,5") {
			t.Errorf("%s: got %s and the entry %s; want %s", policy, got, b.Options(), want)
		}
	}
}

func TestAnAdoptedHostGetsOnlyTheFeatures(t *testing.T) {
	t.Parallel()
	b := newBareHost(t, map[string]any{"container_manager": names.DefaultEngine})
	b.becomeNode()
	if status := b.wantSettled(); !status.Adopted || b.Read(names.BinDir+"/kubelet") != "" || status.Summary["POOLS"] != "off" {
		t.Errorf("got %+v", status)
	}
}
