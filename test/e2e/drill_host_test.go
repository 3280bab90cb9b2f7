//go:build drills

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pinion/internal/lab/command"
	"pinion/internal/lab/fault"
	"pinion/pkg/host"
	"pinion/test/labtest"
)

// drillAwaitSetup waits, on the new worker, until its setup is under way.
const drillAwaitSetup = "until test -e /var/lib/pinion/origin.json; do sleep 0.05; done; "

// drillOutcome wants the run to have failed with all the phrases or, without any, to have succeeded.
func drillOutcome(t *testing.T, result labtest.Result, phrases ...string) string {
	t.Helper()
	if (result.Status == 0) != (len(phrases) == 0) {
		t.Errorf("the run ended with status %d:\n%s", result.Status, command.Tail(result.Output, 60))
	}
	result.RequireText(t, phrases...)
	if result.Status == 0 {
		return fmt.Sprintf("the run succeeded in %.0f s", result.Elapsed.Seconds())
	}
	return `the run failed with "` + strings.Join(phrases, `", "`) + `"`
}

// hostFaults are those that meet a new worker's setup and join.
func (d *drills) hostFaults() []drill {
	scale := func(t *testing.T) *labtest.Process { return d.StartPlaybook(t, drillScale[0], drillScale[1:]...) }
	server := func(f fault.Fault, phrases ...string) func(*testing.T) string {
		return func(t *testing.T) (saw string) {
			d.SetFault(t, f)
			defer d.ClearFaults(t)
			requests := d.Requests(t, func() { saw = drillOutcome(t, scale(t).Wait(t), phrases...) })
			if f.Mode != fault.Off && !strings.Contains(fmt.Sprint(requests), " "+string(f.Mode)+"}") {
				t.Error("no request met the fault")
			}
			return saw
		}
	}
	onHost := func(cause, lift string, phrases ...string) func(*testing.T) string {
		return func(t *testing.T) string {
			d.SSH(t, drillNew, cause)
			defer d.SSH(t, drillNew, lift)
			return drillOutcome(t, scale(t).Wait(t), phrases...)
		}
	}
	return []drill{
		{"SSH lost in mid-task", func(t *testing.T) string {
			run := scale(t)
			// This ends its own session too.
			_, _ = d.TrySSH(drillNew, drillAwaitSetup+"kill -KILL $(grep -lsx sshd-session /proc/[0-9]*/comm | cut -d/ -f3)")
			return drillOutcome(t, run.Wait(t), "UNREACHABLE")
		}},
		{"mirror answers 404", server(fault.Fault{Target: fault.Mirror, Mode: fault.NotFound, Match: "/kubelet"}, "files_repo", "404 Not Found")},
		{"mirror answers 503", server(fault.Fault{Target: fault.Mirror, Mode: fault.Unavailable, Match: "/kubelet"}, "files_repo", "503 Service Unavailable")},
		{"mirror stalls once", server(fault.Fault{Target: fault.Mirror, Mode: fault.Stall, Match: "/kubelet", Count: 1})},
		{"mirror cuts a file short", server(fault.Fault{Target: fault.Mirror, Mode: fault.Cut, Match: "/kubelet"}, "files_repo", "unexpected EOF")},
		{"registry down", server(fault.Fault{Target: fault.Registry, Mode: fault.Off}, "registry_host", "cannot pull")},
		{"full disk", onHost("mount -t tmpfs -o size=100m,mode=755 tmpfs /usr/local/bin", "mount -o remount,size=1g /usr/local/bin", "no space left on device")},
		{"read-only etc", onHost("mount --bind /etc /etc && mount -o remount,bind,ro /etc", "mount -o remount,bind,rw /etc", "read-only file system")},
		{"noexec tmp", onHost("mount -t tmpfs -o noexec tmpfs /tmp && mount -t tmpfs -o noexec tmpfs /var/tmp", "grep -q ' /tmp .*noexec' /proc/mounts")},
		{"join token expired", func(t *testing.T) string {
			run := scale(t)
			// The host's lock goes from the setup to this holder, and the join waits for it.
			d.SSH(t, drillNew, drillAwaitSetup+"systemd-run --unit=holder flock "+host.LockFile+" sleep 600")
			var token string
			labtest.Eventually(t, 2*time.Minute, "a join token", func() (err error) {
				token, err = d.TryKubectl("--namespace=kube-system", "get", "secrets", "--selector=pinion.io/join-token", "--output=jsonpath={.items[0].metadata.name}")
				return err
			})
			d.Kubectl(t, "--namespace=kube-system", "patch", "secret", token, `--patch={"stringData": {"expiration": "2020-01-01T00:00:00Z"}}`)
			d.SSH(t, drillNew, "systemctl stop holder")
			return drillOutcome(t, run.Wait(t), "join token has expired")
		}},
	}
}
