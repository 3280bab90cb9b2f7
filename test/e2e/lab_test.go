//go:build lab

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pinion/internal/lab"
	"pinion/internal/lab/fault"
	"pinion/internal/lab/image"
	"pinion/test/labtest"
)

func TestLabNodes(t *testing.T) {
	c := labtest.Fresh(t, "cp1", "w1")
	const bootID = "cat /proc/sys/kernel/random/boot_id"

	t.Run("are bare", func(t *testing.T) {
		if found := c.SSH(t, "w1", "for p in python3 iptables runc containerd docker crio kubelet; do command -v $p; done; true"); found != "" {
			t.Errorf("a bare node has %s", found)
		}
		const identity = "cat /etc/machine-id /proc/sys/kernel/random/boot_id /etc/ssh/ssh_host_ed25519_key.pub"
		other := strings.Split(c.SSH(t, "cp1", identity), "\n")
		for line := range strings.SplitSeq(c.SSH(t, "w1", identity), "\n") {
			if slices.Contains(other, line) {
				t.Errorf("two nodes share %q", line)
			}
		}
	})

	t.Run("let Ansible in as root and through sudo", func(t *testing.T) {
		for _, login := range []struct {
			user, password string
			works          bool
		}{{"root", "", true}, {image.SudoUser, "", true}, {image.PasswordUser, image.SudoPassword, true}, {image.PasswordUser, "", false}} {
			result := c.Run(t, "ansible", "w1", "--become", "-m", "raw", "-a", "id", "-e", "ansible_user="+login.user, "-e", "ansible_become_password="+login.password)
			if works := result.Status == 0 && strings.Contains(result.Output, "uid=0(root)"); works != login.works {
				t.Errorf("%+v: %s", login, result.Output)
			}
		}
	})

	t.Run("install from a signed repository", func(t *testing.T) {
		// Some of curl's libraries have a plus sign in their version, which URLs must carry.
		c.SSH(t, "w1", "apt-get update --error-on=any && apt-get install --yes --no-install-recommends curl")
		if out, err := c.TrySSH("cp1", ": >/etc/apt/keyrings/lab.gpg; apt-get update --error-on=any"); err == nil {
			t.Errorf("apt took the repository without its key:\n%s", out)
		}
	})

	t.Run("see the mirror's faults", func(t *testing.T) {
		const fetch = "curl -sS -o /dev/null -w '%{http_code}' http://" + lab.MirrorHost + "/apt/InRelease"
		c.SetFault(t, fault.Fault{Target: fault.Mirror, Mode: fault.Unavailable, Count: 1})
		var codes string
		requests := c.Requests(t, func() { codes = c.SSH(t, "w1", fetch+"; "+fetch) })
		if codes != "503200" || len(requests) != 2 || requests[0].Client != labtest.Address(t, "w1") {
			t.Errorf("got statuses %s and the log %+v, want a 503 and then a 200 from w1", codes, requests)
		}
	})

	t.Run("have no uplink", func(t *testing.T) {
		routes := c.Run(t, "ip", "route", "show").Output
		if strings.Count(routes, "\n") != 1 || !strings.HasPrefix(routes, "10.99.0.0/24 dev lab0") {
			t.Errorf("the lab's router has these routes, want only its own network:\n%s", routes)
		}
	})

	t.Run("come back from their own reboot", func(t *testing.T) {
		before := c.SSH(t, "w1", "touch /root/kept /var/lib/kept /run/lost; "+bootID)
		_, _ = c.TrySSH("w1", "systemctl reboot") // the connection may drop first
		labtest.Eventually(t, time.Minute, "a new boot", func() error {
			if now, err := c.TrySSH("w1", bootID); err != nil || now == before {
				return errors.Join(err, fmt.Errorf("boot %q", now))
			}
			return nil
		})
		c.SSH(t, "w1", "ls /root/kept /var/lib/kept && test ! -e /run/lost")
	})

	t.Run("keep their disks through a power cut, but not a wipe", func(t *testing.T) {
		c.SSH(t, "w1", "touch /root/kept /var/lib/kept")
		c.Stop(t, "w1")
		if _, err := c.TrySSH("w1", "true"); err == nil {
			t.Error("a stopped node answered")
		}
		c.Start(t, "w1")
		c.SSH(t, "w1", "ls /root/kept /var/lib/kept")
		c.Wipe(t, "w1")
		c.SSH(t, "w1", "test ! -e /root/kept && test ! -e /var/lib/kept")
	})

	t.Run("outlive a killed playbook", func(t *testing.T) {
		playbook := filepath.Join(t.TempDir(), "sleep.yml")
		if err := os.WriteFile(playbook, []byte("[{hosts: all, gather_facts: false, tasks: [{raw: 'sleep {{ seconds }}'}]}]"), 0o644); err != nil {
			t.Fatal(err)
		}
		run := c.StartPlaybook(t, playbook, "-e", "seconds=60")
		// With skipped hosts hidden, Ansible prints a task's name only with its first result.
		labtest.Eventually(t, time.Minute, "the task to start", func() error {
			_, err := c.TrySSH("w1", "pgrep -x sleep")
			return err
		})
		if result := run.Kill(t); result.Status != -1 || strings.Contains(result.Output, "changed") {
			t.Errorf("want a run killed in its task, got status %d:\n%s", result.Status, result.Output)
		}
		want := map[string]labtest.Recap{"cp1": {OK: 1, Changed: 1}, "w1": {OK: 1, Changed: 1}}
		if diff := cmp.Diff(want, c.MustPlaybook(t, playbook, "-e", "seconds=0").Recap); diff != "" {
			t.Error(diff)
		}
	})
}

