package distro

import (
	"context"
	"slices"
	"strings"
	"testing"

	"pinion/pkg/base/names"
	"pinion/pkg/config/settings"
	"pinion/pkg/host"
	"pinion/pkg/host/hosttest"
)

func TestEachFamilysPackages(t *testing.T) {
	for release, want := range map[string]string{
		"ID=debian\nVERSION_ID=\"13\"":                   "iptables haproxy docker.io docker-cli",
		"ID=ubuntu\nID_LIKE=debian":                      "iptables haproxy docker.io",
		"ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n": "iptables-nft haproxy docker-ce containerd.io docker-ce-cli",
		"ID=alpine": "",
	} {
		h := hosttest.New(t, map[string]string{"/etc/os-release": release, "/usr/sbin/ip": "", "/sbin/modprobe": ""})
		if got := strings.Join(Missing(h, settings.Defaults(), names.Docker, Read(h)), " "); got != want {
			t.Errorf("%q: got %q, want %q", release, got, want)
		}
	}
}

func TestOnlyThePackagesThatPinionBroughtAreRemoved(t *testing.T) {
	h := hosttest.New(t, map[string]string{"/etc/os-release": "ID=rhel"})
	have, erased := "bash", []string(nil)
	h.Exec = func(_ context.Context, c host.Command) (string, error) {
		if c.Argv[0] == "dnf" {
			have += " haproxy its-library"
		} else if c.Argv[1] == "--erase" {
			erased = c.Argv[2:]
		}
		return have, nil
	}
	if err := InstallPackages(h, settings.Defaults(), names.Docker, Read(h)); err != nil {
		t.Fatal(err)
	}
	if repo := h.Text("/etc/yum.repos.d/pinion-docker.repo"); !strings.Contains(repo, "gpgcheck=1") || !strings.Contains(repo, "https://download.docker.com/linux/rhel/") {
		t.Errorf("Docker's repository is:\n%s", repo)
	}
	have += " installed-later"
	if _, err := RemovePackages(h, Read(h), func(string) bool { return false }); err != nil || !slices.Equal(erased, []string{"haproxy", "its-library"}) {
		t.Errorf("erased %v (%v)", erased, err)
	}
}
