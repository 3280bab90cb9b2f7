package containerd

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"

	"pinion/pkg/host/hosttest"
)

func TestStrayContainersAreInTheirOwnCgroupsBeforeARestart(t *testing.T) {
	files := map[string]string{devicesHierarchy + "/pod.slice/kept.scope/devices.list": "c 1:3 rwm"}
	for pid, p := range map[int]struct {
		name             string
		parent           int
		freezer, devices string
	}{
		1:  {"systemd", 0, "/", "/init.scope"},
		2:  {"containerd-shim", 1, "/", "/system.slice/containerd.service"},
		10: {"strayed", 2, "/pod.slice/kept.scope", "/pod.slice"},
		11: {"lost-its-cgroup", 2, "/pod.slice/removed.scope", "/pod.slice"},
		12: {"at-the-root", 2, "/system.slice/mine.scope", "/"},
		20: {"in-place", 2, "/pod.slice/right.scope", "/pod.slice/right.scope"},
		21: {"inner-systemd", 2, "/pod.slice/nested.scope", "/pod.slice/nested.scope/init.scope"},
		22: {"not-containerds", 1, "/machine.slice/vm.scope", "/machine.slice"},
		23: {"zombie", 2, "/", "/"},
	} {
		dir := fmt.Sprint("/proc/", pid)
		files[dir+"/comm"] = p.name + "\n"
		files[dir+"/stat"] = fmt.Sprintf("%d (%s) S %d%s\n", pid, p.name, p.parent, strings.Repeat(" 0", 48))
		files[dir+"/cgroup"] = fmt.Sprintf("6:freezer:%s\n5:devices:%s\n", p.freezer, p.devices)
	}
	h := hosttest.New(t, files)
	want := hosttest.Files(t, h)
	if err := (Driver{}).BeforeRestart(hosttest.Again(h, true)); err != nil || !maps.Equal(want, hosttest.Files(t, h)) {
		t.Errorf("a check moved a process, or failed: %v", err)
	}
	for cgroup, pid := range map[string]string{"/pod.slice/kept.scope": "10", "/pod.slice/removed.scope": "11", "/system.slice/mine.scope": "12"} {
		want[devicesHierarchy+cgroup+"/cgroup.procs"] = pid
	}
	if err := (Driver{}).BeforeRestart(h); err != nil || !maps.Equal(want, hosttest.Files(t, h)) {
		t.Errorf("got %v (%v), want %v", hosttest.Files(t, h), err, want)
	}
}

func TestACgroupThatGoesUnderTheMoveIsNotTakenForTheContainersEnd(t *testing.T) {
	for name, c := range map[string]struct {
		// The first moves fail with this, as many as failures says.
		answer          error
		failures, moves int
		ends, refused   bool
	}{
		"removed before the write": {answer: syscall.ENODEV, failures: 1, moves: 2},
		"removed before the open":  {answer: syscall.ENOENT, failures: 1, moves: 2},
		"removed with its process": {answer: syscall.ENODEV, failures: 1, moves: 1, ends: true},
		"removed every time":       {answer: syscall.ENOENT, failures: 99, moves: 5, refused: true},
		"no such process":          {answer: syscall.ESRCH, failures: 1, moves: 1},
		"read-only":                {answer: syscall.EROFS, failures: 1, moves: 1, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			h := hosttest.New(t, map[string]string{"/proc/10/cgroup": "6:freezer:/pod.slice/own.scope\n5:devices:/pod.slice\n"})
			proc, err := procfs.NewFS(h.Path("/proc"))
			if err != nil {
				t.Fatal(err)
			}
			p, err := proc.Proc(10)
			if err != nil {
				t.Fatal(err)
			}
			moves := 0
			err = putBack(p, func(string) error {
				if moves++; moves > c.failures {
					return nil
				} else if c.ends {
					return errors.Join(c.answer, os.RemoveAll(h.Path("/proc/10")))
				}
				return c.answer
			})
			if moves != c.moves || (err != nil) != c.refused {
				t.Errorf("%d moves ended in %v; want %d, refused: %t", moves, err, c.moves, c.refused)
			}
		})
	}
}