func TestLabLeavesNothing(t *testing.T) {
	pinionLab := labtest.Binary(t, "pinion-lab")
	// Each way of ending is given a running "pinion-lab run" whose command has left a process behind.
	for name, end := range map[string]func(run *exec.Cmd) error{
		"Ctrl-C":  func(run *exec.Cmd) error { return syscall.Kill(-run.Process.Pid, syscall.SIGINT) },
		"SIGTERM": func(run *exec.Cmd) error { return run.Process.Signal(syscall.SIGTERM) },
		"down after SIGKILL": func(run *exec.Cmd) error {
			return errors.Join(run.Process.Kill(), exec.Command(pinionLab, "down").Run())
		},
	} {
		t.Run(name, func(t *testing.T) {
			labtest.Down(t)
			before := labHostState(t)
			run := exec.Command(pinionLab, "run", "--nodes=cp1,w1", "sh", "-c", "setsid sleep 300 >/dev/null 2>&1 & readlink /proc/self/ns/net; exec sleep 300")
			run.Stderr, run.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: true}
			stdout, err := run.StdoutPipe()
			if err = errors.Join(err, run.Start()); err != nil {
				t.Fatal(err)
			}
			network, err := bufio.NewReader(stdout).ReadString('\n')
			if err != nil {
				t.Fatalf("the command did not start: %v", run.Wait())
			}
			network = strings.TrimSpace(network)
			if len(labProcessesIn(network)) == 0 || cmp.Equal(before, labHostState(t)) {
				t.Error("this test cannot see a running lab, so it could not see what one leaves")
			}
			if err := end(run); err != nil {
				t.Error(err)
			}
			if err := run.Wait(); err == nil {
				t.Error("an interrupted run reported success")
			}
			if diff := cmp.Diff(before, labHostState(t)); diff != "" {
				t.Errorf("the host changed (-before +after):\n%s", diff)
			}
			if left := labProcessesIn(network); len(left) > 0 {
				t.Errorf("processes keep the lab's network alive: %v", left)
			}
		})
	}

	t.Run("Ctrl-C while nodes boot", func(t *testing.T) {
		labtest.Down(t)
		before := labHostState(t)
		up := exec.Command(pinionLab, "up", "--nodes=cp1,w1,w2")
		if err := up.Start(); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
			if _, err := os.Stat("/var/lib/pinion-lab/nodes/cp1/config.json"); err == nil {
				break
			}
		}
		if err := up.Process.Signal(os.Interrupt); err != nil {
			t.Error(err)
		}
		if _ = up.Wait(); up.ProcessState.ExitCode() != 130 {
			t.Errorf("up ended with %v, want status 130", up.ProcessState)
		}
		if diff := cmp.Diff(before, labHostState(t)); diff != "" {
			t.Errorf("the host changed (-before +after):\n%s", diff)
		}
	})
}

// The settings are those that kubelet, kube-proxy and installers write on a server.
func TestLabKeepsSysctlsFromTheHost(t *testing.T) {
	before := labHostSysctls(t)
	c := labtest.Fresh(t, "w1")
	c.SSH(t, "w1", "sysctl -w vm.overcommit_memory=1 vm.panic_on_oom=0 kernel.panic=11 kernel.panic_on_oops=1"+
		" kernel.keys.root_maxkeys=1000001 kernel.keys.root_maxbytes=25000001 net.ipv4.ip_forward=1")
	// The present values are written back, so a lab that failed this test would still do no harm.
	for _, name := range []string{"vm/swappiness", "fs/inotify/max_user_watches", "kernel/pid_max"} {
		if _, err := c.TrySSH("w1", fmt.Sprintf("cat /proc/sys/%[1]s >/proc/sys/%[1]s", name)); err == nil || !strings.Contains(err.Error(), "Read-only") {
			t.Errorf("writing %s on a node: got %v, want a read-only file system", name, err)
		}
	}
	if diff := cmp.Diff(before, labHostSysctls(t)); diff != "" {
		t.Errorf("the host's sysctls changed (-before +after):\n%s", diff)
	}
}

// labHostSysctls reads the host's writable settings.
func labHostSysctls(t *testing.T) map[string]string {
	t.Helper()
	values := map[string]string{}
	err := filepath.WalkDir("/proc/sys", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "ns_last_pid" || strings.HasPrefix(entry.Name(), "stat_refresh") {
			return err
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o600 == 0o600 {
			if value, err := os.ReadFile(path); err == nil {
				values[path] = string(value)
			}
		}
		return nil
	})
	if err != nil || values["/proc/sys/kernel/panic"] == "" {
		t.Fatalf("read the host's sysctls: %v", err)
	}
	return values
}

// labHostState is the host's sysctls and links, and all that is named for the lab among its mounts, cgroups, processes and files.
func labHostState(t *testing.T) map[string]string {
	t.Helper()
	state := labHostSysctls(t)
	for name, script := range map[string]string{
		"links":     "ls /sys/class/net",
		"mounts":    "grep -hs /var/lib/pinion-la[b] /proc/[0-9]*/mountinfo",
		"cgroups":   "find /sys/fs/cgroup -name pinion-lab",
		"processes": "grep -ls /pinion-la[b]/ /proc/[0-9]*/cgroup",
		"files":     "ls -d /var/lib/pinion-lab /run/netns/* /run/runc/*",
	} {
		out, _ := exec.Command("sh", "-c", script).Output() // finding nothing is a failure to these programs
		state[name] = string(out)
	}
	return state
}

func labProcessesIn(network string) []string {
	links, _ := filepath.Glob("/proc/[0-9]*/ns/net")
	return slices.DeleteFunc(links, func(link string) bool {
		target, _ := os.Readlink(link)
		return target != network
	})
}
