package rtkernel_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"pinion/pkg/base/change"
	"pinion/pkg/config/settings/settingstest"
	"pinion/pkg/cpu/topology/topologytest"
	"pinion/pkg/cpu/tuning/rtkernel"
	"pinion/pkg/host"
	"pinion/pkg/kubernetes/feature"
)

const ordinary, realtime = "5.14.0-503.el9.x86_64", "5.14.0-503.el9.x86_64+rt"

// server is of the RHEL family, whose package makes its kernel the default.
type server struct {
	t           *testing.T
	root, probe string
	boots       int
	ran         []string
}

func newServer(t *testing.T) *server {
	s := &server{t: t, root: t.TempDir()}
	s.write("/etc/os-release", "ID=rocky\nID_LIKE=rhel\nVERSION_ID=9.5")
	s.write("/proc/cmdline", "BOOT_IMAGE=/vmlinuz ro panic=5")
	s.install(ordinary)
	s.boot(ordinary)
	return s
}

func (s *server) write(path, text string) {
	topologytest.WriteFiles(s.t, s.root, map[string]string{path: text})
}

func (s *server) install(release string) {
	s.write("/boot/loader/entries/id-"+release+".conf", "version "+release+"\nlinux /vmlinuz\noptions ro panic=5")
	s.write("/boot/grub2/grubenv", "saved_entry=id-"+release)
}

func (s *server) boot(release string) {
	s.boots++
	s.write("/proc/sys/kernel/osrelease", release)
	s.write("/proc/sys/kernel/random/boot_id", fmt.Sprint(s.boots))
}

func (s *server) pass(wanted bool, window feature.Window) feature.Pass {
	h := host.New(s.t.Context(), s.root, &change.Log{})
	s.ran, h.Exec = nil, func(_ context.Context, c host.Command) (string, error) {
		switch line := strings.Join(c.Argv, " "); {
		case strings.Contains(line, "abstraction"):
			return s.probe, nil
		case strings.Contains(line, "--query"):
			return "kernel-core\nkernel-rt\nkernel-rt-core", nil
		case strings.HasSuffix(line, "install kernel-rt"):
			s.install(realtime)
			s.ran = append(s.ran, "install")
		case c.Argv[0] == "grub2-set-default":
			s.write("/boot/grub2/grubenv", "saved_entry="+c.Argv[1])
			fallthrough
		case c.Argv[0] == "grub2-reboot", c.Argv[0] == "grub2-editenv", c.Argv[0] == "rpm":
			s.ran = append(s.ran, strings.NewReplacer("id-"+realtime, "rt", "id-"+ordinary, "old").Replace(line))
		}
		return "", nil
	}
	settings := settingstest.Host(s.t, map[string]any{"cpu_isolation_enabled": true, "cpu_tuning_realtime_kernel": wanted})
	return feature.Pass{Host: h, Settings: &settings, Window: window}
}

func (s *server) want(wanted bool, window feature.Window, want string) {
	s.t.Helper()
	result, err := rtkernel.Feature{}.Apply(s.pass(wanted, window))
	if got := fmt.Sprintf("reboot %t: %s", result.NeedsReboot, strings.Join(s.ran, ", ")); got != want || err != nil {
		s.t.Fatalf("got  %s (%v)\nwant %s", got, err, want)
	}
}

const trial = "reboot true: install, grub2-set-default old, grub2-reboot rt"

func TestTheKernelIsTheDefaultOnlyOnceItHasBooted(t *testing.T) {
	s := newServer(t)
	s.want(true, feature.Busy, "reboot true: ")
	s.want(true, feature.Rebooting, trial)
	s.boot(realtime)
	s.want(true, feature.Rebooting, "reboot false: grub2-set-default rt")
	s.want(true, feature.Busy, "reboot false: ")
	s.want(false, feature.Busy, "reboot true: grub2-set-default old")
	s.boot(ordinary)
	s.want(false, feature.Busy, "reboot false: rpm --erase --allmatches kernel-rt kernel-rt-core")
	s.want(false, feature.Busy, "reboot false: ")
}

func TestAFailedTrialStopsTheRunOnce(t *testing.T) {
	s := newServer(t)
	s.want(true, feature.Rebooting, trial)
	s.boot(ordinary)
	if _, err := (rtkernel.Feature{}).Apply(s.pass(true, feature.Rebooting)); err == nil || !strings.Contains(err.Error(), "is back on "+ordinary) || s.ran != nil {
		t.Errorf("got %v, after %v", err, s.ran)
	}
	s.want(true, feature.Rebooting, trial)
	s.want(false, feature.Busy, "reboot false: grub2-editenv - unset next_entry, rpm --erase --allmatches kernel-rt kernel-rt-core")
}

func TestAnOperatorsOwnKernelIsLeftAlone(t *testing.T) {
	s := newServer(t)
	s.install(realtime)
	s.boot(realtime)
	s.want(true, feature.Rebooting, "reboot false: ")
	s.want(false, feature.Rebooting, "reboot false: ")
}

func TestAHostThatCannotTryAKernelOnceIsRefused(t *testing.T) {
	for probe, refused := range map[string]bool{"": false, "lvm": true} {
		s := newServer(t)
		s.probe = probe
		if problems := (rtkernel.Feature{}).Check(s.pass(true, feature.Busy)); (problems != nil) != refused || strings.Contains(problems.Error(), "again and again") != refused {
			t.Errorf("on %q: %v", probe, problems)
		}
	}
}

func TestATrialFallsBackOnTheKernelThatRuns(t *testing.T) {
	s := newServer(t)
	s.install("5.14.0-600.el9.x86_64")
	s.want(true, feature.Rebooting, "reboot true: grub2-set-default old, "+strings.TrimPrefix(trial, "reboot true: "))
}
