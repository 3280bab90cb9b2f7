package distro

import (
	"context"
	"errors"
	"slices"
	"testing"

	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func TestACloudImageOfRHEL10GetsItsModulesAndThePolicyForContainers(t *testing.T) {
	const release = "6.12.0-55.el10_0.x86_64"
	files := map[string]string{"/etc/os-release": "ID=rocky\nID_LIKE=rhel\nVERSION_ID=10.0\n", "/sys/fs/selinux/enforce": "1", "/usr/sbin/restorecon": "",
		"/proc/sys/kernel/osrelease": release, "/lib/modules/" + release + "/modules.dep": "kernel/fs/overlayfs/overlay.ko.xz:"}
	wanted := func() []string {
		h := hosttest.New(t, files)
		if problems := append(Read(h).Check(), CheckModules(h, Read(h))...); problems != nil {
			t.Error(problems)
		}
		return slices.DeleteFunc(Missing(h, settings.Defaults(), "containerd", Read(h)), func(name string) bool {
			return slices.Contains([]string{"iptables-nft", "iproute", "kmod", "haproxy"}, name)
		})
	}
	if got := wanted(); !slices.Equal(got, []string{"kernel-modules-extra-" + release, "container-selinux"}) {
		t.Errorf("it gets %q", got)
	}
	files["/lib/modules/"+release+"/modules.dep"] += "\nnet/br_netfilter.ko.xz:\nnet/xt_comment.ko.xz:\nnet/xt_conntrack.ko.xz:"
	files["/usr/share/selinux/packages/container.pp.bz2"] = ""
	if got := wanted(); len(got) > 0 {
		t.Errorf("once it has them, it gets %q", got)
	}
}

func TestOnlyAGlibcBefore234IsOld(t *testing.T) {
	for answer, want := range map[string]bool{"glibc 2.28\n": true, "glibc 2.31\n": true, "glibc 2.34\n": false, "glibc 2.41\n": false, "": false} {
		h := hosttest.New(t, nil)
		if h.Exec = func(context.Context, host.Command) (string, error) { return answer, nil }; OldLibc(h) != want {
			t.Errorf("%q: want %t", answer, want)
		}
	}
}

func TestOnlyAHeldLockIsWaitedFor(t *testing.T) {
	answers := []string{"E: Could not get lock /var/lib/apt/lists/lock. It is held by process 7", "E: Unable to locate package", "asked once too often"}
	h := hosttest.New(t, nil)
	h.Exec = func(context.Context, host.Command) (_ string, err error) {
		err, answers = errors.New(answers[0]), answers[1:]
		return "", err
	}
	if err := patiently(h, settings.Host{}, "apt-get"); err == nil || len(answers) != 1 {
		t.Errorf("got %v", err)
	}
}
